//! Decides when a change of code restarts the servers.
//!
//! A server that writes into the watched folder would restart itself without end. So a file that changes right after
//! several restarts in a row has to wait longer and longer. A change is delayed, but never dropped.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A change this soon after a server was busy starting may be the server's own.
const SOON: Duration = Duration::from_secs(2);
/// How many restarts in a row one file causes at once.
const FREE_RESTARTS_PER_FILE: u32 = 3;
/// The same for all files together, since a server may write a file with a new name each time.
const FREE_RESTARTS: u32 = 6;
const FIRST_DELAY: Duration = Duration::from_secs(2);
const MAX_DELAY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct RestartSchedule {
    /// The files that have changed since the last restart.
    changed: BTreeSet<PathBuf>,
    next: Option<NextRestart>,
    /// When a server last began or finished starting.
    last_activity: Option<Instant>,
    /// The restarts in a row that each file has caused.
    restarts_by_file: HashMap<PathBuf, u32>,
    /// The restarts in a row that no looping file explains.
    other_restarts: u32,
}

struct NextRestart {
    due: Instant,
    cause: PathBuf,
    is_delayed: bool,
}

impl RestartSchedule {
    /// Notes that a server is starting, or has just finished starting.
    pub fn note_activity(&mut self, now: Instant) {
        self.last_activity = Some(now);
    }

    pub fn note_change(&mut self, path: PathBuf, now: Instant) {
        let is_soon = self.last_activity.is_some_and(|activity| now < activity + SOON);
        if !is_soon && self.next.is_none() {
            self.restarts_by_file.clear();
            self.other_restarts = 0;
        }
        if !self.changed.insert(path.clone()) {
            return;
        }

        let mut wait = delay(self.restarts_for(&path), FREE_RESTARTS_PER_FILE);
        if is_soon {
            wait = wait.max(delay(self.other_restarts, FREE_RESTARTS));
        }
        let due = now + wait;
        if self.due().is_none_or(|earlier| due < earlier) {
            self.next = Some(NextRestart { due, cause: path, is_delayed: !wait.is_zero() });
        }
    }

    /// When the next restart is due, if a change waits for one.
    pub fn due(&self) -> Option<Instant> {
        self.next.as_ref().map(|next| next.due)
    }

    /// The file whose restart is being delayed.
    pub fn looping_file(&self) -> Option<&Path> {
        let next = self.next.as_ref()?;
        if next.is_delayed { Some(&next.cause) } else { None }
    }

    /// If a restart is due, counts it as done and returns the file that caused it.
    pub fn take_due(&mut self, now: Instant) -> Option<PathBuf> {
        let restart = self.next.take_if(|next| next.due <= now)?;
        if self.restarts_for(&restart.cause) < FREE_RESTARTS_PER_FILE {
            self.other_restarts += 1;
        }
        for path in std::mem::take(&mut self.changed) {
            *self.restarts_by_file.entry(path).or_default() += 1;
        }
        self.note_activity(now);
        Some(restart.cause)
    }

    fn restarts_for(&self, path: &Path) -> u32 {
        self.restarts_by_file.get(path).copied().unwrap_or(0)
    }
}

/// The delay doubles with each restart past the free ones.
fn delay(restarts: u32, free_restarts: u32) -> Duration {
    match restarts.checked_sub(free_restarts) {
        Some(extra) => MAX_DELAY.min(FIRST_DELAY.saturating_mul(2_u32.saturating_pow(extra))),
        None => Duration::ZERO,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Changes each file `pause` after the restart before it, and returns the seconds that each restart waited.
    fn waits(files: &[&str], pause: Duration) -> Vec<u64> {
        let mut schedule = RestartSchedule::default();
        let mut now = Instant::now();
        let mut waits = Vec::new();
        for file in files {
            now += pause;
            schedule.note_change(file.into(), now);
            let due = schedule.due().unwrap();
            assert_eq!(schedule.looping_file().is_some(), due > now);
            assert_eq!(schedule.take_due(due), Some(file.into()));
            waits.push((due - now).as_secs());
            now = due;
        }
        waits
    }

    const AT_ONCE: Duration = Duration::from_millis(50);

    #[test]
    fn a_file_that_changes_after_every_restart_waits_longer_and_longer() {
        assert_eq!(waits(&["state"; 10], AT_ONCE), [0, 0, 0, 2, 4, 8, 16, 32, 60, 60]);
    }

    #[test]
    fn so_does_a_new_file_each_time() {
        let files = ["a", "b", "c", "d", "e", "f", "g", "h"];
        assert_eq!(waits(&files, AT_ONCE), [0, 0, 0, 0, 0, 0, 2, 4]);
    }

    #[test]
    fn the_saves_of_a_person_do_not_wait() {
        assert_eq!(waits(&["main"; 8], Duration::from_secs(5)), [0; 8]);
        let in_a_loop = ["state", "state", "state", "state", "main", "state"];
        assert_eq!(waits(&in_a_loop, AT_ONCE), [0, 0, 0, 2, 0, 4]);
    }
}
