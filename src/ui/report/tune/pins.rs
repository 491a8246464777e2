//! How the pinned queries fare on both kinds of model, and what the last change did to them.

use std::cmp::Ordering;
use std::sync::Arc;

use super::eval::quoted;
use super::explain::rank;
use crate::analysis::compare::changed_tools::ChangedTools;
use crate::analysis::tune::edit::{PinScore, Scoreboard, WayScores};
use crate::analysis::tune::look::{ExpectedTool, MissCause};
use crate::analysis::tune::queries::Query;
use crate::engine::text::{counted, grouped, some_of};
use crate::ui::report::cost::tokens;
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role, Table};
use crate::ui::report::stand_in;

/// How many tools are named as changed, or as losing or gaining by one query.
const MAX_NAMED: usize = 3;

/// The totals, then a row for each pin with the worst first. `compared_with` says what the earlier results are of.
pub fn pins(pins: &[Query], board: &Scoreboard, compared_with: Option<&str>) -> Page {
    let mut totals = Table::new(&[]);
    for way in &board.ways {
        let (before, after) = way.passing();
        let role = trend_role(after.cmp(&before));
        totals.row([
            Line::of(Role::Name, label(way)),
            Line::of(role, format!("{} pass", total(way))),
            Line::of(Role::Dim, format!("{} a look", tokens(way.mean_tokens()))),
        ]);
    }
    let mut page = Page::from(totals);
    for way in board.ways.iter().filter(|way| way.is_what_if) {
        page.line(stand_in::notice(way.way, &way.model));
    }
    if let Some(compared_with) = compared_with {
        page.note(format!("Arrows start from {compared_with}."));
    }

    page.gap().table(pin_table(pins, board));
    if pins.len() > board.pins {
        let count = grouped(board.pins);
        page.gap().note(format!(
            "These are the first {count}: `toolscope eval` measures them all."
        ));
    }
    page
}

/// Such as `create_issue changed; 1 query lost; 12 of 21 → 11 of 21 by filter`. The scores come later than the names.
pub fn answer(changes: &ChangedTools, board: Option<&Scoreboard>) -> Line {
    let mut line = Line::from(changed(changes));
    let Some(board) = board.filter(|board| board.pins > 0) else {
        return line;
    };
    let (lost, gained) = (board.lost(), board.gained());
    if lost > 0 {
        line = line
            .text("; ")
            .with(Role::Error, format!("{} lost", counted(lost, "query")));
    }
    if gained > 0 {
        line = line
            .text("; ")
            .with(Role::Good, format!("{} gained", counted(gained, "query")));
    }
    if lost == 0 && gained == 0 {
        line = line.text("; no query lost");
    }

    let has_moved = |way: &&WayScores| {
        way.scores
            .iter()
            .flatten()
            .any(|score| score.is_lost() || score.is_gained())
    };
    let mut shown: Vec<&WayScores> = board.ways.iter().filter(has_moved).collect();
    if shown.is_empty() {
        shown.push(&board.ways[0]);
    }
    for way in shown {
        line = line.text(format!("; {} by {}", total(way), label(way)));
    }
    line
}

/// For the editor: what one pin's filter shows, and what each look costs. The search's ranks come from the draft.
pub fn filter_and_costs(board: &Scoreboard, pin: usize) -> Page {
    let mut page = Page::new();
    let mut costs = Vec::new();
    for way in &board.ways {
        let Some(score) = &way.scores[pin] else { continue };
        costs.push(format!("{} ~{}", way.way.word(), grouped(score.tokens)));
        if way.way.uses_pattern() {
            page.append(filter_effect(score));
        }
    }
    if !costs.is_empty() {
        page.item(Line::of(Role::Dim, "tokens"), Line::of(Role::Dim, costs.join(", ")));
    }
    page
}

fn filter_effect(score: &PinScore) -> Page {
    let matched = from_to(grouped(score.before.matched), grouped(score.after.matched));
    let mut page = Page::new();
    page.item(
        Line::of(Role::Dim, "filter"),
        result(score).dim(format!(" · {matched} matched")),
    );

    let is_other = |id: &&Arc<str>| score.before.tools.iter().all(|tool| tool.id != **id);
    for (words, role, ids) in [
        ("▲ now shown:", Role::Dim, &score.now_shown),
        ("▼ no longer shown:", Role::Warning, &score.no_longer_shown),
    ] {
        let others: Vec<_> = ids.iter().filter(is_other).collect();
        if !others.is_empty() {
            page.item(
                "      ",
                Line::of(role, words).text(" ").dim(some_of(&others, MAX_NAMED)),
            );
        }
    }
    page
}

fn pin_table(pins: &[Query], board: &Scoreboard) -> Table {
    let labels: Vec<String> = board.ways.iter().map(label).collect();
    let mut headers = vec![""];
    for label in &labels {
        headers.extend([label.as_str(), "tokens"]);
    }
    headers.push("query and tool");

    let mut table = Table::new(&headers).right_aligned(&[2, 4]);
    for position in board.worst_first() {
        let pin = &pins[position];
        let role = if board.passes(position) {
            Role::Good
        } else {
            Role::Error
        };
        let mut row = vec![mark(role)];
        for way in &board.ways {
            row.extend(match &way.scores[position] {
                Some(score) => [result(score), Line::of(Role::Dim, grouped(score.tokens))],
                None => [Line::of(Role::Dim, "–"), Line::new()],
            });
        }
        let tools = Line::of(Role::Name, some_of(&pin.expect, MAX_NAMED)).about(&pin.expect[0]);
        row.push(quoted(pin).text(" ").then(tools));
        table.row(row);
    }
    table
}

/// Such as `✓ 2`, `✓ ▲ 12 → 1` or `✗ ▼ shown → cut`.
fn result(score: &PinScore) -> Line {
    let (before, after) = score.worst_tools();
    let role = if score.after.finds_all() {
        Role::Good
    } else {
        Role::Error
    };
    let arrow = match score.trend() {
        Ordering::Greater => "▲ ",
        Ordering::Less => "▼ ",
        Ordering::Equal => "",
    };
    let text = format!("{arrow}{}", from_to(fate(before), fate(after)));
    mark(role).text(" ").with(trend_role(score.trend()), text)
}

fn fate(tool: &ExpectedTool) -> String {
    match tool.miss {
        _ if tool.standing.is_some() => rank(tool.standing),
        None => "shown".to_owned(),
        Some(MissCause::Cut) => "cut".to_owned(),
        Some(MissCause::Elsewhere(reach)) => reach.to_string(),
        Some(_) => "no match".to_owned(),
    }
}

fn changed(changes: &ChangedTools) -> String {
    let mut parts = Vec::new();
    let is_renaming = !changes.old_ids.is_empty();
    if is_renaming {
        parts.push(format!("{} became {}", changes.removed[0], changes.added[0]));
    }
    for (names, verb) in [
        (&changes.changed, "changed"),
        (&changes.added, "added"),
        (&changes.removed, "removed"),
    ] {
        if names.is_empty() || (is_renaming && verb != "changed") {
            continue;
        }
        if names.len() > MAX_NAMED {
            parts.push(format!("{} {verb}", counted(names.len(), "tool")));
        } else {
            parts.push(format!("{} {verb}", names.join(", ")));
        }
    }
    if !changes.instructions.is_empty() {
        parts.push(format!(
            "the instructions of {} changed",
            some_of(&changes.instructions, 1)
        ));
    }
    if parts.is_empty() {
        return "no tool changed".to_owned();
    }
    parts.join("; ")
}

fn label(way: &WayScores) -> String {
    let what_if = if way.is_what_if { " (what-if)" } else { "" };
    format!("{}{what_if}", way.way.word())
}

/// Such as `12 of 21 → 11 of 21`.
fn total(way: &WayScores) -> String {
    let share = |count| format!("{} of {}", grouped(count), grouped(way.total()));
    let (before, after) = way.passing();
    from_to(share(before), share(after))
}

fn from_to(before: String, after: String) -> String {
    if before == after {
        after
    } else {
        format!("{before} → {after}")
    }
}

fn trend_role(trend: Ordering) -> Role {
    match trend {
        Ordering::Greater => Role::Good,
        Ordering::Less => Role::Error,
        Ordering::Equal => Role::Text,
    }
}
