//! Orders a filter's matches by how well each fits the pattern.
//!
//! Codex prints matches by name, which says nothing about which tool was meant. This order is toolscope's own.

use rayon::prelude::*;

use crate::engine::code_mode::{Match, Pattern};
use crate::engine::plan::Plan;
use crate::engine::registry::Tool;
use crate::engine::text::head;

/// What a word counts for in a tool's id, in the opening of its description, and further on.
const IN_ID: f64 = 3.0;
const IN_OPENING: f64 = 1.5;
const IN_DESCRIPTION: f64 = 0.5;
const OPENING_BYTES: usize = 160;
/// A match inside a word, as of `review` in `preview`, counts for this share.
const INSIDE_A_WORD: f64 = 0.25;
/// Each alternative is tested on each match, so those past this many are left out.
const MAX_ALTERNATIVES: usize = 16;

/// The matches of `pattern`, with the closest first. A rare word counts for more than a common one.
pub fn closest_first(plan: &Plan, pattern: &str, matches: &[Match]) -> Vec<Match> {
    let mut scores = vec![0.0; matches.len()];
    for alternative in alternatives(pattern) {
        let weights: Vec<f64> = matches
            .par_iter()
            .map(|found| weight(&plan.tools[found.tool], &alternative))
            .collect();
        let tools_with_it = weights.iter().filter(|&&weight| weight >= IN_DESCRIPTION).count();
        let rarity = (plan.tools.len() as f64 / tools_with_it.max(1) as f64).ln_1p();
        for (score, weight) in scores.iter_mut().zip(weights) {
            *score += weight * rarity;
        }
    }

    // Of two tools with the same words, the one with the shorter name has fewer others.
    let name_length = |found: &Match| plan.tools[found.tool].own_name().len();
    let mut scored: Vec<(f64, Match)> = scores.into_iter().zip(matches.iter().copied()).collect();
    scored.sort_by(|(left_score, left), (right_score, right)| {
        let by_score = right_score.total_cmp(left_score);
        by_score.then_with(|| name_length(left).cmp(&name_length(right)))
    });
    scored.into_iter().map(|(_, found)| found).collect()
}

/// The parts of `a|b|c`, or else the whole pattern, as for `x(a|b)`.
fn alternatives(pattern: &str) -> Vec<Pattern> {
    let parts = pattern.split('|').take(MAX_ALTERNATIVES);
    match parts.map(Pattern::new).collect() {
        Ok(parts) => parts,
        Err(_) => Pattern::new(pattern).into_iter().collect(),
    }
}

fn weight(tool: &Tool, alternative: &Pattern) -> f64 {
    let in_id = IN_ID * fit(&tool.id, alternative);
    // The description of one of Codex's own tools is only a placeholder.
    if tool.is_builtin() {
        return in_id;
    }
    let description = tool.description();
    let in_opening = IN_OPENING * fit(head(&description, OPENING_BYTES), alternative);
    in_id + in_opening.max(IN_DESCRIPTION * fit(&description, alternative))
}

/// 1 if the alternative matches a whole word of the text or its plural, less for a part of a word, and else 0.
fn fit(text: &str, alternative: &Pattern) -> f64 {
    let mut fit = 0.0;
    for found in alternative.find_all(text) {
        let after = &text[found.end..];
        let after_plural = after.strip_prefix('s').unwrap_or(after);
        let starts_word = !text[..found.start].ends_with(|c: char| c.is_ascii_alphabetic());
        if starts_word && !after_plural.starts_with(|c: char| c.is_ascii_lowercase()) {
            return 1.0;
        }
        fit = INSIDE_A_WORD;
    }
    fit
}
