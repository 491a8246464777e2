//! Repairs a history into a new file, and works out how the user can resume from that copy.
//!
//! The original and its ancestors are never written, not even by force.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::copy;
use super::folders::home_of;
use super::list::{RolloutFile, list};
use super::loaded::LoadedHistory;
use crate::engine::history::{Play, Repair, RepairStep, Strictness};
use crate::engine::input::Problem;
use crate::io::load::codex_home::codex_home;
use crate::io::write::output::{Output, OutputError, Readers};

#[derive(Clone, Debug, Serialize)]
pub struct Repaired {
    pub copy: PathBuf,
    pub changes: Vec<RepairStep>,
    /// This is `None` for a history that is not a session of Codex's.
    pub resume: Option<Resume>,
}

/// How to resume from a copy. Codex finds a thread by the path that it has on record, so the copy has to take the
/// original's place.
#[derive(Clone, Debug, Serialize)]
pub struct Resume {
    pub thread: String,
    /// The original, if it is among the sessions of a Codex home.
    pub replaces: Option<PathBuf>,
    /// The forks that refer to the original by a byte offset which the repair moves.
    pub forks: Vec<PathBuf>,
}

impl LoadedHistory {
    /// Writes a repaired copy, compressed if its name ends in `.zst`. Items that were played are left out.
    pub fn repair(&self, output: &Output, strictness: Strictness) -> Result<Repaired, OutputError> {
        if let Some(reason) = self.obstacle(&output.path) {
            return Err(Problem::in_file(&output.path, reason).into());
        }
        let original = self.with_play(&Play::default());
        let mut repair = original.plan_repair(strictness)?;
        let resume = original.resume(&repair);

        let thread = resume.as_ref().map(|resume| resume.thread.as_str());
        let destination = output.claim(|file| original.objection_to_replacing(file, thread))?;
        // Like a rollout, the copy is readable by its owner alone.
        destination.write_with(Readers::OwnerOnly, |out| {
            if output.path.extension().is_some_and(|extension| extension == "zst") {
                copy::write_compressed(&original, &mut repair, out)
            } else {
                copy::write(&original, &mut repair, out)
            }
        })?;
        Ok(Repaired {
            copy: output.path.clone(),
            changes: repair.changes,
            resume,
        })
    }

    fn plan_repair(&self, strictness: Strictness) -> Result<Repair<'_>, Problem> {
        self.history.plan_repair(strictness, &|row| self.line(row))
    }

    /// Why no copy can be written to `out`, even by force.
    fn obstacle(&self, out: &Path) -> Option<&'static str> {
        if self.files.parts.is_empty() {
            Some("there is no history to repair")
        } else if out == "-" {
            Some("the copy cannot go to standard output: name a file")
        } else if self.progress.is_some() {
            Some("the history is still being read: try again once it is whole")
        } else if self.files.includes(out) {
            Some("a repair never touches the original: name another file")
        } else {
            None
        }
    }

    /// Why an existing file has to stay, or `None` if it is a copy of the same thread outside the Codex home.
    fn objection_to_replacing(&self, file: &Path, thread: Option<&str>) -> Option<String> {
        let real_path = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        if home_of(&real_path).is_some() {
            return Some("this is another of Codex's sessions, so it was not replaced".to_owned());
        }
        if codex_home()
            .canonicalize()
            .is_ok_and(|home| real_path.starts_with(home))
        {
            return Some("is in the Codex home, so it was not replaced".to_owned());
        }

        let thread_in_file = RolloutFile::read(real_path).and_then(|rollout| rollout.session.id);
        let is_same_thread = thread.is_some() && thread_in_file.as_deref() == thread;
        // A list of items or a request has no thread, so only its content can show that it is an earlier copy.
        if is_same_thread || self.is_copy(file, Strictness::Blocking) || self.is_copy(file, Strictness::Strict) {
            return None;
        }
        Some("is not a copy of the same thread, so it was not replaced".to_owned())
    }

    /// Whether a file holds exactly what a repair of this history writes.
    fn is_copy(&self, file: &Path, strictness: Strictness) -> bool {
        match self.plan_repair(strictness) {
            Ok(mut repair) => copy::compare(self, &mut repair, file).is_ok(),
            Err(_) => false,
        }
    }

    fn resume(&self, repair: &Repair) -> Option<Resume> {
        let new_id = repair
            .opening
            .as_ref()
            .and_then(|header| header["payload"]["id"].as_str());
        let thread = new_id.or(self.history.session().id.as_deref())?.to_owned();
        Some(match self.path().and_then(home_of) {
            Some(home) => Resume {
                thread,
                replaces: self.files.path.clone(),
                forks: self.affected_forks(home, repair),
            },
            None => Resume { thread, replaces: None, forks: Vec::new() },
        })
    }

    /// The forks in a Codex home that continue this rollout after the first byte that the repair changes.
    fn affected_forks(&self, home: &Path, repair: &Repair) -> Vec<PathBuf> {
        if !self.history.session().is_paginated {
            return Vec::new();
        }
        let own = self.files.own();
        let first_change = match repair.offsets().next() {
            _ if repair.opening.is_some() => 0,
            Some(offset) => offset.saturating_sub(own.start),
            None => return Vec::new(),
        };

        let own_name = own.name.trim_end_matches(".zst");
        let mut forks = Vec::new();
        for rollout in list(home) {
            if let Some(base) = &rollout.session.base
                && base.bytes > first_change
                && own_name.ends_with(&format!("{}.jsonl", base.rollout_id))
            {
                forks.push(rollout.path);
            }
        }
        forks
    }
}
