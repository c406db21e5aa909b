//! Reads the `#[net(...)]` attributes of a type and of a field.

use proc_macro2::Span;
use syn::meta::ParseNestedMeta;
use syn::parse::Parse;
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, ExprPath, LitInt, Member, Path, RangeLimits, Result, Token};

const TYPE_KEYS: &[&str] = &["blend_if", "no_extrapolation", "order", "crate"];
const FIELD_KEYS: &[&str] = &[
    "step",
    "range",
    "angle",
    "wraps_at",
    "bits",
    "wrapping",
    "moved_by",
    "changes_by",
    "packed",
    "with",
    "hold",
    "blend_with",
];

/// A key, the keys that cannot stand beside it, and why.
const CONFLICTS: &[(&str, &[&str], &str)] = &[
    ("angle", &["wraps_at"], "`angle` already wraps at one turn in radians"),
    ("angle", &["step", "range"], "the precision of an angle is its `bits`, over a whole turn"),
    ("wraps_at", &["step", "range"], "its precision is its `bits`, over a whole period"),
    (
        "wrapping",
        &["step", "range", "angle", "wraps_at", "bits", "moved_by"],
        "`wrapping` is for integers, and the other is for floats",
    ),
    ("with", &["step", "range", "bits"], "the conversion decides the precision"),
    (
        "packed",
        &["step", "range", "angle", "wraps_at", "wrapping", "moved_by", "changes_by"],
        "a packed field is a small whole number that shares its hints",
    ),
    ("hold", &["blend_with", "moved_by"], "a held field keeps the earlier sample's value"),
];

#[derive(Default)]
pub struct TypeOptions {
    pub blend_if: Option<ExprPath>,
    pub no_extrapolation: bool,
    /// The span is that of the key.
    pub order: Option<(Span, Vec<Member>)>,
    pub crate_path: Option<Path>,
    pub keys: Keys,
}

/// The value at which a float wraps to zero.
pub enum Period {
    Turn,
    Of(Box<Expr>),
}

#[derive(Default)]
pub struct FieldOptions {
    pub step: Option<Expr>,
    pub range: Option<(Expr, Expr)>,
    pub period: Option<Period>,
    pub bits: Option<Expr>,
    pub wrapping: bool,
    pub moved_by: Option<Member>,
    pub changes_by: Option<Expr>,
    /// The number of bits, and where it is written.
    pub packed: Option<(u32, Span)>,
    pub with: Option<ExprPath>,
    pub hold: bool,
    pub blend_with: Option<ExprPath>,
}

/// The keys that were given, and where.
#[derive(Default)]
pub struct Keys(pub Vec<(&'static str, Span)>);

impl Keys {
    fn span_of(&self, key: &str) -> Option<Span> {
        self.0.iter().find(|(given, _)| *given == key).map(|&(_, span)| span)
    }

    /// Calls `read` for each key, after checking that it is one of `known` and is not repeated.
    fn parse(
        attributes: &[Attribute],
        known: &[&'static str],
        mut read: impl FnMut(&str, &ParseNestedMeta) -> Result<()>,
    ) -> Result<Keys> {
        let mut keys = Keys::default();
        for attribute in attributes.iter().filter(|attribute| is_ours(attribute)) {
            attribute.parse_nested_meta(|meta| {
                let Some(&key) = known.iter().find(|key| meta.path.is_ident(key)) else {
                    return Err(unknown_key(&meta.path, known));
                };
                if keys.span_of(key).is_some() {
                    return Err(meta.error(format!("`{key}` is given twice")));
                }
                keys.0.push((key, meta.path.span()));
                read(key, &meta)
            })?;
        }
        Ok(keys)
    }
}

pub fn is_ours(attribute: &Attribute) -> bool {
    attribute.path().is_ident("net")
}

fn unknown_key(path: &Path, known: &[&str]) -> Error {
    let among = |keys: &[&'static str]| keys.iter().copied().find(|key| path.is_ident(key));
    let message = match (among(TYPE_KEYS), among(FIELD_KEYS)) {
        (Some(key), _) => format!("`{key}` goes on the struct, not on a field"),
        (_, Some(key)) => format!("`{key}` goes on a field, not on the type"),
        _ => format!("unknown attribute; expected one of `{}`", known.join("`, `")),
    };
    Error::new_spanned(path, message)
}

fn value<T: Parse>(meta: &ParseNestedMeta, example: &str) -> Result<T> {
    if !meta.input.peek(Token![=]) {
        return Err(meta.error(format!("this needs a value, as in `{example}`")));
    }
    let parsed = meta.value()?.parse();
    parsed.map_err(|error| Error::new(error.span(), format!("expected a value as in `{example}`")))
}

/// Other derive macros take their values in quotes, so that is a likely mistake.
fn number(meta: &ParseNestedMeta, example: &str) -> Result<Expr> {
    match value(meta, example)? {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => {
            Err(Error::new(text.span(), format!("expected a number, as in `{example}`")))
        }
        number => Ok(number),
    }
}

fn flag(meta: &ParseNestedMeta) -> Result<bool> {
    match meta.input.is_empty() || meta.input.peek(Token![,]) {
        true => Ok(true),
        false => Err(meta.error("this takes no value")),
    }
}

fn range(meta: &ParseNestedMeta) -> Result<(Expr, Expr)> {
    match value(meta, "range = 0.0..=1.0")? {
        Expr::Range(syn::ExprRange {
            start: Some(low),
            limits: RangeLimits::Closed(_),
            end: Some(high),
            ..
        }) => Ok((*low, *high)),
        other => Err(Error::new_spanned(other, "expected both ends, as in `range = 0.0..=1.0`")),
    }
}

fn packed_bits(meta: &ParseNestedMeta) -> Result<(u32, Span)> {
    let literal: LitInt = value(meta, "packed = 4")?;
    match literal.base10_parse() {
        Ok(bits @ 1..=32) => Ok((bits, literal.span())),
        _ => Err(Error::new(literal.span(), "`packed` takes from 1 to 32 bits")),
    }
}

fn members(meta: &ParseNestedMeta) -> Result<Vec<Member>> {
    if !meta.input.peek(syn::token::Paren) {
        return Err(meta.error("this needs a list, as in `order(velocity, position)`"));
    }
    let list;
    syn::parenthesized!(list in meta.input);
    Ok(list.parse_terminated(Member::parse, Token![,])?.into_iter().collect())
}

impl TypeOptions {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        let keys = Keys::parse(attributes, TYPE_KEYS, |key, meta| {
            match key {
                "blend_if" => options.blend_if = Some(value(meta, "blend_if = Self::can_blend")?),
                "no_extrapolation" => options.no_extrapolation = flag(meta)?,
                "order" => options.order = Some((meta.path.span(), members(meta)?)),
                "crate" => options.crate_path = Some(value(meta, "crate = my_engine::net")?),
                _ => unreachable!("`{key}` is in TYPE_KEYS"),
            }
            Ok(())
        })?;
        Ok(Self { keys, ..options })
    }
}

impl FieldOptions {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        let keys = Keys::parse(attributes, FIELD_KEYS, |key, meta| options.read(key, meta))?;
        for (key, others, reason) in CONFLICTS {
            let other = keys.0.iter().find(|(other, _)| others.contains(other));
            if let (Some(_), Some((other, span))) = (keys.span_of(key), other) {
                let message = format!("`{other}` cannot be used with `{key}`: {reason}");
                return Err(Error::new(*span, message));
            }
        }
        if let (Some(span), None) = (keys.span_of("bits"), &options.period) {
            let message = "`bits` needs `angle` or `wraps_at`; other floats take `step`, \
                and a small integer takes `packed`";
            return Err(Error::new(span, message));
        }
        Ok(options)
    }

    fn read(&mut self, key: &str, meta: &ParseNestedMeta) -> Result<()> {
        match key {
            "step" => self.step = Some(number(meta, "step = 0.001")?),
            "range" => self.range = Some(range(meta)?),
            "angle" => self.period = flag(meta)?.then_some(Period::Turn),
            "wraps_at" => self.period = Some(Period::Of(number(meta, "wraps_at = 360.0")?.into())),
            "bits" => self.bits = Some(number(meta, "bits = 12")?),
            "wrapping" => self.wrapping = flag(meta)?,
            "moved_by" => self.moved_by = Some(value(meta, "moved_by = velocity")?),
            "changes_by" => self.changes_by = Some(number(meta, "changes_by = 16")?),
            "packed" => self.packed = Some(packed_bits(meta)?),
            "with" => self.with = Some(value(meta, "with = my_module")?),
            "hold" => self.hold = flag(meta)?,
            "blend_with" => self.blend_with = Some(value(meta, "blend_with = my_function")?),
            _ => unreachable!("`{key}` is in FIELD_KEYS"),
        }
        Ok(())
    }
}
