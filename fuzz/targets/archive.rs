#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| kb_sol_fuzz::archive::check(input));
