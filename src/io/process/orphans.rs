//! Keeps a process whose parent has exited within toolscope's reach.
//!
//! Linux gives such an orphan to its nearest ancestor that is a "subreaper". Each process that toolscope starts is
//! one, and toolscope is one too, for the case that this process exits first. Other systems have no such thing.

use std::sync::atomic::{AtomicBool, Ordering};

static ADOPTS_ORPHANS: AtomicBool = AtomicBool::new(false);

/// Makes toolscope a subreaper. From then on, any child outside its session counts as a server's orphan and is
/// killed, so only the program itself may call this, and no test that shares its process with others.
pub fn adopt_orphans() {
    ADOPTS_ORPHANS.store(cfg!(target_os = "linux"), Ordering::SeqCst);
    set_subreaper(true);
}

pub fn are_adopted() -> bool {
    ADOPTS_ORPHANS.load(Ordering::SeqCst)
}

/// Leaves to the system every process that becomes an orphan during `run`.
pub fn while_paused<T>(run: impl FnOnce() -> T) -> T {
    set_subreaper(false);
    let result = run();
    set_subreaper(are_adopted());
    result
}

/// Makes the process of this command a subreaper, so that a daemon stays in its tree.
#[cfg(target_os = "linux")]
pub fn let_child_adopt(command: &mut tokio::process::Command) {
    // SAFETY: the hook makes one system call and allocates nothing.
    unsafe {
        command.pre_exec(|| {
            set_subreaper(true);
            Ok(())
        });
    }
}

#[cfg(target_os = "linux")]
fn set_subreaper(is_subreaper: bool) {
    nix::sys::prctl::set_child_subreaper(is_subreaper).ok();
}

#[cfg(not(target_os = "linux"))]
fn set_subreaper(_: bool) {}
