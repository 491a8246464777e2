//! A server's author in the explorer: edits reach the source, and each save gets an answer.

use std::sync::Arc;

use toolscope::internals::io::load::inputs::Inputs;
use toolscope::internals::io::project::Project;
use toolscope::internals::ui::tui::ExplorerOptions;

use super::driver::{Explorer, KILN, list};
use crate::support::{BINARY, Sandbox};

/// A project whose server lists what `tools.json` holds, with `kiln/cool` selected.
fn opened(sandbox: &Sandbox) -> Explorer {
    let project = format!("[server]\nname = 'kiln'\ncommand = '{BINARY}'\nargs = ['serve', 'tools.json']\n");
    sandbox
        .write("tools.json", list(&KILN))
        .write("toolscope.toml", project);
    let mut inputs = Inputs { runs_project: true, ..Inputs::default() };
    inputs.open_project(Arc::new(Project::read(&sandbox.path("toolscope.toml")).unwrap()));
    let options = ExplorerOptions {
        pins_file: Some(sandbox.path("queries.jsonl")),
        ..ExplorerOptions::default()
    };

    let mut explorer = Explorer::loading_inputs(inputs, options, (200, 40));
    explorer.wait_until(|screen| screen.contains("kiln") && !screen.contains("starting"));
    explorer.keys("fcool<enter><esc>");
    explorer
}

#[test]
fn a_save_shows_the_diff_and_writes_it_after_a_yes() {
    let sandbox = Sandbox::new();
    let mut explorer = opened(&sandbox);
    explorer
        .keys("e Quench.<ctrl-s>")
        .shows("tools.json:3")
        .shows("rest. Quench.");
    explorer.keys("n").shows("unsaved: 1 edit");
    assert_eq!(sandbox.read("tools.json"), list(&KILN));

    explorer
        .keys("<ctrl-s>y")
        .wait_for("Wrote 1 edit into tools.json")
        .lacks("unsaved");
    assert_eq!(
        sandbox.read("tools.json"),
        list(&KILN).replace("rest.", "rest. Quench.")
    );
}

#[test]
fn a_save_that_the_restart_disproves_is_undone_and_the_edit_stays() {
    let sandbox = Sandbox::new();
    let source = "cool = 'Let a hot kiln rest.'\n";
    sandbox.write(".gitignore", "tools.json\n").write("server.py", source);
    let mut explorer = opened(&sandbox);
    explorer
        .keys("e Quench.<ctrl-s>y")
        .wait_for("was undone")
        .shows("unsaved: 1 edit");
    assert_eq!(sandbox.read("server.py"), source);
}

#[test]
fn an_unclear_place_is_opened_in_the_editor() {
    let sandbox = Sandbox::new();
    sandbox.write("server.py", "\ncool = 'Let a hot kiln rest.'\n");
    let mut explorer = opened(&sandbox);
    explorer
        .keys("e Quench.<ctrl-s>")
        .shows("several places")
        .shows("[2] tools.json:3")
        .keys("1");
    assert_eq!(explorer.opened_lines, [(sandbox.path("server.py"), 2)]);
}

#[test]
fn a_broken_server_keeps_its_last_list_marked_as_stale() {
    let sandbox = Sandbox::new();
    let mut explorer = opened(&sandbox);
    sandbox.write("tools.json", "{");
    explorer.wait_for("The list of kiln is stale").shows("kiln/cool");
    sandbox.write("tools.json", list(&KILN));
    explorer
        .wait_until(|screen| !screen.contains("stale"))
        .shows("kiln/cool");
}

#[test]
fn a_save_in_another_editor_names_the_tool_and_the_queries_that_it_lost() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "queries.jsonl",
        "{\"query\": \"heat\", \"expect\": [\"fire\"]}\n{\"query\": \"hot\", \"expect\": [\"cool\"]}\n",
    );
    let mut explorer = opened(&sandbox);
    sandbox.write("tools.json", list(&[KILN[0], ("cool", "Let a kiln rest.")]));
    explorer.wait_for("cool changed; 1 query lost; 2 of 2 → 1 of 2 by ");

    // The earlier ranks outlast a broken save, and a restart that changes nothing.
    let working = sandbox.read("tools.json");
    sandbox.write("tools.json", "{");
    explorer.wait_for("is stale");
    sandbox.write("tools.json", working);
    explorer.wait_until(|screen| !screen.contains("stale"));
    explorer
        .keys("P")
        .shows("2 of 2 → 1 of 2 pass")
        .shows("(what-if)")
        .has_row(&["✗ ▼ 1 → no match", "\"hot\" kiln/cool"]);
}

#[test]
fn the_palette_exports_a_report() {
    let sandbox = Sandbox::new();
    let mut explorer = opened(&sandbox);
    let file = sandbox.path("report.md");
    explorer
        .keys(&format!(":export report<enter><ctrl-u>{}<enter>", file.display()))
        .shows("Wrote");
    assert!(sandbox.read("report.md").contains("Let a hot kiln rest."));
}
