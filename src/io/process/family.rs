//! Finding and killing the descendants of a process on Unix.
//!
//! Most stay in the process group of the first. Those that leave it are found by their parents, and on Linux also by
//! the stderr that they inherited. If toolscope is killed outright, a waiting shell kills the group in its place.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

/// The families that have not been killed yet, by their first process.
static LIVING: Mutex<BTreeMap<Pid, Record>> = Mutex::new(BTreeMap::new());

/// Whether toolscope is ending. It is locked from a process's start until its family is on record.
static IS_ENDING: RwLock<bool> = RwLock::new(false);

pub struct ProcessFamily {
    leader: Pid,
}

struct Record {
    /// Where `/proc` says that the family's stderr leads.
    stderr: Option<PathBuf>,
    /// The members seen so far. They stay members when their parent dies.
    members: BTreeSet<Pid>,
    scratch: Option<PathBuf>,
    watchdog: Option<Child>,
}

struct Process {
    id: Pid,
    parent: Pid,
    group: Pid,
}

/// Kills every process that toolscope started, at once. For the paths that run no destructors: signals and panics.
pub fn kill_all() {
    *IS_ENDING.write().unwrap_or_else(PoisonError::into_inner) = true;
    let mut living = living();
    while let Some((leader, record)) = living.pop_first() {
        record.kill(leader);
    }
}

/// Leave to start a process. While it is held, [`kill_all`] waits, and so misses none.
pub fn permit() -> io::Result<RwLockReadGuard<'static, bool>> {
    let is_ending = IS_ENDING.read().unwrap_or_else(PoisonError::into_inner);
    if *is_ending {
        Err(io::Error::other("toolscope is ending"))
    } else {
        Ok(is_ending)
    }
}

/// Makes the process the parent of its orphaned descendants, so that a daemon stays in its tree.
#[cfg(target_os = "linux")]
pub fn adopt_orphans(command: &mut tokio::process::Command) {
    // SAFETY: the hook makes one system call and allocates nothing.
    unsafe {
        command.pre_exec(|| {
            nix::sys::prctl::set_child_subreaper(true).ok();
            Ok(())
        });
    }
}

impl ProcessFamily {
    pub fn of(leader: u32, stderr: &impl AsRawFd, scratch: Option<&Path>) -> Self {
        let leader = Pid::from_raw(leader.cast_signed());
        let stderr = std::fs::read_link(format!("/proc/self/fd/{}", stderr.as_raw_fd())).ok();
        let record = Record {
            stderr,
            members: BTreeSet::new(),
            scratch: scratch.map(Path::to_path_buf),
            watchdog: watchdog(leader, scratch),
        };
        living().insert(leader, record);
        Self { leader }
    }

    pub fn ask_to_leave(&self) {
        if let Some(record) = living().get_mut(&self.leader) {
            record.signal(self.leader, Signal::SIGTERM);
        }
    }

    pub fn kill(&self) {
        let mut living = living();
        if let Some(record) = living.remove(&self.leader) {
            record.kill(self.leader);
        }
    }
}

impl Drop for ProcessFamily {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Record {
    fn kill(mut self, leader: Pid) {
        // A stopped process cannot start another between the count and the kill.
        self.signal(leader, Signal::SIGSTOP);
        self.signal(leader, Signal::SIGKILL);
        if let Some(scratch) = self.scratch {
            std::fs::remove_dir_all(scratch).ok();
        }
        if let Some(mut watchdog) = self.watchdog {
            watchdog.kill().ok();
            watchdog.wait().ok();
        }
    }

    fn signal(&mut self, leader: Pid, signal: Signal) {
        let processes = processes();
        let shares_stderr =
            |id| self.stderr.is_some() && std::fs::read_link(format!("/proc/{id}/fd/2")).ok() == self.stderr;
        let roots = processes
            .iter()
            .filter(|process| process.group == leader || shares_stderr(process.id));
        let mut found: Vec<Pid> = roots
            .map(|process| process.id)
            .chain(std::mem::take(&mut self.members))
            .collect();
        while let Some(id) = found.pop() {
            if self.members.insert(id) {
                found.extend(
                    processes
                        .iter()
                        .filter(|process| process.parent == id)
                        .map(|process| process.id),
                );
            }
        }
        killpg(leader, signal).ok();
        // One that was in the group may have left it since. Only a polite signal must not come twice.
        let may_be_outside = |process: &&Process| process.group != leader || signal != Signal::SIGTERM;
        for member in processes
            .iter()
            .filter(may_be_outside)
            .filter(|process| self.members.contains(&process.id))
        {
            kill(member.id, signal).ok();
        }
    }
}

fn living() -> MutexGuard<'static, BTreeMap<Pid, Record>> {
    LIVING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A shell that kills the group when its input closes, which the kernel does however toolscope ends.
fn watchdog(group: Pid, scratch: Option<&Path>) -> Option<Child> {
    const SCRIPT: &str = r#"read -r _; kill -s KILL -- "-$1"; [ -z "$2" ] || rm -rf -- "$2""#;
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", SCRIPT, "toolscope-watchdog", &group.to_string()])
        .args(scratch);
    shell
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok()
}

impl Process {
    /// Reads the parent and the group from the next two fields.
    fn read<'a>(id: &str, mut fields: impl Iterator<Item = &'a str>) -> Option<Self> {
        let pid = |text: &str| text.parse().ok().map(Pid::from_raw);
        Some(Self {
            id: pid(id)?,
            parent: pid(fields.next()?)?,
            group: pid(fields.next()?)?,
        })
    }
}

#[cfg(target_os = "linux")]
fn processes() -> Vec<Process> {
    let read = |entry: std::fs::DirEntry| {
        let id = entry
            .file_name()
            .into_string()
            .ok()
            .filter(|name| name.starts_with(|c: char| c.is_ascii_digit()))?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The fields follow the command's name, which is in brackets and may hold anything.
        Process::read(
            &id,
            String::from_utf8_lossy(&stat)
                .rsplit_once(')')?
                .1
                .split_whitespace()
                .skip(1),
        )
    };
    std::fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(read)
        .collect()
}

#[cfg(not(target_os = "linux"))]
fn processes() -> Vec<Process> {
    let table = Command::new("ps")
        .args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid="])
        .output();
    let read = |line: &str| {
        let mut fields = line.split_whitespace();
        Process::read(fields.next()?, fields)
    };
    String::from_utf8_lossy(&table.map(|table| table.stdout).unwrap_or_default())
        .lines()
        .filter_map(read)
        .collect()
}
