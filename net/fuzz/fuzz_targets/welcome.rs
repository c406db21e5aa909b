//! What a server tells a client that joins.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hindsight_net::fuzzing::welcome(input));
