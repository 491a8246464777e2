//! The fixes for one tool or server: what each gives, what else it changes, and how to apply it.

use std::collections::BTreeMap;

use super::schema;
use crate::analysis::fix::removal::Removal;
use crate::analysis::fix::{Fix, Goal, Proof};
use crate::analysis::what_if::effects::Changed;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::release::Reach;
use crate::engine::text::{counted, grouped, some_of};
use crate::ui::report::page::{Line, Page, Role, Syntax};

/// Every fix, numbered, under a heading for its goal.
pub fn list(fixes: &[Fix]) -> Page {
    let mut page = Page::new();
    let mut current_title = "";
    for (index, fix) in fixes.iter().enumerate() {
        let title = goal_title(fix);
        if title == current_title {
            page.gap();
        } else {
            page.heading(title);
            current_title = title;
        }
        page.item(Line::of(Role::Accent, format!("{}.", index + 1)), &fix.text);
        page.append_indented(details(fix));
    }
    page
}

/// What one fix gives, what else it changes, and how to apply it.
pub fn details(fix: &Fix) -> Page {
    let mut page = Page::new();

    let mut outcome = Line::of(Role::Dim, "→ ").with(fix.reach.into(), fix.reach.word());
    match fix.proof {
        Proof::Planned => {
            if let Some(tokens) = fix.tokens {
                outcome = outcome.text(format!(", {}", added_tokens(tokens)));
            }
            page.line(outcome).append(side_effects(&fix.others));
        }
        Proof::Assumed => {
            page.line(outcome.with(Role::Warning, ", unproved until the server starts and lists it"));
        }
        Proof::None => {}
    }

    if let Some(catch) = &fix.catch {
        page.line(Line::of(Role::Warning, catch));
    }
    if let Some(schema_fix) = &fix.schema_fix {
        page.append(schema::fix_diff(schema_fix));
    }
    if fix.change.is_empty() {
        page.note("No setting does this.");
    }
    page.append(settings(&fix.change));
    if !fix.flagged.is_empty() {
        let keys = some_of(&fix.flagged, 3);
        page.note(format!(
            "Drop the flag that sets {keys}, because it would override this."
        ));
    }
    page
}

/// The setting that takes a tool or a server away, and what goes with it.
pub fn removal(removal: &Removal) -> Page {
    let mut body = Page::new();
    if removal.tokens != 0 {
        body.line(Line::of(Role::Dim, "→ ").text(added_tokens(removal.tokens)));
    }
    if !removal.also_removed.is_empty() {
        body.line(format!("also removes {}", some_of(&removal.also_removed, 3)));
    }
    body.append(settings(&removal.change));

    let mut page = Page::new();
    page.section("To remove it", body);
    page
}

/// What a fix adds to every request, such as `+1,200 tokens`.
pub fn added_tokens(added: isize) -> String {
    if added == 0 {
        return "at no cost up front".into();
    }
    format!("{}{}", sign(added), counted(added.unsigned_abs(), "token"))
}

pub(super) fn sign(number: isize) -> &'static str {
    if number < 0 { "−" } else { "+" }
}

/// A change of settings as TOML, then as a command line. Both are indented.
pub(super) fn settings(change: &SettingsChange) -> Page {
    let mut code = Page::new();
    code.code(Syntax::Toml, &change.toml());
    let flags = change.flags();
    if !flags.is_empty() {
        code.code_line(Line::of(Role::Dim, format!("codex {flags}")));
    }

    let mut page = Page::new();
    page.append_indented(code);
    page
}

fn goal_title(fix: &Fix) -> &'static str {
    match fix.goal {
        Goal::Reachable => "To make it reachable",
        Goal::UpFront | Goal::Listed => "To put it up front",
        Goal::Intact if fix.subjects == ["required"] => "To have it in the first request",
        Goal::Intact => "To keep it whole",
    }
}

/// The other tools whose reach a fix changes, grouped by their new reach.
fn side_effects(others: &[Changed]) -> Page {
    let mut ids_by_reach = BTreeMap::<Reach, Vec<&str>>::new();
    let mut builtins = 0;
    for tool in others.iter().filter(|tool| tool.changes_reach()) {
        if tool.is_builtin {
            builtins += 1;
        } else {
            ids_by_reach.entry(tool.after.reach).or_default().push(&tool.id);
        }
    }

    let mut page = Page::new();
    for (reach, ids) in ids_by_reach.into_iter().rev() {
        let line = Line::from(format!("also {} ", grouped(ids.len())))
            .with(reach.into(), reach.word())
            .dim(format!(": {}", some_of(&ids, 2)));
        page.line(line);
    }
    if builtins > 0 {
        page.note(format!("also changes the reach of {builtins} of Codex's own tools"));
    }
    page
}
