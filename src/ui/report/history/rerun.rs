//! How the results of a past search differ with the current tools.

use crate::engine::history::Shift;
use crate::engine::text::counted;
use crate::io::rollout::{SearchRerun, ShiftedTool};
use crate::ui::report::{Line, Page, Role, Table};

pub fn rerun(search: &SearchRerun) -> Page {
    let mut table = Table::new(&[]);
    for tool in &search.tools {
        table.row(cells(tool));
    }
    let mut page = Page::of(verdict(&search.tools));
    page.table(table);
    page
}

fn verdict(tools: &[ShiftedTool]) -> Line {
    if tools.is_empty() {
        return Line::of(Role::Dim, "It found no tool then, and finds none now.");
    }
    let changed = tools
        .iter()
        .filter(|tool| !matches!(tool.shift, Shift::Same { .. }))
        .count();
    if changed == 0 {
        return Line::of(Role::Good, "It returns the same tools.");
    }
    Line::from(format!("It differs in {}.", counted(changed, "tool")))
}

fn cells(tool: &ShiftedTool) -> [Line; 2] {
    let (sign, role, words) = match tool.shift {
        Shift::Same { rank } => ("=", Role::Dim, format!("rank {rank}")),
        Shift::Redefined { rank } => (
            "~",
            Role::Warning,
            format!("rank {rank}, with another description or schema"),
        ),
        Shift::New { rank } => ("+", Role::Added, format!("rank {rank}, new")),
        Shift::BelowLimit { rank } => ("-", Role::Removed, format!("rank {rank}, below the limit")),
        Shift::NoLongerMatches => ("-", Role::Removed, "shares no word with the query now".into()),
        Shift::NotIndexed => ("-", Role::Removed, "no longer deferred".into()),
        Shift::Gone => ("-", Role::Removed, "gone from the registry".into()),
    };
    let mut name = Line::of(Role::Name, tool.name.to_string());
    name.tool = tool.id.clone();
    [Line::of(role, sign).text(" ").then(name), Line::of(role, words)]
}
