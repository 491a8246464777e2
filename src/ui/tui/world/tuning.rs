//! Holds the edits and the pinned queries, and tracks which of them are saved.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use crate::analysis::tune::edit::{Draft, Edits, Field, Target, TextEdit};
use crate::analysis::tune::queries::Query;
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::engine::registry::Tool;
use crate::engine::text::counted;
use crate::io::load::queries::{self, LoadedQueries};
use crate::ui::tui::derived::{Memo, Same, same};
use crate::ui::tui::event::{Effect, Effects, Event};

type Pins = Vec<Query>;

pub struct EditSession {
    /// The edits, laid over the plan on the screen. Each edit makes a new `Arc`, which tells the panes to refresh.
    pub draft: Arc<Draft>,
    /// Edits that have been saved. They stay in the draft until their files are read again, so that nothing flickers.
    written: Edits,
    has_reloaded_since_writing: bool,
    pub exported: Edits,

    pub pins: Arc<Pins>,
    /// The pins in the query file. While nothing is unsaved, this is the same `Arc` as `pins`.
    pub stored_pins: Arc<Pins>,
    added_pins: Memo<(Same<Pins>, Same<Pins>), Pins>,
    pub pins_file: Option<PathBuf>,
    is_pins_file_read: bool,
    pub problems: Vec<Problem>,
}

impl EditSession {
    pub fn new(plan: &Arc<Plan>, pins_file: Option<PathBuf>) -> Self {
        let pins = Arc::<Vec<Query>>::default();
        Self {
            draft: Draft::new(plan.clone(), Edits::default()).into(),
            written: Edits::default(),
            has_reloaded_since_writing: false,
            exported: Edits::default(),
            stored_pins: pins.clone(),
            pins,
            added_pins: Memo::default(),
            pins_file,
            is_pins_file_read: false,
            problems: Vec::new(),
        }
    }

    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Draft) -> T) -> T {
        let mut draft = Draft::clone(&self.draft);
        let result = change(&mut draft);
        self.draft = draft.into();
        result
    }

    pub fn unsaved_edits(&self) -> Edits {
        let mut edits = self.draft.edits().clone();
        edits.retain(|target, edit| !contains(&self.written, target, edit) && !contains(&self.exported, target, edit));
        edits
    }

    pub fn has_unsaved_pins(&self) -> bool {
        !Arc::ptr_eq(&self.pins, &self.stored_pins)
    }

    /// The pins that the query file lacks.
    pub fn added_pins(&self) -> &[Query] {
        &self.added_pins
    }

    /// Describes what is unsaved, such as "2 edits and pins".
    pub fn unsaved(&self) -> Option<String> {
        match (self.unsaved_edits().len(), self.has_unsaved_pins()) {
            (0, false) => None,
            (0, true) => Some("pins".to_owned()),
            (edits, false) => Some(counted(edits, "edit")),
            (edits, true) => Some(format!("{} and pins", counted(edits, "edit"))),
        }
    }

    pub fn is_edited(&self, tool: &Tool) -> bool {
        let edits = self.draft.edits();
        let mut targets = Field::of(tool).iter().filter_map(|&field| Target::of(tool, field));
        !edits.is_empty() && targets.any(|target| edits.get(&target).is_some())
    }

    /// Notes that these edits are in their files. Pins follow a tool that the edits have renamed.
    pub fn mark_written(&mut self, edits: Edits) {
        let mut pins = Vec::clone(&self.pins);
        for id in pins.iter_mut().flat_map(|pin| &mut pin.expect) {
            if let Some(tool) = self.draft.plan().tool(id) {
                *id = edits.new_id(tool);
            }
        }
        if pins != *self.pins {
            self.pins = Arc::new(pins);
        }
        self.written = edits;
        self.has_reloaded_since_writing = false;
    }

    /// Pins the query, or unpins it if it was pinned. Returns whether it is pinned afterwards.
    pub fn toggle_pin(&mut self, pin: Query) -> bool {
        let mut pins = Vec::clone(&self.pins);
        let position = self.position_of(&pin);
        if let Some(position) = position {
            pins.remove(position);
        } else {
            pins.push(pin);
        }
        self.pins = share_if_equal(pins, &self.stored_pins);
        position.is_none()
    }

    pub fn add_pin(&mut self, pin: Query) {
        if self.position_of(&pin).is_none() {
            self.toggle_pin(pin);
        }
    }

    /// Takes the content of the query file, and keeps what the user pinned before it was read.
    pub fn set_stored_pins(&mut self, loaded: LoadedQueries) {
        let pinned_earlier = Vec::clone(&self.pins);
        self.stored_pins = Arc::new(loaded.set.queries);
        self.problems = loaded.problems;
        self.pins = self.stored_pins.clone();
        for pin in pinned_earlier {
            self.add_pin(pin);
        }
    }

    pub fn mark_pins_saved(&mut self, pins: Pins, file: PathBuf) {
        self.stored_pins = share_if_equal(pins, &self.pins);
        self.pins_file = Some(file);
        self.is_pins_file_read = true;
    }

    /// Finds a pin, on whichever line of the file it is.
    fn position_of(&self, pin: &Query) -> Option<usize> {
        self.pins
            .iter()
            .position(|other| other.text == pin.text && other.pattern == pin.pattern && other.expect == pin.expect)
    }

    /// Starts reading the query file, unless that has been done.
    pub(super) fn read_pins_once(&mut self, plan: &Arc<Plan>, effects: &mut Effects) {
        if self.is_pins_file_read {
            return;
        }
        let Some(file) = self.pins_file.clone() else { return };
        let plan = plan.clone();
        effects.push(Effect::job(move || {
            if !file.exists() {
                return None;
            }
            Some(Event::PinsRead(queries::read(&file, &plan)))
        }));
        self.is_pins_file_read = true;
    }

    pub(super) fn refresh_added_pins(&mut self) {
        let key = (same(&self.pins), same(&self.stored_pins));
        self.added_pins.refresh(key, |(pins, stored)| {
            let stored: HashSet<&Query> = stored.iter().collect();
            pins.iter().filter(|pin| !stored.contains(pin)).cloned().collect()
        });
    }

    pub(super) fn mark_reloaded(&mut self) {
        self.has_reloaded_since_writing = true;
    }

    pub(super) fn id_once_saved(&self, tool: &Tool) -> Arc<str> {
        self.written.new_id(tool)
    }

    /// Lays the edits over a new plan, without those that the sources have by now. If the source of a remaining edit
    /// has changed, the edit hides that change, and the first such edit is returned.
    pub(super) fn move_to(&mut self, plan: &Arc<Plan>) -> Option<Target> {
        let mut edits = self.draft.edits().clone();
        if self.has_reloaded_since_writing {
            let written = std::mem::take(&mut self.written);
            edits.retain(|target, edit| !contains(&written, target, edit));
        }
        edits.retain(|target, edit| match changed_source_text(plan, target, edit) {
            // Once an edit is exported, any new text in the source is taken for the author's version of it.
            Some(text) => text != edit.after && !contains(&self.exported, target, edit),
            None => true,
        });

        let hiding = edits
            .iter()
            .find(|(target, edit)| changed_source_text(plan, target, edit).is_some())
            .map(|(target, _)| target.clone());

        // The steps to undo are valid only if no edit was dropped.
        let draft = if edits == *self.draft.edits() {
            Draft::clone(&self.draft).moved_to(plan.clone())
        } else {
            Draft::new(plan.clone(), edits)
        };
        self.draft = Arc::new(draft);
        hiding
    }
}

fn share_if_equal(pins: Pins, other: &Arc<Pins>) -> Arc<Pins> {
    if pins == **other { other.clone() } else { Arc::new(pins) }
}

/// The text that the source has in this plan, if it is no longer the one that the edit started from.
fn changed_source_text(plan: &Plan, target: &Target, edit: &TextEdit) -> Option<String> {
    let tool = tool_with_text(plan, &target.owner.to_string(), target.field)?;
    Some(target.field.read(tool)).filter(|text| *text != edit.before)
}

/// Finds a tool through which a text can be read and edited. `owner` is the tool's id or, for a server's
/// instructions, the server's name.
pub(super) fn tool_with_text<'a>(plan: &'a Plan, owner: &str, field: Field) -> Option<&'a Tool> {
    let has_field = |tool: &&Tool| Field::of(tool).contains(&field);
    if field == Field::Instructions {
        plan.tools.iter().filter(has_field).find(|tool| tool.source() == owner)
    } else {
        plan.tool(owner).filter(has_field)
    }
}

fn contains(edits: &Edits, target: &Target, edit: &TextEdit) -> bool {
    edits.get(target).is_some_and(|other| other.after == edit.after)
}
