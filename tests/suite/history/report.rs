//! A history in words.

use toolscope::internals::engine::history::View;
use toolscope::internals::ui::report::history::{details, report};

use super::*;
use crate::support::Sandbox;

fn eventful() -> LoadedHistory {
    let before = [
        user("Who broke it?"),
        search("s", json!({"query": "log"})),
        found("s", "mcp__git", &["log"]),
    ];
    let after = [
        with(call("a"), json!({"name": "mcp__git.log"})),
        output("b", "\u{1b}[2J\u{202e}"),
    ];
    read(rollout(&before) + &checkpoint(&[user("Who broke it?")]) + &lines(&after) + "{\"half")
}

#[test]
fn the_report_reads_well_narrow_and_wide() {
    for width in [44, 100] {
        let lines: Vec<_> = report(&eventful().history, View::Written, &[], width)
            .flat_map(|page| page.layout(width))
            .collect();
        insta::assert_snapshot!(
            format!("report_{width}"),
            lines.iter().map(|line| format!("{line}\n")).collect::<String>()
        );
    }
}

#[test]
fn details_tell_an_inserted_output_from_its_call() {
    let loaded = eventful();
    let pages = [1, 2].map(|place| details(&loaded.history, &loaded.details(View::Sent, place, None)).to_string());
    insta::assert_snapshot!(pages.join("\n────\n\n"));
}

#[test]
fn a_past_search_shows_what_has_changed() {
    let tools = [
        ("log", "commit commit commit"),
        ("show", "commit commit"),
        ("blame", "commit, and many other words"),
        ("tag", "label"),
    ];
    let list: Value = tools
        .iter()
        .map(|(name, text)| json!({"name": name, "description": text, "inputSchema": {"type": "object"}}))
        .collect();
    let past = [
        search("s", json!({"query": "commit", "limit": 2})),
        found("s", "mcp__git", &["log", "blame", "tag", "gc"]),
    ];
    let sandbox = Sandbox::new();
    let printed = sandbox
        .write("git.json", list.to_string())
        .write("past.jsonl", rollout(&past))
        .run(&["history", "past.jsonl", "git.json"])
        .stdout;
    let rerun: Vec<_> = printed
        .lines()
        .skip_while(|line| !line.ends_with("run today"))
        .skip(2)
        .take(5)
        .map(str::trim)
        .collect();
    let expected = [
        "~ mcp__git.log    rank 1, with another description or schema",
        "+ mcp__git.show   rank 2, new",
        "- mcp__git.blame  rank 3, below the limit",
        "- mcp__git.tag    shares no word with the query now",
        "- mcp__git.gc     gone from the registry",
    ];
    assert_eq!(rerun, expected, "{printed}");
}
