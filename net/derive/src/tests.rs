//! Mistakes that the macros find by themselves. Those that depend on a type or on a constant's
//! value are the compiler's to find, and `hindsight-net` tests them.

use crate::{interpolate, quantised};

/// Both macros must refuse `source`, point at the text `at`, and say `words`.
#[track_caller]
fn assert_refused(source: &str, at: &str, words: &str) {
    let input = syn::parse_str(source).unwrap();
    for expand in [interpolate::expand, quantised::expand] {
        let error = expand(&input).expect_err(source);
        assert!(error.to_string().contains(words), "{source}: {error}");
        assert_eq!(error.span().source_text().as_deref(), Some(at), "{source}: {error}");
    }
}

#[track_caller]
fn assert_field_refused(options: &str, at: &str, words: &str) {
    assert_refused(&format!("struct S {{ #[net({options})] x: f32, v: f32 }}"), at, words);
}

#[test]
fn an_unknown_misplaced_or_repeated_key_is_named() {
    assert_field_refused("precision = 0.1", "precision", "expected one of `step`, `range`");
    assert_field_refused("order(x, v)", "order", "goes on the struct");
    assert_field_refused("step = 1, step = 2", "step", "given twice");
    assert_refused("struct S(#[net(hold)] #[net(hold)] u8);", "hold", "given twice");
    assert_refused("#[net(step = 0.1)] struct S(f32);", "step", "goes on a field");
}

#[test]
fn a_value_of_the_wrong_form_gets_an_example() {
    assert_field_refused("step", "step", "`step = 0.001`");
    assert_field_refused("step = \"0.1\"", "\"0.1\"", "`step = 0.001`");
    assert_field_refused("moved_by = \"v\"", "\"v\"", "`moved_by = velocity`");
    assert_field_refused("with = \"module\"", "\"module\"", "`with = my_module`");
    assert_field_refused("range = 0.0..1.0", "0.0..1.0", "`range = 0.0..=1.0`");
    assert_field_refused("range = ..=1.0", "..=1.0", "both ends");
    assert_field_refused("angle = 12", "angle", "takes no value");
    assert_field_refused("packed = BITS", "BITS", "`packed = 4`");
    assert_refused("#[net(order = x)] struct S { x: u8 }", "order", "needs a list");
}

#[test]
fn keys_that_contradict_each_other_are_refused() {
    for (first, second) in [
        ("angle", "wraps_at = 1"),
        ("angle", "step = 1"),
        ("wraps_at = 1", "range = 0..=1"),
        ("wrapping", "angle"),
        ("with = m", "step = 1"),
        ("packed = 1", "changes_by = 1"),
        ("hold", "moved_by = v"),
        ("hold", "blend_with = f"),
    ] {
        let [one, other] = [first, second].map(|option| option.split(' ').next().unwrap());
        let words = format!("`{other}` cannot be used with `{one}`");
        assert_field_refused(&format!("{first}, {second}"), other, &words);
        assert_field_refused(&format!("{second}, {first}"), other, &words);
    }
    assert_field_refused("bits = 8", "bits", "needs `angle` or `wraps_at`");
}

#[test]
fn moved_by_must_name_another_field_that_can_be_a_rate() {
    assert_field_refused("moved_by = speed", "speed", "no field `speed`");
    assert_field_refused("moved_by = x", "x", "moved by itself");
    assert_refused("struct S(#[net(moved_by = 2)] f32, f32);", "2", "no field `2`");
    let cycle = "struct S(#[net(moved_by = 1)] f32, #[net(moved_by = 0)] f32);";
    assert_refused(cycle, "0", "a field that it moves");
    for rate in ["angle", "wrapping", "packed = 3"] {
        let source = format!("struct S(#[net(moved_by = 1)] f32, #[net({rate})] f32);");
        assert_refused(&source, "1", "must name a rate");
    }
}

#[test]
fn packed_fields_must_fit_one_number() {
    assert_field_refused("packed = 0", "0", "from 1 to 32");
    assert_field_refused("packed = 33", "33", "from 1 to 32");
    assert_refused("struct S(#[net(packed = 30)] u32, #[net(packed = 3)] u8);", "3", "makes 33");
}

#[test]
fn an_order_must_list_each_unpacked_field_once() {
    let with = |list| {
        format!("#[net(order({list}))] struct S {{ a: u8, b: u8, #[net(packed = 1)] c: u8 }}")
    };
    assert_refused(&with("b"), "order", "must also list `a`");
    assert_refused(&with("a, b, a"), "a", "listed twice");
    assert_refused(&with("a, b, c"), "c", "sent last");
    assert_refused(&with("a, b, d"), "d", "no field `d`");
}

#[test]
fn only_structs_and_enums_with_no_fields_are_derived() {
    assert_refused("union U { a: u8 }", "union", "only a struct or an enum");
    assert_refused("enum E { A, B(u8) }", "(u8)", "with no fields");
    assert_refused("enum Never {}", "Never", "needs a variant");
    assert_refused("enum E { #[net(hold)] A }", "#[net(hold)]", "takes no `net` attribute");
    assert_refused("#[net(no_extrapolation)] enum E { A }", "no_extrapolation", "for a struct");
}
