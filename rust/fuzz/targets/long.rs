#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gramian_fuzz::long::check(bytes));
