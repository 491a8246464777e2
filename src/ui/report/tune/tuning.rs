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

/// Each edit against its source, word by word, with marks that need no colour.
pub fn diff(edits: &Edits) -> Page {
    let mut page = Page::new();
    for (target, change) in edits.iter() {
        let mut lines = vec![Line::new()];
        for piece in change.diff() {
            let (role, text) = match piece {
                Piece::Same(text) => (Role::Text, text),
                Piece::Removed(text) => (Role::Removed, format!("[-{text}-]")),
                Piece::Added(text) => (Role::Added, format!("{{+{text}+}}")),
            };
            for (at, part) in text.split('\n').enumerate() {
                let start = if at == 0 { lines.pop() } else { None };
                lines.push(start.unwrap_or_default().with(role, part.trim_end_matches('\r')));
            }
        }
        page.heading(format!("{}: {}", target.owner, target.field));
        page.indented(|page| lines.into_iter().fold(page, Page::line));
    }
    if edits.is_empty() {
        page.line(Line::of(Role::Dim, "Nothing is edited."));
    }
    page
}

/// The ranks of each query's tools before and after, and the tools that lose. Each query costs about one search, so
/// give it those in view.
pub fn pins<'a>(draft: &Draft, pinned: impl IntoIterator<Item = &'a Query>) -> Page {
    let mut page = Page::new();
    for query in pinned.into_iter().filter(|query| !query.text.is_empty()) {
        let comparison = draft.compare(query);
        page.line(quoted(query)).indented(|page| {
            for moved in &comparison.expected {
                page.item(ranks(moved), Line::of(Role::Name, &moved.tool).about(&moved.tool));
            }
            for moved in comparison.losers.iter().take(MAX_NAMED) {
                page.item(
                    ranks(moved).in_role(Role::Dim),
                    Line::of(Role::Dim, &moved.tool).about(&moved.tool),
                );
            }
            if let Some(rest @ 1..) = comparison.losers.len().checked_sub(MAX_NAMED) {
                page.line(Line::of(Role::Dim, format!("▼ {rest} more")));
            }
            page
        });
    }
    page
}

/// `▲ 12 → 1`, `▼ 2 → 3` or `= 4`.
pub fn ranks(moved: &RankChange) -> Line {
    let (before, after) = (rank(moved.before), rank(moved.after));
    match moved.trend() {
        Ordering::Greater => Line::of(Role::Good, format!("▲ {before} → {after}")),
        Ordering::Less => Line::of(Role::Error, format!("▼ {before} → {after}")),
        Ordering::Equal => Line::of(Role::Dim, "= ").text(after),
    }
}

/// `pinned` is what the effects were measured on.
pub fn filters(effects: &[FilterEffect], pinned: &[Query]) -> Page {
    let mut page = Page::new();
    let changed: Vec<_> = effects.iter().filter(|effect| !effect.is_idle()).collect();
    for FilterEffect { query, pattern, before, after, lost, gained } in &changed {
        page.line(format!("/{pattern}/")).indented(|page| {
            let step = |before, after| {
                if before == after {
                    grouped(after)
                } else {
                    format!("{} → {}", grouped(before), grouped(after))
                }
            };
            page.line(format!(
                "{} matched, {} shown",
                step(before.matched, after.matched),
                step(before.shown, after.shown)
            ));
            let is_expected = |id| pinned.get(*query).is_some_and(|query| query.expect.contains(id));
            let loss = if lost.iter().any(is_expected) {
                Role::Error
            } else {
                Role::Warning
            };
            for (role, label, tools) in [(Role::Good, "▲ now shown:", gained), (loss, "▼ no longer shown:", lost)] {
                if !tools.is_empty() {
                    page.line(Line::of(role, label).text(" ").text(some_of(tools, MAX_NAMED)));
                }
            }
            page
        });
    }
    if changed.len() < effects.len() {
        let others = counted(effects.len() - changed.len(), "filter");
        page.line(Line::of(Role::Dim, format!("No change for {others}.")));
    }
    page
}

/// `humidity  helps 2 queries, harms 1`.
pub fn offer(WordOffer { word, helps, harms }: &WordOffer) -> Line {
    let harm = if harms.is_empty() {
        String::new()
    } else {
        format!(", harms {}", harms.len())
    };
    let help = if helps.is_empty() {
        "raises its score".into()
    } else {
        format!("helps {}", counted(helps.len(), "query"))
    };
    Line::of(Role::Added, word)
        .dim(format!("  {help}"))
        .with(Role::Warning, harm)
}
