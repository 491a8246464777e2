//! The rollouts of a Codex home or another folder, known from the start of each.

use std::cmp::Reverse;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;

use super::ancestors::UTF8_BOM;
use super::bytes::Bytes;
use super::reader::HistoryReader;
use crate::engine::history::{HistoryFormat, ParsedLine, Session, SeverityCounts, View};
use crate::engine::input::Problem;
use crate::engine::release::Release;

pub const SESSION_FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
/// The first message comes after Codex's instructions, and so within about this much.
const START_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct RolloutFile {
    pub path: PathBuf,
    pub modified: SystemTime,
    /// Its size on disk.
    pub bytes: u64,
    /// What its first line says, such as the folder that it ran in. Empty if that cannot be read.
    pub session: Session,
    /// The start of what the user typed first, as raw text on one line.
    pub first_message: Option<String>,
}

/// A rollout that has been read to its end.
pub struct RolloutSummary {
    pub rollout: RolloutFile,
    /// How many Codex sends.
    pub items: usize,
    pub tally: SeverityCounts,
}

impl RolloutSummary {
    pub fn read(rollout: RolloutFile, release: &'static Release) -> Result<Self, Problem> {
        let snapshot = HistoryReader::open(&rollout.path, release)?.finish()?;
        snapshot.require_content()?;
        Ok(Self {
            rollout,
            items: snapshot.history.len(View::Sent),
            tally: snapshot.history.tally(),
        })
    }
}

/// The rollouts under a folder, most recently written first. Of a Codex home, only its sessions count.
pub fn list(folder: &Path) -> Vec<RolloutFile> {
    let mut folders: Vec<_> = SESSION_FOLDERS
        .iter()
        .map(|name| folder.join(name))
        .filter(|path| path.is_dir())
        .collect();
    if folders.is_empty() {
        folders.push(folder.to_owned());
    }
    let files: Vec<_> = folders
        .iter()
        .flat_map(|folder| files_under(folder, usize::MAX))
        .collect();
    let mut listed: Vec<_> = files.into_par_iter().filter_map(RolloutFile::read).collect();
    listed.sort_by_cached_key(|rollout| Reverse((rollout.modified, rollout.path.clone())));
    listed
}

/// The id of the thread that a rollout belongs to.
pub fn thread_of(rollout: &Path) -> Option<String> {
    RolloutFile::read(rollout.to_owned())?.session.id
}

/// The Codex home among whose sessions a file is, given its absolute path.
pub fn home_of(rollout: &Path) -> Option<&Path> {
    rollout
        .ancestors()
        .find(|folder| SESSION_FOLDERS.iter().any(|name| folder.ends_with(name)))?
        .parent()
}

/// The JSON Lines files in a folder and `depth` levels below it. Links to folders are not followed.
pub fn files_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name());
        if depth > 0 && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            files.extend(files_under(&path, depth - 1));
        } else if [".jsonl", ".jsonl.zst"]
            .iter()
            .any(|ending| name.to_string_lossy().ends_with(ending))
            && path.is_file()
        {
            files.push(path);
        }
    }
    files.sort();
    files
}

impl RolloutFile {
    fn read(path: PathBuf) -> Option<Self> {
        let metadata = fs::metadata(&path).ok()?;
        let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
        let mut listed = Self {
            path,
            modified,
            bytes: metadata.len(),
            session: Session::default(),
            first_message: None,
        };
        // A file that cannot be read is still listed: opening it says why.
        listed.read_start().ok();
        Some(listed)
    }

    fn read_start(&mut self) -> io::Result<()> {
        let (mut cursor, mut bytes) = (Bytes::open(&self.path)?.cursor()?, Vec::new());
        while self.first_message.is_none() && cursor.line_into(&mut bytes, START_BYTES)? > 0 {
            let line = ParsedLine::read(
                bytes.strip_prefix(UTF8_BOM).unwrap_or(&bytes),
                HistoryFormat::Items,
                Release::newest(),
            );
            if let Some(session) = line.session().filter(|_| self.session.id.is_none()) {
                self.session = session.clone();
            }
            self.first_message = line.user_message().map(str::to_owned);
            bytes.clear();
        }
        Ok(())
    }
}
