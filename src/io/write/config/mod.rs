//! Writes a fix into the config files that Codex reads, and changes nothing else in them.

mod assignment;
mod diff;
mod file_edit;
mod layer;
mod text;

use std::path::Path;

use indexmap::IndexMap;

use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::io::write::output::{self, Destination};
use assignment::Assignment;
use file_edit::FileEdit;
use layer::WritableLayer;

/// A change to config files that is ready to be written. It holds whole files with their secrets, so it has no `Debug`.
#[derive(Clone)]
pub struct ConfigEdit {
    files: Vec<FileEdit>,
}

impl ConfigEdit {
    /// Reads the files, and writes nothing. If no file can take the change, the problem says what to do instead.
    pub fn prepare(plan: &Plan, change: &SettingsChange) -> Result<Self, Problem> {
        let mut assignments = match &change.twin {
            Some(twin) => layer::copied_settings(plan, twin),
            None => Vec::new(),
        };
        for (path, value) in change.settings() {
            assignments.push(Assignment { path, value, may_be_secret: false });
        }

        let mut by_file = IndexMap::<&Path, (WritableLayer, Vec<Assignment>)>::new();
        for assignment in assignments {
            let layer = match &change.twin {
                Some(twin) => layer::for_twin(plan, twin)?,
                None => layer::for_setting(plan, &assignment.path)?,
            };
            let (_, file_assignments) = by_file.entry(layer.file).or_insert((layer, Vec::new()));
            file_assignments.push(assignment);
        }

        let mut files = Vec::new();
        for (layer, file_assignments) in by_file.into_values() {
            files.push(FileEdit::new(layer, file_assignments)?);
        }
        Ok(Self { files })
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|edit| edit.file.as_path())
    }

    /// Every setting that changes, in the form of a unified diff.
    pub fn diff(&self) -> String {
        self.files.iter().map(|edit| edit.diff.as_str()).collect()
    }

    /// Writes the files. It writes none if one is read-only, or has changed since [`Self::prepare`].
    pub fn write(&self) -> Result<(), Problem> {
        let mut destinations = Vec::new();
        for edit in &self.files {
            edit.require_unchanged()?;
            output::make_folder_for(&edit.file)?;
            destinations.push(Destination::find(&edit.file)?);
        }
        for (edit, destination) in self.files.iter().zip(destinations) {
            destination.write(edit.after.as_bytes())?;
        }
        Ok(())
    }
}
