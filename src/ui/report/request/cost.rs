//! What each server, app and plugin costs in tokens, and how to spend less.

use crate::analysis::costs::{Costs, PluginCost, SourceCost, SourceKind};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::cost::LEFT_OUT;
use crate::engine::plan::{Plan, Way};
use crate::engine::text::{counted, grouped, some_of};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role, Syntax, Table, bar};

const BAR_WIDTH: usize = 8;

/// A count of tokens, such as `~1,736 tokens`. The tilde is there because every count is an estimate.
pub fn tokens(count: usize) -> String {
    format!("~{}", counted(count, "token"))
}

/// The cost of a request, a row for each source, the settings that save tokens, and what is not counted.
pub fn costs(plan: &Plan, costs: &Costs) -> Page {
    let mut page = Page::of(summary(costs));
    if !costs.sources.is_empty() {
        page.gap().table(table(costs)).gap().note(legend(plan.way()));
    }
    if !costs.plugins.is_empty() {
        page.section("Plugins", plugins(&costs.plugins));
    }
    page.paragraph(deferrals(plan, &costs.sources));
    page.paragraph(removals(&costs.sources));
    page.gap().note(LEFT_OUT);
    page
}

/// Whether a request's tools keep within a budget.
pub fn budget(plan: &Plan, request_tokens: usize, max_tokens: usize) -> Page {
    let cost = format!("the tools of a request cost {}", tokens(request_tokens));
    let budget = grouped(max_tokens);
    let (role, text) = if request_tokens > max_tokens {
        (
            Role::Error,
            format!("Over the budget of {budget}: {cost}. `toolscope cost` shows what to cut."),
        )
    } else if plan.gaps().is_empty() && plan.unseen().is_empty() {
        (Role::Good, format!("Within the budget of {budget}: {cost}."))
    } else {
        (
            Role::Warning,
            format!("Within the budget of {budget} as far as can be seen: {cost}, and some are unknown."),
        )
    };
    let mut page = Page::new();
    page.item(mark(role), Line::of(role, text));
    page
}

fn summary(costs: &Costs) -> Line {
    let line = Line::from("The tools of each request cost ").with(Role::Accent, tokens(costs.request));
    if costs.sources.is_empty() {
        return line.text(". No server, app or plugin has a tool here.");
    }
    let of_sources = grouped(costs.request - costs.others);
    let others = grouped(costs.others);
    line.text(format!(
        ": {of_sources} for what is listed below, and {others} for Codex's own and other tools."
    ))
}

fn table(costs: &Costs) -> Table {
    // The bars of a column share one scale. It is at least 1, so that nothing is divided by zero.
    let cells = |cost: fn(&SourceCost) -> Option<usize>, source: &SourceCost, role: Role| {
        let Some(count) = cost(source) else {
            return [Line::of(Role::Dim, "–"), Line::new()];
        };
        let most = costs.sources.iter().filter_map(cost).fold(1, usize::max);
        [
            grouped(count).into(),
            Line::of(role, bar(count as f64 / most as f64, BAR_WIDTH)),
        ]
    };

    let headers = ["source", "tools", "up front", "", "a look", "", "if listed", ""];
    let mut table = Table::new(&headers).right_aligned(&[1, 2, 4, 6]);
    for source in &costs.sources {
        let kind = match source.kind {
            SourceKind::Server => "",
            SourceKind::App => " (app)",
            SourceKind::Plugin => " (plugin)",
        };
        let mut row = vec![
            Line::of(Role::Name, &source.name).dim(kind),
            grouped(source.tools).into(),
        ];
        row.extend(cells(|source| Some(source.up_front), source, Role::Listed));
        row.extend(cells(|source| source.look, source, Role::Searchable));
        row.extend(cells(|source| Some(source.if_listed), source, Role::Accent));
        table.row(row);
    }
    table
}

fn legend(way: Way) -> String {
    let look = match way {
        Way::Search => "a search",
        Way::Filter => "a filter",
    };
    format!(
        "Up front is in every request. A look is what {look} for one of the source's tools typically returns, with \
         the other tools that match. If listed is what a request would carry with all of its tools."
    )
}

fn plugins(plugins: &[PluginCost]) -> Table {
    let mut table = Table::new(&["plugin", "up front", "servers", "to remove it"]).right_aligned(&[1]);
    for plugin in plugins {
        table.row([
            Line::of(Role::Name, &plugin.name),
            grouped(plugin.up_front).into(),
            some_of(&plugin.servers, 2).into(),
            plugin.removal.as_ref().map(flags).unwrap_or_default(),
        ]);
    }
    table
}

fn deferrals(plan: &Plan, sources: &[SourceCost]) -> Page {
    let mut list = Page::new();
    for source in sources {
        let Some(deferral) = &source.deferral else { continue };
        let saving = format!(" saves {} a request", tokens(deferral.saving));
        list.line(Line::from("Deferring ").with(Role::Name, &source.name).text(saving));
        list.indented(|list| list.code(Syntax::Toml, &deferral.change.toml()));
    }

    let mut page = Page::new();
    if !list.is_empty() {
        page.section("To defer a source, in config.toml", list);
    } else if !sources.is_empty() && !plan.config.search.value {
        page.line("Codex defers no tool for this model and provider, so only removing a source saves its tokens.");
    }
    page
}

fn removals(sources: &[SourceCost]) -> Page {
    let mut table = Table::new(&[]);
    let mut page = Page::new();
    if sources.iter().all(|source| source.removal.is_none()) {
        return page;
    }
    for source in sources {
        if let Some(removal) = &source.removal {
            table.row([Line::of(Role::Name, &source.name), flags(removal)]);
        }
    }
    page.section("To remove a source, pass this to codex or set it in config.toml", table);
    page
}

fn flags(change: &SettingsChange) -> Line {
    Line::of(Role::CodeString, change.flags())
}
