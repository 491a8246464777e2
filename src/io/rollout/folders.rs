//! Finds the files of rollouts in a Codex home or in another folder.

use std::fs;
use std::path::{Path, PathBuf};

/// The folders of a Codex home that hold rollouts.
const SESSION_FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
/// The endings of a rollout's name. Where a rollout exists in both forms, the first is used.
pub const EXTENSIONS: [&str; 2] = [".jsonl", ".jsonl.zst"];

/// The Codex home among whose sessions a file is, given the file's absolute path.
pub fn home_of(rollout: &Path) -> Option<&Path> {
    let is_session_folder = |folder: &&Path| SESSION_FOLDERS.iter().any(|name| folder.ends_with(name));
    rollout.ancestors().find(is_session_folder)?.parent()
}

/// The rollouts anywhere under a folder. In a Codex home, only the session folders count.
pub fn rollouts_under(folder: &Path) -> Vec<PathBuf> {
    let mut folders = SESSION_FOLDERS.map(|name| folder.join(name)).to_vec();
    folders.retain(|folder| folder.is_dir());
    if folders.is_empty() {
        folders.push(folder.to_owned());
    }

    let mut rollouts = Vec::new();
    for folder in folders {
        push_rollouts(&folder, usize::MAX, &mut rollouts);
    }
    rollouts
}

/// The rollouts that are directly in a folder.
pub fn rollouts_in(folder: &Path) -> Vec<PathBuf> {
    let mut rollouts = Vec::new();
    push_rollouts(folder, 0, &mut rollouts);
    rollouts
}

/// Adds the rollouts in a folder and `depth` levels below it, sorted by path. Links to folders are not followed.
fn push_rollouts(folder: &Path, depth: usize, rollouts: &mut Vec<PathBuf>) {
    let Ok(entries) = fs::read_dir(folder) else {
        return;
    };
    let mut entries: Vec<_> = entries.filter_map(Result::ok).collect();
    entries.sort_by_cached_key(fs::DirEntry::file_name);

    for entry in entries {
        let path = entry.path();
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_folder && depth > 0 {
            push_rollouts(&path, depth - 1, rollouts);
        } else if has_rollout_name(&path) && path.is_file() {
            rollouts.push(path);
        }
    }
}

fn has_rollout_name(path: &Path) -> bool {
    let name = path.to_string_lossy();
    EXTENSIONS.iter().any(|extension| name.ends_with(extension))
}
