//! What a new user meets: the verdict, the search box, and three journeys of at most five keys beyond the words typed.

use toolscope::internals::io::load::inputs::Source;
use toolscope::internals::ui::tui::ExplorerOptions;

use super::driver::{Explorer, KILN, NARROW, list};
use crate::support::Sandbox;

const ROOMY: (u16, u16) = (140, 42);
const SEARCHING_MODEL: &str = "gpt-5.5";
const FILTERING_MODEL: &str = "gpt-6.3-astra";

const FORGE: [(&str, &str); 4] = [
    ("add_comment", "Comment on a pull request or an issue."),
    ("create_branch", "Create a branch."),
    ("create_pull_request", "Propose a change."),
    ("delete_repository", "Delete a repository."),
];
/// Codex drops this tool, because `required` must be a list.
const DROPPED: &str =
    r#"[{"name": "weigh", "inputSchema": {"properties": {"n": {"type": "number", "required": true}}}}]"#;

fn workshop(model: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let config = format!("model = '{model}'\n[mcp_servers.forge]\ndisabled_tools = ['delete_repository']\n");
    sandbox
        .write("forge.json", list(&FORGE))
        .write("scales.json", DROPPED)
        .write("config.toml", config);
    sandbox
}

fn open(sandbox: &Sandbox, names: &[&str], size: (u16, u16)) -> Explorer {
    let sources = names.iter().map(|name| Source::Path(sandbox.path(name))).collect();
    Explorer::open(sources, ExplorerOptions::default(), size)
}

fn open_workshop(sandbox: &Sandbox, size: (u16, u16)) -> Explorer {
    open(sandbox, &["forge.json", "scales.json", "config.toml"], size)
}

/// Makes the journey at both sizes and on both kinds of model.
fn everywhere(journey: impl Fn(&mut Explorer)) {
    for model in [SEARCHING_MODEL, FILTERING_MODEL] {
        let sandbox = workshop(model);
        for size in [NARROW, ROOMY] {
            journey(&mut open_workshop(&sandbox, size));
        }
    }
}

#[test]
fn journey_to_what_is_wrong_with_a_setup() {
    everywhere(|explorer| {
        explorer
            .shows("1 thing is broken")
            .has_row(&["[6]", "dropped for their schema"]);
        explorer
            .keys("6")
            .has_row(&["•", "weigh"])
            .shows("For the server's author");
        explorer.keys("F").shows("Fixes for scales/weigh");
    });
}

#[test]
fn journey_to_why_a_tool_is_hidden_and_to_its_fix() {
    everywhere(|explorer| {
        explorer.keys("fdelete").shows("unreachable").shows("disabled_tools");
        explorer
            .keys("<enter>F<enter>")
            .shows("disabled_tools = []")
            .shows("[w] write");
    });
}

#[test]
fn journey_to_why_a_query_misses_a_tool() {
    everywhere(|explorer| {
        explorer.keys("fcreate_pull<enter>/ask for review");
        explorer
            .shows("no match: forge/create_pull_request")
            .shows("\"ask for review\" misses it");
    });
}

#[test]
fn words_become_a_pattern_and_the_closest_tool_comes_first() {
    let sandbox = workshop(FILTERING_MODEL);
    let mut explorer = open_workshop(&sandbox, NARROW);
    let first_match = |explorer: &Explorer| {
        let screen = explorer.screen();
        let row = screen.lines().find(|row| row.contains("✓ forge/"));
        row.unwrap().to_owned()
    };

    explorer.keys("/create a pull request").shows("/create|pull|request/i");
    assert!(first_match(&explorer).contains("✓ forge/create_pull_request"));
    explorer.keys("<ctrl-o>").has_row(&["Codex's order", "ctrl-o"]);
    assert!(first_match(&explorer).contains("✓ forge/add_comment"));

    explorer
        .keys("<ctrl-u>create.*branch")
        .shows("/create.*branch/i")
        .shows("1 match ");
}

#[test]
fn the_empty_box_suggests_a_query_from_the_setup() {
    everywhere(|explorer| {
        explorer
            .keys("/")
            .shows("try: create branch")
            .lacks("must not be empty");
        explorer
            .keys("<tab>")
            .shows("/ create branch")
            .shows("forge/create_branch");
    });
}

#[test]
fn the_line_under_the_header_prefers_a_dropped_tool_to_an_assumption() {
    let sandbox = workshop(SEARCHING_MODEL);
    let screen = open(&sandbox, &["scales.json"], ROOMY).screen();
    assert!(
        screen.lines().nth(1).unwrap().starts_with(" ✗ scales/weigh"),
        "{screen}"
    );
}

#[test]
fn an_open_finding_says_when_it_is_fixed_and_escape_returns_to_the_verdict() {
    let sandbox = workshop(SEARCHING_MODEL);
    let mut explorer = open_workshop(&sandbox, ROOMY);
    explorer.keys("6");
    sandbox.write("scales.json", list(&[("weigh", "Weigh it.")]));
    explorer
        .wait_for("no longer holds")
        .keys("<esc>")
        .shows("Nothing is broken");
}

#[test]
fn a_small_setup_opens_unfolded_above_codexs_tools_and_without_empty_groups() {
    let sandbox = Sandbox::new();
    sandbox.write("kiln.json", list(&KILN));
    let mut explorer = open(&sandbox, &["kiln.json"], NARROW);
    explorer.shows("Deferred: must be found").lacks("CodeModeOnly");
    let screen = explorer.screen();
    assert!(
        screen.find("   fire").unwrap() < screen.find("Codex's own").unwrap(),
        "{screen}"
    );
}

#[test]
fn an_empty_history_is_one_row_until_something_is_played() {
    let sandbox = workshop(SEARCHING_MODEL);
    let mut explorer = open_workshop(&sandbox, ROOMY);
    explorer.shows("─ History · empty ─").lacks("Nothing yet");
    explorer.keys("5").shows("Nothing yet");
    explorer.keys("/branch<enter>").shows("╭ History · as written");
}

#[test]
fn alt_b_and_alt_f_move_by_words() {
    let mut explorer = Explorer::demo(NARROW);
    explorer
        .keys("/one two three<alt-b><alt-b>1<alt-f>2")
        .shows("/ one 1two 2three");
}

#[test]
fn no_border_shows_beside_an_overlay() {
    let mut explorer = Explorer::demo(ROOMY);
    for key in ["?", ":"] {
        let screen = explorer.keys(key).screen();
        let mut rows = screen.lines().filter(|row| row.contains('┃')).peekable();
        assert!(rows.peek().is_some());
        assert!(rows.all(|row| row.starts_with('┃') && !row.contains('│')), "{screen}");
        explorer.keys("<esc>");
    }
}

#[test]
fn a_whole_word_is_closer_than_a_part_of_one() {
    let sandbox = Sandbox::new();
    let tools = [("preview", "Preview."), ("submit_for_review", "Ask for it.")];
    sandbox
        .write("desk.json", list(&tools))
        .write("config.toml", format!("model = '{FILTERING_MODEL}'"));
    open(&sandbox, &["desk.json", "config.toml"], NARROW)
        .keys("/review")
        .shows("›✓ desk/submit_for_review");
}
