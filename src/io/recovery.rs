//! Keeps the explorer's unsaved work when toolscope ends by a signal, a panic or the loss of its terminal.
//!
//! The explorer hands its unsaved work to [`protect`] after each event, and every such ending calls [`rescue`]. Each
//! rescue writes a new file, and a running explorer has none, so two explorers never overwrite or take each other's
//! work. A file stays until the user restores or discards it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::engine::input::Problem;
use crate::io::file::read_text;
use crate::io::load::codex_home::codex_home;
use crate::io::load::inputs::{Inputs, Source};
use crate::io::secrets::mask;
use crate::io::write::output::write_own;

static PROTECTED: Mutex<Option<(RecoveryFolder, UnsavedWork)>> = Mutex::new(None);

/// The content of a recovery file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct UnsavedWork {
    pub edits: Vec<UnsavedEdit>,
    /// The pinned queries that are not in the query file yet.
    pub pins: Vec<UnsavedPin>,
    /// The file that was open in `$EDITOR`.
    pub editor_file: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnsavedEdit {
    /// A tool's id, or a server's name if the field is its instructions.
    pub owner: String,
    /// The field's key, such as `description`.
    pub field: String,
    pub before: String,
    pub after: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnsavedPin {
    pub query: String,
    pub pattern: Option<String>,
    pub expect: Vec<String>,
}

/// The folder that holds the recovery files of one set of sources.
#[derive(Clone)]
pub struct RecoveryFolder(PathBuf);

pub struct RecoveryFile {
    pub path: PathBuf,
    pub work: UnsavedWork,
}

impl UnsavedWork {
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.pins.is_empty() && self.editor_file.is_none()
    }

    fn write(&self, path: &Path) -> Result<(), Problem> {
        let text = serde_json::to_string_pretty(self).map_err(|error| Problem::in_file(path, error.to_string()))?;
        write_own(path, mask::json(&text).as_bytes())
    }
}

impl RecoveryFolder {
    /// The folder is named by a hash of the sources, because a command or a URL may hold a secret.
    pub fn new(state_folder: &Path, inputs: &Inputs) -> Self {
        let mut sources: Vec<String> = inputs.sources.iter().map(|source| identity(source, inputs)).collect();
        if let Some(project) = &inputs.project {
            // A project stays the same one when its rivals change.
            sources = vec![format!("project {}", project.root.display())];
        }
        sources.sort();
        let hash = sha1_smol::Sha1::from(sources.join("\n")).digest();
        Self(state_folder.join("unsaved").join(hash.to_string()))
    }

    /// Reads the files, oldest first. A file that cannot be read stays in place, and is a problem in the list.
    pub fn read(&self) -> Vec<Result<RecoveryFile, Problem>> {
        let Ok(entries) = self.0.read_dir() else {
            return Vec::new();
        };
        let mut paths: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        paths.sort();
        paths.into_iter().map(RecoveryFile::read).collect()
    }

    /// Writes the work into a new file.
    pub fn add(&self, work: &UnsavedWork) -> Result<(), Problem> {
        let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let name = format!("{}-{}.json", time.as_nanos(), std::process::id());
        work.write(&self.0.join(name))
    }
}

impl RecoveryFile {
    fn read(path: PathBuf) -> Result<Self, Problem> {
        match serde_json::from_str(&read_text(&path)?) {
            Ok(work) => Ok(Self { path, work }),
            Err(error) => {
                let message = format!("holds unsaved work that cannot be read ({error}): look at it, then delete it");
                Err(Problem::in_file(&path, message))
            }
        }
    }

    /// Leaves only this part of the work in the file. If that is nothing, it deletes the file.
    pub fn keep_only(&self, rest: &UnsavedWork) -> Result<(), Problem> {
        if !rest.is_empty() {
            return rest.write(&self.path);
        }
        match std::fs::remove_file(&self.path) {
            // Another explorer on the same sources may have deleted it first.
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
                Err(Problem::in_file(&self.path, format!("cannot be deleted: {error}")))
            }
            _ => Ok(()),
        }
    }
}

/// Sets the work that [`rescue`] would write.
pub fn protect(folder: &RecoveryFolder, work: UnsavedWork) {
    *protected() = Some((folder.clone(), work));
}

/// Forgets the protected work, when the user quits and has saved or discarded it.
pub fn release() {
    *protected() = None;
}

/// Writes the protected work, and returns whether there was any.
pub fn rescue() -> Result<bool, Problem> {
    // The lock is held while writing, so that a second ending cannot exit in the middle of it.
    let mut protected = protected();
    match protected.take() {
        Some((folder, work)) if !work.is_empty() => folder.add(&work).map(|()| true),
        _ => Ok(false),
    }
}

fn protected() -> MutexGuard<'static, Option<(RecoveryFolder, UnsavedWork)>> {
    PROTECTED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A text that is the same whenever this source is opened, however its path is spelt.
fn identity(source: &Source, inputs: &Inputs) -> String {
    let working_folder = real_path(inputs.cd.as_deref().unwrap_or(Path::new(".")));
    match source {
        Source::Path(path) => format!("path {}", real_path(path)),
        Source::Stdin(text) => format!("stdin {text}"),
        Source::Demo => "demo".to_owned(),
        Source::Codex => format!("codex {} in {working_folder}", real_path(&codex_home())),
        Source::Command(words) => format!("command {} in {working_folder}", words.join("\0")),
        Source::Url(url) => format!("url {url}"),
    }
}

fn real_path(path: &Path) -> String {
    let real = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    real.display().to_string()
}
