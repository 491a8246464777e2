//! Saves edits and pins, and makes sure that quitting does not lose them.

use std::path::PathBuf;

use super::applying::is_of_live_server;
use super::step::Step;
use crate::analysis::survey::SetupSurvey;
use crate::analysis::tune::edit::Edits;
use crate::analysis::tune::queries::QuerySet;
use crate::engine::text::{counted, some_of};
use crate::io::load::queries;
use crate::io::reload::Command;
use crate::io::write::edits::{self, SaveError, Saved};
use crate::io::write::output::{Output, OutputError, Overwrite};
use crate::io::write::report::{claim, home_paths};
use crate::ui::report::document::{DocumentFormat, document};
use crate::ui::report::{Page, Role};
use crate::ui::tui::dialog::{Choice, Dialog, Purpose};
use crate::ui::tui::event::{Effect, Event};
use crate::ui::tui::overlays::{Overlay, Prompt};

impl Step<'_> {
    pub(super) fn quit(&mut self) {
        let Some(unsaved) = self.state.world.tuning.unsaved() else {
            self.effects.push(Effect::Quit(Vec::new()));
            return;
        };
        let dialog = Dialog::with_text("Quit?", format!("You have unsaved work: {unsaved}."))
            .answer('s', "save and quit", Choice::SaveAndQuit)
            .answer('d', "discard and quit", Choice::Quit);
        self.state.overlays.clear();
        self.open_dialog(dialog);
    }

    pub(super) fn save(&mut self) {
        let tuning = &self.state.world.tuning;
        let edits = tuning.unsaved_edits();
        if !edits.is_empty() {
            // The pins are saved afterwards, because the edits may rename the tools that they expect.
            self.save_edits(edits);
        } else if tuning.has_unsaved_pins() {
            self.save_pins();
        } else {
            self.decline("There is nothing to save.");
        }
    }

    /// Saves into files that have changed since the edits began.
    pub(super) fn save_anyway(&mut self) {
        let mut edits = self.state.world.tuning.unsaved_edits();
        edits.rebase(&self.state.world.scene.plan.setup);
        if !edits.is_empty() {
            self.save_edits(edits);
        }
    }

    pub(super) fn handle_saved(&mut self, mut edits: Edits, saved: Saved) {
        if !saved.written.is_empty() {
            edits.retain(|target, _| saved.left.get(target).is_none());
            let count = counted(edits.len(), "edit");
            let files: Vec<String> = saved.written.iter().map(|file| file.display().to_string()).collect();
            self.say(Role::Good, format!("Saved {count} into {}", some_of(&files, 2)));
            self.state.world.tuning.mark_written(edits);
            self.effects.push(Effect::Workspace(Command::Reload));
        }
        if self.state.world.tuning.has_unsaved_pins() {
            self.save_pins();
        }
        let mut of_live_servers = saved.left.clone();
        of_live_servers.retain(|target, _| is_of_live_server(target, &self.state.world.scene.plan.setup));
        if !of_live_servers.is_empty() {
            self.propose_code_change(of_live_servers);
        } else if saved.left.iter().any(|(_, edit)| edit.location.is_none()) {
            self.prompt(Purpose::Export);
        }
        if !saved.refused.is_empty() {
            self.open_dialog(not_saved_dialog(&saved.refused));
        }
    }

    /// Asks for a file name, unless that question is open already.
    pub(super) fn prompt(&mut self, purpose: Purpose) {
        let overlays = &mut self.state.overlays;
        let is_open = overlays
            .iter()
            .any(|open| matches!(open, Overlay::Prompt(prompt) if prompt.purpose == purpose));
        if !is_open {
            overlays.push(Overlay::Prompt(Prompt::new(purpose)));
        }
    }

    pub(super) fn accept_prompt(&mut self) {
        let Some(Overlay::Prompt(prompt)) = self.state.overlays.last() else {
            return;
        };
        let Some(file) = prompt.path() else { return };
        let purpose = prompt.purpose;
        self.state.overlays.pop();
        self.write_output(purpose, Output::new(file, Overwrite::SameKind));
    }

    pub(super) fn write_output(&mut self, purpose: Purpose, output: Output) {
        match purpose {
            Purpose::Pins => self.save_pins_to(output.path),
            Purpose::Repair(scope) => self.repair(output, scope),
            Purpose::Report => self.export_report(output),
            Purpose::Export => {
                let edits = self.state.world.tuning.draft.edits().clone();
                self.start_writing(purpose, output, move |output| {
                    edits::export(&edits, output)?;
                    Ok(Event::Exported(edits, output.path.clone()))
                });
            }
        }
    }

    /// Runs `write` in the background. If the file holds something else, the user is asked whether to replace it.
    pub(super) fn start_writing(
        &mut self,
        purpose: Purpose,
        output: Output,
        write: impl FnOnce(&Output) -> Result<Event, OutputError> + Send + 'static,
    ) {
        self.effects.push(Effect::file_job(move || match write(&output) {
            Ok(event) => Ok(event),
            Err(OutputError::Failed(problem)) => Err(problem),
            Err(OutputError::Occupied(problem)) => {
                let dialog = Dialog::with_text("The file exists already", format!("{problem}."))
                    .answer('n', "choose another name", Choice::Prompt(purpose))
                    .answer('o', "overwrite it", Choice::Overwrite(purpose, output.path));
                Ok(Event::Asked(dialog))
            }
        }));
    }

    /// Writes a report on the setup as the screen shows it, with any what-if.
    fn export_report(&mut self, output: Output) {
        let world = &self.state.world;
        let plan = world.plan.clone();
        let pins = QuerySet {
            source: "the pins".to_owned(),
            queries: Vec::clone(&world.tuning.pins),
        };
        self.start_writing(Purpose::Report, output, move |output| {
            let destination = claim(output)?;
            let text = document(
                &SetupSurvey::of(&plan, pins)?,
                DocumentFormat::of(&output.path),
                &home_paths(),
            );
            destination.write(text.as_bytes())?;
            Ok(Event::Said(Role::Good, format!("Wrote {}", output.path.display())))
        });
    }

    fn save_edits(&mut self, edits: Edits) {
        self.effects.push(Effect::file_job(|| {
            let saved = edits::save(&edits);
            Ok(Event::Saved(edits, saved))
        }));
    }

    pub(super) fn save_pins(&mut self) {
        match self.state.world.tuning.pins_file.clone() {
            Some(file) => self.save_pins_to(file),
            None => self.prompt(Purpose::Pins),
        }
    }

    fn save_pins_to(&mut self, file: PathBuf) {
        let world = &self.state.world;
        let plan = world.plan.clone();
        let stored = world.tuning.stored_pins.clone();
        let pins = Vec::clone(&world.tuning.pins);
        self.effects.push(Effect::file_job(move || {
            queries::write(&file, &plan, &stored, &pins)?;
            Ok(Event::PinsSaved(pins, file))
        }));
    }
}

fn not_saved_dialog(errors: &[SaveError]) -> Dialog {
    let mut page = Page::new();
    for error in errors {
        page.text(Role::Error, &error.to_string());
    }

    let mut dialog = Dialog::new("Not saved", page);
    if errors.iter().any(|error| matches!(error, SaveError::Changed(_))) {
        dialog = dialog.answer('a', "apply the edits to the file as it is now", Choice::SaveAnyway);
    }
    dialog.answer('e', "export them", Choice::Prompt(Purpose::Export))
}
