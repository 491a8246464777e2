//! The paths that a watcher was asked to watch, and which changes matter to them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use notify::RecursiveMode;

use crate::io::git_ignore::GitIgnore;
use crate::io::load::loader::is_scratch;

/// The extensions of the files that a running server writes beside its own code.
const BY_PRODUCTS: [&str; 5] = ["log", "pyc", "db", "db-wal", "db-journal"];

#[derive(Clone, Copy, PartialEq)]
pub enum WatchScope {
    /// A folder counts with its direct entries.
    Sources,
    /// A folder counts with everything under it, except what git ignores.
    Code,
}

pub struct Targets {
    scope: WatchScope,
    /// Each path as events spell it. A symbolic link is here twice: as itself and as what it leads to.
    paths: HashSet<PathBuf>,
    git_ignore: GitIgnore,
}

impl Targets {
    pub fn new(scope: WatchScope) -> Self {
        Self {
            scope,
            paths: HashSet::new(),
            git_ignore: GitIgnore::default(),
        }
    }

    pub fn replace(&mut self, paths: &[PathBuf]) {
        self.paths.clear();
        for path in paths {
            self.paths.insert(with_real_folder(path));
            if let Ok(real) = dunce::canonicalize(path) {
                self.paths.insert(real);
            }
        }
    }

    /// The folders to watch: each target that is one, and the nearest existing folder around each target.
    pub fn folders(&self) -> HashMap<PathBuf, RecursiveMode> {
        let depth = match self.scope {
            WatchScope::Sources => RecursiveMode::NonRecursive,
            WatchScope::Code => RecursiveMode::Recursive,
        };
        let mut folders = HashMap::new();
        for target in &self.paths {
            if let Some(around) = target.ancestors().skip(1).find(|folder| folder.is_dir()) {
                folders.entry(around.to_owned()).or_insert(RecursiveMode::NonRecursive);
            }
            if target.is_dir() {
                folders.insert(target.clone(), depth);
            }
        }
        folders
    }

    pub fn are_affected_by(&mut self, changed: &Path) -> bool {
        let is_target_or_above_one = self.paths.iter().any(|target| target.starts_with(changed));
        if is_target_or_above_one {
            return true;
        }
        match self.scope {
            WatchScope::Sources => {
                changed.parent().is_some_and(|folder| self.paths.contains(folder)) && !is_scratch(changed)
            }
            WatchScope::Code => self.paths.iter().any(|target| {
                changed.strip_prefix(target).is_ok_and(may_be_code) && !self.git_ignore.ignores(target, changed)
            }),
        }
    }
}

fn may_be_code(relative: &Path) -> bool {
    let is_in_scratch = relative
        .iter()
        .any(|part| is_scratch(Path::new(part)) || part == "__pycache__");
    let is_by_product = relative
        .extension()
        .is_some_and(|end| BY_PRODUCTS.iter().any(|known| end == *known));
    !is_in_scratch && !is_by_product
}

/// The absolute path, with the links in its folder resolved as far as that folder exists.
fn with_real_folder(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for folder in absolute.ancestors().skip(1) {
        if let Ok(real) = dunce::canonicalize(folder)
            && let Ok(rest) = absolute.strip_prefix(folder)
        {
            return real.join(rest);
        }
    }
    absolute
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Watches `target` in a repository with this `.gitignore`, and checks which of the `changes` count.
    #[track_caller]
    fn check(gitignore: &str, target: &str, changes: &[&str], expected: &[&str]) {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        std::fs::create_dir(root.join(".git")).unwrap();
        std::fs::create_dir(root.join(target)).unwrap();
        std::fs::write(root.join(".gitignore"), gitignore).unwrap();

        let mut targets = Targets::new(WatchScope::Code);
        targets.replace(&[root.join(target)]);
        let mut counted = changes.to_vec();
        counted.retain(|change| targets.are_affected_by(&root.join(change)));
        assert_eq!(counted, expected);
    }

    #[test]
    fn what_git_ignores_is_no_change_of_code() {
        let changes = [
            "src/main.js",
            "src/state.json",
            "src/keep.json",
            "src/cache",
            "src/cache/a",
            "src/a.log",
        ];
        check(
            "*.json\n!keep.json\ncache/",
            "src",
            &changes,
            &["src/main.js", "src/keep.json"],
        );
    }

    #[test]
    fn an_ignored_folder_counts_if_the_user_names_it() {
        check("dist/\n*.js", "dist", &["dist/main.js", "other.js"], &["dist/main.js"]);
    }
}
