//! Which tools no query covers, and whether new queries are worth keeping.

use std::collections::HashSet;
use std::sync::Arc;

use super::queries::Query;
use crate::engine::plan::Plan;
use crate::engine::registry::Tool;

/// A query that has this many words in a row from its tool's description was copied from it.
const COPIED_WORDS: usize = 5;

pub struct Coverage<'a> {
    /// The tools that the user answers for: not Codex's own, and not a rival's.
    pub tools: Vec<&'a Tool>,
    pub uncovered: Vec<&'a Tool>,
}

impl<'a> Coverage<'a> {
    /// `queries` must be resolved.
    pub fn of(plan: &'a Plan, queries: &[Query]) -> Self {
        let covered: HashSet<&Arc<str>> = queries.iter().flat_map(|query| &query.expect).collect();
        let is_own = |tool: &&Tool| tool.is_registered() && !tool.is_builtin() && !plan.setup.is_rival(tool.source());
        let tools: Vec<&Tool> = plan.tools.iter().filter(is_own).collect();
        let mut uncovered = tools.clone();
        uncovered.retain(|tool| !covered.contains(&tool.id));
        Self { tools, uncovered }
    }
}

/// Offered queries, sorted by what to do with them.
#[derive(Default)]
pub struct Screened {
    pub new: Vec<Query>,
    /// How many say what a known query, or an earlier one of these, already says.
    pub repeated: usize,
    /// Those that would find their tool only because they quote it, each with what it quotes.
    pub copied: Vec<(Query, String)>,
}

/// Both sets must be resolved.
pub fn screen(plan: &Plan, known: &[Query], offered: Vec<Query>) -> Screened {
    let identity = |query: &Query| (plain_words(&query.text), query.pattern.clone());
    let mut seen: HashSet<_> = known.iter().map(identity).collect();

    let mut screened = Screened::default();
    for query in offered {
        let mut tools = query.expect.iter().filter_map(|id| plan.tool(id));
        if let Some(quoted) = tools.find_map(|tool| what_is_quoted(&query, tool)) {
            screened.copied.push((query, quoted));
        } else if seen.insert(identity(&query)) {
            screened.new.push(query);
        } else {
            screened.repeated += 1;
        }
    }
    screened
}

fn what_is_quoted(query: &Query, tool: &Tool) -> Option<String> {
    let words = plain_words(&query.text);
    let name = tool.own_name().to_lowercase();
    if name.contains('_') && words.contains(&name) {
        return Some(format!("the name of {}", tool.id));
    }

    let description = plain_words(&tool.description());
    let mut runs = words.windows(COPIED_WORDS);
    if runs.any(|run| description.windows(COPIED_WORDS).any(|other| other == run)) {
        return Some(format!("the description of {}", tool.id));
    }
    None
}

fn plain_words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
