//! The typical script by which a model looks for tools, and what survives of its output:
//! `text(ALL_TOOLS.filter(t => /PATTERN/i.test(t.name + "\n" + t.description)))`.

use std::ops::Range;

use rayon::prelude::*;

use super::cut::Abridged;
use super::{AllTools, EntryPart, OutputLimits, Pattern, PlainWords, ScriptEntry};
use crate::engine::registry::ToolIndex;
use crate::engine::text::head;

/// How much of an entry is searched for in the output, to find where the entry may stand.
const SEARCHED_BYTES: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Filtered {
    /// The entries that match, in the order in which the script prints them.
    pub matches: Vec<Match>,
    /// What the model reads.
    pub output: String,
    /// The size of what the script printed, before any cut.
    pub printed_bytes: usize,
    pub is_cut: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Match {
    pub tool: ToolIndex,
    /// The most telling part in which the pattern matches.
    pub part: EntryPart,
    /// Whether the whole entry survives the cut.
    pub shown: bool,
}

/// An entry that matches, before the cut.
struct MatchedEntry<'a> {
    entry: &'a ScriptEntry,
    part: EntryPart,
    json_bytes: usize,
}

/// The JSON array that the script prints. Its middle, which no cut keeps, is only measured.
struct PrintedArray {
    text: String,
    total_bytes: usize,
    /// Where each entry stands in `text`. An entry in the middle is not there.
    spans: Vec<Option<Range<usize>>>,
}

impl AllTools {
    /// Runs the filter. Returns `None` if `wanted` turns false on the way, as it does when the user goes on typing.
    pub fn filter(
        &self,
        pattern: &Pattern,
        limits: OutputLimits,
        wanted: &(dyn Fn() -> bool + Sync),
    ) -> Option<Filtered> {
        let matched: Vec<MatchedEntry> = self
            .entries
            .par_iter()
            .take_any_while(|_| wanted())
            .filter_map(|entry| MatchedEntry::test(entry, |from| Some(pattern.find_at(&entry.text, from)?.start)))
            .collect();
        if !wanted() {
            return None;
        }
        Some(Filtered::of(&matched, limits))
    }

    /// The same as [`Self::filter`] with these words as its pattern. It keeps a second copy of each entry's text.
    pub fn filter_by_words(&self, words: &PlainWords, limits: OutputLimits) -> Filtered {
        let matched: Vec<MatchedEntry> = self
            .entries
            .iter()
            .filter_map(|entry| MatchedEntry::test(entry, |from| words.start_of_match(entry.lower_case(), from)))
            .collect();
        Filtered::of(&matched, limits)
    }
}

impl Filtered {
    pub fn shown(&self) -> impl Iterator<Item = &Match> {
        self.matches.iter().filter(|found| found.shown)
    }

    fn of(matched: &[MatchedEntry], limits: OutputLimits) -> Self {
        let printed = PrintedArray::of(matched, limits);
        let output = limits.printed(Abridged {
            text: &printed.text,
            total_bytes: printed.total_bytes,
        });
        let is_cut = output != printed.text;
        let mut matches = Vec::with_capacity(matched.len());
        for (index, found) in matched.iter().enumerate() {
            let shown = !is_cut || printed.survives_in(&output, index);
            matches.push(Match { tool: found.entry.tool, part: found.part, shown });
        }
        Self {
            matches,
            output,
            printed_bytes: printed.total_bytes,
            is_cut,
        }
    }
}

impl<'a> MatchedEntry<'a> {
    fn test(entry: &'a ScriptEntry, start_of_match: impl Fn(usize) -> Option<usize>) -> Option<Self> {
        let part = matching_part(entry, start_of_match)?;
        Some(Self { entry, part, json_bytes: entry.json_bytes() })
    }
}

impl PrintedArray {
    fn of(matched: &[MatchedEntry], limits: OutputLimits) -> Self {
        let entry_bytes: usize = matched.iter().map(|found| found.json_bytes).sum();
        let commas = matched.len().saturating_sub(1);
        let total_bytes = "[]".len() + entry_bytes + commas;
        let kept_bytes = limits.bytes_read_at_each_end(total_bytes);

        let mut text = String::with_capacity(total_bytes.min(3 * kept_bytes));
        text.push('[');
        let mut spans = Vec::with_capacity(matched.len());
        let mut start = "[".len();
        for found in matched {
            let end = start + found.json_bytes;
            if start <= kept_bytes || total_bytes - end <= kept_bytes {
                if !spans.is_empty() {
                    text.push(',');
                }
                spans.push(Some(text.len()..text.len() + found.json_bytes));
                text.push_str(found.entry.kept_json());
            } else {
                spans.push(None);
            }
            start = end + ",".len();
        }
        text.push(']');
        Self { text, total_bytes, spans }
    }

    /// Whether the whole entry at this position is still in the `output` of a cut.
    fn survives_in(&self, output: &str, index: usize) -> bool {
        let Some(span) = self.spans[index].clone() else {
            return false;
        };
        // A cut takes the middle, so only an entry near an end is worth looking for.
        let is_near_an_end = span.end <= output.len() || self.text.len() - span.start <= output.len();
        if !is_near_an_end {
            return false;
        }
        // Preparing to search for a whole entry takes longer than the search, so only its start is searched for.
        let entry = &self.text[span];
        let mut starts = memchr::memmem::find_iter(output.as_bytes(), head(entry, SEARCHED_BYTES));
        starts.any(|start| output[start..].starts_with(entry))
    }
}

/// The most telling part in which some match starts, or `None` if the pattern does not match. `start_of_match` finds
/// the first match from an offset of the entry's text on.
fn matching_part(entry: &ScriptEntry, start_of_match: impl Fn(usize) -> Option<usize>) -> Option<EntryPart> {
    let mut start = start_of_match(0)?;
    let mut best: Option<EntryPart> = None;
    for (part, span) in &entry.parts {
        if span.is_empty() || start >= span.end {
            continue;
        }
        // No later part says more than the name or the description.
        if *part <= EntryPart::Description {
            return Some(*part);
        }
        if best.is_none_or(|best| *part < best) {
            best = Some(*part);
        }
        match start_of_match(span.end) {
            Some(later) => start = later,
            None => break,
        }
    }
    // An empty match at the very end is in no part, and counts for the last one.
    Some(best.unwrap_or(EntryPart::Parameter))
}
