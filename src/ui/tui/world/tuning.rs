//! Edits and pinned queries, and how much of them is saved.

use std::path::PathBuf;
use std::sync::Arc;

use crate::analysis::tune::edit::{Draft, Edits, Field, Target, TextEdit};
use crate::analysis::tune::queries::Query;
use crate::engine::input::{Problem, ServerState};
use crate::engine::plan::Plan;
use crate::engine::registry::Tool;
use crate::engine::text::counted;
use crate::io::load::queries::{self, LoadedQueries};
use crate::ui::tui::event::{Effect, Effects, Event};

pub struct EditSession {
    /// Over the plan on the screen. Each edit makes it another `Arc`.
    pub draft: Arc<Draft>,
    /// Edits that are in their files now. They stay in the draft until those are read again, so that nothing flickers.
    written: Edits,
    is_read_again: bool,
    pub exported: Edits,

    pub pins: Arc<Vec<Query>>,
    /// What the query file holds.
    pub stored_pins: Arc<Vec<Query>>,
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
            is_read_again: false,
            exported: Edits::default(),
            stored_pins: pins.clone(),
            pins,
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
        edits.retain(|target, change| !holds(&self.written, target, change) && !holds(&self.exported, target, change));
        edits
    }

    pub fn has_unsaved_pins(&self) -> bool {
        !Arc::ptr_eq(&self.pins, &self.stored_pins)
    }

    /// `2 edits and pins`.
    pub fn unsaved(&self) -> Option<String> {
        let edits = Some(self.unsaved_edits().len())
            .filter(|&count| count > 0)
            .map(|count| counted(count, "edit"));
        let parts: Vec<_> = edits
            .into_iter()
            .chain(self.has_unsaved_pins().then(|| "pins".into()))
            .collect();
        (!parts.is_empty()).then(|| parts.join(" and "))
    }

    pub fn is_edited(&self, tool: &Tool) -> bool {
        let edits = self.draft.edits();
        let is_edited = |&field| Target::of(tool, field).is_some_and(|target| edits.get(&target).is_some());
        !edits.is_empty() && Field::of(tool).iter().any(is_edited)
    }

    /// Pins follow a tool that the edits have renamed.
    pub fn mark_written(&mut self, edits: Edits) {
        let mut pins = Vec::clone(&self.pins);
        for id in pins.iter_mut().flat_map(|pin| &mut pin.expect) {
            *id = self
                .draft
                .plan()
                .tool(id)
                .map_or_else(|| id.clone(), |tool| edits.new_id(tool));
        }
        if pins != *self.pins {
            self.pins = pins.into();
        }
        (self.written, self.is_read_again) = (edits, false);
    }

    /// Returns whether the query is pinned with this tool now.
    pub fn toggle_pin(&mut self, pin: Query) -> bool {
        let mut pins = Vec::clone(&self.pins);
        let same = self.position_of(&pin);
        match same {
            Some(at) => drop(pins.remove(at)),
            None => pins.push(pin),
        }
        self.pins = if pins == *self.stored_pins {
            self.stored_pins.clone()
        } else {
            pins.into()
        };
        same.is_none()
    }

    pub fn take_pins(&mut self, reading: LoadedQueries) {
        let early = Vec::clone(&self.pins);
        (self.stored_pins, self.problems) = (reading.set.queries.into(), reading.problems);
        self.pins = self.stored_pins.clone();
        for pin in early {
            if self.position_of(&pin).is_none() {
                self.toggle_pin(pin);
            }
        }
    }

    fn position_of(&self, pin: &Query) -> Option<usize> {
        self.pins
            .iter()
            .position(|own| Query { line: own.line, ..pin.clone() } == *own)
    }

    pub fn mark_pins_saved(&mut self, pins: Vec<Query>, file: PathBuf) {
        self.stored_pins = if pins == *self.pins {
            self.pins.clone()
        } else {
            pins.into()
        };
        (self.pins_file, self.is_pins_file_read) = (Some(file), true);
    }

    /// The names in the query file can be resolved once every server has answered.
    pub(super) fn refresh(&mut self, plan: &Arc<Plan>, effects: &mut Effects) {
        let is_starting = || {
            plan.setup
                .servers
                .values()
                .any(|server| matches!(server.state, ServerState::Starting))
        };
        if let Some(file) = self
            .pins_file
            .clone()
            .filter(|_| !self.is_pins_file_read && !is_starting())
        {
            let plan = plan.clone();
            effects.push(Effect::job(move || {
                file.exists().then(|| Event::PinsRead(queries::read(&file, &plan)))
            }));
            self.is_pins_file_read = true;
        }
    }

    pub(super) fn notice_reload(&mut self) {
        self.is_read_again = true;
    }

    pub(super) fn id_once_saved(&self, tool: &Tool) -> Arc<str> {
        self.written.new_id(tool)
    }

    /// Lets go of the edits that the sources have by now, saved from here or carried over by hand. Returns an unsaved
    /// edit whose text has changed in its source meanwhile, and which now hides that change.
    pub(super) fn move_to(&mut self, plan: &Arc<Plan>) -> Option<Target> {
        let written = if self.is_read_again {
            std::mem::take(&mut self.written)
        } else {
            Edits::default()
        };
        let mut edits = self.draft.edits().clone();
        edits.retain(|target, change| match source_text(plan, target) {
            _ if holds(&written, target, change) => false,
            Some(text) if text != change.before => text != change.after && !holds(&self.exported, target, change),
            _ => true,
        });
        let is_overtaken =
            |(target, change): &(&Target, &TextEdit)| source_text(plan, target).is_some_and(|it| it != change.before);
        let overtaken = edits.iter().find(is_overtaken).map(|(target, _)| target.clone());
        self.draft = Arc::new(if edits == *self.draft.edits() {
            Draft::clone(&self.draft).moved_to(plan.clone())
        } else {
            Draft::new(plan.clone(), edits)
        });
        overtaken
    }
}

fn source_text(plan: &Plan, target: &Target) -> Option<String> {
    let first_of_server = || {
        plan.tools
            .iter()
            .find(|tool| Some(tool.source()) == target.owner.server())
    };
    let tool = plan.tool(&target.owner.to_string()).or_else(first_of_server)?;
    (Target::of(tool, target.field).as_ref() == Some(target)).then(|| target.field.read(tool))
}

fn holds(edits: &Edits, target: &Target, change: &TextEdit) -> bool {
    edits.get(target).is_some_and(|held| held.after == change.after)
}
