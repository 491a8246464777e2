//! Repairs a history into a new file, and works out how the user can resume from that copy.
//!
//! The original and its ancestors are never written here, not even by force.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::copy;
use crate::engine::history::{LeftIn, Play, Repair, RepairScope, RepairStep};
use crate::engine::input::Problem;
use crate::io::load::codex_home::codex_home;
use crate::io::rollout::folders::home_of;
use crate::io::rollout::list::{RolloutFile, list};
use crate::io::rollout::loaded::LoadedHistory;
use crate::io::write::output::{Output, OutputError, Readers};

#[derive(Clone, Debug, Serialize)]
pub struct Repaired {
    pub copy: PathBuf,
    /// Whether the copy was to take the original's place.
    pub in_place: bool,
    /// Where the original is now, if the copy has taken its place.
    pub backup: Option<PathBuf>,
    pub changes: Vec<RepairStep>,
    pub left_in: Vec<LeftIn>,
    /// This is `None` for a history that is not a session of Codex's.
    pub resume: Option<Resume>,
}

impl Repaired {
    pub fn new(copy: &Path, mut repair: Repair, resume: Option<Resume>) -> Self {
        repair.changes.sort_by_key(|change| change.row);
        Self {
            copy: copy.to_owned(),
            in_place: false,
            backup: None,
            changes: repair.changes,
            left_in: repair.left_in,
            resume,
        }
    }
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
    pub fn repair(&self, output: &Output, scope: RepairScope) -> Result<Repaired, OutputError> {
        if let Some(reason) = self.obstacle().or_else(|| self.objection_to_path(&output.path)) {
            return Err(Problem::in_file(&output.path, reason).into());
        }
        let original = self.with_play(&Play::default());
        let mut repair = original.plan_repair(scope)?;
        let resume = original.resume(&repair);

        let thread = resume.as_ref().map(|resume| resume.thread.as_str());
        let destination = output.claim(|file| original.objection_to_replacing(file, thread))?;
        // Like a rollout, the copy is readable by its owner alone.
        destination.write_with(Readers::OwnerOnly, |out| {
            original.write_copy(&mut repair, &output.path, out)
        })?;
        Ok(Repaired::new(&output.path, repair, resume))
    }

    pub fn plan_repair(&self, scope: RepairScope) -> Result<Repair<'_>, Problem> {
        self.history.plan_repair(scope, &|row| self.line(row))
    }

    /// Writes the bytes of the copy that is to have this name.
    pub fn write_copy(&self, repair: &mut Repair, name: &Path, out: &mut dyn Write) -> io::Result<()> {
        if name.extension().is_some_and(|extension| extension == "zst") {
            copy::write_compressed(self, repair, out)
        } else {
            copy::write(self, repair, out)
        }
    }

    /// Why this history cannot be repaired at all.
    pub fn obstacle(&self) -> Option<&'static str> {
        if self.files.parts.is_empty() {
            Some("there is no history to repair")
        } else if self.progress.is_some() {
            Some("the history is still being read: try again once it is whole")
        } else if self.history.session().trace.is_some() {
            Some("a trace only records what was sent: repair the session's rollout, which `toolscope history` lists")
        } else {
            None
        }
    }

    /// Why no copy can be written to `out`, even by force.
    fn objection_to_path(&self, out: &Path) -> Option<&'static str> {
        if out == "-" {
            Some("the copy cannot go to standard output: name a file")
        } else if self.files.includes(out) {
            Some("--repair never touches the original: name another file, or use --repair-in-place")
        } else {
            None
        }
    }

    /// Why an existing file has to stay, or `None` if it is a copy of the same thread outside the Codex home.
    fn objection_to_replacing(&self, file: &Path, thread: Option<&str>) -> Option<String> {
        let real_path = dunce::canonicalize(file).unwrap_or_else(|_| file.to_owned());
        if home_of(&real_path).is_some() {
            return Some("this is another of Codex's sessions, so it was not replaced".to_owned());
        }
        if dunce::canonicalize(codex_home()).is_ok_and(|home| real_path.starts_with(home)) {
            return Some("is in the Codex home, so it was not replaced".to_owned());
        }

        let thread_in_file = RolloutFile::read(real_path).and_then(|rollout| rollout.session.id);
        let is_same_thread = thread.is_some() && thread_in_file.as_deref() == thread;
        // A list of items or a request has no thread, so only its content can show that it is an earlier copy.
        if is_same_thread || RepairScope::ALL.into_iter().any(|scope| self.is_copy(file, scope)) {
            return None;
        }
        Some("is not a copy of the same thread, so it was not replaced".to_owned())
    }

    /// Whether a file holds exactly what a repair of this history writes.
    fn is_copy(&self, file: &Path, scope: RepairScope) -> bool {
        match self.plan_repair(scope) {
            Ok(mut repair) => copy::compare(self, &mut repair, file).is_ok(),
            Err(_) => false,
        }
    }

    pub fn resume(&self, repair: &Repair) -> Option<Resume> {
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
