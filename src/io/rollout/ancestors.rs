//! The files that make up one history: a fork's ancestors, and the fork itself.

use std::io;
use std::path::{Path, PathBuf};

use super::bytes::Bytes;
use super::list::{SESSION_FOLDERS, files_under, home_of};
use crate::engine::history::{Base, HistoryFormat, ParsedLine, ResumeRefusal};
use crate::engine::input::Problem;
use crate::engine::release::Release;

pub const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";
const MAX_STRAY_LINES: usize = 8;

#[derive(Clone)]
pub struct FilePart {
    pub name: String,
    pub bytes: Bytes,
    /// Where its first byte is among those of all the parts.
    pub start: u64,
    /// How much of an ancestor belongs to the history. The file itself has no end.
    pub length: u64,
    /// What Codex refuses that its first line does not show.
    pub refusals: Vec<ResumeRefusal>,
}

impl FilePart {
    pub fn new(name: String, bytes: Bytes) -> Self {
        Self {
            name,
            bytes,
            start: 0,
            length: u64::MAX,
            refusals: Vec::new(),
        }
    }

    pub fn problem(&self, error: io::Error) -> Problem {
        Problem::new(&self.name, error)
    }

    /// The rollout that its `session_meta` continues. A few stray lines may stand before that one.
    fn base(&self, release: &Release) -> io::Result<Option<Base>> {
        let mut cursor = self.bytes.cursor()?;
        for _ in 0..MAX_STRAY_LINES {
            let mut bytes = Vec::new();
            cursor.line_into(&mut bytes, self.length)?;
            let line = ParsedLine::read(
                bytes.strip_prefix(UTF8_BOM).unwrap_or(&bytes),
                HistoryFormat::Rollout,
                release,
            );
            if let Some(session) = line.session() {
                return Ok(session.base.clone());
            }
        }
        Ok(None)
    }
}

/// A rollout's ancestors, oldest first, and then the rollout.
pub fn with_ancestors(rollout: FilePart, path: Option<&Path>, release: &Release) -> Result<Vec<FilePart>, Problem> {
    let (mut parts, mut visited) = (Vec::new(), Vec::from_iter(path.map(Path::to_owned)));
    let mut child = rollout;
    while let Some(base) = child.base(release).map_err(|error| child.problem(error))? {
        let Some(file) = path
            .and_then(|path| find_parent(path, &base))
            .filter(|file| !visited.contains(file))
        else {
            child.refusals.push(ResumeRefusal::MissingParent);
            break;
        };
        let bytes = Bytes::open(&file).map_err(|error| Problem::in_file(&file, error))?;
        let mut parent = FilePart::new(file.display().to_string(), bytes);
        parent.length = parent
            .bytes
            .len_up_to(base.bytes.min(super::MAX_BYTES + 1))
            .map_err(|error| parent.problem(error))?;
        child
            .refusals
            .extend((parent.length < base.bytes).then_some(ResumeRefusal::ShortParent));
        if parent.bytes.is_compressed && !release.history.reads_compressed_parents {
            child.refusals.push(ResumeRefusal::CompressedParent);
        }
        visited.push(file);
        parts.push(std::mem::replace(&mut child, parent));
    }
    parts.push(child);
    parts.reverse();
    for next in 1..parts.len() {
        parts[next].start = parts[next - 1].start + parts[next - 1].length;
    }
    Ok(parts)
}

/// The rollout that a fork at `fork` continues: beside it, or anywhere among the sessions of its Codex home.
fn find_parent(fork: &Path, base: &Base) -> Option<PathBuf> {
    let files = match home_of(fork) {
        Some(home) => SESSION_FOLDERS
            .iter()
            .flat_map(|name| files_under(&home.join(name), usize::MAX))
            .collect(),
        None => files_under(fork.parent()?, 0),
    };
    [".jsonl", ".jsonl.zst"].iter().find_map(|extension| {
        let ending = format!("{}{extension}", base.rollout_id);
        files
            .iter()
            .find(|file| file.to_string_lossy().ends_with(&ending))
            .cloned()
    })
}
