//! Writes an impl of `Interpolate`.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Result};

use crate::model::{Field, Model, Shape, local};

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let model = Model::new(input)?;
    let net = model.net(Span::call_site());
    let mut bounds = vec![quote!(Self: ::core::clone::Clone)];
    let items = match &model.shape {
        Shape::Enum(_) => quote! {
            fn interpolate(&self, _: &Self, _: f32) -> Self {
                ::core::clone::Clone::clone(self)
            }
        },
        Shape::Struct { fields, .. } => {
            bounds.extend(fields.iter().map(|field| bound(&model, field)));
            let interpolate = interpolate(&model, fields);
            let extrapolate =
                (!model.options.no_extrapolation).then(|| extrapolate(&model, fields));
            quote!(#interpolate #extrapolate)
        }
    };
    Ok(model.implement(quote!(#net::Interpolate), &bounds, items))
}

/// Whether the field is blended by its own impl of the trait.
fn is_plain(field: &Field) -> bool {
    let options = &field.options;
    !options.hold && !options.wrapping && options.period.is_none() && options.blend_with.is_none()
}

fn bound(model: &Model, field: &Field) -> TokenStream {
    let (net, ty) = (model.net(field.span()), field.ty);
    let is_vector = field.options.period.is_some() || field.rate.is_some() || field.is_rate;
    let plain = is_plain(field).then(|| quote!(+ #net::Interpolate));
    let vector = is_vector.then(|| quote!(+ #net::__derive::Vector));
    let wrapping = field.options.wrapping.then(|| quote!(+ #net::__derive::Wrapping));
    quote!(#ty: ::core::clone::Clone #plain #vector #wrapping)
}

fn interpolate(model: &Model, fields: &[Field]) -> TokenStream {
    let [from, to, fraction] = ["from", "to", "fraction"].map(|it| local(it, Span::call_site()));
    let guard = model.options.blend_if.as_ref().map(|test| {
        let can_blend = local("can_blend", test.span());
        quote! {
            let #can_blend: fn(&Self, &Self) -> bool = #test;
            if !#can_blend(#from, #to) {
                return ::core::clone::Clone::clone(#from);
            }
        }
    });
    let members = fields.iter().map(|field| &field.member);
    let values = fields.iter().map(|field| blended(model, field));
    quote! {
        #[inline]
        fn interpolate(&self, #to: &Self, #fraction: f32) -> Self {
            let #from = self;
            #guard
            Self { #(#members: #values),* }
        }
    }
}

fn blended(model: &Model, field: &Field) -> TokenStream {
    let Field { member, ty, options, .. } = field;
    let span = options.blend_with.as_ref().map_or(field.span(), Spanned::span);
    let net = model.net(span);
    let [from, to, fraction] = ["from", "to", "fraction"].map(|name| local(name, span));
    let arguments = quote_spanned!(span=> &#from.#member, &#to.#member, #fraction);
    if options.hold {
        quote_spanned!(span=> <#ty as ::core::clone::Clone>::clone(&#from.#member))
    } else if let Some(blend) = &options.blend_with {
        quote_spanned!(span=> #blend(#arguments))
    } else if let Some(period) = model.period(field) {
        quote_spanned!(span=> #net::__derive::blend_wrapped::<#ty>(#arguments, const { #period }))
    } else if options.wrapping {
        quote_spanned!(span=> <#ty as #net::__derive::Wrapping>::blend(#arguments))
    } else {
        quote_spanned!(span=> <#ty as #net::Interpolate>::interpolate(#arguments))
    }
}

fn extrapolate(model: &Model, fields: &[Field]) -> TokenStream {
    let [from, seconds] = ["from", "seconds"].map(|name| local(name, Span::call_site()));
    let members = fields.iter().map(|field| &field.member);
    let values = fields.iter().map(|field| match field.rate {
        Some(rate) => moved(model, field, &fields[rate]),
        None => unmoved(model, field),
    });
    quote! {
        #[inline]
        fn extrapolate(&self, #seconds: f32) -> Self {
            let #from = self;
            Self { #(#members: #values),* }
        }
    }
}

fn unmoved(model: &Model, field: &Field) -> TokenStream {
    let Field { member, ty, .. } = field;
    let span = field.span();
    let net = model.net(span);
    let [from, seconds] = ["from", "seconds"].map(|name| local(name, span));
    if is_plain(field) {
        quote_spanned!(span=> <#ty as #net::Interpolate>::extrapolate(&#from.#member, #seconds))
    } else {
        quote_spanned!(span=> <#ty as ::core::clone::Clone>::clone(&#from.#member))
    }
}

fn moved(model: &Model, field: &Field, rate: &Field) -> TokenStream {
    let Field { member, ty, .. } = field;
    let Field { member: rate_member, ty: rate_ty, .. } = rate;
    let span = field.options.moved_by.span();
    let net = model.net(span);
    let [from, seconds] = ["from", "seconds"].map(|name| local(name, span));
    let advanced = quote_spanned! {span=> {
        const {
            #net::__derive::assert_same_count(
                #net::__derive::vector_count::<#ty>(),
                #net::__derive::vector_count::<#rate_ty>(),
            )
        };
        #net::__derive::advance::<#ty, #rate_ty>(&#from.#member, &#from.#rate_member, #seconds)
    }};
    match model.period(field) {
        Some(period) => quote!(#net::__derive::wrap::<#ty>(&#advanced, const { #period })),
        None => advanced,
    }
}
