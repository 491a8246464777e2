//! What unsaved edits do: to the texts, and to the ranks of a search.

use std::cmp::Ordering;

use super::explain::rank;
use crate::analysis::tune::edit::{Draft, Edits, Piece, RankChange, WordOffer};
use crate::analysis::tune::queries::Query;
use crate::engine::text::counted;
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

/// The ranks of a query's tools before and after the edits, and the other tools that lose rank. It costs one search.
pub fn rank_changes(draft: &Draft, query: &Query) -> Page {
    let mut page = Page::new();
    if query.text.is_empty() {
        return page;
    }
    let comparison = draft.compare(query);
    let mut rows = Vec::new();
    for change in &comparison.expected {
        rows.push(
            ranks(change)
                .text(" ")
                .with(Role::Name, &change.tool)
                .about(&change.tool),
        );
    }
    for change in comparison.losers.iter().take(MAX_NAMED) {
        rows.push(
            ranks(change)
                .text(" ")
                .text(&change.tool)
                .in_role(Role::Dim)
                .about(&change.tool),
        );
    }
    if comparison.losers.len() > MAX_NAMED {
        rows.push(Line::of(
            Role::Dim,
            format!("▼ {} more", comparison.losers.len() - MAX_NAMED),
        ));
    }

    for (position, row) in rows.into_iter().enumerate() {
        let label = if position == 0 { "search" } else { "      " };
        page.item(Line::of(Role::Dim, label), row);
    }
    page
}
