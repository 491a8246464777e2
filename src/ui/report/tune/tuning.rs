//! What unsaved edits do: to the texts, to pinned queries, and to a default model's filters.

use std::cmp::Ordering;

use super::eval::quoted;
use super::explain::rank;
use crate::analysis::tune::edit::{Draft, Edits, FilterEffect, Piece, RankChange, WordOffer};
use crate::analysis::tune::queries::Query;
use crate::engine::text::{counted, grouped, some_of};
use crate::ui::report::page::{Line, Page, Role};

/// How many tools are named as losing or gaining by one query.
const MAX_NAMED: usize = 3;

/// Each edited text against its original, word by word, with marks that need no colour.
pub fn diff(edits: &Edits) -> Page {
    let mut page = Page::new();
    if edits.is_empty() {
        page.note("Nothing is edited.");
    }
    for (target, edit) in edits.iter() {
        page.section(format!("{}: {}", target.owner, target.field), word_diff(edit.diff()));
    }
    page
}

/// For each query, the ranks of its tools before and after the edits, and the other tools that lose rank.
///
/// Each query costs about one search, so pass only those that are in view.
pub fn pins<'a>(draft: &Draft, pinned: impl IntoIterator<Item = &'a Query>) -> Page {
    let mut page = Page::new();
    for query in pinned {
        if !query.text.is_empty() {
            page.line(quoted(query)).append_indented(rank_changes(draft, query));
        }
    }
    page
}

/// A change of rank as `▲ 12 → 1`, `▼ 2 → 3` or `= 4`.
pub fn ranks(change: &RankChange) -> Line {
    let before = rank(change.before);
    let after = rank(change.after);
    match change.trend() {
        Ordering::Greater => Line::of(Role::Good, format!("▲ {before} → {after}")),
        Ordering::Less => Line::of(Role::Error, format!("▼ {before} → {after}")),
        Ordering::Equal => Line::of(Role::Dim, "= ").text(after),
    }
}

/// The filters whose output the edits change. `pinned` has the queries on which the effects were measured.
pub fn filters(effects: &[FilterEffect], pinned: &[Query]) -> Page {
    let mut page = Page::new();
    let mut unchanged = 0;
    for effect in effects {
        if effect.is_idle() {
            unchanged += 1;
            continue;
        }
        page.line(format!("/{}/", effect.pattern));
        page.append_indented(filter_effect(effect, pinned.get(effect.query)));
    }
    if unchanged > 0 {
        page.note(format!("No change for {}.", counted(unchanged, "filter")));
    }
    page
}

/// A suggested word and what it does, such as `humidity  helps 2 queries, harms 1`.
pub fn offer(offer: &WordOffer) -> Line {
    let mut line = Line::of(Role::Added, &offer.word);
    if offer.helps.is_empty() {
        line = line.dim("  raises its score");
    } else {
        line = line.dim(format!("  helps {}", counted(offer.helps.len(), "query")));
    }
    if !offer.harms.is_empty() {
        line = line.with(Role::Warning, format!(", harms {}", offer.harms.len()));
    }
    line
}

fn word_diff(pieces: impl IntoIterator<Item = Piece>) -> Page {
    let mut page = Page::new();
    let mut line = Line::new();
    for piece in pieces {
        let (role, text) = match piece {
            Piece::Same(text) => (Role::Text, text),
            Piece::Removed(text) => (Role::Removed, format!("[-{text}-]")),
            Piece::Added(text) => (Role::Added, format!("{{+{text}+}}")),
        };
        for (index, part) in text.split('\n').enumerate() {
            if index > 0 {
                page.line(line);
                line = Line::new();
            }
            line = line.with(role, part.trim_end_matches('\r'));
        }
    }
    page.line(line);
    page
}

fn rank_changes(draft: &Draft, query: &Query) -> Page {
    let comparison = draft.compare(query);

    let mut page = Page::new();
    for change in &comparison.expected {
        let name = Line::of(Role::Name, &change.tool).about(&change.tool);
        page.item(ranks(change), name);
    }
    for change in comparison.losers.iter().take(MAX_NAMED) {
        let name = Line::of(Role::Dim, &change.tool).about(&change.tool);
        page.item(ranks(change).in_role(Role::Dim), name);
    }
    if comparison.losers.len() > MAX_NAMED {
        page.note(format!("▼ {} more", comparison.losers.len() - MAX_NAMED));
    }
    page
}

fn filter_effect(effect: &FilterEffect, query: Option<&Query>) -> Page {
    let matched = count_change(effect.before.matched, effect.after.matched);
    let shown = count_change(effect.before.shown, effect.after.shown);
    let mut page = Page::of(format!("{matched} matched, {shown} shown"));

    if !effect.gained.is_empty() {
        let names = some_of(&effect.gained, MAX_NAMED);
        page.line(Line::of(Role::Good, "▲ now shown:").text(" ").text(names));
    }
    if !effect.lost.is_empty() {
        let loses_expected_tool = query.is_some_and(|query| effect.lost.iter().any(|id| query.expect.contains(id)));
        let role = if loses_expected_tool {
            Role::Error
        } else {
            Role::Warning
        };
        let names = some_of(&effect.lost, MAX_NAMED);
        page.line(Line::of(role, "▼ no longer shown:").text(" ").text(names));
    }
    page
}

fn count_change(before: usize, after: usize) -> String {
    if before == after {
        grouped(after)
    } else {
        format!("{} → {}", grouped(before), grouped(after))
    }
}
