//! Starting servers, and ending all that they started.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{BINARY, Sandbox};
use crate::{CONFIG, LIST, reaches_kiln};

/// The variable that makes this test program play a server, or that server's helper.
const ROLE: &str = "TOOLSCOPE_TEST_ROLE";
const THIS_TEST: &str = "processes::a_servers_children_end_with_toolscope";
const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_servers_children_end_with_toolscope() {
    let this_program = std::env::current_exe().unwrap();
    match std::env::var(ROLE).as_deref() {
        Ok("server") => return play_server(&this_program),
        Ok("helper") => return play_helper(),
        _ => {}
    }

    let sandbox = Sandbox::new();
    let config = format!(
        "[mcp_servers.kiln]\ncommand = '{}'\nargs = ['--exact', '{THIS_TEST}']\nenv.{ROLE} = 'server'",
        this_program.display()
    );
    sandbox.write("kiln.json", LIST).write(CONFIG, config);
    assert!(reaches_kiln(&sandbox.json(&["plan"])));

    let lock = File::open(sandbox.path("lock")).unwrap();
    wait_until("the helper ended", || lock.try_lock().is_ok());
}

fn play_server(this_program: &Path) {
    let mut helper = Command::new(this_program);
    helper.args(["--exact", THIS_TEST]).env(ROLE, "helper");
    let mut helper = helper.stdin(Stdio::null()).stdout(Stdio::null()).spawn().unwrap();
    wait_until("the helper started", || Path::new("locked").exists());

    // The test harness has left a line open, and it would capture what `println!` prints.
    std::io::stdout().write_all(b"\n").unwrap();
    Command::new(BINARY).args(["serve", "kiln.json"]).status().unwrap();
    helper.wait().unwrap();
}

/// Holds a lock for as long as it lives, which is longer than the test waits.
fn play_helper() {
    let lock = File::create("lock").unwrap();
    lock.lock().unwrap();
    File::create("locked").unwrap();
    std::thread::sleep(3 * PATIENCE);
}

#[cfg(windows)]
#[test]
fn a_cmd_file_is_found_by_its_name_alone() {
    let sandbox = Sandbox::new();
    sandbox
        .write("kiln list.json", LIST)
        .write("bin/npx", "#!/bin/sh")
        .write("bin/npx.cmd", "@toolscope serve %*\r\n")
        .write(CONFIG, "[mcp_servers.kiln]\ncommand = 'npx'\nargs = ['kiln list.json']");
    assert!(reaches_kiln(&sandbox.json(&["plan"])));
}

#[cfg(windows)]
#[test]
fn npms_launcher_of_codex_is_found() {
    let sandbox = Sandbox::new();
    sandbox.write("bin/codex.cmd", "@echo codex-cli 0.160.1\r\n");
    assert!(sandbox.run(&["plan", "--demo"]).stdout.contains("Codex 0.160.1"));
}

#[cfg(windows)]
#[test]
fn a_header_helper_keeps_its_quotes() {
    let sandbox = Sandbox::new();
    let helper = sandbox.path("my helper.cmd");
    let config = format!(
        "[mcp_servers.kiln]\nurl = 'http://127.0.0.1:9/mcp'\nhttp_headers_helper = '\"{}\" \"two words\"'",
        helper.display()
    );
    sandbox
        .write("my helper.cmd", "@echo %1>seen.txt\r\n@echo {}\r\n")
        .write(CONFIG, config);
    sandbox.run(&["plan"]);
    assert_eq!(sandbox.read("seen.txt").trim(), "\"two words\"");
}
