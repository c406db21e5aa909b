//! A token's text and bytes.
#![no_main]

use hindsight_net_fuzz::Token;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let from_text = String::from_utf8_lossy(input).parse::<Token>();
    for token in [from_text, Token::from_bytes(input)].into_iter().flatten() {
        assert_eq!(token.to_string().parse(), Ok(token));
    }
});
