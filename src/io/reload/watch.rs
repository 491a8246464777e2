//! Reports changes to files that may be replaced, deleted, or not exist yet.
//!
//! A watch on a file goes silent after a save by rename, so the watches are on folders and events are filtered.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::io::load::loader::is_scratch;

/// What a running server writes beside its own code.
const BY_PRODUCTS: [&str; 5] = ["log", "pyc", "db", "db-wal", "db-journal"];

pub struct Watcher {
    backend: RecommendedWatcher,
    /// Files, and folders whose direct entries count.
    targets: Arc<Mutex<HashSet<PathBuf>>>,
    folders: HashSet<PathBuf>,
    depth: RecursiveMode,
}

impl Watcher {
    /// For sources: a folder counts with its direct entries.
    pub fn flat(report: impl Fn(PathBuf) + Send + 'static) -> notify::Result<Self> {
        Self::new(RecursiveMode::NonRecursive, report)
    }

    /// For a server's code: a folder counts with everything under it.
    pub fn deep(report: impl Fn(PathBuf) + Send + 'static) -> notify::Result<Self> {
        Self::new(RecursiveMode::Recursive, report)
    }

    fn new(depth: RecursiveMode, report: impl Fn(PathBuf) + Send + 'static) -> notify::Result<Self> {
        let targets = Arc::<Mutex<HashSet<PathBuf>>>::default();
        let wanted = targets.clone();
        let backend = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let Ok(event) = event else { return };
            let is_read = matches!(event.kind, EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write));
            if event.need_rescan() {
                report(PathBuf::new());
            }
            event
                .paths
                .into_iter()
                .filter(|path| !is_read && concerns(&lock(&wanted), path, depth))
                .for_each(&report);
        })?;
        Ok(Self { backend, targets, folders: HashSet::new(), depth })
    }

    /// Watches exactly these paths from now on. Returns whether a folder is newly watched, in which case a change
    /// since it was read may have been missed.
    pub fn watch(&mut self, paths: &[PathBuf]) -> Result<bool, String> {
        let targets: HashSet<PathBuf> = paths
            .iter()
            .flat_map(|path| [Some(resolved(path)), path.canonicalize().ok()])
            .flatten()
            .collect();
        let around = targets
            .iter()
            .filter_map(|target| target.ancestors().skip(1).find(|folder| folder.is_dir()));
        let folders: HashSet<PathBuf> = around
            .map(Path::to_owned)
            .chain(targets.iter().filter(|path| path.is_dir()).cloned())
            .collect();
        let depth_of = |folder: &PathBuf| {
            if targets.contains(folder) {
                self.depth
            } else {
                RecursiveMode::NonRecursive
            }
        };
        let wanted: Vec<_> = folders
            .iter()
            .map(|folder| (folder.clone(), depth_of(folder)))
            .collect();
        *lock(&self.targets) = targets;

        for gone in self.folders.difference(&folders) {
            // It fails if the folder was deleted, which has ended the watch already.
            self.backend.unwatch(gone).ok();
        }
        let is_wider = !folders.is_subset(&self.folders);
        self.folders = folders;
        // A folder that was deleted and made again needs a new watch, so each is asked for every time.
        let failures: Vec<_> = wanted
            .iter()
            .filter_map(|(folder, depth)| Some((folder, self.backend.watch(folder, *depth).err()?)))
            .collect();
        match failures.first() {
            Some((folder, error)) => Err(format!("Changes in {} are not noticed: {error}", folder.display())),
            None => Ok(is_wider),
        }
    }
}

fn lock(targets: &Mutex<HashSet<PathBuf>>) -> MutexGuard<'_, HashSet<PathBuf>> {
    targets.lock().unwrap_or_else(PoisonError::into_inner)
}

fn concerns(targets: &HashSet<PathBuf>, path: &Path, depth: RecursiveMode) -> bool {
    let is_on_the_way = || targets.iter().any(|target| target.starts_with(path));
    let is_inside = match depth {
        RecursiveMode::NonRecursive => {
            path.parent().is_some_and(|folder| targets.contains(folder)) && !is_scratch(path)
        }
        RecursiveMode::Recursive => targets
            .iter()
            .filter_map(|target| path.strip_prefix(target).ok())
            .any(is_code),
    };
    is_inside || is_on_the_way()
}

fn is_code(relative: &Path) -> bool {
    let is_noise = |part: Component| is_scratch(part.as_ref()) || part.as_os_str() == "__pycache__";
    !relative.components().any(is_noise)
        && relative
            .extension()
            .is_none_or(|end| BY_PRODUCTS.iter().all(|known| end != *known))
}

/// The path as events spell it: its folder made real, as far as that exists.
fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = absolute
        .ancestors()
        .skip(1)
        .find_map(|folder| Some(folder.canonicalize().ok()?.join(absolute.strip_prefix(folder).ok()?)));
    real.unwrap_or(absolute)
}
