//! Reports changes to files that may be replaced, deleted, or not exist yet.
//!
//! A watch on a file goes silent after a save by rename, so the watches are on folders and their events are filtered.

mod restarts;
mod targets;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use notify::event::{AccessKind, AccessMode, MetadataKind, ModifyKind, RenameMode};
use notify::{Config, ErrorKind, Event, EventKind, PollWatcher, RecursiveMode};

pub use restarts::RestartSchedule;
use targets::Targets;
pub use targets::WatchScope;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// How a watcher learns of changes.
#[derive(Clone, Copy, PartialEq)]
pub enum WatchMethod {
    /// The operating system sends events.
    Events,
    /// It compares the times of the files, which also works on a mount that sends no events.
    Polling,
}

pub enum WatchEvent {
    /// The path is empty if events were lost, so that anything may have changed.
    Changed(PathBuf),
    /// The writer has closed the file, or has moved a finished one into its place. This follows a `Changed`.
    Finished,
    /// Some changes will go unnoticed. The text tells the user why.
    Failed(String),
}

pub struct Watcher {
    backend: Box<dyn notify::Watcher + Send>,
    method: WatchMethod,
    targets: Arc<Mutex<Targets>>,
    folders: HashSet<PathBuf>,
}

impl Watcher {
    pub fn new(
        scope: WatchScope,
        method: WatchMethod,
        report: impl Fn(WatchEvent) + Send + 'static,
    ) -> Result<Self, String> {
        let targets = Arc::new(Mutex::new(Targets::new(scope)));
        let shared_targets = Arc::clone(&targets);
        let mut saves = SaveTracker::default();
        let handler = move |event: notify::Result<Event>| match event {
            Ok(event) => {
                let finished = saves.finished_by(&event);
                for path in changed_paths(event, &shared_targets) {
                    let is_finished = finished.as_ref() == Some(&path);
                    report(WatchEvent::Changed(path));
                    if is_finished {
                        report(WatchEvent::Finished);
                    }
                }
            }
            // A file may vanish between an event and the watcher's look at it.
            Err(error) if is_not_found(&error) => {}
            Err(error) => report(WatchEvent::Failed(describe(&error, method))),
        };

        let failed = |error| describe(&error, method);
        let backend: Box<dyn notify::Watcher + Send> = match method {
            WatchMethod::Events => Box::new(notify::recommended_watcher(handler).map_err(failed)?),
            WatchMethod::Polling => {
                let config = Config::default().with_poll_interval(POLL_INTERVAL);
                Box::new(PollWatcher::new(handler, config).map_err(failed)?)
            }
        };
        Ok(Self { backend, method, targets, folders: HashSet::new() })
    }

    /// A watcher of files and of the direct entries of folders, for a caller that cannot show its later errors.
    pub fn flat(report: impl Fn(PathBuf) + Send + 'static) -> Result<Self, String> {
        Self::new(WatchScope::Sources, WatchMethod::Events, move |event| match event {
            WatchEvent::Changed(path) => report(path),
            WatchEvent::Finished => {}
            WatchEvent::Failed(message) => log::warn!("{message}"),
        })
    }

    /// Watches exactly these paths from now on. Returns whether a folder is newly watched, in which case a change
    /// since it was read may have been missed.
    pub fn watch(&mut self, paths: &[PathBuf]) -> Result<bool, String> {
        let wanted = {
            let mut targets = lock(&self.targets);
            targets.replace(paths);
            targets.folders()
        };
        let earlier = std::mem::replace(&mut self.folders, wanted.keys().cloned().collect());
        for folder in earlier.difference(&self.folders) {
            // This fails if the folder was deleted, which has ended the watch already.
            self.backend.unwatch(folder).ok();
        }

        let mut outcome = Ok(!self.folders.is_subset(&earlier));
        for (folder, depth) in wanted {
            // A folder that was deleted and made again sends no events until it is watched anew. Polling needs no
            // such help, and would forget the changes that it has not seen yet.
            if self.method == WatchMethod::Polling && earlier.contains(&folder) {
                continue;
            }
            if let Err(message) = self.watch_folder(&folder, depth) {
                outcome = outcome.and(Err(message));
            }
        }
        outcome
    }

    fn watch_folder(&mut self, folder: &Path, depth: RecursiveMode) -> Result<(), String> {
        self.backend.watch(folder, depth).map_err(|mut error| {
            error.paths.push(folder.to_owned());
            describe(&error, self.method)
        })
    }
}

fn lock(targets: &Mutex<Targets>) -> MutexGuard<'_, Targets> {
    targets.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The paths of an event that matter to the targets.
fn changed_paths(event: Event, targets: &Mutex<Targets>) -> Vec<PathBuf> {
    if event.need_rescan() {
        return vec![PathBuf::new()];
    }
    let mut paths = event.paths;
    match event.kind {
        EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write) => return Vec::new(),
        // The time of a folder changes with any entry, also with one that does not matter.
        EventKind::Modify(ModifyKind::Metadata(MetadataKind::WriteTime)) => paths.retain(|path| !path.is_dir()),
        _ => {}
    }
    let mut targets = lock(targets);
    paths.retain(|path| targets.are_affected_by(path));
    paths
}

/// Tells from the events when a file is completely written. Not every system sends the events that it needs.
#[derive(Default)]
struct SaveTracker {
    last_written: Option<PathBuf>,
}

impl SaveTracker {
    /// The file whose save this event ends, if it ends one.
    fn finished_by(&mut self, event: &Event) -> Option<PathBuf> {
        let path = event.paths.last()?;
        match event.kind {
            EventKind::Modify(ModifyKind::Data(_)) => {
                self.last_written = Some(path.clone());
                None
            }
            // Before a save, a program may open and close the file only to see whether it may write.
            EventKind::Access(AccessKind::Close(AccessMode::Write)) => self.last_written.take_if(|last| last == path),
            EventKind::Modify(ModifyKind::Name(RenameMode::To | RenameMode::Both)) => Some(path.clone()),
            _ => None,
        }
    }
}

fn is_not_found(error: &notify::Error) -> bool {
    match &error.kind {
        ErrorKind::Io(cause) => cause.kind() == io::ErrorKind::NotFound,
        kind => matches!(kind, ErrorKind::PathNotFound),
    }
}

fn describe(error: &notify::Error, method: WatchMethod) -> String {
    let place = match error.paths.first() {
        Some(path) => format!("in {}", path.display()),
        None => "to files".to_owned(),
    };
    let cause = match &error.kind {
        ErrorKind::Io(cause) => cause.to_string(),
        ErrorKind::MaxFilesWatch => "the system's limit on watched folders is reached".to_owned(),
        _ => error.to_string(),
    };
    let advice = match method {
        WatchMethod::Events => " Try --poll.",
        WatchMethod::Polling => "",
    };
    format!("Changes {place} are not noticed: {cause}.{advice}")
}

#[cfg(test)]
mod tests {
    use notify::event::DataChange;

    use super::*;

    #[test]
    fn closing_a_file_ends_a_save_only_if_it_was_written_to() {
        let event = |kind| Event::new(kind).add_path("list.json".into());
        let write = event(EventKind::Modify(ModifyKind::Data(DataChange::Any)));
        let close = event(EventKind::Access(AccessKind::Close(AccessMode::Write)));

        let mut saves = SaveTracker::default();
        let ends = [&close, &write, &close, &close].map(|event| saves.finished_by(event).is_some());
        assert_eq!(ends, [false, false, true, false]);
    }
}
