//! Acknowledgements, messages, probes and closes, once both ends are connected.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| hindsight_net_fuzz::mutate_datagrams(input, 4));
