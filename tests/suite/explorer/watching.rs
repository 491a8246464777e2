//! Saves of every kind reach the screen, and what the user was doing survives them.

use std::fs;
use std::io::Write;

use serde_json::json;

use super::driver::{Explorer, KILN, list};
use crate::support::{BINARY, Sandbox};

fn opened() -> (Sandbox, Explorer) {
    let sandbox = Sandbox::new();
    sandbox
        .write("lists/kiln.json", list(&KILN))
        .write("lists/wheel.json", list(&[("spin", "Throw a pot.")]));
    let explorer = Explorer::on(&sandbox, &["lists"]);
    (sandbox, explorer)
}

#[test]
fn a_save_in_place_by_rename_or_after_a_delete_is_noticed() {
    let (sandbox, mut explorer) = opened();
    let file = sandbox.path("lists/kiln.json");
    explorer.keys("/stoneware<esc>").shows("No tool shares a word");
    sandbox.write("lists/kiln.json", list(&[("fire", "Stoneware"), KILN[1]]));
    explorer.wait_for("1 of 12");

    sandbox.write("new", list(&[("fire", "Stoneware"), ("cool", "Stoneware")]));
    fs::rename(sandbox.path("new"), &file).unwrap();
    explorer
        .wait_for("2 of 12")
        .shows("kiln.json changed · index rebuilt: kiln is a new instance");

    fs::remove_file(&file).unwrap();
    explorer.wait_for("10 deferred tools");
    sandbox
        .write("lists/kiln.json", list(&KILN))
        .write("lists/shelf.json", list(&[("stack", "Stoneware")]));
    explorer.wait_for("1 of 13").shows("shelf/stack");
}

#[test]
fn an_unchanged_list_keeps_the_index() {
    let (sandbox, mut explorer) = opened();
    sandbox.write("lists/kiln.json", format!("// The same tools.\n{}", list(&KILN)));
    explorer.wait_until(|screen| screen.contains("kiln.json changed · index reused"));
}

#[test]
fn a_broken_save_keeps_the_view_and_the_query_selection_and_folds_survive() {
    let (sandbox, mut explorer) = opened();
    explorer
        .click("▾ wheel")
        .lacks("spin")
        .click("   cool")
        .keys("/kiln<esc>");
    sandbox.write("lists/kiln.json", list(&KILN).replace("\"Heat", "Heat"));
    explorer
        .wait_for("kiln.json:2:35: not valid JSON")
        .shows("the last good view stays")
        .shows("kiln/fire");

    sandbox.write("lists/kiln.json", list(&[("anneal", "A slow kiln."), KILN[0], KILN[1]]));
    explorer
        .wait_for("kiln/anneal")
        .lacks("not valid JSON")
        .shows("kiln/cool is searchable")
        .lacks("spin");
}

#[test]
fn a_growing_history_is_followed_and_a_half_written_line_is_no_error() {
    let sandbox = Sandbox::new();
    let item = |text| {
        let content = json!([{"type": "input_text", "text": text}]);
        format!("{}\n", json!({"type": "message", "role": "user", "content": content}))
    };
    let mut explorer = Explorer::on(sandbox.write("items.jsonl", item("first words")), &["items.jsonl"]);
    let mut file = fs::OpenOptions::new()
        .append(true)
        .open(sandbox.path("items.jsonl"))
        .unwrap();
    write!(file, "{}{}", item("second words"), &item("third words")[..20]).unwrap();
    explorer.wait_for("second words").shows("no findings");
    write!(file, "{}", &item("third words")[20..]).unwrap();
    explorer.wait_for("third words");
}

#[test]
fn a_server_from_another_file_starts_only_after_a_yes_and_a_key_restarts_it() {
    let sandbox = Sandbox::new();
    let server =
        json!({"command": BINARY, "args": ["serve", sandbox.path("list.json")], "env": {"TOKEN": "hunter2hunter2"}});
    sandbox
        .write("list.json", list(&KILN))
        .write(".mcp.json", json!({"mcpServers": {"kiln": server}}).to_string());
    let mut explorer = Explorer::on(&sandbox, &[".mcp.json"]);
    explorer
        .shows("Start servers?")
        .shows("in the folder /")
        .lacks("hunter2")
        .keys("n")
        .has_row(&["kiln", "needs permission"]);
    explorer.keys("Sy").wait_for("cool");
    sandbox.write("list.json", list(&KILN[..1]));
    explorer
        .keys("R")
        .wait_for("kiln/cool left the deferred set")
        .keys("s")
        .shows("ready")
        .lacks("hunter2");
}

#[test]
fn a_message_does_not_hide_the_reloads_after_it() {
    let (sandbox, mut explorer) = opened();
    explorer
        .click("   cool")
        .keys("e Quench.<ctrl-s>")
        .shows("Saved 1 edit");
    sandbox.write("lists/wheel.json", "{");
    explorer.wait_for("the last good view stays").shows("Saved 1 edit");
}
