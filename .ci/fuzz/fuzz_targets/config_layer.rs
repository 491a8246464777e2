//! Up to two config layers, split at a form feed, over one server's tools.
#![no_main]

use toolscope_fuzz::{exercise, file, leaves_scratch, plan, release_for};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if !leaves_scratch(bytes) {
        let mut layers = bytes.splitn(2, |&byte| byte == b'\x0c');
        let [lower, upper] =
            ["config.toml", "upper.config.toml"].map(|name| file(name, layers.next().unwrap_or_default()));
        let list = file("git.json", include_bytes!("../seeds/saved_list/result.json"));
        exercise(&plan(&[&lower, &upper, &list], release_for(bytes)));
    }
});
