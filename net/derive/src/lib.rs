//! The derive macros of `hindsight-net`. Turn on its `derive` feature, and see its documentation.
//!
//! `options` reads the `#[net(...)]` attributes, and `model` checks them against each other.
//! `interpolate` and `quantised` then write calls to `hindsight_net::__derive`. Each call has the
//! span of the field or attribute that it is for, so that the compiler's errors point there too.

mod interpolate;
mod model;
mod options;
mod quantised;
#[cfg(test)]
mod tests;
mod wire_order;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

#[proc_macro_derive(Interpolate, attributes(net))]
pub fn derive_interpolate(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    interpolate::expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_derive(Quantised, attributes(net))]
pub fn derive_quantised(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    quantised::expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}
