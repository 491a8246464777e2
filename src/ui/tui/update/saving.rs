//! Saving edits and pins, and quitting without losing them.

use std::path::PathBuf;

use super::Step;
use crate::analysis::tune::edit::Edits;
use crate::engine::text::{counted, some_of};
use crate::io::load::queries;
use crate::io::reload::Command;
use crate::io::write::edits::{self, SaveError, Saved};
use crate::io::write::output::{Output, OutputError, Overwrite};
use crate::ui::report::{Page, Role};
use crate::ui::tui::event::{Effect, Event};
use crate::ui::tui::overlays::{Choice, Dialog, Overlay, Prompt, Purpose};

impl Step<'_> {
    pub(super) fn quit(&mut self) {
        let Some(unsaved) = self.state.world.tuning.unsaved() else {
            return self.effects.push(Effect::Quit(Vec::new()));
        };
        let dialog = Dialog::saying("Quit?", format!("You have unsaved work: {unsaved}."))
            .answer('s', "save and quit", Choice::SaveAndQuit)
            .answer('d', "discard and quit", Choice::Quit);
        self.state.overlays = vec![Overlay::Dialog(dialog)];
    }

    pub(super) fn save(&mut self) {
        let tuning = &self.state.world.tuning;
        if tuning.unsaved().is_none() {
            return self.decline("There is nothing to save.");
        }
        // The pins wait for the edits, which may rename the tools that they expect.
        match tuning.unsaved_edits() {
            edits if edits.is_empty() => self.save_or_name_pins(),
            edits => self.save_edits(edits),
        }
    }

    pub(super) fn save_anyway(&mut self) {
        let mut edits = self.state.world.tuning.unsaved_edits();
        edits.rebase(&self.state.world.scene.plan.setup);
        self.save_edits(edits);
    }

    pub(super) fn take_saved(&mut self, mut edits: Edits, Saved { written, refused, left }: Saved) {
        edits.retain(|target, _| left.get(target).is_none());
        if !written.is_empty() {
            let files: Vec<_> = written.iter().map(|file| file.display().to_string()).collect();
            self.world().say(
                Role::Good,
                format!("Saved {} into {}", counted(edits.len(), "edit"), some_of(&files, 2)),
            );
            self.world().tuning.mark_written(edits);
            self.effects.push(Effect::Workspace(Command::Reload));
        }
        self.save_or_name_pins();
        if left.iter().any(|(_, change)| change.location.is_none()) {
            self.prompt(Purpose::Export);
        }
        if !refused.is_empty() {
            let mut page = Page::new();
            refused
                .iter()
                .for_each(|refusal| _ = page.text(Role::Error, &refusal.to_string()));
            let mut dialog = Dialog::new("Not saved", page);
            if refused.iter().any(|refusal| matches!(refusal, SaveError::Changed(_))) {
                dialog = dialog.answer('a', "apply the edits to the file as it is now", Choice::SaveAnyway);
            }
            self.open(Overlay::Dialog(dialog.answer(
                'e',
                "export them",
                Choice::Prompt(Purpose::Export),
            )));
        }
    }

    pub(super) fn prompt(&mut self, purpose: Purpose) {
        if !self
            .state
            .overlays
            .iter()
            .any(|open| matches!(open, Overlay::Prompt(prompt) if prompt.purpose == purpose))
        {
            self.open(Overlay::Prompt(Prompt::new(purpose)));
        }
    }

    pub(super) fn accept_prompt(&mut self) {
        let has_a_name = |open: &mut Overlay| matches!(open, Overlay::Prompt(it) if !it.field.text().trim().is_empty());
        let Some(Overlay::Prompt(prompt)) = self.state.overlays.pop_if(has_a_name) else {
            return;
        };
        let typed = prompt.field.text().trim();
        let in_home = typed
            .strip_prefix("~/")
            .zip(std::env::home_dir())
            .map(|(rest, home)| home.join(rest));
        let file = in_home.unwrap_or_else(|| typed.into());
        self.write_output(prompt.purpose, Output::new(file, Overwrite::SameKind));
    }

    pub(super) fn write_output(&mut self, purpose: Purpose, output: Output) {
        match purpose {
            Purpose::Pins => self.save_pins(output.path),
            Purpose::Repair(strictness) => self.repair(output, strictness),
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
                let dialog = Dialog::saying("The file exists already", format!("{problem}."))
                    .answer('n', "choose another name", Choice::Prompt(purpose))
                    .answer('o', "overwrite it", Choice::Overwrite(purpose, output.path));
                Ok(Event::Asked(dialog))
            }
        }));
    }

    fn save_edits(&mut self, edits: Edits) {
        if !edits.is_empty() {
            self.effects.push(Effect::file_job(|| {
                Ok(edits::save(&edits)).map(|saved| Event::Saved(edits, saved))
            }));
        }
    }

    fn save_or_name_pins(&mut self) {
        let tuning = &self.state.world.tuning;
        match tuning.pins_file.clone() {
            _ if !tuning.has_unsaved_pins() => {}
            Some(file) => self.save_pins(file),
            None => self.prompt(Purpose::Pins),
        }
    }

    fn save_pins(&mut self, file: PathBuf) {
        let world = &self.state.world;
        let (plan, stored, pins) = (
            world.plan.clone(),
            world.tuning.stored_pins.clone(),
            Vec::clone(&world.tuning.pins),
        );
        self.effects.push(Effect::file_job(move || {
            queries::write(&file, &plan, &stored, &pins).map(|()| Event::PinsSaved(pins, file))
        }));
    }
}
