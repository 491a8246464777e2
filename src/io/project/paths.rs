//! Finds a project's file, and keeps what toolscope writes inside the project.

use std::path::{Component, Path, PathBuf};

pub const FILE_NAME: &str = "toolscope.toml";

/// The project file in `folder`, or else in a folder above it in the same repository.
///
/// `test` runs the commands of that file, so the search never leaves the repository: anyone may write to `/tmp`.
pub fn find(folder: &Path) -> Option<PathBuf> {
    let real_folder = dunce::canonicalize(folder).ok()?;
    let repository = real_folder.ancestors().position(|above| above.join(".git").exists());

    let mut candidate = folder.strip_prefix(".").unwrap_or(folder).to_owned();
    for _ in 0..=repository.unwrap_or(0) {
        let file = candidate.join(FILE_NAME);
        if file.exists() {
            return Some(file);
        }
        candidate.push("..");
    }
    None
}

/// Whether a write to `path` would land under `root`, wherever links lead, and not among git's own files.
pub(super) fn is_inside(root: &Path, path: &Path) -> bool {
    let path = root.join(path);
    let Some(existing) = path.ancestors().find(|part| part.symlink_metadata().is_ok()) else {
        return false;
    };
    // This fails for a link to nothing, whose target could be anywhere.
    let Ok(real) = dunce::canonicalize(existing) else {
        return false;
    };
    let (Ok(existing_part), Ok(new_part)) = (real.strip_prefix(root), path.strip_prefix(existing)) else {
        return false;
    };
    existing_part
        .components()
        .chain(new_part.components())
        .all(|part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git")))
}
