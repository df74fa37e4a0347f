//! Fuzzes the journal reader.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    stateguard::fuzz::journal(
        &std::env::temp_dir().join(format!("stateguard-fuzz-{}", std::process::id())),
        bytes,
    );
});
