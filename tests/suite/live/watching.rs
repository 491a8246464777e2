//! `--watch` restarts a server when its code changes, and not when the server itself writes a file.

use super::shop;
use crate::explorer::Session;
use crate::support::{BINARY, Sandbox};

/// A server that writes into the watched folder as it starts, and names its tool after the file `src/code`.
fn restless_shop() -> Sandbox {
    let script = r#"echo $$ >> starts; echo $$ > src/state.json; greet; list "$(tool "$(cat src/code)")"; stay"#;
    let sandbox = shop(script, "");
    sandbox.write("src/code", "first_draft");
    sandbox
}

#[track_caller]
fn check_only_the_edit_restarts(flags: &[&str]) {
    let sandbox = restless_shop();
    sandbox.write(".gitignore", "state.json");
    let mut session = Session::start(&sandbox, &[&[BINARY, "--watch", "src"], flags].concat(), &[]);
    session.wait_for(&["first_draft"]);

    // A rename is one event, where a write in place is two.
    sandbox.write("new", "second_draft");
    std::fs::rename(sandbox.path("new"), sandbox.path("src/code")).unwrap();
    session.wait_for(&["second_draft"]);
    assert_eq!(sandbox.read("starts").lines().count(), 2);
}

#[test]
fn a_file_that_git_ignores_restarts_nothing() {
    check_only_the_edit_restarts(&[]);
}

#[test]
fn polling_notices_the_same_changes() {
    check_only_the_edit_restarts(&["--poll"]);
}

#[test]
fn a_loop_is_named_and_an_edit_still_gets_through() {
    let sandbox = restless_shop();
    let mut session = Session::start(&sandbox, &[BINARY, "--watch", "src"], &[]);
    session.wait_for(&["state.json changes after every restart"]);
    sandbox.write("src/code", "second_draft");
    session.wait_for(&["second_draft"]);
}
