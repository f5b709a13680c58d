#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gramian_fuzz::parsers::check(bytes));
