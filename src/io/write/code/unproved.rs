//! Writes to source code that wait for their proof. They are kept in one place, so that a signal can undo them too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use super::proposal::FileChange;
use crate::engine::input::Problem;
use crate::io::write::stored::{Splice, StoredText};

type ChangesByRoot = BTreeMap<PathBuf, Vec<FileChange>>;

/// This stays locked while files are written, so that a signal never finds half of a write.
static UNPROVED: Mutex<ChangesByRoot> = Mutex::new(BTreeMap::new());

fn lock() -> MutexGuard<'static, ChangesByRoot> {
    UNPROVED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes every file or none.
pub(super) fn write(root: &Path, changes: &[FileChange]) -> Result<(), Problem> {
    let mut unproved = lock();
    for (position, change) in changes.iter().enumerate() {
        if let Err(problem) = replace(&root.join(&change.path), &change.before, &change.after) {
            put_back(root, &changes[..position]);
            return Err(problem);
        }
    }
    unproved.insert(root.to_owned(), changes.to_vec());
    Ok(())
}

pub(super) fn keep(root: &Path) {
    lock().remove(root);
}

/// Returns why some file could not be put back.
pub(super) fn undo(root: &Path) -> Vec<Problem> {
    let mut unproved = lock();
    let changes = unproved.remove(root).unwrap_or_default();
    put_back(root, &changes)
}

/// Undoes every write that is not proved, just before toolscope exits. No other write can follow.
pub fn undo_before_exit() -> Vec<Problem> {
    let unproved = lock();
    let mut problems = Vec::new();
    for (root, changes) in unproved.iter() {
        problems.extend(put_back(root, changes));
    }
    std::mem::forget(unproved);
    problems
}

fn put_back(root: &Path, changes: &[FileChange]) -> Vec<Problem> {
    let undo = |change: &FileChange| replace(&root.join(&change.path), &change.after, &change.before).err();
    changes.iter().filter_map(undo).collect()
}

/// Refuses a file that does not hold `old`, so that nothing which its author has just saved is lost.
fn replace(file: &Path, old: &str, new: &str) -> Result<(), Problem> {
    if old.len() == new.len() {
        wait_until_a_second_old(file);
    }
    let stored = StoredText::read(file)?;
    if stored.text != old {
        return Err(Problem::in_file(
            file,
            "was changed by something else meanwhile, so it was left as it is",
        ));
    }
    stored.write(file, vec![Splice { span: 0..old.len(), replacement: new.to_owned() }])
}

/// Python takes a file for unchanged if it has the same size, and the same time in whole seconds.
fn wait_until_a_second_old(file: &Path) {
    if let Ok(modified) = file.metadata().and_then(|metadata| metadata.modified())
        && let Ok(age) = SystemTime::now().duration_since(modified)
    {
        std::thread::sleep(Duration::from_secs(1).saturating_sub(age));
    }
}
