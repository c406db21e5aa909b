//! Every datagram from the first `Hello` on.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hindsight_net_fuzz::mutate_datagrams(input, 0));
