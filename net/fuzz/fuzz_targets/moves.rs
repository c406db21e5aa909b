//! Packets of moves, to a server.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hindsight_net::fuzzing::moves(input));
