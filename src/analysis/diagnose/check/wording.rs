//! What an author can learn about a server's texts without any queries.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::finding::Finding;
use super::kind::{SIBLINGS_ALIKE, WORDS_NOT_INDEXED};
use super::scope::CheckScope;
use crate::analysis::tune::explain::{WordEffect, unindexed_words};
use crate::engine::plan::Plan;
use crate::engine::registry::Tool;
use crate::engine::search::index::{self, Term};
use crate::engine::text::some_of;

/// Two tools are alike from this cosine of their words. `docs/authors.md` says how often such pairs are really confused.
const MIN_LIKENESS: f32 = 0.4;
/// Comparing each tool with each other takes too long for a larger server.
const MAX_TOOLS: usize = 1000;
/// The same goes for reading the instructions again in the search text of each tool.
const MAX_REPEATED_BYTES: usize = 4 << 20;
/// A word that more tools than this have in their parameters, as "optional" or "default", tells none of them apart.
const MAX_TOOLS_WITH_WORD: usize = 2;
const MAX_NAMED_WORDS: usize = 5;

pub fn check(plan: &Plan, server: &str, scope: CheckScope) -> Vec<Finding> {
    let tools: Vec<&Tool> = plan
        .positions_of(server)
        .map(|position| &plan.tools[position])
        .filter(|tool| tool.placement.searchable)
        .collect();
    let repeated_bytes: usize = tools.iter().map(|tool| tool.namespace_text().len()).sum();
    if tools.len() > MAX_TOOLS || repeated_bytes > MAX_REPEATED_BYTES {
        return Vec::new();
    }

    let mut findings = words_not_indexed(&tools);
    findings.extend(siblings_alike(&tools));
    findings.retain(|finding| {
        let tool = finding.tool.as_deref().and_then(|id| plan.tool(id));
        tool.is_some_and(|tool| scope.has_tool(tool))
    });
    findings
}

fn words_not_indexed(tools: &[&Tool]) -> Vec<Finding> {
    let words_by_tool: Vec<_> = tools.par_iter().map(|tool| unindexed_words(tool)).collect();
    let mut tools_with_word = FxHashMap::<&str, usize>::default();
    for (word, _) in words_by_tool.iter().flatten() {
        *tools_with_word.entry(word).or_default() += 1;
    }

    let mut findings = Vec::new();
    for (tool, words) in tools.iter().zip(&words_by_tool) {
        let mut in_name = Vec::new();
        let mut in_schema = Vec::new();
        for (word, effect) in words {
            if word.len() < 3 || !word.chars().all(char::is_alphabetic) {
                continue;
            }
            match effect {
                WordEffect::LockedInName(name) if name == tool.short_name() => in_name.push(word.as_str()),
                WordEffect::OnlyInParameter(_) | WordEffect::NotIndexed(_)
                    if tools_with_word[word.as_str()] <= MAX_TOOLS_WITH_WORD =>
                {
                    in_schema.push(word.as_str());
                }
                _ => {}
            }
        }
        findings.extend(unindexed_finding(tool, &in_name, &in_schema));
    }
    findings
}

fn unindexed_finding(tool: &Tool, in_name: &[&str], in_schema: &[&str]) -> Option<Finding> {
    let mut places = Vec::new();
    for (words, place) in [
        (in_name, "inside its name"),
        (in_schema, "in its schema or annotations"),
    ] {
        if !words.is_empty() {
            places.push(format!("{} (only {place})", some_of(words, MAX_NAMED_WORDS)));
        }
    }
    if places.is_empty() {
        return None;
    }
    let message = format!("a search does not find it by {}", places.join(", or by "));
    let finding = Finding::of_tool(WORDS_NOT_INDEXED, tool, message);
    // A word of the name is surely about the tool, which one in the schema may not be.
    let weight = in_name.len() * 100 + in_schema.len();
    Some(
        finding
            .with_brief(some_of(&[in_name, in_schema].concat(), 3))
            .with_weight(weight),
    )
}

/// Reports each tool that is much like an earlier one, with the one that it is most like.
fn siblings_alike(tools: &[&Tool]) -> Vec<Finding> {
    let terms: Vec<FxHashSet<Term>> = tools.iter().map(|tool| own_terms(tool)).collect();
    let weights = weights(&terms);
    let total_weight = |terms: &mut dyn Iterator<Item = &Term>| terms.map(|term| weights[term]).sum::<f32>();
    let lengths: Vec<f32> = terms.iter().map(|own| total_weight(&mut own.iter()).sqrt()).collect();
    let likeness = |a: usize, b: usize| match (terms[a].is_empty(), terms[b].is_empty()) {
        (true, true) => 1.0,
        (false, false) => total_weight(&mut terms[a].intersection(&terms[b])) / (lengths[a] * lengths[b]),
        _ => 0.0,
    };

    let mut findings = Vec::new();
    for (position, tool) in tools.iter().enumerate() {
        let earlier = (0..position).map(|other| (other, likeness(position, other)));
        let Some((other, likeness)) = earlier.max_by(|a, b| a.1.total_cmp(&b.1)) else {
            continue;
        };
        if likeness < MIN_LIKENESS {
            continue;
        }
        let sibling = tools[other].own_name();
        let percent = (likeness * 100.0).round() as usize;
        let message = format!("a search may confuse it with `{sibling}`: their words are {percent}% alike");
        let finding = Finding::of_tool(SIBLINGS_ALIKE, tool, message);
        findings.push(finding.with_brief(format!("like {sibling}")).with_weight(percent));
    }
    findings
}

/// What a query in plain words can match. A name like `get_issue` is one word that nobody searches for.
fn own_terms(tool: &Tool) -> FxHashSet<Term> {
    let mut terms = FxHashSet::default();
    terms.extend(index::terms(&tool.description()));
    if let Some(entry) = tool.entry() {
        terms.extend(index::terms(&entry.title));
        if entry.name.chars().all(|c| c.is_lowercase() || c == '-') {
            terms.extend(index::terms(&entry.name));
        }
    }
    terms
}

/// The square of each term's rarity within the server, so that what all its tools say counts for little.
fn weights(terms_by_tool: &[FxHashSet<Term>]) -> FxHashMap<Term, f32> {
    let mut weights = FxHashMap::<Term, f32>::default();
    for &term in terms_by_tool.iter().flatten() {
        *weights.entry(term).or_default() += 1.0;
    }
    for weight in weights.values_mut() {
        let tools_with_term = *weight;
        *weight = (1.0 + terms_by_tool.len() as f32 / tools_with_term).ln().powi(2);
    }
    weights
}
