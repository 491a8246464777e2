//! Works out the new text of one config file.

use std::path::{Path, PathBuf};

use toml_edit::DocumentMut;

use super::assignment::Assignment;
use super::layer::WritableLayer;
use super::{diff, text};
use crate::engine::input::{Layer, LayerContent, LayerKind, Problem, SettingsTable};
use crate::io::load::codex_home::read_as_codex;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// A registry file keeps Codex's settings in this table.
const REGISTRY_TABLE: &str = "config";

#[derive(Clone)]
pub struct FileEdit {
    pub file: PathBuf,
    /// The text that was read, or `None` if the file does not exist yet.
    before: Option<String>,
    pub after: String,
    pub diff: String,
}

impl FileEdit {
    pub fn new(target: WritableLayer, mut assignments: Vec<Assignment>) -> Result<Self, Problem> {
        let WritableLayer { layer, file } = target;
        let name = file.display().to_string();
        let before = read_if_exists(file)?;
        let stored = before.as_deref().unwrap_or_default();
        let old_text = stored.strip_prefix(BYTE_ORDER_MARK).unwrap_or(stored);
        let old_settings = SettingsTable::from_toml(&name, old_text)?;

        let is_as_planned = match &layer.content {
            LayerContent::Read(planned) => planned.values == codex_settings(layer, &old_settings).values,
            LayerContent::Missing => before.is_none(),
            LayerContent::Broken(_) => false,
        };
        if !is_as_planned {
            return Err(changed(file));
        }

        let mut document: DocumentMut = old_text.parse().map_err(|_| cannot_edit(file))?;
        for assignment in &mut assignments {
            if layer.kind == LayerKind::Registry {
                assignment.path.insert(0, REGISTRY_TABLE);
            }
            text::assign(&mut document, &assignment.path, assignment.value);
        }
        let mut after = text::with_line_endings_of(old_text, &document.to_string());
        if SettingsTable::from_toml(&name, &after).is_err() {
            return Err(cannot_edit(file));
        }

        let diff = diff::of_settings(&name, &old_settings, &assignments) + &diff::of_lost_comments(old_text, &after);
        if stored.starts_with(BYTE_ORDER_MARK) {
            after.insert(0, BYTE_ORDER_MARK);
        }
        Ok(Self { file: file.to_owned(), before, after, diff })
    }

    pub fn require_unchanged(&self) -> Result<(), Problem> {
        if read_if_exists(&self.file)? != self.before {
            return Err(changed(&self.file));
        }
        Ok(())
    }
}

/// The part of a layer's file that holds Codex's settings.
fn codex_settings(layer: &Layer, whole_file: &SettingsTable) -> SettingsTable {
    if layer.kind == LayerKind::Registry {
        whole_file.descend(REGISTRY_TABLE).unwrap_or_default()
    } else {
        whole_file.clone()
    }
}

fn read_if_exists(file: &Path) -> Result<Option<String>, Problem> {
    if !file.exists() {
        return Ok(None);
    }
    read_as_codex(file).map(Some)
}

fn changed(file: &Path) -> Problem {
    Problem::in_file(
        file,
        "has changed since it was read, so nothing was written: look at the fix again",
    )
}

fn cannot_edit(file: &Path) -> Problem {
    Problem::in_file(
        file,
        "is laid out in a way that toolscope cannot edit: copy the TOML into it",
    )
}
