//! The typical script by which a model looks for tools, and what survives of its output:
//! `text(ALL_TOOLS.filter(t => /PATTERN/i.test(t.name + "\n" + t.description)))`.

use crate::engine::registry::ToolIndex;
use std::ops::Range;

use rayon::prelude::*;

use super::{AllTools, EntryPart, OutputLimits, Pattern, ScriptEntry};

#[derive(Clone, Debug, Default)]
pub struct Filtered {
    /// In the order printed.
    pub matches: Vec<Match>,
    /// What the model reads.
    pub output: String,
    /// The size of what the script printed, before any cut.
    pub printed_bytes: usize,
    pub is_cut: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Match {
    /// A position in the plan's tools.
    pub tool: ToolIndex,
    /// The most telling part in which the pattern matches.
    pub part: EntryPart,
    /// Whether the whole entry survives the cut.
    pub shown: bool,
}

impl Filtered {
    pub fn shown(&self) -> impl Iterator<Item = &Match> {
        self.matches.iter().filter(|found| found.shown)
    }
}

impl AllTools {
    /// `None` if `wanted` turns false on the way, as it does when the user has typed on.
    pub fn filter(
        &self,
        pattern: &Pattern,
        limits: OutputLimits,
        wanted: &(dyn Fn() -> bool + Sync),
    ) -> Option<Filtered> {
        let tested = self.entries.par_iter().map(|entry| {
            wanted().then(|| matching_part(entry, pattern).map(|part| (entry.tool, part, entry.to_json())))
        });
        let matched: Vec<_> = tested.while_some().flatten().collect();

        let mut printed = String::with_capacity(matched.iter().map(|(.., json)| json.len() + 1).sum::<usize>() + 2);
        let mut spans = Vec::new();
        for (.., json) in &matched {
            printed.push(if spans.is_empty() { '[' } else { ',' });
            spans.push(printed.len()..printed.len() + json.len());
            printed.push_str(json);
        }
        printed.push_str(if spans.is_empty() { "[]" } else { "]" });

        let output = limits.printed(&printed);
        let is_cut = output != printed;
        // Cuts take the middle, so only entries near an end need looking for.
        let near_an_end = |span: &Range<usize>| span.end <= output.len() || printed.len() - span.start <= output.len();
        let matches = matched.iter().zip(&spans).map(|((tool, part, json), span)| Match {
            tool: *tool,
            part: *part,
            shown: !is_cut || (near_an_end(span) && memchr::memmem::find(output.as_bytes(), json.as_bytes()).is_some()),
        });
        let matches = matches.collect();
        wanted().then_some(Filtered {
            matches,
            output,
            printed_bytes: printed.len(),
            is_cut,
        })
    }
}

/// The best part in which some match starts.
fn matching_part(entry: &ScriptEntry, pattern: &Pattern) -> Option<EntryPart> {
    let mut found = pattern.find_at(&entry.text, 0)?;
    let mut best = None::<EntryPart>;
    for (part, span) in entry.parts.iter().filter(|(_, span)| !span.is_empty()) {
        if found.start < span.end {
            best = Some(best.map_or(*part, |best| best.min(*part)));
            match pattern
                .find_at(&entry.text, span.end)
                .filter(|_| best > Some(EntryPart::Description))
            {
                Some(later) => found = later,
                None => break,
            }
        }
    }
    best.or(Some(EntryPart::Parameter))
}
