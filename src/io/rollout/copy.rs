//! Writing a repaired copy of a history, and saying how to go on from it.

use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::ancestors::UTF8_BOM;
use super::bytes::{Bytes, Cursor};
use super::list::{home_of, list, thread_of};
use super::loaded::{LoadedHistory, is_same_file};
use crate::engine::history::{HistoryFormat, Play, Repair, RepairStep, Strictness};
use crate::engine::input::Problem;
use crate::io::load::codex_home::codex_home;
use crate::io::write::output::{Output, OutputError, Readers};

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
    /// Writes a repaired copy, compressed if its name ends in `.zst`. Items that were played are left out.
    pub fn repair(&self, output: &Output, strictness: Strictness) -> Result<Repaired, OutputError> {
        if let Some(reason) = self.obstacle(&output.path) {
            return Err(Problem::in_file(&output.path, reason).into());
        }
        let original = self.with_play(&Play::default());
        let mut repair = original.plan_repair(strictness)?;
        let resume = self.resume(&repair);

        let thread = resume.as_ref().map(|resume| resume.thread.as_str());
        let destination = output.claim(|file| original.objection_to_replacing(file, thread))?;
        // Like a rollout, the copy is readable by its owner alone.
        destination.write_with(Readers::OwnerOnly, |out| {
            if output.path.extension().is_some_and(|extension| extension == "zst") {
                let mut compressed = zstd::Encoder::new(out, 0)?;
                self.write(&mut repair, &mut compressed)?;
                compressed.finish()?;
                Ok(())
            } else {
                self.write(&mut repair, out)
            }
        })?;
        Ok(Repaired {
            copy: output.path.clone(),
            changes: repair.changes,
            resume,
        })
    }

    fn plan_repair(&self, strictness: Strictness) -> Result<Repair<'_>, Problem> {
        Repair::new(&self.history, strictness, &|row| self.line(row))
    }

    /// Why no copy can be written to `out`, even by force.
    fn obstacle(&self, out: &Path) -> Option<&'static str> {
        let is_a_part = self
            .files
            .parts
            .iter()
            .any(|part| is_same_file(Path::new(&part.name), out));
        if self.files.parts.is_empty() {
            Some("there is no history to repair")
        } else if out == "-" {
            Some("the copy cannot go to standard output: name a file")
        } else if self.progress.is_some() {
            Some("the history is still being read: try again once it is whole")
        } else if is_a_part || self.path().is_some_and(|path| is_same_file(path, out)) {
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

        let is_same_thread = thread.is_some() && thread_of(file).as_deref() == thread;
        // A list of items or a request has no thread, so only its content can show that it is an earlier copy.
        if is_same_thread || self.is_copy(file, Strictness::Blocking) || self.is_copy(file, Strictness::Strict) {
            return None;
        }
        Some("is not a copy of the same thread, so it was not replaced".to_owned())
    }

    /// Whether a file holds exactly what a repair of this history writes.
    fn is_copy(&self, file: &Path, strictness: Strictness) -> bool {
        let Ok(mut repair) = self.plan_repair(strictness) else {
            return false;
        };
        let Ok(cursor) = Bytes::open(file).and_then(|bytes| bytes.cursor()) else {
            return false;
        };
        let mut comparison = Comparison(cursor);
        self.write(&mut repair, &mut comparison).is_ok() && comparison.0.fill_buf().is_ok_and(<[u8]>::is_empty)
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

/// A writer that fails as soon as it is given other bytes than the cursor reads.
struct Comparison(Cursor);

impl Write for Comparison {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut expected = vec![0; bytes.len()];
        self.0.read_exact(&mut expected)?;
        if expected != bytes {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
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
