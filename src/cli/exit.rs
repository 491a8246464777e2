//! Leaving on a signal: no child process stays behind.

use std::io;

/// The handlers are in place when this returns.
#[cfg(unix)]
pub fn clean_up_on_signals() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup(), SignalKind::quit()] {
        let mut signals = signal(kind)?;
        tokio::spawn(async move {
            signals.recv().await;
            leave(128 + kind.as_raw_value());
        });
    }
    Ok(())
}

#[cfg(not(unix))]
pub fn clean_up_on_signals() -> io::Result<()> {
    let mut signals = tokio::signal::windows::ctrl_c()?;
    tokio::spawn(async move {
        signals.recv().await;
        leave(130);
    });
    Ok(())
}

fn leave(status: i32) {
    crate::source::live::kill_all();
    std::process::exit(status);
}
