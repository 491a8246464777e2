//! Takes an event and changes the state. Nothing here waits: slow work leaves as an effect, and returns as an event.

mod actions;
mod choices;
mod input;
mod playing;
mod saving;
mod servers;
mod tuning;

use super::event::{Effect, Effects, Event};
use super::overlays::Overlay;
use super::panes::PaneId;
use super::state::State;
use super::world::World;
use crate::engine::text::counted;
use crate::io::reload::{Scene, Update};
use crate::ui::report::Role;

/// One step: the state, and the effects that it has asked for so far.
struct Step<'a> {
    state: &'a mut State,
    effects: Effects,
}

pub fn update(state: &mut State, event: Event) -> Vec<Effect> {
    let mut step = Step { state, effects: Effects::new() };
    step.take(event);
    let Step { state, mut effects } = step;
    state.refresh(&mut effects);
    if state.quits_when_saved && state.world.tuning.unsaved().is_none() {
        effects.push(Effect::Quit(Vec::new()));
    }
    effects
}

impl Step<'_> {
    fn take(&mut self, event: Event) {
        let world = &mut self.state.world;
        match event {
            Event::Terminal(event) => self.take_input(event),
            Event::Workspace(update) => self.take_update(*update),
            Event::Derived => {}
            Event::Preferences(preferences) => {
                world.preferences.replace(*preferences);
                world.gather_notices();
            }
            Event::Edited(form, text) => self.take_form(&form, &text),
            Event::Saved(edits, saved) => self.take_saved(edits, saved),
            Event::Exported(edits, file) => {
                world.say(
                    Role::Good,
                    format!("Exported {} to {}", counted(edits.len(), "edit"), file.display()),
                );
                world.tuning.exported = edits;
            }
            Event::PinsRead(reading) => {
                world.tuning.take_pins(reading);
                world.gather_notices();
            }
            Event::PinsSaved(pins, file) => {
                world.say(
                    Role::Good,
                    format!("Saved {} to {}", counted(pins.len(), "pin"), file.display()),
                );
                world.tuning.mark_pins_saved(pins, file);
            }
            Event::Played(items, said) => self.play(items, said),
            Event::Verifying(stage) => world.verification.advance(stage),
            Event::Verified(result) => world.verification.finish(result),
            Event::Said(role, text) => world.say(role, text),
            Event::Asked(dialog) => {
                world.message = None;
                self.open(Overlay::Dialog(dialog));
            }
        }
    }

    fn take_update(&mut self, update: Update) {
        let world = &mut self.state.world;
        match update {
            Update::Failed(problem) => self.effects.push(Effect::Quit(vec![problem])),
            Update::Scene(Scene { failures, .. }, _) if world.is_loading && !failures.is_empty() => {
                self.effects.push(Effect::Quit(failures));
            }
            Update::Scene(scene, change) => {
                let has_only_history = scene.history.is_some() && scene.plan.servers.is_empty();
                let opens_on_history = world.is_loading && has_only_history && self.state.typing.is_none();
                world.take_scene(scene, change);
                if opens_on_history {
                    self.focus(PaneId::History);
                }
                self.ask_about_new_servers();
            }
            Update::History(snapshot) => world.playback.source = snapshot.into(),
        }
    }

    fn world(&mut self) -> &mut World {
        &mut self.state.world
    }

    fn open(&mut self, overlay: Overlay) {
        self.state.overlays.push(overlay);
    }

    /// Says why a key did nothing.
    fn decline(&mut self, why: impl Into<String>) {
        self.world().say(Role::Warning, why);
    }
}
