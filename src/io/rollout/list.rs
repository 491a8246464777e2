//! Lists the rollouts of a Codex home or another folder, reading only the start of each.

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rayon::prelude::*;

use super::bytes::Bytes;
use super::folders::rollouts_under;
use super::layout::without_bom;
use super::loaded::LoadedHistory;
use super::reader::HistoryReader;
use crate::engine::history::{HistoryFormat, ParsedLine, Session, SeverityCounts, View};
use crate::engine::input::Problem;
use crate::engine::release::Release;

/// The user's first message comes after Codex's instructions, and so within about this many bytes.
const START_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug)]
pub struct RolloutFile {
    pub path: PathBuf,
    pub modified: SystemTime,
    /// The size on disk.
    pub bytes: u64,
    /// What the first line says, such as the folder that the session ran in. It is empty if that cannot be read.
    pub session: Session,
    /// The start of what the user typed first, as raw text on one line.
    pub first_message: Option<String>,
}

/// A rollout that has been read to its end.
pub struct RolloutSummary {
    pub rollout: RolloutFile,
    /// The number of items that Codex sends on resuming.
    pub items: usize,
    pub tally: SeverityCounts,
}

/// The rollouts under a folder, most recently written first. In a Codex home, only the sessions count.
pub fn list(folder: &Path) -> Vec<RolloutFile> {
    let paths = rollouts_under(folder);
    let mut rollouts: Vec<_> = paths.into_par_iter().filter_map(RolloutFile::read).collect();
    rollouts.sort_by_cached_key(|rollout| Reverse((rollout.modified, rollout.path.clone())));
    log::info!("listed {} rollouts in {}", rollouts.len(), folder.display());
    rollouts
}

impl RolloutFile {
    pub(super) fn read(path: PathBuf) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let mut rollout = Self {
            path,
            modified: metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH),
            bytes: metadata.len(),
            session: Session::default(),
            first_message: None,
        };
        // A file that cannot be read is still listed, and opening it then says why.
        rollout.read_start().ok();
        Some(rollout)
    }

    /// Reads the whole rollout. `variants` are as for [`HistoryReader::with_alternatives`].
    pub fn load(&self, release: &'static Release, variants: &[&'static Release]) -> Result<LoadedHistory, Problem> {
        let loaded = HistoryReader::open(&self.path, release)?
            .with_alternatives(variants)?
            .finish()?;
        loaded.require_content()?;
        Ok(loaded)
    }

    fn read_start(&mut self) -> io::Result<()> {
        let mut cursor = Bytes::open(&self.path)?.cursor()?;
        let mut bytes = Vec::new();
        while self.first_message.is_none() && cursor.append_line(&mut bytes, START_BYTES)? > 0 {
            let line = ParsedLine::read(without_bom(&bytes), HistoryFormat::Items, Release::newest());
            if self.session.id.is_none()
                && let Some(session) = line.session()
            {
                self.session = session.clone();
            }
            self.first_message = line.user_message().map(str::to_owned);
            bytes.clear();
        }
        Ok(())
    }
}

impl RolloutSummary {
    pub fn new(rollout: RolloutFile, loaded: &LoadedHistory) -> Self {
        Self {
            rollout,
            items: loaded.history.len(View::Sent),
            tally: loaded.history.tally(),
        }
    }
}
