//! Finds and opens the ancestors of a fork: the rollouts whose lines come before its own.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use super::bytes::Bytes;
use super::files::FilePart;
use super::folders::{EXTENSIONS, home_of, rollouts_in, rollouts_under};
use super::layout::without_bom;
use super::limits::MAX_BYTES;
use crate::engine::history::{Base, HistoryFormat, ParsedLine, ResumeRefusal};
use crate::engine::input::Problem;
use crate::engine::release::Release;

/// A few stray lines may come before a rollout's `session_meta`, so it is looked for in this many.
const MAX_LINES_TO_HEADER: usize = 8;
const UUID_LENGTH: usize = 36;

/// A rollout's ancestors, oldest first, and then the rollout itself. Without a `path`, no ancestor can be found.
pub fn with_ancestors(rollout: FilePart, path: Option<&Path>, release: &Release) -> Result<Vec<FilePart>, Problem> {
    let mut finder = None;
    let mut parts = Vec::new();
    let mut child = rollout;
    while let Some(base) = base_of(&child, release).map_err(|error| child.problem(error))? {
        let finder = finder.get_or_insert_with(|| path.map(ParentFinder::around).unwrap_or_default());
        let Some(file) = finder.take(&base.rollout_id) else {
            child.refusals.push(ResumeRefusal::MissingParent);
            break;
        };

        let parent = open_parent(&file, &base).map_err(|error| Problem::in_file(&file, error))?;
        if parent.length < base.bytes {
            child.refusals.push(ResumeRefusal::ShortParent);
        }
        if parent.bytes.is_compressed && !release.history.reads_compressed_parents {
            child.refusals.push(ResumeRefusal::CompressedParent);
        }
        parts.push(child);
        child = parent;
    }
    parts.push(child);
    parts.reverse();

    for index in 1..parts.len() {
        let previous = &parts[index - 1];
        parts[index].start = previous.start + previous.length;
    }
    Ok(parts)
}

/// The rollout that this one continues, as its `session_meta` states it.
fn base_of(part: &FilePart, release: &Release) -> io::Result<Option<Base>> {
    let mut cursor = part.bytes.cursor()?;
    for _ in 0..MAX_LINES_TO_HEADER {
        let mut bytes = Vec::new();
        cursor.append_line(&mut bytes, part.length)?;
        let line = ParsedLine::read(without_bom(&bytes), HistoryFormat::Rollout, release);
        if let Some(session) = line.session() {
            return Ok(session.base.clone());
        }
    }
    Ok(None)
}

fn open_parent(file: &Path, base: &Base) -> io::Result<FilePart> {
    let mut parent = FilePart::new(file.display().to_string(), Bytes::open(file)?);
    parent.length = parent.bytes.len_up_to(base.bytes.min(MAX_BYTES + 1))?;
    Ok(parent)
}

/// The rollouts that may be ancestors of one fork. They are listed once, however long its chain of parents is.
#[derive(Default)]
struct ParentFinder {
    files: Vec<PathBuf>,
    /// The index in `files` for the end of each name: a UUID and an extension.
    by_ending: HashMap<String, usize>,
    /// The files that are in the chain already. Meeting one again would make a loop.
    taken: HashSet<PathBuf>,
}

impl ParentFinder {
    /// Lists the sessions of the fork's Codex home, or else the files beside the fork.
    fn around(fork: &Path) -> Self {
        let files = match home_of(fork) {
            Some(home) => rollouts_under(home),
            None => fork.parent().map(rollouts_in).unwrap_or_default(),
        };
        let mut by_ending = HashMap::new();
        for (index, file) in files.iter().enumerate() {
            if let Some(ending) = uuid_ending(&file.to_string_lossy()) {
                by_ending.entry(ending.to_owned()).or_insert(index);
            }
        }
        Self {
            files,
            by_ending,
            taken: HashSet::from([fork.to_owned()]),
        }
    }

    /// The file of the rollout with this id, unless it is missing or in the chain already.
    fn take(&mut self, id: &str) -> Option<PathBuf> {
        let index = EXTENSIONS.iter().find_map(|extension| self.index_of(id, extension))?;
        let file = self.files[index].clone();
        if !self.taken.insert(file.clone()) {
            return None;
        }
        Some(file)
    }

    fn index_of(&self, id: &str, extension: &str) -> Option<usize> {
        let ending = format!("{id}{extension}");
        if id.len() == UUID_LENGTH {
            return self.by_ending.get(&ending).copied();
        }
        self.files
            .iter()
            .position(|file| file.to_string_lossy().ends_with(&ending))
    }
}

/// The end of a rollout's name, from where Codex puts the UUID.
fn uuid_ending(name: &str) -> Option<&str> {
    let stem = EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension))?;
    name.get(stem.len().checked_sub(UUID_LENGTH)?..)
}
