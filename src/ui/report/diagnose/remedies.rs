//! The fixes for a whole setup, which `toolscope remedies` lists.

use indexmap::IndexSet;

use super::fix::{added_tokens, settings, sign};
use crate::analysis::fix::whole_setup::{MAX_SERVERS, SetupFix};
use crate::analysis::what_if::settings_change::{SettingsChange, dotted, literal};
use crate::engine::plan::{Plan, cost};
use crate::engine::text::{counted, grouped, some_of};
use crate::ui::report::page::{Line, Page, Role, Table};

/// A table of the fixes, then the details of those that have a catch.
pub fn remedies(plan: &Plan, fixes: &[SetupFix]) -> Page {
    if fixes.is_empty() {
        return Page::of("No fix would make a server's tools easier for the model to reach.");
    }

    let mut page = Page::from(table(fixes));
    if plan.servers.len() > MAX_SERVERS {
        page.note(format!(
            "Only the {MAX_SERVERS} largest servers have rows of their own."
        ));
    }
    for fix in fixes.iter().filter(|fix| fix.catch.is_some()) {
        page.heading(&fix.title).append(details(fix));
    }
    page.gap()
        .note(format!("The tokens are added to every request. {}", cost::LEFT_OUT));
    page
}

/// What one fix does, and how to apply it.
pub fn details(fix: &SetupFix) -> Page {
    let outcome = Line::from(format!("{} → ", counted(fix.tools, "tool")))
        .with(fix.reach.into(), fix.reach.word())
        .text(format!(", {}", added_tokens(fix.tokens)));

    let mut page = Page::of(outcome);
    if let Some(catch) = &fix.catch {
        page.line(catch);
    }
    page.append(settings(&fix.change));
    page
}

/// The fix that promotes one tool, so that it is listed without the rest of its server.
pub fn promotion(fix: &SetupFix) -> Page {
    let mut page = Page::new();
    page.section("To put only this tool up front", details(fix));
    page
}

fn table(fixes: &[SetupFix]) -> Table {
    let mut table = Table::new(&["fix", "tools", "become", "tokens", "TOML"]).right_aligned(&[1, 3]);
    for fix in fixes {
        let tokens = format!("{}{}", sign(fix.tokens), grouped(fix.tokens.unsigned_abs()));
        table.row([
            Line::of(Role::Name, &fix.title),
            grouped(fix.tools).into(),
            Line::of(fix.reach.into(), fix.reach.word()),
            Line::of(Role::Accent, tokens),
            Line::of(Role::CodeKey, on_one_line(&fix.change)),
        ]);
    }
    table
}

/// The settings in short. One that is the same for several servers is written once.
fn on_one_line(change: &SettingsChange) -> String {
    if change.twin.is_some() {
        return "a second entry: see below".into();
    }

    let settings = change.settings();
    let mut assignments = IndexSet::new();
    for (path, value) in &settings {
        let value = literal(value);
        let assignment = match path.as_slice() {
            ["mcp_servers", _, key] if settings.len() > 1 => format!("{key} = {value}, for each server"),
            [table @ .., key] if !table.is_empty() => format!("[{}] {key} = {value}", dotted(table)),
            _ => format!("{} = {value}", dotted(path)),
        };
        assignments.insert(assignment);
    }
    some_of(&Vec::from_iter(assignments), 2)
}
