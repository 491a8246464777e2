//! Converts between the explorer's edits and pins and the form that they have in a recovery file.

use std::sync::Arc;

use super::tuning::{EditSession, tool_with_text};
use crate::analysis::tune::edit::{Draft, Field, Target};
use crate::analysis::tune::queries::Query;
use crate::engine::registry::Tool;
use crate::io::recovery::{UnsavedEdit, UnsavedPin, UnsavedWork};
use crate::io::secrets::mask;

const FIELDS: [Field; 5] = [
    Field::Name,
    Field::Title,
    Field::Description,
    Field::Instructions,
    Field::SearchText,
];

/// Text in the edit box that has not reached the draft yet.
pub struct PendingText<'a> {
    pub tool: &'a Tool,
    pub field: Field,
    pub text: &'a str,
}

/// How a recovered edit relates to the text that the explorer has now.
#[derive(Clone, Copy, PartialEq)]
pub enum EditStatus {
    /// The text is still the one that the edit started from.
    Applies,
    /// The text has changed since, and the edit would hide that change.
    Conflicts,
    /// The text is already what the edit would make it.
    AlreadyMade,
    /// The tool or server is not among the loaded ones.
    OwnerMissing,
}

pub fn unsaved_work(session: &EditSession, pending: Option<PendingText>) -> UnsavedWork {
    let mut edits = Vec::new();
    for (target, edit) in session.unsaved_edits().iter() {
        edits.push(unsaved_edit(target, edit.before.clone(), edit.after.clone()));
    }

    if let Some(PendingText { tool, field, text }) = pending
        && let Some(target) = Target::of(tool, field)
    {
        let typed = unsaved_edit(&target, field.read(tool), text.to_owned());
        match edits
            .iter_mut()
            .find(|edit| edit.owner == typed.owner && edit.field == typed.field)
        {
            Some(edit) => edit.after = typed.after,
            None => edits.push(typed),
        }
        edits.retain(|edit| edit.before != edit.after);
    }

    let pins = session.added_pins().iter().map(unsaved_pin).collect();
    UnsavedWork { edits, pins, editor_file: None }
}

pub fn status(draft: &Draft, edit: &UnsavedEdit) -> EditStatus {
    let Some((id, field)) = locate(draft, edit) else {
        return EditStatus::OwnerMissing;
    };
    // Secrets are masked in a recovery file, so the comparison needs the same masks.
    let current = mask::text(&draft.text(&id, field)).into_owned();
    if current == edit.after {
        EditStatus::AlreadyMade
    } else if current == edit.before {
        EditStatus::Applies
    } else {
        EditStatus::Conflicts
    }
}

/// Makes the edits and pins again, and returns the part of the work whose tools are missing.
pub fn restore(session: &mut EditSession, work: &UnsavedWork) -> UnsavedWork {
    let mut rest = UnsavedWork::default();
    for edit in &work.edits {
        match locate(&session.draft, edit) {
            Some((id, field)) => session.edit(|draft| draft.set(&id, field, &edit.after)),
            None => rest.edits.push(edit.clone()),
        }
    }

    for pin in &work.pins {
        if pin.expect.iter().any(|id| session.draft.plan().tool(id).is_none()) {
            rest.pins.push(pin.clone());
            continue;
        }
        session.add_pin(Query {
            text: pin.query.clone(),
            pattern: pin.pattern.clone(),
            expect: pin.expect.iter().map(|id| id.as_str().into()).collect(),
            ..Query::default()
        });
    }
    rest
}

/// Returns the id of the tool through which the edit is made, and the edited field.
fn locate(draft: &Draft, edit: &UnsavedEdit) -> Option<(Arc<str>, Field)> {
    let field = FIELDS.into_iter().find(|field| field.key() == edit.field)?;
    let tool = tool_with_text(draft.plan(), &edit.owner, field)?;
    Some((tool.id.clone(), field))
}

fn unsaved_edit(target: &Target, before: String, after: String) -> UnsavedEdit {
    UnsavedEdit {
        owner: target.owner.to_string(),
        field: target.field.key().to_owned(),
        before,
        after,
    }
}

fn unsaved_pin(pin: &Query) -> UnsavedPin {
    UnsavedPin {
        query: pin.text.clone(),
        pattern: pin.pattern.clone(),
        expect: pin.expect.iter().map(ToString::to_string).collect(),
    }
}
