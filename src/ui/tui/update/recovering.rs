//! Offers the unsaved work of an earlier run, one recovery file at a time.
//!
//! A file is deleted only when the user restores or discards it. Closing the dialog leaves it for the next start.

use std::sync::Arc;

use super::step::Step;
use crate::analysis::tune::edit::Draft;
use crate::engine::text::counted;
use crate::io::recovery::{RecoveryFile, UnsavedWork};
use crate::ui::report::{Line, Page, Role};
use crate::ui::tui::dialog::{Choice, Dialog};
use crate::ui::tui::event::{Effect, Event};
use crate::ui::tui::keys::Action;
use crate::ui::tui::world::recovery::{self, EditStatus};

const TITLE: &str = "Unsaved work from an earlier run";

impl Step<'_> {
    pub(super) fn offer_unsaved_work(&mut self) {
        if !self.is_time_to_offer() {
            return;
        }
        let dialog = match self.state.recovery_files.pop() {
            Some(Ok(file)) => offer(file, &self.state.world.tuning.draft),
            Some(Err(problem)) => Dialog::with_text(TITLE, Line::of(Role::Error, problem.to_string())),
            None => return,
        };
        self.open_dialog(dialog);
        self.refresh();
    }

    pub(super) fn restore(&mut self, file: Arc<RecoveryFile>) {
        let rest = recovery::restore(&mut self.state.world.tuning, &file.work);

        let message = if rest.is_empty() {
            let key = self.state.world.preferences.keys.key(Action::Save);
            format!("Restored your work: {key} saves it.")
        } else {
            "Restored what has its tool here. The rest is offered again at the next start.".to_owned()
        };
        self.update_recovery_file(file, rest, message);
    }

    pub(super) fn discard(&mut self, file: Arc<RecoveryFile>) {
        self.update_recovery_file(file, UnsavedWork::default(), "Discarded the unsaved work.".to_owned());
    }

    fn update_recovery_file(&mut self, file: Arc<RecoveryFile>, rest: UnsavedWork, message: String) {
        self.effects.push(Effect::file_job(move || {
            file.keep_only(&rest)?;
            Ok(Event::Said(Role::Good, message))
        }));
    }

    /// The offer waits until the user is not in the middle of something, and until the edited tools have loaded.
    fn is_time_to_offer(&self) -> bool {
        let world = &self.state.world;
        let Some(next) = self.state.recovery_files.last() else {
            return false;
        };
        if world.is_loading || self.state.is_busy() || self.state.quits_when_saved {
            return false;
        }
        let Ok(file) = next else { return true };

        let edits = &file.work.edits;
        let missing = edits
            .iter()
            .filter(|edit| recovery::status(&world.tuning.draft, edit) == EditStatus::OwnerMissing)
            .count();
        let needs_a_waiting_server = missing > 0 && missing == edits.len() && !world.servers.waiting.is_empty();
        world.servers.starting == 0 && !needs_a_waiting_server
    }
}

fn offer(file: RecoveryFile, draft: &Draft) -> Dialog {
    let page = describe(&file.work, draft);
    let file = Arc::new(file);
    // A capital D is on no other action, so a key that is typed ahead does not discard anything.
    Dialog::new(TITLE, page)
        .answer('r', "restore it", Choice::Restore(file.clone()))
        .answer('n', "ask at the next start", Choice::Close)
        .answer('D', "discard it", Choice::Discard(file))
}

fn describe(work: &UnsavedWork, draft: &Draft) -> Page {
    let mut page = Page::of("toolscope ended before this was saved. Restoring it changes none of your files.");
    for edit in &work.edits {
        let field = edit.field.replace('_', " ");
        page.gap()
            .line(Line::from(format!("The {field} of ")).with(Role::Name, &edit.owner));
        match recovery::status(draft, edit) {
            EditStatus::Applies => {}
            EditStatus::AlreadyMade => {
                page.note("It has this text already.");
            }
            EditStatus::Conflicts => {
                page.text(
                    Role::Warning,
                    "Its text has changed since. Restoring replaces the newer text with this:",
                );
            }
            EditStatus::OwnerMissing => {
                page.text(
                    Role::Warning,
                    "It is not among the loaded tools, so this cannot be restored now:",
                );
            }
        }
        page.indented(|page| page.text(Role::Text, &edit.after));
    }

    if !work.pins.is_empty() {
        page.gap().line(counted(work.pins.len(), "pinned query"));
    }
    if let Some(file) = &work.editor_file {
        page.gap()
            .line("$EDITOR was open. What you saved there is in this file:");
        page.line(Line::of(Role::Name, file.display().to_string()));
    }
    page
}
