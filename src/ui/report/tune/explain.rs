//! One tool's score word by word, and the text that the score comes from.

use std::ops::Range;

use crate::analysis::tune::explain::{Explanation, WordEffect};
use crate::engine::registry::Tool;
use crate::engine::search::index::{Standing, matches};
use crate::engine::search::search_text;
use crate::engine::text::{counted, grouped, head};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role, Table};

/// A server's instructions may be far longer than anyone reads, and marking them takes time.
const MAX_SHOWN_BYTES: usize = 8 << 10;

/// A rank as `3`, as `3–5` for a tie, or as `none` for a tool without a score.
pub fn rank(standing: Option<Standing>) -> String {
    let Some(standing) = standing else {
        return "none".into();
    };
    let best = grouped(standing.rank());
    if standing.tied == 0 {
        return best;
    }
    format!("{best}–{}", grouped(standing.rank() + standing.tied))
}

/// What each word of the query adds to the score, then a remark on each word that does not count as expected.
pub fn explain(explanation: &Explanation) -> Page {
    let mut page = Page::new();
    if let Some(standing) = explanation.standing {
        let score = format!("{:.2}, rank {}", standing.score, rank(Some(standing)));
        page.line(Line::from("Score ").with(Role::Accent, score));
        page.table(contributions(explanation));
    } else {
        page.line("No score: the tool shares no word with the query.");
    }

    for (word, effect) in &explanation.words {
        let role = match effect {
            WordEffect::Counts => continue,
            WordEffect::StopWord | WordEffect::Absent => Role::Dim,
            _ => Role::Warning,
        };
        page.item(mark(role), format!("`{}` {effect}", word.word));
    }

    if explanation.standing.is_some() {
        let length = counted(explanation.length as usize, "token");
        let mean = explanation.mean_length;
        page.note(format!(
            "Its text has {length}; the mean is {mean:.0}. In a longer text, a match adds less."
        ));
    }
    page
}

/// The text by which a tool is indexed, with the words that match the query marked.
pub fn marked_text(tool: &Tool, query: &str) -> Page {
    let whole_text = search_text(tool);
    let text = head(&whole_text, MAX_SHOWN_BYTES);
    // The text is matched as a whole, because a word can run across a line break.
    let found = matches(text, query);

    let mut page = Page::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let trimmed = line.trim_end();
        let marks = ranges_within(&found, start..start + trimmed.len());
        page.line(Line::marked(Role::Text, &trimmed.replace('\t', " "), marks));
        start += line.len();
    }

    if text.len() < whole_text.len() {
        page.note(format!("and {}", counted(whole_text.len() - text.len(), "more byte")));
    }
    page
}

fn contributions(explanation: &Explanation) -> Table {
    let mut table = Table::new(&["word", "stem", "rarity", "×", "adds"]).right_aligned(&[2, 3, 4]);
    for (word, effect) in &explanation.words {
        if !effect.counts() {
            continue;
        }
        table.row([
            Line::of(Role::Match, &word.word),
            Line::of(Role::Dim, word.stem.as_deref().unwrap_or_default()),
            format!("{:.2}", word.idf).into(),
            word.frequency.to_string().into(),
            Line::of(Role::Accent, format!("{:.2}", word.contribution)),
        ]);
    }
    table
}

/// The parts of `ranges` that lie inside `line`, counted from the start of that line.
fn ranges_within(ranges: &[Range<usize>], line: Range<usize>) -> Vec<Range<usize>> {
    let mut inside = Vec::new();
    for range in ranges {
        if range.start < line.end && range.end > line.start {
            let start = range.start.max(line.start) - line.start;
            let end = range.end.min(line.end) - line.start;
            inside.push(start..end);
        }
    }
    inside
}
