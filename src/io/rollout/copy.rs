//! Writing a repaired copy of a history, and saying how to go on from it.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use super::ancestors::{FilePart, UTF8_BOM};
use super::list::{home_of, list};
use super::loaded::{LoadedHistory, is_same_file};
use crate::engine::history::{HistoryFormat, Play, Repair, RepairStep, Strictness};
use crate::engine::input::Problem;

#[derive(Clone, Debug, Serialize)]
pub struct Repaired {
    pub copy: PathBuf,
    pub changes: Vec<RepairStep>,
    /// `None` for a history that is no session of Codex's.
    pub resume: Option<Resume>,
}

/// Codex finds a thread by the path that it has on record, so the copy has to take the original's place.
#[derive(Clone, Debug, Serialize)]
pub struct Resume {
    pub thread: String,
    /// The original, if it is among the sessions of a Codex home.
    pub replaces: Option<PathBuf>,
    /// Forks that count bytes in a part of the original that the repair changes.
    pub forks: Vec<PathBuf>,
}

impl LoadedHistory {
    /// Writes a repaired copy to `out` in one step, compressed if the name ends in `.zst`. Whatever was played is left out.
    pub fn repair(&self, out: &Path, strictness: Strictness) -> Result<Repaired, Problem> {
        let target = self.target(out).map_err(|reason| Problem::in_file(out, reason))?;
        let written = self.with_play(&Play::default());
        let mut repair = Repair::new(&written.history, strictness, &|row| written.line(row))?;
        let resume = self.resume(&repair);
        let mut write = || {
            // Like a rollout, such a file is readable by its owner alone.
            let mut file = BufWriter::new(NamedTempFile::new_in(target.parent().unwrap_or(&target))?);
            if out.extension().is_some_and(|extension| extension == "zst") {
                let mut packed = zstd::Encoder::new(&mut file, 0)?;
                self.write(&mut repair, &mut packed)?;
                packed.finish()?;
            } else {
                self.write(&mut repair, &mut file)?;
            }
            let file = file.into_inner()?;
            file.as_file().sync_all()?;
            io::Result::Ok(file.persist(&target)?)
        };
        write().map_err(|error| Problem::in_file(out, format!("cannot be written: {error}")))?;
        Ok(Repaired {
            copy: out.to_owned(),
            changes: repair.changes,
            resume,
        })
    }

    /// The file to write for `out`, which may be a link.
    fn target(&self, out: &Path) -> Result<PathBuf, &'static str> {
        let target = out
            .canonicalize()
            .or_else(|_| std::path::absolute(out))
            .map_err(|_| "this is not a path")?;
        let is_target = |part: &FilePart| is_same_file(Path::new(&part.name), out);
        if self.files.parts.is_empty() {
            Err("there is no history to repair")
        } else if out == "-" {
            Err("the copy cannot go to standard output: name a file")
        } else if self.progress.is_some() {
            Err("the history is still being read: try again once it is whole")
        } else if self.files.parts.iter().any(is_target) || self.path().is_some_and(|path| is_same_file(path, out)) {
            Err("a repair never touches the original: name another file")
        } else if target.exists() && home_of(&target).is_some() {
            Err("this is another of Codex's sessions: name a new file")
        } else if target.exists() && !target.is_file() {
            Err("this is not a plain file: name a file for the copy")
        } else if !target.parent().is_some_and(Path::is_dir) {
            Err("its folder does not exist")
        } else {
            Ok(target)
        }
    }

    fn resume(&self, repair: &Repair) -> Option<Resume> {
        let session = self.history.session();
        let new_id = repair.opening.as_ref().and_then(|line| line["payload"]["id"].as_str());
        let thread = new_id.or(session.id.as_deref())?.to_owned();
        let home = self.path().and_then(home_of);
        let own = self.files.last();
        let first_change = if repair.opening.is_some() {
            Some(0)
        } else {
            repair.offsets().next().map(|offset| offset - own.start)
        };
        let mut forks = Vec::new();
        if let (Some(home), Some(changed), true) = (home, first_change, session.is_paginated) {
            let continues = |id: &str| own.name.trim_end_matches(".zst").ends_with(&format!("{id}.jsonl"));
            let mut listed = list(home);
            listed.retain(|fork| {
                fork.session
                    .base
                    .as_ref()
                    .is_some_and(|base| base.bytes > changed && continues(&base.rollout_id))
            });
            forks.extend(listed.into_iter().map(|fork| fork.path));
        }
        Some(Resume {
            thread,
            replaces: home.and(self.files.path.clone()),
            forks,
        })
    }

    fn write(&self, repair: &mut Repair, out: &mut dyn Write) -> io::Result<()> {
        if let Some(text) = &self.files.document {
            return self.write_document(text, repair, out);
        }
        if let Some(opening) = &repair.opening {
            writeln!(out, "{opening}")?;
        }
        let skipped = if repair.joins_ancestors {
            0
        } else {
            self.files.parts.len() - 1
        };
        let mut ends_line = true;
        for part in &self.files.parts[skipped..] {
            let (mut cursor, mut bytes) = (part.bytes.cursor()?, Vec::new());
            out.write_all(if ends_line { b"" } else { b"\n" })?;
            while cursor.line_into(&mut bytes, part.length)? > 0 {
                let offset = part.start + cursor.position() - bytes.len() as u64;
                if repair.offsets().next() == Some(offset) {
                    write_mended(&bytes, offset, repair, out)?;
                } else {
                    out.write_all(&bytes)?;
                }
                ends_line = bytes.ends_with(b"\n");
                bytes.clear();
            }
        }
        if repair.offsets().next().is_some() {
            Err(rewritten())
        } else {
            Ok(())
        }
    }

    fn write_document(&self, text: &str, repair: &mut Repair, out: &mut dyn Write) -> io::Result<()> {
        let (part, mut done) = (self.files.last(), 0);
        let mut cursor = part.bytes.cursor()?;
        let is_list =
            self.history.format() == HistoryFormat::Request || part.bytes.start()?.trim_ascii_start().starts_with(b"[");
        for offset in repair.offsets().collect::<Vec<_>>() {
            cursor.seek(offset)?;
            let value = self.files.unit(part, &mut cursor)?;
            let mended = repair
                .mend(offset, &String::from_utf8_lossy(&value))
                .ok_or_else(rewritten)?;
            out.write_all(&text.as_bytes()[done..offset as usize])?;
            out.write_all(mended.join(if is_list { ", " } else { "\n" }).as_bytes())?;
            done = offset as usize + value.len();
        }
        out.write_all(&text.as_bytes()[done..])
    }
}

fn write_mended(bytes: &[u8], offset: u64, repair: &mut Repair, out: &mut dyn Write) -> io::Result<()> {
    let line = String::from_utf8_lossy(bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes));
    let (text, ending) = line.split_at(line.trim_end_matches(['\r', '\n']).len());
    let mended = repair.mend(offset, text).ok_or_else(rewritten)?;
    let ending = if mended.is_empty() { "" } else { ending };
    write!(
        out,
        "{}{ending}",
        mended.join(if ending.ends_with('\n') { ending } else { "\n" })
    )
}

fn rewritten() -> io::Error {
    io::Error::other("the original has been rewritten since it was read")
}
