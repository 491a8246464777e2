//! What the inspector shows while nothing is selected: the verdict, and the few findings that matter.

use crate::engine::plan::Plan;
use crate::engine::release::Reach;
use crate::engine::text::grouped;
use crate::ui::report::{self, Line, Page, Role, Table};
use crate::ui::tui::keys::{Action, Keymap};
use crate::ui::tui::world::{Checkup, FINDING_ACTIONS, World};

const FIRST_STEPS: [(Action, &str); 5] = [
    (Action::Check, "list every finding"),
    (Action::Search, "search as the model does"),
    (Action::Filter, "find a tool, to see why"),
    (Action::SwitchWay, "try the other kind of model"),
    (Action::Help, "keys and marks"),
];

/// A finding's message is cut to this many rows, so that all the leading findings fit on a small screen.
const MESSAGE_ROWS: usize = 2;

pub fn overview(world: &World, width: usize) -> Page {
    let keys = &world.preferences.keys;
    let mut page = Page::new();
    match world.health.checkup() {
        Some(checkup) => {
            page.line(report::verdict::verdict(&world.plan, &checkup.findings));
            page.paragraph(leading_findings(checkup, keys, width));
        }
        None if world.health.is_checking() => {
            page.note("Checking the setup…");
        }
        None => {
            page.line("This setup is too large to check unasked.");
        }
    }

    let mut first_steps = Table::new(&[]);
    for (action, purpose) in FIRST_STEPS {
        first_steps.row([Line::of(Role::Accent, keys.key(action)), purpose.into()]);
    }
    page.gap().table(first_steps);
    page.paragraph(reach_counts(&world.plan));
    page
}

fn leading_findings(checkup: &Checkup, keys: &Keymap, width: usize) -> Page {
    let mut page = Page::new();
    for (lead, action) in checkup.leads.iter().zip(FINDING_ACTIONS) {
        let kind = lead.finding.kind;
        let key = Line::of(Role::Accent, format!("[{}]", keys.key(action)));
        let margin = Line::new().padded(key.width());
        let text_width = width.saturating_sub(key.width() + 1).max(1);

        let mut title = Line::of(kind.harm.into(), kind.title);
        if lead.others > 0 {
            title = title.dim(format!(": {}", grouped(lead.others + 1)));
        }
        page.item(key, title);

        let rows = Page::of(report::verdict::finding_line(&lead.finding)).layout(text_width);
        for (index, row) in rows.iter().take(MESSAGE_ROWS).enumerate() {
            let is_cut_here = index + 1 == MESSAGE_ROWS && rows.len() > MESSAGE_ROWS;
            let ending = if is_cut_here { "…" } else { "" };
            page.item(margin.clone(), row.clone().dim(ending).clipped(text_width));
        }
    }
    page
}

/// How many of the user's tools have each reach.
fn reach_counts(plan: &Plan) -> Page {
    let mut table = Table::new(&[]).right_aligned(&[0]);
    let mut has_tools = false;
    for &reach in Reach::ALL {
        let tools = plan
            .tools
            .iter()
            .filter(|tool| !tool.is_builtin() && !plan.setup.is_rival(tool.source()));
        let count = tools.filter(|tool| tool.reach() == reach).count();
        if count > 0 {
            let meaning = Line::of(reach.into(), reach.word()).dim(format!(": {}", reach.meaning()));
            table.row([Line::of(Role::Accent, grouped(count)), meaning]);
            has_tools = true;
        }
    }

    let mut page = Page::new();
    if has_tools {
        page.heading("Where your tools are").table(table);
    }
    page
}
