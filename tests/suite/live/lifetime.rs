//! No process that a server starts outlives toolscope.

use std::process::Stdio;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{is_running, shop, wait_until};
use crate::support::Sandbox;

/// A server that ignores SIGTERM, with a child, a grandchild, and a daemon that has left its session.
const FAMILY: &str = r#"
trap '' TERM
echo $$ >> ids
sh -c 'sleep 600 & echo $! >> ids; wait' & echo $! >> ids
if [ -z "$TAME" ] && command -v setsid >/dev/null; then (setsid sleep 600 >/dev/null 2>&1 & echo $! >> ids); else echo $$ >> ids; fi
until [ $(wc -l < ids) -ge 4 ]; do sleep 0.02; done
touch ready
"#;

#[track_caller]
fn assert_all_gone(sandbox: &Sandbox) {
    let ids = std::fs::read_to_string(sandbox.path("ids")).unwrap();
    assert!(ids.lines().count() >= 4);
    wait_until("the server's processes are gone", || !ids.lines().any(is_running));
}

/// Sends toolscope a signal while its server starts, and returns its exit status once all processes are gone.
fn interrupt(signal: Signal, settings: &str) -> Option<i32> {
    let sandbox = shop(&format!("{FAMILY} sleep 600"), settings);
    let mut toolscope = sandbox.command(&["plan"]).stdout(Stdio::null()).spawn().unwrap();
    wait_until("the server has started", || sandbox.path("ready").exists());
    kill(Pid::from_raw(toolscope.id().cast_signed()), signal).unwrap();
    let status = toolscope.wait().unwrap();
    assert_all_gone(&sandbox);
    status.code()
}

#[test]
fn after_a_command_has_finished() {
    let sandbox = shop(&format!(r#"{FAMILY} greet; list "$(tool a)"; sleep 600"#), "");
    assert_eq!(sandbox.run(&["plan"]).status, 0);
    assert_all_gone(&sandbox);
}

#[test]
fn after_a_signal() {
    assert_eq!(interrupt(Signal::SIGTERM, ""), Some(143));
    assert_eq!(interrupt(Signal::SIGINT, ""), Some(130));
    assert_eq!(interrupt(Signal::SIGHUP, ""), Some(129));
}

#[test]
fn after_toolscope_is_killed_outright() {
    assert_eq!(interrupt(Signal::SIGKILL, "env = { TAME = 'yes' }"), None);
}

#[cfg(target_os = "linux")]
#[test]
fn after_the_server_has_exited_before_its_detached_helper() {
    let detach = r#"setsid sh -c 'echo $$ >> ids; touch up.$0; exec sleep 600' $$ </dev/null >/dev/null 2>&1 &
        until [ -e up.$$ ]; do sleep 0.02; done"#;
    for ending in ["exit 1", r#"greet; list "$(tool a)""#] {
        let sandbox = shop(&format!("{detach}\n{ending}"), "");
        sandbox.run(&["plan"]);
        let ids = sandbox.read("ids");
        wait_until("the helpers are gone", || !ids.lines().any(is_running));
    }
}
