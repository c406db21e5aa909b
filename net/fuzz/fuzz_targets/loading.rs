//! RPCs, both ways.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hindsight_net::fuzzing::loading(input));
