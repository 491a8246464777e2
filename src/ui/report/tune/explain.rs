//! One score word by word, and the text that it comes from.

use crate::analysis::tune::explain::{Explanation, WordEffect};
use crate::engine::registry::Tool;
use crate::engine::search::index::{Standing, matches};
use crate::engine::search::search_text;
use crate::engine::text::{grouped, head};
use crate::ui::report::page::{Line, Page, Role, Table};

/// A server's instructions may be far longer than anyone reads, and marking them takes time.
const MAX_SHOWN_BYTES: usize = 8 << 10;

/// `3`, `3–5` for a tie, or `none`.
pub fn rank(standing: Option<Standing>) -> String {
    match standing {
        None => "none".into(),
        Some(it) if it.tied == 0 => grouped(it.rank()),
        Some(it) => format!("{}–{}", grouped(it.rank()), grouped(it.rank() + it.tied)),
    }
}

/// What each word of the query adds, then the words that add nothing.
pub fn explain(explanation: &Explanation) -> Page {
    let Explanation { standing, length, mean_length, words } = explanation;
    let mut page = Page::new();
    if let Some(Standing { score, .. }) = standing {
        page.line(Line::from("Score ").with(Role::Accent, format!("{score:.2}, rank {}", rank(*standing))));
        let mut table = Table::new(&["word", "stem", "rarity", "×", "adds"]).right_aligned(&[2, 3, 4]);
        for (word, _) in words.iter().filter(|(_, effect)| effect.counts()) {
            table.row([
                Line::of(Role::Match, &word.word),
                Line::of(Role::Dim, word.stem.as_deref().unwrap_or_default()),
                format!("{:.2}", word.idf).into(),
                word.frequency.to_string().into(),
                Line::of(Role::Accent, format!("{:.2}", word.contribution)),
            ]);
        }
        page.table(table);
    } else {
        page.line("No score: the tool shares no word with the query.");
    }
    for (word, effect) in words.iter().filter(|(_, effect)| *effect != WordEffect::Counts) {
        let is_plain = matches!(effect, WordEffect::StopWord | WordEffect::Absent);
        let marker = if is_plain {
            Line::of(Role::Dim, "·")
        } else {
            Line::of(Role::Warning, "!")
        };
        page.item(marker, format!("`{}` {effect}", word.word));
    }
    if standing.is_some() {
        let note = format!("Its text has {length} tokens; the mean is {mean_length:.0}. Length lowers each match.");
        page.line(Line::of(Role::Dim, note));
    }
    page
}

/// The text by which a tool is indexed, with the words that match the query marked.
pub fn marked_text(tool: &Tool, query: &str) -> Page {
    let whole = search_text(tool);
    let text = head(&whole, MAX_SHOWN_BYTES);
    // Matched as a whole, because a word can run across a line break.
    let found = matches(text, query);
    let (mut page, mut start) = (Page::new(), 0);
    for line in text.split_inclusive('\n') {
        let end = start + line.trim_end().len();
        let inside = found.iter().filter(|span| span.start < end && span.end > start);
        let spans = inside.map(|span| span.start.max(start) - start..span.end.min(end) - start);
        page.line(Line::marked(Role::Text, &text[start..end].replace('\t', " "), spans));
        start += line.len();
    }
    if text.len() < whole.len() {
        page.line(Line::of(
            Role::Dim,
            format!("and {} more bytes", grouped(whole.len() - text.len())),
        ));
    }
    page
}
