//! Editing a tool, pinning queries, and saving both.

use serde_json::json;
use toolscope::internals::io::load::inputs::Source;
use toolscope::internals::ui::tui::ExplorerOptions;

use super::driver::{Explorer, KILN, WIDE, list};
use crate::support::Sandbox;

/// An explorer with `kiln/cool` selected, and a query that it does not match.
fn opened() -> (Sandbox, Explorer) {
    let sandbox = Sandbox::new();
    sandbox.write("kiln.json", list(&KILN));
    let options = ExplorerOptions {
        pins_file: Some(sandbox.path("pins.jsonl")),
        ..ExplorerOptions::default()
    };
    let mut explorer = Explorer::open(vec![Source::Path(sandbox.path("kiln.json"))], options, (200, 40));
    explorer
        .keys("fcool<enter><esc>/quench heat<esc>")
        .shows("no match: kiln/cool");
    (sandbox, explorer)
}

#[test]
fn the_ranking_follows_each_keystroke_and_undo_takes_it_back() {
    let (_sandbox, mut explorer) = opened();
    explorer
        .keys("e Quenc")
        .shows("no match: kiln/cool")
        .keys("h")
        .shows("2 of 11")
        .shows("▲ none → ");
    explorer
        .keys("<esc>d")
        .shows("{+ Quench+}")
        .keys("<esc>uu")
        .shows("no match: kiln/cool")
        .lacks("unsaved");
}

#[test]
fn a_servers_instructions_move_all_of_its_tools() {
    let (sandbox, mut explorer) = opened();
    explorer
        .keys("e<tab>Quench")
        .shows("2 of 11")
        .keys("<left>x<backspace><ctrl-s>");
    assert!(
        sandbox.read("kiln.json").contains(r#""instructions": "Quench""#),
        "{}",
        sandbox.read("kiln.json")
    );
}

#[test]
fn a_save_changes_only_that_value() {
    let (sandbox, mut explorer) = opened();
    explorer
        .keys("e Quench.")
        .shows("unsaved: 1 edit")
        .keys("<ctrl-s>")
        .lacks("unsaved");
    assert_eq!(sandbox.read("kiln.json"), list(&KILN).replace("rest.", "rest. Quench."));
    explorer
        .keys("<esc>")
        .wait_for("index rebuilt")
        .shows("2 of 11")
        .lacks("✎");
}

#[test]
fn a_renamed_tool_stays_selected_once_it_is_saved() {
    let (_sandbox, mut explorer) = opened();
    explorer
        .keys("e<tab><tab>_down<ctrl-s><esc>w")
        .wait_for("kiln/cool_down is searchable");
}

#[test]
fn a_save_is_refused_if_the_file_has_changed() {
    let (sandbox, mut explorer) = opened();
    explorer.keys("e Quench.<esc>");
    let changed = list(&[("fire", "Someone else's words."), KILN[1]]);
    sandbox.write("kiln.json", &changed);
    explorer
        .wait_for("kiln.json changed")
        .keys("<ctrl-s>")
        .shows("Not saved");
    assert_eq!(sandbox.read("kiln.json"), changed);
    explorer.keys("a");
    assert_eq!(sandbox.read("kiln.json"), changed.replace("rest.", "rest. Quench."));
}

#[test]
fn quitting_with_unsaved_work_asks_first() {
    let (sandbox, mut explorer) = opened();
    explorer.keys("pe!<esc>q").shows("1 edit and pins").keys("<esc>");
    assert!(!explorer.has_quit);

    explorer.keys("<ctrl-c>s");
    assert!(explorer.has_quit);
    assert_eq!(
        sandbox.read("pins.jsonl"),
        "{\"query\": \"quench heat\", \"expect\": [\"kiln/cool\"]}\n"
    );
    assert!(sandbox.read("kiln.json").contains("rest.!"));
}

#[test]
fn stored_pins_come_back_and_suggest_words() {
    let sandbox = Sandbox::new();
    sandbox
        .write("kiln.json", list(&KILN))
        .write("pins.csv", "query,expect\nquench the kiln,cool\n");
    let options = ExplorerOptions {
        pins_file: Some(sandbox.path("pins.csv")),
        ..ExplorerOptions::default()
    };
    let mut explorer = Explorer::open(vec![Source::Path(sandbox.path("kiln.json"))], options, WIDE);
    explorer
        .keys("fcool<enter>a")
        .shows("quench")
        .keys("<enter><esc>P")
        .has_row(&["✓ ▲ 2 → 1", "✓ shown", "quench the kiln"]);
}

#[test]
fn edits_without_a_file_are_exported() {
    let sandbox = Sandbox::new();
    let mut explorer = Explorer::demo(WIDE);
    let earlier = |tool| json!({"tool": tool, "field": "description", "before": "", "after": "An earlier text."});
    sandbox.write(
        "edits.json",
        json!({"edits": [earlier("deploy/rollback"), earlier("deploy/status")]}).to_string(),
    );
    let text = "=== name\nrollback\n=== title\n=== description\nUndo a release.\n=== instructions\nDeploys.\n";
    explorer
        .keys("frollback<enter>E")
        .edit_outside(|_| text.into(), Ok(()))
        .keys("<ctrl-s>")
        .shows("Export the edits");
    explorer.keys(&format!("<ctrl-u>{}<enter>q", sandbox.path("edits.json").display()));
    assert!(explorer.has_quit);

    let exported = sandbox.read("edits.json");
    assert!(exported.contains("Undo a release.") && exported.contains("deploy/status"));
    assert_eq!(exported.matches("An earlier text.").count(), 1);
}

#[test]
fn a_pattern_that_cannot_run_is_not_pinned() {
    Explorer::demo(WIDE)
        .keys("frollback<enter>m/create(<esc>p")
        .shows("Not pinned")
        .lacks("unsaved");
}

#[test]
fn a_pin_follows_its_tool_through_a_rename() {
    let (sandbox, mut explorer) = opened();
    explorer.keys("p<ctrl-s>e<tab><tab>_down<ctrl-s>").lacks("unsaved");
    assert_eq!(
        sandbox.read("pins.jsonl"),
        "{\"query\": \"quench heat\", \"expect\": [\"kiln/cool_down\"]}\n"
    );
}

#[test]
fn an_edit_that_hides_a_change_is_reported_and_an_exported_edit_gives_way() {
    let (sandbox, mut explorer) = opened();
    explorer.keys("e Mine.<esc>");
    sandbox.write("kiln.json", list(&[KILN[0], ("cool", "Theirs.")]));
    explorer.wait_for("Your edit hides a change to the description of kiln/cool");
    explorer
        .keys(&format!(
            "<ctrl-s>e<ctrl-u>{}<enter>",
            sandbox.path("edits.json").display()
        ))
        .shows("Exported");
    sandbox.write("kiln.json", list(&[KILN[0], ("cool", "Quench it.")]));
    explorer.wait_for("2 of 11").lacks("✎");
}
