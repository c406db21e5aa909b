//! The type that is being derived, with its attributes checked against each other.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Expr, Ident, Member, Result, Type};

use crate::options::{FieldOptions, Period, TypeOptions, is_ours};
use crate::wire_order::wire_order;

pub struct Model<'a> {
    pub input: &'a DeriveInput,
    pub options: TypeOptions,
    pub shape: Shape<'a>,
}

pub enum Shape<'a> {
    /// `wire_order` holds the indices of the fields that are not packed.
    Struct {
        fields: Vec<Field<'a>>,
        wire_order: Vec<usize>,
    },
    Enum(Vec<&'a Ident>),
}

pub struct Field<'a> {
    pub member: Member,
    pub ty: &'a Type,
    pub options: FieldOptions,
    /// The index of the field that `moved_by` names.
    pub rate: Option<usize>,
    /// Another field is moved by this one.
    pub is_rate: bool,
}

impl<'a> Model<'a> {
    pub fn new(input: &'a DeriveInput) -> Result<Self> {
        let options = TypeOptions::parse(&input.attrs)?;
        let shape = match &input.data {
            Data::Struct(data) => {
                let fields = fields(&data.fields)?;
                Shape::Struct { wire_order: wire_order(&fields, &options)?, fields }
            }
            Data::Enum(data) => Shape::Enum(variants(&input.ident, data, &options)?),
            Data::Union(data) => {
                let message = "only a struct or an enum can derive this";
                return Err(Error::new_spanned(data.union_token, message));
            }
        };
        Ok(Model { input, options, shape })
    }

    /// The path of `hindsight_net`. An error about a path points at all of it, so it takes `span`.
    pub fn net(&self, span: Span) -> TokenStream {
        match &self.options.crate_path {
            Some(path) => respan(path.to_token_stream(), span),
            None => quote_spanned!(span=> ::hindsight_net),
        }
    }

    /// The value at which `field` wraps, as an `f64`.
    pub fn period(&self, field: &Field) -> Option<TokenStream> {
        Some(match field.options.period.as_ref()? {
            Period::Turn => {
                let (net, ty) = (self.net(field.span()), field.ty);
                quote_spanned!(field.span()=> #net::__derive::turn::<#ty>())
            }
            Period::Of(period) => {
                let (net, number) = (self.net(period.span()), as_f64(period));
                quote_spanned!(period.span()=> #net::__derive::checked_period(#number))
            }
        })
    }

    /// An impl of the trait at `path`. Only a generic type is given `bounds`, because on another
    /// they would move an error from the field to the derive.
    pub fn implement(
        &self,
        path: TokenStream,
        bounds: &[TokenStream],
        items: TokenStream,
    ) -> TokenStream {
        let name = &self.input.ident;
        let (parameters, arguments, clause) = self.input.generics.split_for_impl();
        let own_bounds = clause.iter().flat_map(|clause| &clause.predicates);
        let bounds = if self.is_generic() { bounds } else { &[] };
        quote! {
            #[automatically_derived]
            #[allow(clippy::all, clippy::pedantic, trivial_numeric_casts, unused_qualifications)]
            impl #parameters #path for #name #arguments where #(#own_bounds,)* #(#bounds,)* {
                #items
            }
        }
    }

    pub fn is_generic(&self) -> bool {
        !self.input.generics.params.is_empty()
    }
}

impl Field<'_> {
    pub fn span(&self) -> Span {
        self.ty.span()
    }
}

/// A variable that the user's expressions cannot see, with errors reported at `span`.
pub fn local(name: &str, span: Span) -> Ident {
    Ident::new(name, Span::mixed_site().located_at(span))
}

/// With a cast, so that an `f32` constant or an integer serves too.
pub fn as_f64(number: &Expr) -> TokenStream {
    quote!((#number) as f64)
}

pub fn find(fields: &[Field], name: &Member) -> Result<usize> {
    fields.iter().position(|field| field.member == *name).ok_or_else(|| {
        Error::new_spanned(name, format!("there is no field `{}`", name.to_token_stream()))
    })
}

fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let moved = |mut token: TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    tokens.into_iter().map(moved).collect()
}

fn fields(declared: &syn::Fields) -> Result<Vec<Field<'_>>> {
    let mut fields = Vec::new();
    let mut packed_bits = 0;
    for (field, member) in declared.iter().zip(declared.members()) {
        let options = FieldOptions::parse(&field.attrs)?;
        if let Some((bits, span)) = options.packed {
            packed_bits += bits;
            if packed_bits > 32 {
                let message = format!("packed fields share 32 bits, and this makes {packed_bits}");
                return Err(Error::new(span, message));
            }
        }
        fields.push(Field { member, ty: &field.ty, options, rate: None, is_rate: false });
    }
    for index in 0..fields.len() {
        let Some(name) = &fields[index].options.moved_by else { continue };
        let rate = find(&fields, name)?;
        let options = &fields[rate].options;
        if options.period.is_some() || options.wrapping || options.packed.is_some() {
            let message = "`moved_by` must name a rate, which neither wraps nor is packed";
            return Err(Error::new_spanned(name, message));
        }
        fields[index].rate = Some(rate);
        fields[rate].is_rate = true;
    }
    Ok(fields)
}

fn variants<'a>(name: &Ident, data: &'a DataEnum, options: &TypeOptions) -> Result<Vec<&'a Ident>> {
    if let Some((key, span)) = options.keys.0.iter().find(|(key, _)| *key != "crate") {
        return Err(Error::new(*span, format!("`{key}` is for a struct, not an enum")));
    }
    if data.variants.is_empty() {
        return Err(Error::new_spanned(name, "an enum needs a variant to derive this"));
    }
    for variant in &data.variants {
        if let Some(attribute) = variant.attrs.iter().find(|attribute| is_ours(attribute)) {
            return Err(Error::new_spanned(attribute, "a variant takes no `net` attribute"));
        }
        if !variant.fields.is_empty() {
            let message = "only an enum with no fields can derive this; implement the trait by \
                hand, or mark the field that holds the enum with `#[net(hold, with = ...)]`";
            return Err(Error::new_spanned(&variant.fields, message));
        }
    }
    Ok(data.variants.iter().map(|variant| &variant.ident).collect())
}
