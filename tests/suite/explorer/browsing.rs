//! Browsing, searching, playing and trying what-ifs on the demo.

use crossterm::event::Event as Input;
use toolscope::internals::io::codex::verify::Stage;
use toolscope::internals::io::load::inputs::Source;
use toolscope::internals::ui::tui::{Event, ExplorerOptions, Places};

use super::driver::{Explorer, KILN, LARGE, NARROW, WIDE, has_row, list};
use crate::support::{Sandbox, in_repository};

#[test]
fn registry_has_the_six_exposures_and_the_removed_tools() {
    let mut explorer = Explorer::demo(LARGE);
    explorer.keys("<");
    for group in [
        "Direct",
        "DirectModelOnly",
        "Deferred",
        "DeferredModelOnly",
        "CodeModeOnly",
        "Hidden",
        "Removed",
    ] {
        explorer.shows(&format!("▾ {group}:"));
    }
    explorer
        .keys("z")
        .lacks("rotate_secret")
        .click("vault")
        .has_row(&["rotate_secret", "unreachable"]);
    explorer
        .keys("h")
        .lacks("rotate_secret")
        .keys(">")
        .shows("add_comment")
        .keys("<")
        .lacks("add_comment");
}

#[test]
fn keys_work_while_the_sources_load() {
    let mut explorer = Explorer::loading(vec![Source::Demo], ExplorerOptions::default(), WIDE);
    explorer
        .keys("/rollback")
        .shows("loading…")
        .shows("/ rollback")
        .wait_for("deploy/rollback");
}

#[test]
fn a_tool_that_is_selected_anywhere_is_marked_everywhere() {
    let mut explorer = Explorer::demo(LARGE);
    explorer
        .keys("/estimate cost<esc>")
        .has_row(&["•", "explain_query"])
        .shows("warehouse/explain_query is searchable");
    explorer
        .click("read_page")
        .shows("handbook/read_page is listed")
        .has_row(&["›", "read_page", "listed"])
        .has_row(&["│•", "read_page"]);
}

#[test]
fn a_chosen_tool_stays_selected_and_shows_its_rank() {
    Explorer::demo(WIDE)
        .keys("ftail<enter>/sql")
        .shows("no match: deploy/tail-logs")
        .shows("deploy/tail-logs is");
}

#[test]
fn a_blank_query_and_a_limit_of_zero_show_the_error_and_the_empty_result() {
    let mut explorer = Explorer::demo(LARGE);
    explorer
        .keys("/ <esc>")
        .shows("query must not be empty")
        .shows(r#""tools": []"#);
    explorer
        .keys("/issue<esc>--------")
        .shows("limit must be greater than zero")
        .shows(r#""tools": []"#);
}

#[test]
fn the_output_and_the_request_have_a_wire_view() {
    let mut explorer = Explorer::demo(LARGE);
    explorer
        .keys("/rollback<esc>v")
        .shows(r#""defer_loading": true"#)
        .keys("y");
    assert!(explorer.copied[0].contains(r#""name": "mcp__deploy""#));
    explorer.keys("4v").shows(r#""name": "exec_command""#);
}

#[test]
fn a_played_search_loads_tools_and_removing_its_call_makes_an_orphan() {
    let mut explorer = Explorer::demo(LARGE);
    explorer
        .shows("1 orphan")
        .shows("Model sees · 13 tools")
        .keys("/estimate cost<enter>");
    explorer.has_row(&["explain_query", "●"]).shows("Model sees · 13 tools");
    explorer.keys("c5").shows("routes this call to warehouse/explain_query");
    explorer
        .keys("kkkx")
        .shows("2 orphans")
        .shows("no call has its id, so Codex drops it");
    assert!(!has_row(&explorer.keys("G").screen(), &["explain_query", "●"]));
    explorer.keys("XC").shows("1 orphan").shows("play3");
}

#[test]
fn history_switches_between_written_and_sent() {
    Explorer::demo(WIDE)
        .keys("5")
        .shows("of 9")
        .keys("v")
        .shows("as sent")
        .shows("of 8");
}

#[test]
fn one_key_switches_the_model_and_keeps_the_query_and_the_selection() {
    let mut explorer = Explorer::demo(LARGE);
    explorer
        .keys("fget_issue<enter>/issue<esc>m")
        .shows("WHAT-IF gpt-6.3-astra")
        .shows("/ issue")
        .shows("cut off");
    explorer
        .shows("tracker/get_issue is scriptable")
        .has_row(&["get_issue", "~"]);
    explorer
        .keys("m")
        .lacks("WHAT-IF")
        .shows("tracker/get_issue is searchable");
}

#[test]
fn with_the_nested_search_both_ways_are_real() {
    let mut explorer = Explorer::demo(LARGE);
    explorer
        .keys("igpt-6.3<enter>icode_mode_tool_search<enter>")
        .shows("Search · tool_search");
    explorer
        .keys("m")
        .shows("filter of ALL_TOOLS")
        .shows("WHAT-IF gpt-6.3-astra");
}

#[test]
fn a_half_typed_pattern_keeps_the_last_matches() {
    Explorer::demo(LARGE)
        .keys("m/issue(")
        .shows("mcp__tracker__create_issue")
        .shows("not finished")
        .keys("s)?")
        .shows("14 matches: 12 shown");
}

#[test]
fn a_what_if_names_the_gate_that_removes_hosted_search_and_one_key_resets() {
    let mut explorer = Explorer::demo(LARGE);
    explorer
        .keys("iweb disabled<enter>")
        .shows("WHAT-IF")
        .shows("✗ no web_search")
        .shows("the web search mode is disabled");
    explorer.keys("0").lacks("WHAT-IF").shows("external_web_access: true");
}

#[test]
fn a_fix_is_previewed_copied_and_written_after_its_diff() {
    let sandbox = Sandbox::new();
    let config = "model = 'gpt-5.5'\n\n[mcp_servers.kiln] # The old one.\ndisabled_tools = [\"fire\"]\n";
    sandbox.write("kiln.json", list(&KILN)).write("config.toml", config);
    let mut explorer = Explorer::on(&sandbox, &["kiln.json", "config.toml"]);
    explorer
        .keys("ffire<enter>")
        .shows("kiln/fire is unreachable")
        .shows("config.toml:4");
    explorer
        .keys("F<enter>fp")
        .shows("WHAT-IF")
        .shows("kiln/fire is searchable");
    assert!(
        explorer.copied[0].contains("mcp_servers.kiln.disabled_tools=[]"),
        "{:?}",
        explorer.copied
    );
    explorer.keys("Fw").shows("Write this?").keys("<enter>");
    assert_eq!(sandbox.read("config.toml"), config);
    explorer.keys("y").wait_for("kiln/fire is searchable").lacks("WHAT-IF");
    assert_eq!(sandbox.read("config.toml"), config.replace("\"fire\"", ""));
}

#[test]
fn the_views_of_the_whole_setup_open_and_close() {
    let mut explorer = Explorer::demo(NARROW);
    let views = [
        ("?", "Start here"),
        ("s", "15 tools"),
        ("L", "registry.toml"),
        ("$", "up front"),
        ("M", "tracker"),
        ("b", "tokens"),
    ];
    for (key, text) in views {
        explorer.keys(key).shows(text).keys("<esc>").shows("Registry");
    }

    explorer.keys(":cost<enter>").shows("Token cost").keys("q");
    assert!(!explorer.has_quit);
    explorer.keys("q");
    assert!(explorer.has_quit);
}

#[test]
fn every_pane_is_reachable_on_a_small_screen_and_can_be_zoomed() {
    let mut explorer = Explorer::demo(NARROW);
    explorer
        .lacks("orphan")
        .click("5 History")
        .shows("orphan")
        .click("4 Model sees")
        .shows("exec_command");
    explorer
        .resize(WIDE)
        .shows("orphan")
        .keys("z")
        .lacks("orphan")
        .keys("<esc>")
        .shows("orphan");
}

#[test]
fn pasted_text_is_a_query_and_earlier_queries_come_back() {
    let mut explorer = Explorer::demo(WIDE);
    explorer
        .input(Input::Paste("quit\r\nrollback\n".into()))
        .shows("/ quit rollback");
    explorer
        .keys("<esc>/<ctrl-u>sql<esc>/<ctrl-u>x<ctrl-p>")
        .shows("/ sql")
        .keys("<ctrl-p>")
        .shows("/ quit rollback");
    assert!(!explorer.keys("<ctrl-n><ctrl-n>").shows("/ x ").has_quit);
}

#[test]
fn control_codes_are_shown_escaped_and_wide_characters_line_up() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "kiln.json",
        list(&[(r"fire\u001b[2J", r"窯を焼く e\u0301 \u202e"), ("窯_cool", "窯")]),
    );
    let mut explorer = Explorer::on(&sandbox, &["kiln.json"]);
    explorer
        .keys("ffire<enter><esc>]]]")
        .shows(r"fire\u{1b}[2J")
        .shows(r"\u{202e}");
    let screen = explorer.screen();
    for line in screen.lines().filter(|line| line.starts_with(['│', '┃'])) {
        assert_eq!(unicode_width::UnicodeWidthStr::width(line), 200, "{screen}");
    }
    explorer.keys("e").shows(r"\u{202e}").lacks("\u{202e}");
}

#[test]
fn find_prefers_a_whole_name() {
    let sandbox = Sandbox::new();
    sandbox.write("kiln.json", list(&[("backfire", ""), ("fire", "")]));
    Explorer::on(&sandbox, &["kiln.json"])
        .keys("ffire")
        .shows("kiln/fire is searchable");
}

#[test]
fn a_fix_promotes_no_tool_that_is_turned_off() {
    Explorer::demo(LARGE)
        .keys("fdelete_project<enter>zbPin<enter>")
        .shows("tracker_hot")
        .lacks("\"delete_project\"");
}

#[test]
fn a_repair_overwrites_another_file_only_when_the_user_confirms() {
    let sandbox = Sandbox::new();
    let rollout = std::fs::read(in_repository("samples/blocked-rollout.jsonl")).unwrap();
    sandbox.write("rollout.jsonl", rollout).write("taken", "mine");
    let mut explorer = Explorer::on(&sandbox, &["rollout.jsonl"]);

    let repair = format!("Ww<ctrl-u>{}<enter>", sandbox.path("taken").display());
    explorer.keys(&repair).shows("overwrite it");
    assert_eq!(sandbox.read("taken"), "mine");

    explorer.keys("o").shows("Repaired");
    assert_eq!(sandbox.run(&["history", "taken"]).status, 0);
}

#[test]
fn a_dialog_keeps_each_answer_on_one_row() {
    let sandbox = Sandbox::new();
    let rollout = std::fs::read(in_repository("samples/blocked-rollout.jsonl")).unwrap();
    let mut explorer = Explorer::on(sandbox.write("rollout.jsonl", rollout), &["rollout.jsonl"]);
    explorer.keys("W");
    for columns in [60, 80, 100] {
        explorer
            .resize((columns, 24))
            .shows("[s] also what strict providers refuse")
            .shows("[l] also by dropping images and foreign compactions");
    }
}

#[test]
fn a_repair_is_written_once_and_replaces_no_file() {
    let sandbox = Sandbox::new();
    let rollout = std::fs::read(in_repository("samples/blocked-rollout.jsonl")).unwrap();
    let mut explorer = Explorer::on(
        sandbox.write("rollout.jsonl", rollout).write("taken", "mine"),
        &["rollout.jsonl"],
    );
    let repair = |name| format!("Ww<ctrl-u>{}<enter>", sandbox.path(name).display());
    explorer
        .keys(&repair("taken"))
        .shows("exists already")
        .keys("<esc>")
        .keys(&repair("copy"))
        .shows("Repaired");
    assert_eq!(sandbox.read("taken"), "mine");
    assert_eq!(sandbox.run(&["history", "copy"]).status, 0);
}

#[test]
fn a_key_that_arrives_with_a_smaller_window_is_drawn() {
    let mut explorer = Explorer::demo(LARGE);
    explorer
        .keys("/issu")
        .resize_unnoticed(NARROW)
        .keys("e")
        .shows("Registry");
    explorer.resize(NARROW).shows("/ issue");
}

#[test]
fn every_tab_of_the_inspector_is_copied_at_its_own_width() {
    for model_switch in ["", "m"] {
        let mut explorer = Explorer::demo(WIDE);
        explorer.keys(model_switch).keys("/issue<esc>3y]y]y]y");
        assert_eq!(explorer.copied.len(), 4);
        for text in &explorer.copied {
            assert!(!text.contains(&" ".repeat(100)), "{text}");
        }
    }
}

#[test]
fn verify_runs_once_with_the_pins_and_a_what_if_outdates_it() {
    let mut explorer = Explorer::demo(WIDE);
    explorer
        .keys("/rollback<esc>pV")
        .shows("Verify against Codex")
        .shows("verifying…");
    explorer
        .send(Event::Verifying(Stage::Running("0.1.2".into())))
        .shows("0.1.2");
    explorer.keys("<esc>V");
    assert_eq!(explorer.verifications, [["rollback"]]);

    explorer.keys("<esc>m").lacks("verifying…");
    explorer
        .keys("V")
        .send(Event::Verified(Err("Codex is not installed".into())))
        .shows("Codex is not installed");
    explorer.keys("<esc>V");
    assert_eq!(explorer.verifications.len(), 3);
}

#[test]
fn a_rollout_is_picked_from_the_codex_home_and_closed_again() {
    let sandbox = Sandbox::new();
    sandbox.write("kiln.json", list(&KILN));
    let places = Places {
        codex_home: Some(sandbox.path("home/.codex")),
        ..Places::default()
    };
    let options = ExplorerOptions { places, ..ExplorerOptions::default() };
    let mut explorer = Explorer::open(vec![Source::Path(sandbox.path("kiln.json"))], options, LARGE);
    explorer
        .keys("o")
        .shows("The Codex home has no sessions")
        .keys("<enter><esc>");

    let checkout = std::fs::read_to_string(in_repository("samples/blocked-rollout.jsonl")).unwrap();
    let glazing = checkout.replace("Is the checkout release healthy?", "Is the glaze dry?");
    sandbox
        .write("home/.codex/sessions/2026/03/09/rollout-1.jsonl", &checkout)
        .write("home/.codex/sessions/2026/03/10/rollout-2.jsonl", glazing);
    explorer.keys("o").shows("Is the checkout").shows("Is the glaze");
    explorer.keys("checkout").lacks("Is the glaze");

    explorer
        .keys("<enter>")
        .lacks("Rollouts, newest first")
        .wait_for("Is the checkout release");
    explorer
        .keys("O")
        .wait_until(|screen| !screen.contains("Is the checkout release"));
}
