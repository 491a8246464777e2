//! A query file. One that is sound is still sound, and no shorter, after a query is pinned to it.
#![no_main]

use std::sync::LazyLock;

use toolscope::internals::engine::plan::Plan;
use toolscope::internals::engine::release::Release;
use toolscope::internals::io::load::queries;
use toolscope_fuzz::{file, plan};

const PIN: &[u8] = br#"{"query": "a; \"new\", one", "expect": ["git/log"]}"#;

static PLAN: LazyLock<Plan> = LazyLock::new(|| {
    let list = file("git.json", include_bytes!("../seeds/saved_list/result.json"));
    plan(&[&list], Release::newest())
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = file("queries", bytes);
    let before = queries::read(&path, &PLAN);
    let pins = queries::read(&file("pin.jsonl", PIN), &PLAN).set.queries;
    if before.problems.is_empty() && queries::write(&path, &PLAN, &[], &pins).is_ok() {
        let after = queries::read(&path, &PLAN);
        assert_eq!(after.problems, []);
        assert!(after.set.queries.len() >= before.set.queries.len());
    }
});
