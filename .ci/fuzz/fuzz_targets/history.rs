//! A history: rebuilt, shown and repaired. A second repair finds nothing to do.
#![no_main]

use toolscope::internals::engine::history::{RepairScope, View};
use toolscope::internals::io::rollout::HistoryReader;
use toolscope::internals::io::write::output::{Output, Overwrite};
use toolscope::internals::ui::report::history::{details, report};
use toolscope_fuzz::{assert_printable, release_for, scratch};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let read = |copy: &[u8]| HistoryReader::from_bytes("history", copy.into(), release_for(bytes))?.finish();
    let Ok(loaded) = read(bytes) else {
        return;
    };
    for item in loaded.sent_items() {
        item.unwrap();
    }
    loaded.extra_tools().unwrap();

    for page in report(&loaded.history, View::Written, &[], 40) {
        assert_printable(&page);
    }
    if let Some(last) = loaded.history.len(View::Written).checked_sub(1) {
        assert_printable(&details(&loaded.history, &loaded.details(View::Written, last, None)));
    }

    let copy = Output::new(scratch("copy.jsonl"), Overwrite::Anything);
    let first_repair = loaded.repair(&copy, RepairScope::STRICT).unwrap();
    if !first_repair.changes.is_empty() {
        let repaired = read(&std::fs::read(&copy.path).unwrap()).unwrap();
        assert_eq!(repaired.repair(&copy, RepairScope::STRICT).unwrap().changes, []);
    }
});
