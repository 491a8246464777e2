//! A saved `tools/list`, or any other JSON source.
#![no_main]

use toolscope_fuzz::{exercise, file, leaves_scratch, plan, release_for};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !leaves_scratch(bytes) {
        exercise(&plan(&[&file("server.json", bytes)], release_for(bytes)));
    }
});
