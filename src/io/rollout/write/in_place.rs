//! Repairs a rollout where it is, and keeps the original beside it.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::repair::Repaired;
use crate::engine::history::RepairScope;
use crate::engine::input::Problem;
use crate::engine::text::some_of;
use crate::io::rollout::folders::home_of;
use crate::io::rollout::loaded::LoadedHistory;
use crate::io::write::output::{Output, OutputError, Overwrite, Readers};

/// While Codex has a thread open, it holds a lock on `THREAD.lock` in this folder of its home.
const LOCK_FOLDER: &str = "thread-writer-locks";
const MAX_LISTED_FORKS: usize = 5;

impl LoadedHistory {
    /// Replaces the history's file with a repaired copy, in one step. A file that needs no change is not touched.
    pub fn repair_in_place(&self, scope: RepairScope) -> Result<Repaired, OutputError> {
        let Some(path) = self.path().filter(|path| path.is_file()) else {
            let message = "only a file can be repaired in place: name one, or use --repair OUT";
            return Err(Problem::new("--repair-in-place", message).into());
        };
        let refuse = |reason: String| OutputError::Failed(Problem::in_file(path, reason));
        if let Some(reason) = self.obstacle() {
            return Err(refuse(reason.to_owned()));
        }

        let mut repair = self.plan_repair(scope)?;
        // Codex keeps byte offsets into the paginated rollouts of its home, and stops showing new turns of one that shrinks.
        repair.keeps_offsets =
            self.history.session().is_paginated && home_of(path).is_some() && repair.opening.is_none();
        let resume = self.resume(&repair);
        if !repair.has_changes() {
            return Ok(Repaired {
                in_place: true,
                ..Repaired::new(path, repair, resume)
            });
        }
        if let Some(resume) = &resume
            && !resume.forks.is_empty()
        {
            let forks: Vec<_> = resume.forks.iter().map(|fork| fork.to_string_lossy()).collect();
            return Err(refuse(format!(
                "was not changed, because that would break the forks that count bytes in it. First repair {} in the same way",
                some_of(&forks, MAX_LISTED_FORKS)
            )));
        }
        let thread = self.history.session().id.as_deref();
        if let Some(reason) = why_in_use(path, thread) {
            return Err(refuse(format!("was not changed, because {reason}")));
        }

        let destination = Output::new(path, Overwrite::Anything).claim(|_| None)?;
        let backup = unused_backup_name(path);
        let mut backed_up_bytes = 0;
        Output::new(&backup, Overwrite::SameKind)
            .claim(|_| Some("appeared just now, so it was not replaced".into()))?
            .write_with(Readers::OwnerOnly, |out| {
                backed_up_bytes = io::copy(&mut File::open(path)?, out)?;
                Ok(())
            })?;

        destination.write_with(Readers::Usual, |out| {
            self.write_copy(&mut repair, path, out)?;
            // Copying a large rollout takes long enough for someone to resume it.
            if path.metadata()?.len() != backed_up_bytes || why_in_use(path, thread).is_some() {
                return Err(io::Error::other("another program opened it during the repair"));
            }
            Ok(())
        })?;
        Ok(Repaired {
            in_place: true,
            backup: Some(backup),
            ..Repaired::new(path, repair, resume)
        })
    }
}

/// The first of `FILE.bak`, `FILE.bak2` and so on that does not exist. Codex takes none of them for a rollout.
fn unused_backup_name(path: &Path) -> PathBuf {
    let mut backup = path.with_added_extension("bak");
    let mut number = 1;
    while backup.symlink_metadata().is_ok() {
        number += 1;
        backup = path.with_added_extension(format!("bak{number}"));
    }
    backup
}

/// Who has the file open, and what to do. Whatever they wrote after the repair would be lost.
fn why_in_use(path: &Path, thread: Option<&str>) -> Option<String> {
    let real_path = dunce::canonicalize(path).ok()?;
    if thread.is_some_and(|thread| is_locked_by_codex(&real_path, thread)) {
        return Some("Codex has it open: quit Codex, or close the thread, and try again".into());
    }
    let program = program_with_open_file(&real_path)?;
    Some(format!(
        "{program} has it open: quit Codex or that program, and try again"
    ))
}

fn is_locked_by_codex(rollout: &Path, thread: &str) -> bool {
    // The id comes from the file, and must not lead to another folder.
    if uuid::Uuid::try_parse(thread).is_err() {
        return false;
    }
    let Some(home) = home_of(rollout) else {
        return false;
    };
    match File::open(home.join(LOCK_FOLDER).join(format!("{thread}.lock"))) {
        Ok(lock) => matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)),
        Err(_) => false,
    }
}

/// Another process that has the file open. This finds a Codex that takes no lock, but only Linux lists them.
fn program_with_open_file(real_path: &Path) -> Option<String> {
    if !cfg!(target_os = "linux") {
        return None;
    }
    let own_id = std::process::id().to_string();
    for process in Path::new("/proc").read_dir().ok()?.flatten() {
        let id = process.file_name().to_string_lossy().into_owned();
        if id == own_id || id.parse::<u32>().is_err() {
            continue;
        }
        let mut open_files = process.path().join("fd").read_dir().into_iter().flatten().flatten();
        if open_files.any(|file| file.path().read_link().is_ok_and(|target| target == real_path)) {
            let name = std::fs::read_to_string(process.path().join("comm")).unwrap_or_default();
            return Some(format!("{} (process {id})", name.trim()));
        }
    }
    None
}
