//! What the inspector shows while nothing is selected.

use crate::engine::registry::Status;
use crate::engine::release::Reach;
use crate::engine::text::grouped;
use crate::ui::report::{Line, Page, Role, Table};
use crate::ui::tui::keys::Action;
use crate::ui::tui::world::World;

const FIRST_STEPS: [(Action, &str); 6] = [
    (Action::Search, "search as the model does"),
    (Action::Filter, "find a tool, to see why"),
    (Action::Check, "check the whole setup"),
    (Action::SwitchWay, "try the other kind of model"),
    (Action::Palette, "every command"),
    (Action::Help, "keys and marks"),
];

pub fn overview(world: &World) -> Page {
    let mut reaches = Table::new(&[]).right_aligned(&[0]);
    for &reach in Reach::ALL {
        let count = world
            .plan
            .tools
            .iter()
            .filter(|tool| tool.status != Status::Absent && tool.reach() == reach)
            .count();
        if count > 0 {
            reaches.row([
                Line::of(Role::Accent, grouped(count)),
                Line::of(reach.into(), reach.word()).dim(format!(": {}", reach.meaning())),
            ]);
        }
    }
    let mut keys = Table::new(&[]);
    for (action, words) in FIRST_STEPS {
        keys.row([Line::of(Role::Accent, world.preferences.keys.key(action)), words.into()]);
    }
    Page::new()
        .heading("Where the tools are")
        .table(reaches)
        .gap()
        .table(keys)
        .clone()
}
