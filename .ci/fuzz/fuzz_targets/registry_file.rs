//! A registry file, in TOML or JSON.
#![no_main]

use toolscope_fuzz::{exercise, file, leaves_scratch, plan, release_for};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !leaves_scratch(bytes) {
        exercise(&plan(&[&file("registry", bytes)], release_for(bytes)));
    }
});
