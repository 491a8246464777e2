//! Leaving on a signal: the terminal is given back, and no child process stays behind.

use std::io;

use crate::ui::tui::terminal;

/// The handlers are in place when this returns.
#[cfg(unix)]
pub fn clean_up_on_signals() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    for kind in [
        SignalKind::terminate(),
        SignalKind::interrupt(),
        SignalKind::hangup(),
        SignalKind::quit(),
    ] {
        let mut signals = signal(kind)?;
        tokio::spawn(async move {
            while signals.recv().await.is_some() && kind == SignalKind::interrupt() && terminal::is_lent() {}
            leave(128 + kind.as_raw_value());
        });
    }
    Ok(())
}

#[cfg(not(unix))]
pub fn clean_up_on_signals() -> io::Result<()> {
    let mut signals = tokio::signal::windows::ctrl_c()?;
    tokio::spawn(async move {
        while signals.recv().await.is_some() && terminal::is_lent() {}
        leave(130);
    });
    Ok(())
}

fn leave(status: i32) {
    let _output = terminal::restore();
    crate::io::mcp::kill_all();
    std::process::exit(status);
}
