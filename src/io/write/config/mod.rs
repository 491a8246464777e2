//! Writes a patch into the config files that Codex reads, changing nothing else in them.
//!
//! The diff is made from the patch and not from the files' text, since any line of those may hold a secret.

mod layer;
mod text;

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::Value;
use toml_edit::DocumentMut;

use crate::analysis::what_if::settings_change::{SettingsChange, dotted, literal};
use crate::engine::input::{Layer, LayerContent, LayerKind, Problem, SettingsTable};
use crate::engine::plan::Plan;
use crate::io::load::codex_home::read_as_codex;
use crate::io::write::output::{self, Destination};
use layer::{copied_for, home_of, home_of_twin};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Holds whole files, secrets and all, so it has no `Debug`.
#[derive(Clone)]
pub struct ConfigEdit {
    files: Vec<FileEdit>,
}

#[derive(Clone)]
struct FileEdit {
    file: PathBuf,
    /// `None` if the file is yet to be made.
    before: Option<String>,
    after: String,
    diff: String,
}

struct Assignment<'a> {
    path: Vec<&'a str>,
    value: &'a Value,
    is_secret: bool,
}

impl ConfigEdit {
    /// Reads the files, and writes nothing. Fails if no file can carry the patch, with what to do instead.
    pub fn prepare(plan: &Plan, patch: &SettingsChange) -> Result<Self, Problem> {
        let own = patch
            .settings()
            .into_iter()
            .map(|(path, value)| Assignment { path, value, is_secret: false });
        let copied = patch.twin.iter().flat_map(|twin| copied_for(plan, twin));
        let mut layers = IndexMap::<&Path, (&Layer, Vec<Assignment>)>::new();
        for assignment in copied.chain(own) {
            let (layer, file) = match &patch.twin {
                Some(twin) => home_of_twin(plan, twin)?,
                None => home_of(plan, &assignment.path)?,
            };
            layers.entry(file).or_insert((layer, Vec::new())).1.push(assignment);
        }
        let files = layers
            .into_iter()
            .map(|(file, (layer, assignments))| FileEdit::new(file, layer, &assignments));
        Ok(Self { files: files.collect::<Result<_, _>>()? })
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|edit| edit.file.as_path())
    }

    /// Every setting that changes, in the form of a unified diff.
    pub fn diff(&self) -> String {
        self.files.iter().map(|edit| edit.diff.as_str()).collect()
    }

    /// Writes nothing if any of the files has changed since [`Self::prepare`].
    pub fn write(&self) -> Result<(), Problem> {
        for edit in &self.files {
            if read(&edit.file)? != edit.before {
                return Err(changed(&edit.file));
            }
        }
        let mut destinations = Vec::new();
        for edit in &self.files {
            output::make_folder_for(&edit.file)?;
            destinations.push(Destination::find(&edit.file)?);
        }
        for (edit, destination) in self.files.iter().zip(destinations) {
            destination.write(edit.after.as_bytes())?;
        }
        Ok(())
    }
}

impl FileEdit {
    fn new(file: &Path, layer: &Layer, assignments: &[Assignment]) -> Result<Self, Problem> {
        let before = read(file)?;
        let text = before.as_deref().unwrap_or_default();
        let mark = if text.starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK
        } else {
            ""
        };
        let (name, text) = (file.display().to_string(), &text[mark.len()..]);
        let prefix: &[&str] = if layer.kind == LayerKind::Registry {
            &["config"]
        } else {
            &[]
        };

        let whole = SettingsTable::from_toml(&name, text)?;
        let now = prefix
            .first()
            .map_or(whole.clone(), |key| whole.descend(key).unwrap_or_default());
        let is_current = match &layer.content {
            LayerContent::Read(read) => read.values == now.values,
            LayerContent::Missing => before.is_none(),
            LayerContent::Broken(_) => false,
        };
        let mut document: DocumentMut = text.parse().ok().filter(|_| is_current).ok_or_else(|| changed(file))?;

        let mut diff = format!("--- {name}\n+++ {name}\n");
        for group in
            assignments.chunk_by(|a, b| a.path.split_last().map(|at| at.1) == b.path.split_last().map(|at| at.1))
        {
            let paths: Vec<Vec<&str>> = group.iter().map(|one| [prefix, &one.path].concat()).collect();
            let table = &paths[0][..paths[0].len() - 1];
            let place = whole.get(&paths[0]).or(whole.get(table)).and(whole.line(&paths[0]));
            diff += &place.map_or("@@ new @@\n".into(), |line| format!("@@ line {line} @@\n"));
            match whole.get(table) {
                _ if table.is_empty() => {}
                Some(Value::Object(_)) => diff += &format!(" [{}]\n", dotted(table)),
                Some(flag @ Value::Bool(_)) => diff += &format!("-{0} = {flag}\n+[{0}]\n", dotted(table)),
                _ => diff += &format!("+[{}]\n", dotted(table)),
            }
            for (path, Assignment { value, is_secret, .. }) in paths.iter().zip(group) {
                let key = dotted(&path[table.len()..]);
                diff.extend(whole.get(path).map(|old| format!("-{key} = {}\n", literal(old))));
                diff += &format!(
                    "+{key} = {}\n",
                    if *is_secret {
                        "… # copied".into()
                    } else {
                        literal(value)
                    }
                );
                text::assign(document.as_table_mut(), true, path, value);
            }
        }
        let after = format!("{mark}{}", text::with_line_endings_of(text, &document.to_string()));
        SettingsTable::from_toml(&name, &after[mark.len()..]).map_err(|_| {
            Problem::in_file(
                file,
                "is laid out in a way that toolscope cannot edit: copy the TOML into it",
            )
        })?;
        // An item that is taken out of a list takes its comment along.
        let comments = text
            .lines()
            .filter(|line| !line.contains('{'))
            .filter_map(|line| Some(&line[line.find(" #")?..]));
        diff.extend(
            comments
                .filter(|comment| !after.contains(comment))
                .map(|comment| format!("-{comment}\n")),
        );
        Ok(Self { file: file.to_owned(), before, after, diff })
    }
}

fn read(file: &Path) -> Result<Option<String>, Problem> {
    file.exists().then(|| read_as_codex(file)).transpose()
}

fn changed(file: &Path) -> Problem {
    Problem::in_file(
        file,
        "has changed since it was read, so nothing was written: look at the fix again",
    )
}
