//! What holds for any rollout, on both releases.

use std::io::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use toolscope::internals::engine::history::{Fate, View, pair};

use super::*;

fn item() -> impl Strategy<Value = Value> {
    let ids = vec!["a".to_owned(), "b".into(), String::new(), "c".repeat(65)];
    let extras = vec![
        json!({}),
        json!({}),
        json!({}),
        json!({"id": "x_1"}),
        json!({"call_id": null}),
        json!({"execution": "server"}),
    ];
    let items = |id: &str| {
        vec![
            user("é"),
            user("<skill></skill>"),
            call(id),
            with(call(id), json!({"name": "a.b", "arguments": "{"})),
            output(id, "ok"),
            search(id, json!({"query": "a"})),
            search(id, json!([{"k".repeat(257): 1}])),
            found(id, "git", &[id, "log"]),
            json!({"type": "web_search_call"}),
            json!({"type": "unknown"}),
        ]
    };
    (select(ids), any::<Index>(), select(extras))
        .prop_map(move |(id, pick, extra)| with(pick.get(&items(&id)).clone(), extra))
}

fn any_line() -> impl Strategy<Value = Vec<u8>> {
    let others = vec![
        line("event_msg", json!({"type": "task_started"})).into_bytes(),
        line("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1})).into(),
        line("compacted", json!({"message": "summary"})).into(),
        numbered(&lines(&[user("numbered")])).into(),
        header(json!({"id": "another"})).into(),
        numbered(&header(json!({"history_mode": "paginated"}))).into(),
        b"\r\n".into(),
        b"{\"cut\": \n".into(),
        b"\xff\n".into(),
    ];
    prop_oneof![
        10 => item().prop_map(|item| lines(&[item]).into()),
        1 => vec(item(), 0..4).prop_map(|items| checkpoint(&items).into()),
        3 => select(others),
    ]
}

fn any_rollout() -> impl Strategy<Value = Vec<u8>> {
    let (legacy, paginated) = (
        header(json!({})),
        numbered(&header(json!({"history_mode": "paginated"}))),
    );
    let starts = vec![
        format!("\u{feff}{legacy}"),
        format!("{}\n", &legacy[..90]),
        header(json!({"cwd": 1})),
        legacy,
        paginated,
    ];
    (select(starts), vec(any_line(), 0..16)).prop_map(|(start, lines)| [start.into_bytes(), lines.concat()].concat())
}

fn any_release() -> impl Strategy<Value = &'static Release> {
    select(vec!["0.149.1", "0.177.3"]).prop_map(release)
}

fn everything(snapshot: LoadedHistory) -> String {
    let history = &snapshot.history;
    let (rows, findings): (Vec<_>, Vec<_>) = (history.rows(View::Written).collect(), history.findings().collect());
    format!(
        "{rows:#?} {findings:#?} {:?} {:?} {:?}",
        sent(&snapshot),
        history.session(),
        history.unfinished_line()
    )
}

/// The lines of a file without their ordinals, which a repair may have to shift.
fn without_ordinals(bytes: &[u8]) -> Vec<Vec<u8>> {
    let ordinal = regex::bytes::Regex::new(r#""ordinal":\d+"#).unwrap();
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    lines.map(|line| ordinal.replace(line, b"").into_owned()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn pairing_again_changes_nothing(items in vec(item(), 0..16), release in any_release()) {
        let paired = pair(items.clone(), release);
        prop_assert_eq!(&sent(&read_as(release, rollout(&items))), &paired);
        prop_assert_eq!(&pair(paired.clone(), release), &paired);
        let again = read_as(release, rollout(&paired)).history;
        prop_assert_eq!((again.count(Fate::Orphan), again.count(Fate::Inserted)), (0, 0));
    }

    #[test]
    fn a_repair_leaves_no_error_loses_nothing_and_is_final(bytes in any_rollout(), release in any_release(), is_strict: bool) {
        let scope = if is_strict { RepairScope::STRICT } else { RepairScope::BLOCKING };
        let original = read_as(release, &bytes[..]);
        let (copy, first) = repaired(&original, scope);
        let mended = read_as(release, &copy[..]);
        let is_strict_kind = |kind| is_strict && ["missing-call-id", "repeated-namespace", "split-call", "repeated-ordinal"].contains(&kind);
        prop_assert_eq!(mended.history.tally().errors, 0);
        prop_assert!(!mended.history.findings().any(|finding| is_strict_kind(finding.kind)));

        // A strict repair may move an output, and calls with an empty id only seemed to have one.
        let kept = |snapshot: &LoadedHistory| {
            let field = |key| sent(snapshot).iter().filter_map(|item| item.get(key).cloned()).collect::<Vec<_>>();
            let results = field("output").iter().filter(|output| *output == "ok").count();
            (field("content"), results, snapshot.history.count(Fate::Orphan))
        };
        prop_assert_eq!(kept(&mended), kept(&original));
        let copied_lines = without_ordinals(&copy);
        let mut copied = copied_lines.iter();
        for (line, number) in without_ordinals(&bytes).iter().zip(1..) {
            let is_listed = first.changes.iter().any(|change| change.line == Some(number));
            prop_assert!(is_listed || copied.any(|other| other == line), "line {} changed unlisted", number);
        }

        let (again, second) = repaired(&mended, scope);
        prop_assert_eq!((second.changes, again == copy), (Vec::new(), true));
    }

    #[test]
    fn following_a_file_gives_what_reading_it_afresh_does(bytes in any_rollout(), cuts in vec(any::<Index>(), 0..6), release in any_release()) {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut follower = HistoryReader::open(file.path(), release).unwrap();
        let line_ends: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at] == b'\n').collect();
        let mut ends: Vec<_> = cuts.iter().flat_map(|cut| [cut.index(bytes.len()), *cut.get(&line_ends)]).chain([bytes.len()]).collect();
        ends.sort_unstable();
        let mut written = 0;
        for end in ends {
            file.write_all(&bytes[std::mem::replace(&mut written, end)..end]).unwrap();
            let fresh = HistoryReader::open(file.path(), release).and_then(|mut reader| reader.finish());
            prop_assert_eq!(follower.finish().map(everything), fresh.map(everything));
        }
    }
}
