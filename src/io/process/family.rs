//! Finds and kills the descendants of a process on Unix.
//!
//! A family is a process that toolscope started, its leader, and all that descend from it. Most members stay in the
//! leader's process group. Those that leave it are found through their parents, and on Linux also by the stderr that
//! they inherited or as orphans that toolscope has adopted. If toolscope is killed outright, a waiting shell kills
//! the group in its place.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{Pid, getsid};

use super::orphans;
use super::table::{Process, processes};

static FAMILIES: Mutex<Families> = Mutex::new(Families {
    living: BTreeMap::new(),
    leaders: BTreeSet::new(),
    is_ending: false,
});

struct Families {
    /// The families that have not been killed yet, by their leader.
    living: BTreeMap<Pid, Record>,
    /// The leaders, killed or not, whose exit status somebody may still wait for.
    leaders: BTreeSet<Pid>,
    /// Whether toolscope is ending, so that nothing more may start.
    is_ending: bool,
}

/// What is known of one family.
struct Record {
    leader: Pid,
    /// Where `/proc` says that the family's stderr leads.
    stderr: Option<PathBuf>,
    /// The members seen so far. They stay members when their parent exits.
    members: BTreeSet<Pid>,
    scratch: Option<PathBuf>,
    watchdog: Option<Child>,
}

/// Permission to start a process. While it is held nothing is killed, so the new process is neither missed by
/// [`kill_all`] nor taken for an orphan.
pub struct StartLock(MutexGuard<'static, Families>);

/// A handle on one family. Dropping it kills the family.
pub struct ProcessFamily {
    leader: Pid,
}

pub fn lock_for_start() -> io::Result<StartLock> {
    let families = families();
    if families.is_ending {
        return Err(io::Error::other("toolscope is ending"));
    }
    Ok(StartLock(families))
}

pub fn kill_all() {
    let mut families = families();
    families.is_ending = true;
    while let Some((_, record)) = families.living.pop_first() {
        families.kill(record);
    }
}

/// Notes the present members of each family.
pub fn note_members() {
    let processes = processes();
    for record in families().living.values_mut() {
        record.find_members(&processes, Vec::new());
    }
}

fn families() -> MutexGuard<'static, Families> {
    FAMILIES.lock().unwrap_or_else(PoisonError::into_inner)
}

impl StartLock {
    /// Puts the process that has just started on record, as the leader of a family.
    pub fn add(mut self, leader: u32, stderr: &impl AsRawFd, scratch: Option<&Path>) -> ProcessFamily {
        let leader = Pid::from_raw(leader.cast_signed());
        let record = Record {
            leader,
            stderr: std::fs::read_link(format!("/proc/self/fd/{}", stderr.as_raw_fd())).ok(),
            members: BTreeSet::new(),
            scratch: scratch.map(Path::to_path_buf),
            watchdog: start_watchdog(leader, scratch),
        };
        self.0.living.insert(leader, record);
        self.0.leaders.insert(leader);
        ProcessFamily { leader }
    }
}

impl ProcessFamily {
    pub fn ask_to_exit(&self) {
        if let Some(record) = families().living.get_mut(&self.leader) {
            let processes = processes();
            record.find_members(&processes, Vec::new());
            record.signal(&processes, Signal::SIGTERM);
        }
    }

    pub fn kill(&self) {
        let mut families = families();
        if let Some(record) = families.living.remove(&self.leader) {
            families.kill(record);
        }
    }
}

impl Drop for ProcessFamily {
    fn drop(&mut self) {
        self.kill();
        families().leaders.remove(&self.leader);
    }
}

impl Families {
    /// Kills a family that is no longer among the living, and with it all orphans.
    fn kill(&self, mut record: Record) {
        // Stopping them first keeps a member from starting another process between the search and the kill.
        for signal in [Signal::SIGSTOP, Signal::SIGKILL] {
            let processes = processes();
            let orphans = self.orphans(&processes);
            record.find_members(&processes, orphans.clone());
            record.signal(&processes, signal);
            if signal == Signal::SIGKILL {
                clear_away(&orphans);
            }
        }
        if let Some(scratch) = record.scratch {
            std::fs::remove_dir_all(scratch).ok();
        }
        if let Some(mut watchdog) = record.watchdog {
            watchdog.kill().ok();
            watchdog.wait().ok();
        }
    }

    /// The processes that toolscope has adopted from leaders that exited, except those of a living family's session.
    fn orphans(&self, processes: &[Process]) -> Vec<Pid> {
        if !orphans::are_adopted() {
            return Vec::new();
        }
        let own_id = Pid::this();
        let own_session = getsid(None);
        let mut found = Vec::new();
        for child in processes.iter().filter(|process| process.parent == own_id) {
            // Each leader has a session of its own, so no descendant of one can be in toolscope's.
            if let Ok(session) = getsid(Some(child.id))
                && Ok(session) != own_session
                && !self.living.contains_key(&session)
                && !self.leaders.contains(&child.id)
            {
                found.push(child.id);
            }
        }
        found
    }
}

impl Record {
    /// Adds to the members the `orphans`, all that share the leader's group or stderr, and all their descendants.
    fn find_members(&mut self, processes: &[Process], orphans: Vec<Pid>) {
        let mut to_visit = orphans;
        to_visit.extend(std::mem::take(&mut self.members));
        for process in processes {
            if process.group == self.leader || self.shares_stderr_with(process.id) {
                to_visit.push(process.id);
            }
        }
        while let Some(id) = to_visit.pop() {
            if self.members.insert(id) {
                let children = processes.iter().filter(|process| process.parent == id);
                to_visit.extend(children.map(|child| child.id));
            }
        }
    }

    fn shares_stderr_with(&self, id: Pid) -> bool {
        let Some(stderr) = &self.stderr else {
            return false;
        };
        std::fs::read_link(format!("/proc/{id}/fd/2")).is_ok_and(|other| other == *stderr)
    }

    fn signal(&self, processes: &[Process], signal: Signal) {
        killpg(self.leader, signal).ok();
        for member in processes.iter().filter(|process| self.members.contains(&process.id)) {
            // A member may have left the group since it was seen, so it gets the signal again. Only SIGTERM must not
            // come twice, because many programs take the second as an order to skip their clean-up.
            if member.group != self.leader || signal != Signal::SIGTERM {
                kill(member.id, signal).ok();
            }
        }
    }
}

/// Takes the orphans that have died off the table of processes. One that is still dying goes the next time.
fn clear_away(orphans: &[Pid]) {
    for &orphan in orphans {
        waitpid(orphan, Some(WaitPidFlag::WNOHANG)).ok();
    }
}

/// Starts a shell that kills the group when its input closes, which the kernel does however toolscope ends.
fn start_watchdog(group: Pid, scratch: Option<&Path>) -> Option<Child> {
    const SCRIPT: &str = r#"read -r _; kill -s KILL -- "-$1"; [ -z "$2" ] || rm -rf -- "$2""#;
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT, "toolscope-watchdog", &group.to_string()]);
    if let Some(folder) = scratch {
        shell.arg(folder);
    }
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.process_group(0).spawn().ok()
}
