//! Takes an event and changes the state. Nothing here waits: slow work leaves as an effect, and returns as an event.

mod actions;
mod applying;
mod choices;
mod events;
mod findings;
mod input;
mod navigation;
mod playing;
mod recovering;
mod saving;
mod servers;
mod step;
mod tuning;

use super::event::{Effect, Effects, Event};
use super::state::State;
use step::Step;

pub fn update(state: &mut State, event: Event) -> Vec<Effect> {
    let mut step = Step { state, effects: Effects::new() };
    step.handle(event);
    step.refresh();
    step.offer_unsaved_work();

    if step.state.quits_when_saved && step.state.world.tuning.unsaved().is_none() {
        step.effects.push(Effect::Quit(Vec::new()));
    }
    step.effects
}
