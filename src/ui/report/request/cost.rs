//! What each server costs in tokens, up front and deferred.

use std::cmp::Reverse;

use crate::engine::plan::Plan;
use crate::engine::plan::cost::{LEFT_OUT, ServerCost};
use crate::engine::text::{counted, grouped};
use crate::ui::report::page::{Line, Page, Role, Table, bar};

const BAR_WIDTH: usize = 14;

/// A count of tokens, such as `~1,736 tokens`. The tilde is there because every count is an estimate.
pub fn tokens(count: usize) -> String {
    format!("~{}", counted(count, "token"))
}

/// The cost of the request, then a row for each server, the most expensive first.
pub fn servers(plan: &Plan) -> Page {
    let request = Line::from("The request's tools cost ")
        .with(Role::Accent, tokens(plan.request_tokens()))
        .text(" now.");
    let mut page = Page::of(request);

    let mut costs = plan.server_costs();
    costs.sort_by_key(|server| Reverse(server.up_front));
    if !costs.is_empty() {
        let up_front = tokens(costs.iter().map(|server| server.up_front).sum());
        let deferred = tokens(costs.iter().map(|server| server.deferred).sum());
        page.line(format!(
            "All servers together cost {up_front} up front, or {deferred} deferred."
        ));
        page.gap().table(table(&costs));
    }

    page.gap().note(LEFT_OUT);
    page
}

fn table(costs: &[ServerCost]) -> Table {
    // All bars share one scale. It starts at 1 so that nothing is divided by zero.
    let mut max_cost = 1;
    for server in costs {
        max_cost = max_cost.max(server.up_front).max(server.deferred);
    }
    let cost_bar = |cost: usize| bar(cost as f64 / max_cost as f64, BAR_WIDTH);

    let mut table = Table::new(&["server", "tools", "up front", "", "deferred", ""]).right_aligned(&[1, 2, 4]);
    for server in costs {
        table.row([
            Line::of(Role::Name, &server.name),
            grouped(server.tools).into(),
            grouped(server.up_front).into(),
            Line::of(Role::Listed, cost_bar(server.up_front)),
            grouped(server.deferred).into(),
            Line::of(Role::Searchable, cost_bar(server.deferred)),
        ]);
    }
    table
}
