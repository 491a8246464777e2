//! Reads the files in which a server's texts may be written.

use std::fs;
use std::path::{Path, PathBuf};

use crate::analysis::tune::edit::Target;
use crate::analysis::tune::rewrite::{self, CodeFile, CodePlace, Language};
use crate::engine::input::Problem;
use crate::engine::text::grouped;
use crate::io::file::{read_text, unreadable};
use crate::io::git_ignore::GitIgnore;
use crate::io::project::{Project, Rival};
use crate::io::write::edits::is_export;
use crate::io::write::snapshot::is_snapshot;

/// A larger file is generated, or is data.
const MAX_FILE_BYTES: u64 = 2 << 20;
/// A folder with more files and folders than this is no one server's project.
const MAX_ENTRIES: usize = 50_000;

/// The source files under one folder. Links are not followed, so nothing outside it is ever written.
pub struct Codebase {
    pub(super) root: PathBuf,
    pub(super) files: Vec<CodeFile>,
}

impl Codebase {
    pub fn of_project(project: &Project) -> Result<Self, Problem> {
        let mut skipped = vec![project.file.clone(), project.queries.clone(), project.baseline.clone()];
        for rival in &project.rivals {
            if let Rival::Saved(path) = rival {
                skipped.push(path.clone());
            }
        }
        Self::read(&project.root, &skipped)
    }

    /// Leaves out the `skipped` files and folders, what git ignores, other people's packages, and toolscope's own files.
    pub fn read(root: &Path, skipped: &[PathBuf]) -> Result<Self, Problem> {
        let root = dunce::canonicalize(root).map_err(|error| unreadable(&root.display().to_string(), &error))?;
        let skipped: Vec<PathBuf> = skipped
            .iter()
            .filter_map(|path| dunce::canonicalize(path).ok())
            .collect();

        let mut git = GitIgnore::default();
        let mut files = Vec::new();
        let mut entry_count = 0;
        let mut folders = vec![root.clone()];
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                entry_count += 1;
                if entry_count > MAX_ENTRIES {
                    let limit = grouped(MAX_ENTRIES);
                    let message = format!("has over {limit} files to search: run toolscope in the server's own folder");
                    return Err(Problem::in_file(&root, message));
                }

                let path = entry.path();
                let Ok(metadata) = entry.metadata() else { continue };
                if skipped.contains(&path) || git.ignores(&root, &path) {
                    continue;
                }
                if metadata.is_dir() && !is_not_the_authors(&path) {
                    folders.push(path);
                } else if metadata.is_file() && metadata.len() <= MAX_FILE_BYTES {
                    files.extend(code_file(&root, &path));
                }
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { root, files })
    }

    /// Where a text is written or, failing that, where its tool is defined.
    pub fn locate(&self, target: &Target, text: &str) -> Option<CodePlace> {
        rewrite::locate(&self.files, target, text)
    }
}

/// Whether a folder holds installed packages, a cache, or the files of some tool, even if git does not ignore it.
fn is_not_the_authors(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let has_marker = ["pyvenv.cfg", "CACHEDIR.TAG"]
        .iter()
        .any(|marker| folder.join(marker).exists());
    name.starts_with('.') || name == "node_modules" || has_marker
}

/// A file that cannot be read as text is not one that can be edited.
fn code_file(root: &Path, path: &Path) -> Option<CodeFile> {
    let language = Language::of(path)?;
    if matches!(language, Language::Json | Language::Toml) && (is_export(path) || is_snapshot(path)) {
        return None;
    }
    Some(CodeFile {
        path: path.strip_prefix(root).ok()?.to_owned(),
        language,
        code: read_text(path).ok()?,
    })
}
