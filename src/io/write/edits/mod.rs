//! Writes edits into the files that they came from, or exports them.
//!
//! A file is never parsed and printed again. Each new value is spliced into its text, so every other byte stays.

mod holder;
mod node;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::stored::{Splice, Stored};
use crate::analysis::tune::edit::{Edits, Field, Owner, Target, TextEdit};
use crate::engine::input::{Location, Problem};
use crate::io::file::{fingerprint, read_text, write_atomically};
use crate::io::json::Json;
use node::TextNode;

pub struct Saved {
    pub written: Vec<PathBuf>,
    /// A file takes all of its edits or none.
    pub refused: Vec<SaveError>,
    /// The edits that were refused, and those that have no file and can only be exported.
    pub left: Edits,
}

#[derive(Debug)]
pub enum SaveError {
    /// The file is no longer as it was read. After [`Edits::rebase`], saving may work.
    Changed(PathBuf),
    Other(Problem),
}

impl From<Problem> for SaveError {
    fn from(problem: Problem) -> Self {
        Self::Other(problem)
    }
}

impl std::fmt::Display for SaveError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Changed(file) => {
                write!(
                    f,
                    "{} has changed since the edit began, so it was not saved",
                    file.display()
                )
            }
            Self::Other(problem) => problem.fmt(f),
        }
    }
}

type Placed<'a> = (&'a Target, &'a TextEdit, &'a Location);

/// Saves every edit that has a file.
pub fn save(edits: &Edits) -> Saved {
    let mut files = BTreeMap::<&Path, Vec<Placed>>::new();
    for (target, change) in edits.iter() {
        if let Some(location) = &change.location {
            files
                .entry(&location.file)
                .or_default()
                .push((target, change, location));
        }
    }
    let (mut written, mut refused) = (Vec::new(), Vec::new());
    for (file, changes) in files {
        match save_file(file, &changes) {
            Ok(()) => written.push(file.to_owned()),
            Err(refusal) => refused.push(refusal),
        }
    }
    let mut left = edits.clone();
    left.retain(|_, change| {
        change
            .location
            .as_ref()
            .is_none_or(|location| !written.contains(&location.file))
    });
    Saved { written, refused, left }
}

fn save_file(file: &Path, changes: &[Placed]) -> Result<(), SaveError> {
    let stored = Stored::read(file)?;
    let current = fingerprint(&stored.text);
    if changes.iter().any(|(.., location)| location.fingerprint != current) {
        return Err(SaveError::Changed(file.to_owned()));
    }
    let (json, toml) = (Json::new("", &stored.text), TextNode::parse_toml(&stored.text));
    let roots: Vec<_> = match &toml {
        Some(root) => vec![TextNode::Toml(root)],
        None => json
            .values()
            .into_iter()
            .flatten()
            .map(|value| TextNode::Json(&json, value))
            .collect(),
    };
    let splices = changes.iter().map(|change| splice(&stored, &roots, change));
    let splices = splices
        .collect::<Result<_, _>>()
        .map_err(|why| Problem::in_file(file, why))?;
    Ok(stored.write(file, splices)?)
}

fn splice(stored: &Stored, roots: &[TextNode], &(target, change, location): &Placed) -> Result<Splice, String> {
    let key = target.field.key();
    let no_place = || format!("has no place for {target}, so it was not saved: export the edits");
    let (holder, neighbour) = holder::find(roots, &location.path, &target.owner).ok_or_else(no_place)?;
    let old = holder.child(key);
    let is_as_it_was = match old.and_then(TextNode::text) {
        Some(text) => text == change.before,
        None => change.before.is_empty() || target.field == Field::SearchText,
    };
    match old {
        _ if !is_as_it_was => Err(format!(
            "{target} has changed there too, so it was not saved: undo that edit"
        )),
        Some(old) => Ok(old.replace(&change.after, stored)),
        None => Ok(holder.insert(neighbour, key, &change.after, stored)),
    }
}

/// Writes the edits as a JSON list, for the author of a live server to carry into its code. An earlier export in
/// the file may be the only copy of its edits, so it keeps those of other texts.
pub fn export(edits: &Edits, file: &Path) -> Result<(), Problem> {
    let earlier = || {
        serde_json::from_str::<Value>(&read_text(file).ok()?).ok()?["edits"]
            .as_array()
            .cloned()
    };
    let earlier = if file.exists() { earlier() } else { Some(Vec::new()) };
    let mut all =
        earlier.ok_or_else(|| Problem::in_file(file, "exists and is no earlier export: choose another name"))?;
    let edit = |(Target { owner, field }, TextEdit { before, after, .. }): (&Target, &TextEdit)| {
        let kind = if matches!(owner, Owner::Server(_)) {
            "server"
        } else {
            "tool"
        };
        json!({kind: owner.to_string(), "field": field.key(), "before": before, "after": after})
    };
    for new in edits.iter().map(edit) {
        all.retain(|old| ["server", "tool", "field"].iter().any(|key| old[key] != new[key]));
        all.push(new);
    }
    let list = json!({"edits": all});
    write_atomically(file, format!("{list:#}\n").as_bytes())
}
