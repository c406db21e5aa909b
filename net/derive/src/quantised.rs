//! Writes an impl of `Quantised`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Ident, Result};

use crate::model::{Field, Model, Shape, as_f64, local};

const DEFAULT_ANGLE_BITS: u8 = 16;

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let model = Model::new(input)?;
    Ok(match &model.shape {
        Shape::Struct { fields, wire_order } => expand_struct(&model, fields, wire_order),
        Shape::Enum(variants) => expand_enum(&model, variants),
    })
}

/// The code that converts one field of the struct.
struct Conversion {
    /// A `Layout` of its numbers.
    layout: TokenStream,
    count: TokenStream,
    /// The size of a step. It is used only for a field that moves or is moved.
    step: TokenStream,
    /// Functions with the signatures of `to_fields` and `from_fields`, less their last arguments.
    write: TokenStream,
    read: TokenStream,
    /// The arguments that go in front of the usual ones.
    leading: TokenStream,
    /// Its part of `SCALE_HASH`.
    scale_hash: TokenStream,
    /// A function like `has_finite_floats`. There is none for a conversion of the user's, which may
    /// give an infinity a meaning.
    is_finite: Option<TokenStream>,
    bounds: Vec<TokenStream>,
}

impl Conversion {
    fn new(model: &Model, field: &Field) -> Conversion {
        let Field { ty, options, .. } = field;
        let span = field.span();
        let net = model.net(span);
        let mut conversion = if let Some(path) = &options.with {
            Conversion::through(model, quote!(#path), path.span())
        } else if let Some(scale) = scale(model, field) {
            Conversion::scaled(model, field, scale)
        } else {
            let path = quote_spanned!(span=> <#ty as #net::Quantised>);
            let bounds = vec![quote!(#ty: #net::Quantised)];
            let scale_hash = quote_spanned!(span=> #path::SCALE_HASH);
            let is_finite = Some(quote_spanned!(span=> #path::has_finite_floats));
            Conversion { bounds, scale_hash, is_finite, ..Conversion::through(model, path, span) }
        };
        if options.wrapping {
            conversion.layout.extend(quote_spanned!(span=> .wrapping::<#ty>()));
            conversion.bounds.push(quote!(#ty: #net::__derive::Wrapping));
        }
        if let Some(steps) = &options.changes_by {
            conversion.layout.extend(quote!(.changing_by(#steps)));
        }
        if options.packed.is_some() && options.with.is_none() {
            conversion.bounds.push(quote!(#ty: #net::__derive::Packable));
        }
        conversion
    }

    /// Through a path that has the same items as the trait.
    fn through(model: &Model, path: TokenStream, span: Span) -> Conversion {
        let net = model.net(span);
        Conversion {
            layout: quote_spanned!(span=> #net::__derive::Layout::EMPTY.then(#path::FIELDS)),
            count: quote_spanned!(span=> #path::FIELDS.len()),
            step: quote_spanned!(span=> #path::STEP),
            write: quote_spanned!(span=> #path::to_fields),
            read: quote_spanned!(span=> #path::from_fields),
            leading: quote!(),
            scale_hash: quote!(0),
            is_finite: None,
            bounds: Vec::new(),
        }
    }

    fn scaled(model: &Model, field: &Field, scale: TokenStream) -> Conversion {
        let Field { ty, options, .. } = field;
        let span = field.span();
        let net = model.net(span);
        let has_rate = field.rate.is_some() || field.is_rate;
        let (count, bound) = if has_rate || options.range.is_some() || options.period.is_some() {
            (quote_spanned!(span=> #net::__derive::vector_count::<#ty>()), quote!(Vector))
        } else {
            (quote_spanned!(span=> <#ty as #net::__derive::Floats>::COUNT), quote!(Floats))
        };
        Conversion {
            layout: quote_spanned!(span=> #scale.layout::<#ty>()),
            count,
            step: quote!(#scale.step()),
            write: quote_spanned!(span=> #net::__derive::Scale::write::<#ty>),
            read: quote_spanned!(span=> #net::__derive::Scale::read::<#ty>),
            leading: quote!(const { #scale },),
            scale_hash: quote!(#scale.hash()),
            is_finite: Some(quote_spanned!(span=> #net::__derive::are_finite::<#ty>)),
            bounds: vec![quote!(#ty: #net::__derive::#bound)],
        }
    }
}

/// The field's `Scale`, if its attributes say that it is made of floats.
fn scale(model: &Model, field: &Field) -> Option<TokenStream> {
    let Field { ty, options, .. } = field;
    if let Some(period) = model.period(field) {
        let span = options.bits.as_ref().map_or(field.span(), Spanned::span);
        let net = model.net(span);
        let bits = options.bits.as_ref().map_or(quote!(#DEFAULT_ANGLE_BITS), |bits| quote!(#bits));
        return Some(quote_spanned!(span=> #net::__derive::Scale::wrapping::<#ty>(#period, #bits)));
    }
    if options.step.is_none() && options.range.is_none() && field.rate.is_none() && !field.is_rate {
        return None;
    }
    let span = options.step.as_ref().map_or(field.span(), Spanned::span);
    let net = model.net(span);
    let step = options.step.as_ref().map_or(quote!(#net::__derive::DEFAULT_STEP), as_f64);
    let scale = quote_spanned!(span=> #net::__derive::Scale::new(#step));
    let Some((low, high)) = &options.range else { return Some(scale) };
    let span = low.span();
    let net = model.net(span);
    let [low, high] = [low, high].map(as_f64);
    Some(quote_spanned!(span=> #net::__derive::Scale::within::<#ty>(#scale, #low, #high)))
}

/// The statements of each of the trait's three items.
#[derive(Default)]
struct Statements {
    layout: TokenStream,
    write: TokenStream,
    read: TokenStream,
}

/// The variable that holds a field's value in `from_fields`.
fn value(index: usize, span: Span) -> Ident {
    local(&format!("value_{index}"), span)
}

fn expand_struct(model: &Model, fields: &[Field], wire_order: &[usize]) -> TokenStream {
    let conversions: Vec<_> = fields.iter().map(|field| Conversion::new(model, field)).collect();
    let mut statements = Statements::default();
    let mut starts = vec![quote!(); fields.len()];
    let mut next = quote!(0);
    for &index in wire_order {
        starts[index] = next.clone();
        let count = &conversions[index].count;
        next = quote!(#next + #count);
        let rate = fields[index].rate.map(|rate| (&conversions[rate], &starts[rate]));
        statements.add_layout(model, &fields[index], &conversions[index], rate);
        let start = &starts[index];
        statements.add_conversion(
            &fields[index],
            index,
            &conversions[index],
            quote!(#start..#next),
        );
    }
    statements.add_packed(model, fields, &conversions, &next);

    let span = Span::call_site();
    let net = model.net(span);
    let [layout, this, numbers] = ["layout", "this", "numbers"].map(|name| local(name, span));
    let members = fields.iter().map(|field| &field.member);
    let values = fields.iter().enumerate().map(|(index, field)| value(index, field.span()));
    let Statements { layout: build, write, read } = statements;
    let hashes = fields.iter().zip(&conversions).map(|(field, Conversion { scale_hash, .. })| {
        let packed_bits = u64::from(field.options.packed.map_or(0, |(bits, _)| bits));
        quote!(#scale_hash, #packed_bits)
    });
    let places = wire_order.iter().map(|&index| index as u64);
    let finite_checks = fields.iter().zip(&conversions).filter_map(|(field, conversion)| {
        let (member, is_finite) = (&field.member, conversion.is_finite.as_ref()?);
        Some(quote!(#is_finite(&#this.#member)))
    });
    let items = quote! {
        const FIELDS: &'static [#net::Field] = const {
            let #layout = #net::__derive::Layout::EMPTY;
            #build
            #layout
        }
        .fields();

        const SCALE_HASH: u64 = #net::__derive::hash_of(&[#(#hashes,)* #(#places,)*]);

        #[inline]
        fn has_finite_floats(#this: &Self) -> bool {
            let _ = #this;
            true #(& #finite_checks)*
        }

        #[inline]
        fn to_fields(&self, #numbers: &mut [i32]) {
            let #this = self;
            #write
        }

        #[inline]
        fn from_fields(#numbers: &[i32]) -> Self {
            #read
            Self { #(#members: #values),* }
        }
    };
    let bounds: Vec<_> = conversions.into_iter().flat_map(|conversion| conversion.bounds).collect();
    let implementation = model.implement(quote!(#net::Quantised), &bounds, items);
    // A trait's constant is evaluated only where it is used, and its checks should fail here.
    let name = &model.input.ident;
    let check = (!model.is_generic())
        .then(|| quote!(const _: &[#net::Field] = <#name as #net::Quantised>::FIELDS;));
    quote!(#implementation #check)
}

impl Statements {
    /// `rate` is the conversion of the field that moves this one, and where its numbers start.
    fn add_layout(
        &mut self,
        model: &Model,
        field: &Field,
        conversion: &Conversion,
        rate: Option<(&Conversion, &TokenStream)>,
    ) {
        let Conversion { layout: own, step, .. } = conversion;
        let span = field.options.moved_by.as_ref().map_or(field.span(), Spanned::span);
        let net = model.net(span);
        let layout = local("layout", span);
        self.layout.extend(match rate {
            Some((Conversion { count, step: rate_step, .. }, start)) => quote_spanned! {span=>
                let #layout = #net::__derive::Layout::then_moved(
                    #layout, #own.fields(), #step, #start, #count, #rate_step,
                );
            },
            None => quote_spanned! {span=>
                let #layout = #net::__derive::Layout::then(#layout, #own.fields());
            },
        });
    }

    /// Converts between the field and the numbers in `range`.
    fn add_conversion(
        &mut self,
        field: &Field,
        index: usize,
        conversion: &Conversion,
        range: TokenStream,
    ) {
        let Conversion { write, read, leading, .. } = conversion;
        let span = field.options.with.as_ref().map_or(field.span(), Spanned::span);
        let [this, numbers] = ["this", "numbers"].map(|name| local(name, span));
        let (member, value) = (&field.member, value(index, span));
        self.write.extend(quote_spanned! {span=>
            #write(#leading &#this.#member, &mut #numbers[#range]);
        });
        self.read.extend(quote_spanned!(span=> let #value = #read(#leading &#numbers[#range]);));
    }

    /// Puts the packed fields in the number at `at`, with the first in the highest bits.
    fn add_packed(
        &mut self,
        model: &Model,
        fields: &[Field],
        conversions: &[Conversion],
        at: &TokenStream,
    ) {
        let bits = fields.iter().filter_map(|field| field.options.packed).map(|(bits, _)| bits);
        let mut shift: u32 = bits.sum();
        if shift == 0 {
            return;
        }
        let net = model.net(Span::call_site());
        let [layout, this, numbers, part] =
            ["layout", "this", "numbers", "part"].map(|name| local(name, Span::call_site()));
        self.layout.extend(quote!(let #layout = #layout.then(&[#net::__derive::WHOLE_NUMBER]);));
        self.write.extend(quote!(#numbers[#at] = 0;));
        for (index, (field, conversion)) in fields.iter().zip(conversions).enumerate() {
            let Some((bits, span)) = field.options.packed else { continue };
            shift -= bits;
            let Field { member, ty, .. } = field;
            let Conversion { write, read, .. } = conversion;
            let net = model.net(span);
            let value = value(index, span);
            self.layout.extend(match &field.options.with {
                Some(path) => {
                    quote_spanned!(span=> #net::__derive::assert_one_number(#path::FIELDS);)
                }
                None => quote_spanned!(span=> #net::__derive::assert_packable::<#ty>(#bits);),
            });
            self.write.extend(quote! {
                let mut #part = [0];
                #write(&#this.#member, &mut #part);
                #numbers[#at] |= #net::__derive::pack(#part[0], #bits, #shift);
            });
            self.read.extend(quote! {
                let #value = #read(&[#net::__derive::unpack(#numbers[#at], #bits, #shift)]);
            });
        }
    }
}

/// A variant is sent as its place in the declaration, so a large discriminant costs nothing.
fn expand_enum(model: &Model, variants: &[&Ident]) -> TokenStream {
    let net = model.net(Span::call_site());
    let numbers = local("numbers", Span::call_site());
    let places: Vec<i32> = (0..).take(variants.len()).collect();
    let first = variants[0];
    let items = quote! {
        const FIELDS: &'static [#net::Field] = &[#net::__derive::WHOLE_NUMBER];

        #[inline]
        fn to_fields(&self, #numbers: &mut [i32]) {
            #numbers[0] = match self {
                #(Self::#variants { .. } => #places,)*
            };
        }

        #[inline]
        fn from_fields(#numbers: &[i32]) -> Self {
            match #numbers[0] {
                #(#places => Self::#variants {},)*
                _ => Self::#first {},
            }
        }
    };
    let least_bits = variants.len().next_power_of_two().ilog2();
    let quantised = model.implement(quote!(#net::Quantised), &[], items);
    let packable = model.implement(
        quote!(#net::__derive::Packable),
        &[],
        quote!(const LEAST_BITS: u32 = #least_bits;),
    );
    quote!(#quantised #packable)
}
