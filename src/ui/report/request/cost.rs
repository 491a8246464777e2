//! What each server costs in tokens, up front and deferred.

use std::cmp::Reverse;

use crate::engine::plan::{Plan, cost};
use crate::engine::text::grouped;
use crate::ui::report::page::{Line, Page, Role, Table, bar};

const BAR_WIDTH: usize = 14;

/// `~1,736 tokens`: every count is an estimate.
pub fn tokens(count: usize) -> String {
    format!("~{} tokens", grouped(count))
}

pub fn servers(plan: &Plan) -> Page {
    let mut costs = plan.server_costs();
    costs.sort_by_key(|server| Reverse(server.up_front));
    let most = costs
        .iter()
        .map(|server| server.up_front.max(server.deferred))
        .max()
        .unwrap_or(0)
        .max(1);
    let mut table = Table::new(&["server", "tools", "up front", "", "deferred", ""]).right_aligned(&[1, 2, 4]);
    for server in &costs {
        let share = |role, count: usize| Line::of(role, bar(count as f64 / most as f64, BAR_WIDTH));
        table.row([
            Line::of(Role::Name, &server.name),
            grouped(server.tools).into(),
            grouped(server.up_front).into(),
            share(Role::Listed, server.up_front),
            grouped(server.deferred).into(),
            share(Role::Searchable, server.deferred),
        ]);
    }
    let (up_front, deferred) = costs
        .iter()
        .fold((0, 0), |sum, server| (sum.0 + server.up_front, sum.1 + server.deferred));
    let mut page = Page::new();
    page.line(
        Line::from("The request's tools cost ")
            .with(Role::Accent, tokens(plan.request_tokens()))
            .text(" now."),
    );
    if !costs.is_empty() {
        let (up_front, deferred) = (tokens(up_front), tokens(deferred));
        page.line(format!(
            "All servers together cost {up_front} up front, or {deferred} deferred."
        ))
        .gap()
        .table(table);
    }
    page.gap().line(Line::of(Role::Dim, cost::LEFT_OUT));
    page
}
