//! Whole journeys through the real binary in a pseudo-terminal.

use nix::sys::signal::Signal;

use super::driver::{KILN, NARROW, list};
use super::session::Session;
use crate::support::{BINARY, Sandbox};

#[test]
fn a_query_is_typed_a_file_is_saved_and_the_ranking_changes() {
    let sandbox = Sandbox::new();
    let mut session = Session::start(sandbox.write("kiln.json", list(&KILN)), &[BINARY, "kiln.json"], &[]);
    session
        .wait_for(&["Registry"])
        .keys("/heat kiln")
        .wait_for(&[" 1 █", "kiln/fire"])
        .wait_for(&[" 2 █", "kiln/cool"]);
    sandbox.write(
        "kiln.json",
        list(&[("fire", "Bake pots."), ("cool", "Take the heat out of the kiln.")]),
    );
    session.wait_for(&[" 1 █", "kiln/cool"]).wait_for(&["index rebuilt"]);

    session.resize(NARROW);
    assert_eq!(session.wait_for(&["[2 Search]"]).keys("\x1bq").end(), 0);
}

#[test]
fn sigterm_restores_the_terminal() {
    let sandbox = Sandbox::new();
    let mut session = Session::start(&sandbox, &[BINARY], &[]);
    session.wait_for(&["No Codex setup was found, so this is the sample"]);
    assert_eq!(session.signal(Signal::SIGTERM).end(), 143);
}

#[test]
fn an_unreadable_source_ends_with_status_2_and_its_name() {
    let sandbox = Sandbox::new();
    let mut session = Session::start(&sandbox, &[BINARY, "nowhere.json"], &[]);
    assert_eq!(session.wait_for(&["nowhere.json: cannot be read"]).end(), 2);
}

#[test]
fn a_layer_that_did_not_exist_and_a_new_theme_are_noticed() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "home/.codex/config.toml",
        format!("projects.'{}'.trust_level = 'trusted'", sandbox.path("app").display()),
    );
    sandbox
        .write("app/README", "")
        .write("home/.config/toolscope/config.toml", "theme = 'mine'");
    let mut session = Session::start(&sandbox, &[BINARY, "-C", "app"], &[]);
    session
        .wait_for(&["gpt-6.3-astra"])
        .wait_for(&["theme mine: not found"]);
    sandbox
        .write("app/.codex/config.toml", "model = 'gpt-5.5'")
        .write("home/.config/toolscope/themes/mine.toml", "text = 'on 52'");
    let has_the_theme = |session: &Session| session.screen().cell(28, 119).unwrap().bgcolor() == vt100::Color::Idx(52);
    session.wait_for(&["gpt-5.5 · Codex"]).wait_until(has_the_theme);
}

#[test]
fn a_change_to_the_watched_code_restarts_the_server() {
    let sandbox = Sandbox::new();
    let words = [
        BINARY,
        "--watch",
        "code",
        "--name",
        "kiln",
        "--",
        BINARY,
        "serve",
        "code/deep/tools.json",
    ];
    let mut session = Session::start(sandbox.write("code/deep/tools.json", list(&KILN[..1])), &words, &[]);
    session.wait_for(&["Registry"]).keys("/kiln").wait_for(&["kiln/fire"]);
    sandbox.write("code/deep/tools.json", list(&KILN));
    session.wait_for(&["kiln/cool"]);
}

#[test]
fn the_users_editor_gets_the_terminal_and_copying_goes_through_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "edit.sh",
        "read answer; sed \"s/Return a service/$answer/\" \"$1\" > new && cat new > \"$1\"",
    );
    let variables = [("EDITOR", "sh edit.sh"), ("NO_COLOR", "1"), ("PATH", "/bin:/usr/bin")];
    let mut session = Session::start(&sandbox, &[BINARY, "--demo", "--release", "0.177.3"], &variables);
    session
        .wait_for(&["Deferred"])
        .keys("frollback\ryE")
        .wait_until(|session| !session.screen().alternate_screen());
    session
        .keys("Zebra\n")
        .wait_for(&["unsaved: 1 edit"])
        .keys("/zebra")
        .wait_for(&[" 1 █", "deploy/rollback"]);
    let printed = session.printed();
    let copy_of_the_id = "\x1b]52;c;ZGVwbG95L3JvbGxiYWNr";
    let start_of_a_colour = "38;5;";
    assert!(printed.contains(copy_of_the_id));
    assert!(!printed.contains(start_of_a_colour));
}

#[test]
fn ctrl_z_suspends_and_fg_comes_back() {
    let sandbox = Sandbox::new();
    let mut session = Session::start(
        &sandbox,
        &["/bin/sh", "-m", "-c", "toolscope --demo; echo stopped; read go; fg"],
        &[],
    );
    session
        .wait_for(&["Deferred"])
        .keys("\x1a")
        .wait_for(&["stopped"])
        .keys("\n")
        .wait_for(&["Deferred"]);
    assert_eq!(session.keys("q").end(), 0);
}

#[test]
fn verify_runs_the_installed_codex_and_shows_why_it_failed() {
    let sandbox = Sandbox::new();
    let codex = r#"#!/bin/sh
        case $1 in
        --version) echo codex-cli 0.177.3 ;;
        exec) grep -q mcp_servers.kiln $CODEX_HOME/config.toml && echo the kiln is cold >&2; exit 3 ;;
        esac"#;
    sandbox.write("codex.sh", codex).write("kiln.json", list(&KILN));
    let script = "cp codex.sh bin/codex && chmod +x bin/codex && exec toolscope kiln.json";
    let mut session = Session::start(&sandbox, &["/bin/sh", "-c", script], &[]);
    session
        .wait_for(&["Deferred"])
        .keys("V")
        .wait_for(&["the kiln is cold"]);
}
