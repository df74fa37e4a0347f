//! Fuzzes decoding, the diagnosis of damage, and salvage.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| stateguard::fuzz::document(bytes));
