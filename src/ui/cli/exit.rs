//! Exits on a signal or a panic, after giving the terminal back and ending every child process.

use std::io;

use super::Console;
use crate::io::process;
use crate::io::write::code;
use crate::ui::report::Role;
use crate::ui::tui::terminal;

/// A shell reports a program that a signal has ended with this status plus the signal's number.
const SIGNAL_STATUS: i32 = 128;

/// Sets up what a clean exit needs. The handlers are in place when this returns.
pub fn clean_up_on_signals() -> io::Result<()> {
    process::adopt_orphans();
    terminal::exit_on_panic();
    handle_signals()
}

#[cfg(unix)]
fn handle_signals() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    let kinds = [
        SignalKind::terminate(),
        SignalKind::interrupt(),
        SignalKind::hangup(),
        SignalKind::quit(),
    ];
    for kind in kinds {
        let mut signals = signal(kind)?;
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                // While an editor has the terminal, Ctrl-C is meant for the editor.
                let is_for_editor = kind == SignalKind::interrupt() && terminal::is_lent();
                if !is_for_editor {
                    exit_on(kind.as_raw_value());
                }
            }
        });
    }
    Ok(())
}

#[cfg(not(unix))]
fn handle_signals() -> io::Result<()> {
    const SIGINT: i32 = 2;

    let mut signals = tokio::signal::windows::ctrl_c()?;
    tokio::spawn(async move {
        while signals.recv().await.is_some() {
            // While an editor has the terminal, Ctrl-C is meant for the editor.
            if !terminal::is_lent() {
                exit_on(SIGINT);
            }
        }
    });
    Ok(())
}

fn exit_on(signal: i32) -> ! {
    // While this lock is held, no other thread can draw on the restored terminal.
    let _stdout = terminal::restore();
    log::info!("exiting on signal {signal}");
    for problem in code::undo_before_exit() {
        Console::note(
            Role::Warning,
            &format!("An edit that is not proved could not be undone: {problem}"),
        );
    }
    process::kill_all();
    std::process::exit(SIGNAL_STATUS + signal);
}
