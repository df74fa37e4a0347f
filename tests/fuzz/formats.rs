//! Two versions of a file in any format but JSON.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| stateguard::fuzz::formats(bytes));
