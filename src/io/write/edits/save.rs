//! Saves edits into the files that their texts came from.
//!
//! A file is never parsed and printed again. Each new value is spliced into its text, so every other byte stays.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::holder::Holder;
use super::node::TextNode;
use crate::analysis::tune::edit::{Edits, Field, Target, TextEdit};
use crate::engine::input::{Location, Problem};
use crate::io::file::fingerprint;
use crate::io::json::Json;
use crate::io::write::stored::{Splice, StoredText};

/// The result of saving. A file takes all of its edits or none of them.
pub struct Saved {
    pub written: Vec<PathBuf>,
    pub refused: Vec<SaveError>,
    /// The edits that were refused, and those that have no file and can only be exported.
    pub left: Edits,
}

#[derive(Debug, thiserror::Error)]
pub enum SaveError {
    /// The file is no longer as it was read. After [`Edits::rebase`], saving may work.
    #[error("{} has changed since the edit began, so it was not saved", .0.display())]
    Changed(PathBuf),
    #[error(transparent)]
    Other(#[from] Problem),
}

/// An edit whose text came from a file.
struct LocatedEdit<'a> {
    target: &'a Target,
    edit: &'a TextEdit,
    location: &'a Location,
}

/// Saves every edit that has a file.
pub fn save(edits: &Edits) -> Saved {
    let mut by_file = BTreeMap::<&Path, Vec<LocatedEdit>>::new();
    for (target, edit) in edits.iter() {
        if let Some(location) = &edit.location {
            let located = LocatedEdit { target, edit, location };
            by_file.entry(&location.file).or_default().push(located);
        }
    }

    let mut written = Vec::new();
    let mut refused = Vec::new();
    for (file, file_edits) in by_file {
        match save_file(file, &file_edits) {
            Ok(()) => written.push(file.to_owned()),
            Err(error) => refused.push(error),
        }
    }

    let mut left = edits.clone();
    left.retain(|_, edit| match &edit.location {
        Some(location) => !written.contains(&location.file),
        None => true,
    });
    Saved { written, refused, left }
}

fn save_file(file: &Path, edits: &[LocatedEdit]) -> Result<(), SaveError> {
    let stored = StoredText::read(file)?;
    let current = fingerprint(&stored.text);
    if edits.iter().any(|edit| edit.location.fingerprint != current) {
        return Err(SaveError::Changed(file.to_owned()));
    }

    let json = Json::new("", &stored.text);
    let toml = TextNode::parse_toml(&stored.text);
    let roots: Vec<TextNode> = match &toml {
        Some(root) => vec![TextNode::Toml(root)],
        None => {
            let values = json.values().unwrap_or_default();
            values.into_iter().map(|value| TextNode::Json(&json, value)).collect()
        }
    };

    let mut splices = Vec::new();
    for edit in edits {
        let splice = splice_for(edit, &stored, &roots).map_err(|reason| Problem::in_file(file, reason))?;
        splices.push(splice);
    }
    stored.write(file, splices)?;
    Ok(())
}

fn splice_for(located: &LocatedEdit, stored: &StoredText, roots: &[TextNode]) -> Result<Splice, String> {
    let LocatedEdit { target, edit, location } = located;
    let Some(holder) = Holder::find(roots, &location.path, &target.owner) else {
        return Err(format!(
            "has no place for {target}, so it was not saved: export the edits"
        ));
    };

    let key = target.field.key();
    let old_value = holder.object.child(key);
    let is_unchanged = match old_value.and_then(TextNode::text) {
        Some(text) => text == edit.before,
        // A tool without a search text of its own has one that is made from its other texts.
        None => edit.before.is_empty() || target.field == Field::SearchText,
    };
    if !is_unchanged {
        return Err(format!(
            "{target} has changed there too, so it was not saved: undo that edit"
        ));
    }

    Ok(match old_value {
        Some(old_value) => old_value.replace(&edit.after, stored),
        None => holder.object.insert(holder.neighbour, key, &edit.after, stored),
    })
}
