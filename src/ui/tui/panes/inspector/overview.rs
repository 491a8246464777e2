//! What the inspector shows while nothing is selected.

use crate::engine::plan::Plan;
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

/// How many tools have each reach, and the keys to try first.
pub fn overview(world: &World) -> Page {
    let mut keys = Table::new(&[]);
    for (action, purpose) in FIRST_STEPS {
        keys.row([
            Line::of(Role::Accent, world.preferences.keys.key(action)),
            purpose.into(),
        ]);
    }

    let mut page = Page::new();
    page.heading("Where the tools are").table(reach_counts(&world.plan));
    page.gap().table(keys);
    page
}

fn reach_counts(plan: &Plan) -> Table {
    let mut table = Table::new(&[]).right_aligned(&[0]);
    for &reach in Reach::ALL {
        let count = plan
            .tools
            .iter()
            .filter(|tool| tool.status != Status::Absent && tool.reach() == reach)
            .count();
        if count > 0 {
            let meaning = Line::of(reach.into(), reach.word()).dim(format!(": {}", reach.meaning()));
            table.row([Line::of(Role::Accent, grouped(count)), meaning]);
        }
    }
    table
}
