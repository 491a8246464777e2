//! A history: rebuilt, shown and repaired. A second repair finds nothing to do.
#![no_main]

use toolscope::internals::engine::history::{RepairScope, View};
use toolscope::internals::io::rollout::HistoryReader;
use toolscope::internals::io::write::output::{Output, Overwrite};
use toolscope::internals::ui::report::history::{details, report};
use toolscope_fuzz::{assert_printable, release_for, scratch};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let read = |copy: &[u8]| HistoryReader::from_bytes("history", copy.into(), release_for(bytes))?.finish();
    let Ok(snapshot) = read(bytes) else { return };
    snapshot.sent_items().for_each(|item| drop(item.unwrap()));
    snapshot.extra_tools().unwrap();
    report(&snapshot.history, View::Written, &[], 40).for_each(|page| assert_printable(&page));
    if let Some(last) = snapshot.history.len(View::Written).checked_sub(1) {
        assert_printable(&details(&snapshot.history, &snapshot.details(View::Written, last, None)));
    }
    let copy = Output::new(scratch("copy.jsonl"), Overwrite::Anything);
    if !snapshot.repair(&copy, RepairScope::STRICT).unwrap().changes.is_empty() {
        let mended = read(&std::fs::read(&copy.path).unwrap()).unwrap();
        assert_eq!(mended.repair(&copy, RepairScope::STRICT).unwrap().changes, []);
    }
});
