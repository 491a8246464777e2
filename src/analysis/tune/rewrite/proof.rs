//! Compares what a server lists after a restart with what the edits meant it to list.

use serde_json::Value;

use crate::analysis::tune::edit::{Edits, Field, Owner, Target};
use crate::engine::input::{Listing, ToolEntry};

/// One way in which a list is not the intended one.
#[derive(Clone, Debug, PartialEq)]
pub enum Surprise {
    /// An edited text is listed as it was before the edit.
    Unchanged(Target),
    Text {
        target: Target,
        intended: String,
        listed: String,
    },
    /// The descriptions of this tool's parameters have changed, as they do if they share a constant with an edited text.
    Parameters(Owner),
    Missing(Owner),
    Unexpected(Owner),
}

impl Surprise {
    /// Whether the server lists the right words, with other white space.
    pub fn is_only_white_space(&self) -> bool {
        matches!(self, Self::Text { intended, listed, .. } if intended.split_whitespace().eq(listed.split_whitespace()))
    }
}

/// `intended` is the server's earlier list with the edits applied.
pub fn surprises(server: &str, edits: &Edits, intended: &Listing, listed: &Listing) -> Vec<Surprise> {
    let compare = |target, intended: &str, listed: &str| compare(edits, target, intended, listed);
    let owner_of = |entry: &ToolEntry| Owner::Entry {
        server: server.to_owned(),
        name: entry.name.clone(),
    };
    let mut found = Vec::new();
    found.extend(compare(
        Target {
            owner: Owner::Server(server.to_owned()),
            field: Field::Instructions,
        },
        intended.instructions.as_deref().unwrap_or_default(),
        listed.instructions.as_deref().unwrap_or_default(),
    ));

    let mut unmatched: Vec<_> = listed.entries().collect();
    for entry in intended.entries() {
        let Some(position) = unmatched.iter().position(|other| other.name == entry.name) else {
            found.push(Surprise::Missing(owner_of(entry)));
            continue;
        };
        let other = unmatched.remove(position);
        let target = |field| Target { owner: owner_of(entry), field };
        found.extend(compare(target(Field::Title), &entry.title, &other.title));
        found.extend(compare(
            target(Field::Description),
            &entry.description,
            &other.description,
        ));
        if parameter_descriptions(entry) != parameter_descriptions(other) {
            found.push(Surprise::Parameters(owner_of(entry)));
        }
    }
    for entry in unmatched {
        found.push(Surprise::Unexpected(owner_of(entry)));
    }
    found
}

fn compare(edits: &Edits, target: Target, intended: &str, listed: &str) -> Option<Surprise> {
    if intended == listed {
        return None;
    }
    if edits.get(&target).is_some_and(|edit| edit.before == listed) {
        return Some(Surprise::Unchanged(target));
    }
    Some(Surprise::Text {
        target,
        intended: intended.to_owned(),
        listed: listed.to_owned(),
    })
}

/// The rest of a schema is not compared, because some servers list it in another order at each start.
fn parameter_descriptions(entry: &ToolEntry) -> Vec<(String, Value)> {
    let schema = entry.field("inputSchema");
    let mut descriptions = Vec::new();
    for (name, parameter) in schema["properties"].as_object().into_iter().flatten() {
        descriptions.push((name.clone(), parameter["description"].clone()));
    }
    descriptions.sort_by(|(first, _), (second, _)| first.cmp(second));
    descriptions
}
