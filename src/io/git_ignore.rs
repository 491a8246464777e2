//! Tells whether git ignores a file under a folder that is watched or searched.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ignore::{IncrementalIgnore, WalkBuilder};

/// An ignore file may lie outside the watched folder, where its changes are not seen, so rules are read again.
const MAX_RULES_AGE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct GitIgnore {
    by_target: HashMap<PathBuf, Rules>,
}

struct Rules {
    matcher: IncrementalIgnore,
    read_at: Instant,
}

impl GitIgnore {
    /// `path` lies under the folder `target`.
    pub fn ignores(&mut self, target: &Path, path: &Path) -> bool {
        self.by_target
            .retain(|_, rules| rules.read_at.elapsed() < MAX_RULES_AGE);
        let rules = self
            .by_target
            .entry(target.to_owned())
            .or_insert_with(|| Rules::for_target(target));
        rules.ignore(path)
    }
}

impl Rules {
    fn for_target(target: &Path) -> Self {
        let mut of_project = Self::under(&project_root(target));
        if of_project.ignore(target) {
            // Whoever watches an ignored folder, such as `dist`, wants to hear of the files in it.
            return Self::under(target);
        }
        of_project
    }

    fn under(root: &Path) -> Self {
        let mut builder = WalkBuilder::new(root);
        builder.hidden(false).ignore(false).parents(false).require_git(false);
        let matcher = builder
            .build_matchers()
            .pop()
            .expect("there is one matcher for each root");
        Self { matcher, read_at: Instant::now() }
    }

    fn ignore(&mut self, path: &Path) -> bool {
        let Ok(relative) = path.strip_prefix(self.matcher.root()) else {
            return false;
        };
        // What was deleted may have been a folder.
        self.matcher.matched(relative, !path.is_file()).is_ignore()
    }
}

/// The root of the repository around `target`. Without one, the working directory stands in if `target` is under it.
fn project_root(target: &Path) -> PathBuf {
    if let Some(root) = target.ancestors().find(|folder| folder.join(".git").exists()) {
        return root.to_owned();
    }
    match std::env::current_dir() {
        Ok(current) if target.starts_with(&current) => current,
        _ => target.to_owned(),
    }
}
