//! Passes each event to the code for its subject, and takes in what the workspace reports.

use super::step::Step;
use crate::engine::text::counted;
use crate::io::reload::Update;
use crate::ui::report::Role;
use crate::ui::tui::event::{Effect, Event};
use crate::ui::tui::panes::PaneId;

impl Step<'_> {
    pub(super) fn handle(&mut self, event: Event) {
        let world = &mut self.state.world;
        match event {
            Event::Terminal(event) => self.handle_input(event),
            Event::Workspace(update) => self.handle_update(*update),
            Event::Derived => {}
            Event::Preferences(preferences) => {
                world.preferences.replace(*preferences);
                world.gather_notices();
            }
            Event::Edited(edited) => self.handle_edited(edited),
            Event::Saved(edits, saved) => self.handle_saved(edits, saved),
            Event::Exported(edits, file) => {
                let count = counted(edits.len(), "edit");
                world.say(Role::Good, format!("Exported {count} to {}", file.display()));
                world.tuning.exported = edits;
            }
            Event::PinsRead(loaded) => {
                world.tuning.set_stored_pins(loaded);
                world.gather_notices();
            }
            Event::PinsSaved(pins, file) => {
                let count = counted(pins.len(), "pin");
                world.say(Role::Good, format!("Saved {count} to {}", file.display()));
                world.tuning.mark_pins_saved(pins, file);
            }
            Event::Played(items, message) => self.play(items, message),
            Event::Verifying(stage) => world.verification.advance(stage),
            Event::Verified(result) => world.verification.finish(result),
            Event::Said(role, text) => world.say(role, text),
            Event::Asked(dialog) => {
                world.message = None;
                self.open_dialog(dialog);
            }
        }
    }

    fn handle_update(&mut self, update: Update) {
        let world = &mut self.state.world;
        match update {
            Update::Failed(problem) => self.effects.push(Effect::Quit(vec![problem])),
            Update::Scene(scene, _) if world.is_loading && !scene.failures.is_empty() => {
                self.effects.push(Effect::Quit(scene.failures));
            }
            Update::Scene(scene, change) => {
                let has_only_history = scene.history.is_some() && scene.plan.servers.is_empty();
                let opens_on_history = world.is_loading && has_only_history && self.state.typing.is_none();
                world.set_scene(scene, change);
                if opens_on_history {
                    self.focus(PaneId::History);
                }
                self.ask_about_new_servers();
            }
            Update::Applied(result) => self.handle_applied(result),
            Update::History(history) => world.playback.source = history.into(),
        }
    }
}
