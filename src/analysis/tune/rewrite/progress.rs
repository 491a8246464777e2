//! Tells whether an exported edit is still to be made. It may have been applied, or overtaken, since its export.

use super::choose::Uncertainty;
use crate::analysis::tune::edit::{Edits, Field, Owner, Target};
use crate::engine::input::Server;

pub enum Progress {
    Pending,
    Made,
    Impossible(Uncertainty),
}

/// Judges one of `edits` by what the server lists now.
pub fn progress_of(edits: &Edits, target: &Target, server: &Server) -> Progress {
    if target.owner.server() != Some(&server.name) {
        return Progress::Impossible(Uncertainty::OtherServer);
    }
    let (Some(edit), Some(listed)) = (edits.get(target), listed_text(edits, target, server)) else {
        return Progress::Impossible(Uncertainty::NotListed);
    };
    if listed == edit.after {
        Progress::Made
    } else if listed == edit.before {
        Progress::Pending
    } else {
        Progress::Impossible(Uncertainty::Outdated)
    }
}

fn listed_text<'a>(edits: &Edits, target: &Target, server: &'a Server) -> Option<&'a str> {
    let listing = server.listing()?;
    let Owner::Entry { name, .. } = &target.owner else {
        return Some(listing.instructions.as_deref().unwrap_or_default());
    };
    let named = |name: &str| listing.entries().find(|entry| entry.name == name);
    let renaming = edits.get(&Target { owner: target.owner.clone(), field: Field::Name });
    let entry = named(name).or_else(|| named(&renaming?.after))?;
    match target.field {
        Field::Name => Some(&entry.name),
        Field::Title => Some(&entry.title),
        Field::Description => Some(&entry.description),
        Field::Instructions | Field::SearchText => None,
    }
}
