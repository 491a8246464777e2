//! Finds the project around a folder: its root, its config files and its git repository.

use std::path::{Component, Path, PathBuf};

use crate::io::file::read_text;

/// What marks the root of a project, unless `project_root_markers` says otherwise.
pub(super) const GIT: &str = ".git";

/// The absolute path of a folder. As in Codex, symbolic links in it stay as they are.
pub(super) fn working_path(folder: &Path) -> std::io::Result<PathBuf> {
    let real_path = dunce::canonicalize(folder)?;
    let mut path = PathBuf::new();
    for part in std::path::absolute(folder)?.components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    // A `..` after a link leads elsewhere on disk than in the path.
    Ok(if is_same_path(&path, &real_path) {
        path
    } else {
        real_path
    })
}

/// The nearest folder around `cwd` that has one of the markers, or else `cwd`.
pub(super) fn root(cwd: &Path, markers: &[String]) -> PathBuf {
    cwd.ancestors()
        .find(|folder| markers.iter().any(|marker| has_marker(folder, marker)))
        .unwrap_or(cwd)
        .to_owned()
}

/// A `.git` folder without `HEAD` is no repository.
fn has_marker(folder: &Path, marker: &str) -> bool {
    let path = folder.join(marker);
    if marker == GIT && path.is_dir() {
        path.join("HEAD").exists()
    } else {
        path.exists()
    }
}

/// The project's layer files, from its root down to `cwd`. The Codex home is not one of them, even if it is on the way.
pub(super) fn config_files(cwd: &Path, root: &Path, home: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for folder in cwd.ancestors().take_while(|folder| folder.starts_with(root)) {
        let config_folder = folder.join(".codex");
        if !is_same_path(&config_folder, home) {
            files.push(config_folder.join("config.toml"));
        }
    }
    files.reverse();
    files
}

/// The main checkout of the git repository that holds `cwd`.
pub(super) fn repository(cwd: &Path) -> Option<PathBuf> {
    let checkout = cwd.ancestors().find(|folder| has_marker(folder, GIT))?;
    if checkout.join(GIT).is_dir() {
        return Some(checkout.to_owned());
    }

    // The git folder of a linked worktree is MAIN/.git/worktrees/NAME.
    let records = git_folder(checkout)?;
    let shared = records
        .parent()
        .filter(|folder| folder.ends_with("worktrees"))?
        .parent()?;
    let main = shared.parent()?;

    // Any folder can claim a trusted repository, so the repository has to name the worktree in turn.
    let back_link = read_text(&records.join("gitdir")).ok()?;
    let is_named = is_same_path(&records.join(back_link.trim()).with_file_name(""), checkout);
    // The folder around a bare repository is no checkout of it.
    let is_checkout = is_same_path(&git_folder(main)?, shared);
    if is_named && is_checkout {
        Some(main.to_owned())
    } else {
        None
    }
}

/// A checkout's `.git`, or the folder that it names if it is a file.
fn git_folder(checkout: &Path) -> Option<PathBuf> {
    let marker = checkout.join(GIT);
    if marker.is_dir() {
        return Some(marker);
    }
    let link = read_text(&marker).ok()?;
    working_path(&checkout.join(link.trim().strip_prefix("gitdir:")?.trim())).ok()
}

fn is_same_path(first: &Path, second: &Path) -> bool {
    match (dunce::canonicalize(first), dunce::canonicalize(second)) {
        (Ok(real_first), Ok(real_second)) => real_first == real_second,
        _ => first == second,
    }
}
