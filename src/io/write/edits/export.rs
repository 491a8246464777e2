//! Exports edits as a JSON list, which `toolscope apply` can carry into a server's code.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::analysis::tune::edit::{Edits, Owner, Target, TextEdit};
use crate::io::file::read_text;
use crate::io::json;
use crate::io::secrets::mask;
use crate::io::write::output::{Output, OutputError, has_content};

/// The keys of an exported edit that say which text it changes.
const TARGET_KEYS: [&str; 3] = ["server", "tool", "field"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EarlierExport {
    edits: Vec<Value>,
}

/// Writes the edits. An earlier export in the file may be the only copy of its edits, so those of other texts stay.
pub fn export(edits: &Edits, output: &Output) -> Result<(), OutputError> {
    let earlier = earlier_edits(&output.path);
    let destination = output.claim(|_| match earlier {
        Some(_) => None,
        None => Some("is not an earlier export of edits, so it was not replaced".to_owned()),
    })?;

    let mut all = earlier.unwrap_or_default();
    for (target, edit) in edits.iter() {
        let new = exported(target, edit);
        all.retain(|old| !have_same_target(old, &new));
        all.push(new);
    }
    destination.write(json::file_text(&json!({"edits": all})).as_bytes())?;
    Ok(())
}

pub fn is_export(file: &Path) -> bool {
    earlier_edits(file).is_some()
}

/// The edits in a file, or `None` if it is not an export.
fn earlier_edits(file: &Path) -> Option<Vec<Value>> {
    if !has_content(file) {
        return None;
    }
    let export: EarlierExport = serde_json::from_str(&read_text(file).ok()?).ok()?;
    Some(export.edits)
}

fn exported(target: &Target, edit: &TextEdit) -> Value {
    let owner_key = match target.owner {
        Owner::Server(_) => "server",
        Owner::Entry { .. } | Owner::Extra(_) => "tool",
    };
    json!({
        owner_key: mask::text(&target.owner.to_string()),
        "field": target.field.key(),
        "before": mask::text(&edit.before),
        "after": mask::text(&edit.after),
    })
}

fn have_same_target(first: &Value, second: &Value) -> bool {
    TARGET_KEYS.iter().all(|key| first[key] == second[key])
}
