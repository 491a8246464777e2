//! The remedies for a whole setup, in one table.

use super::why::{settings, tokens};
use crate::analysis::fix::whole_setup::{MAX_SERVERS, SetupFix};
use crate::analysis::what_if::settings_change::{dotted, literal};
use crate::engine::plan::{Plan, cost};
use crate::engine::text::{counted, grouped, some_of};
use crate::ui::report::page::{Line, Page, Role, Table};

pub fn remedies(plan: &Plan, remedies: &[SetupFix]) -> Page {
    let mut page = Page::new();
    if remedies.is_empty() {
        page.line("No remedy brings a server's tools nearer to the model than they are.");
        return page;
    }
    let mut table = Table::new(&["remedy", "tools", "become", "tokens", "TOML"]).right_aligned(&[1, 3]);
    for remedy in remedies {
        let sign = if remedy.tokens < 0 { "−" } else { "+" };
        table.row([
            Line::of(Role::Name, &remedy.title),
            grouped(remedy.tools).into(),
            Line::of(remedy.reach.into(), remedy.reach.word()),
            Line::of(Role::Accent, format!("{sign}{}", grouped(remedy.tokens.unsigned_abs()))),
            Line::of(Role::CodeKey, gist(remedy)),
        ]);
    }
    page.table(table);
    if plan.servers.len() > MAX_SERVERS {
        page.line(Line::of(
            Role::Dim,
            format!("Only the {MAX_SERVERS} largest servers have rows of their own."),
        ));
    }
    for remedy in remedies.iter().filter(|remedy| remedy.catch.is_some()) {
        page.heading(&remedy.title).append(details(remedy));
    }
    page.gap().line(Line::of(
        Role::Dim,
        format!("The tokens are added to every request. {}", cost::LEFT_OUT),
    ));
    page
}

/// What one remedy does, and how to apply it.
pub fn details(remedy: &SetupFix) -> Page {
    let mut page = Page::new();
    let reach =
        Line::from(format!("{} → ", counted(remedy.tools, "tool"))).with(remedy.reach.into(), remedy.reach.word());
    page.line(reach.text(format!(", {}", tokens(remedy.tokens))));
    remedy
        .catch
        .iter()
        .fold(&mut page, Page::line)
        .append(settings(&remedy.change));
    page
}

/// The settings on one line. One that is the same for several servers is written once.
fn gist(remedy: &SetupFix) -> String {
    let settings = remedy.change.settings();
    let line = |(path, value): &(Vec<&str>, &serde_json::Value)| match path[..] {
        ["mcp_servers", _, key] if settings.len() > 1 => format!("{key} = {}, for each", literal(value)),
        [ref table @ .., key] if !table.is_empty() => format!("[{}] {key} = {}", dotted(table), literal(value)),
        _ => format!("{} = {}", dotted(path), literal(value)),
    };
    let lines: indexmap::IndexSet<String> = settings.iter().map(line).collect();
    if remedy.change.twin.is_some() {
        "a second entry: see below".into()
    } else {
        some_of(&Vec::from_iter(lines), 2)
    }
}
