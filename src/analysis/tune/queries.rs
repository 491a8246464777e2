//! Labelled queries: what a model might search for, and the tools that it should find.

use std::collections::HashMap;
use std::sync::Arc;

use crate::engine::input::Problem;
use crate::engine::plan::{NameMatch, Plan};
use crate::engine::text::some_of;

/// Looking for a near name is slow, and by then the cause is plain.
const MAX_UNKNOWN_NAMES: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Query {
    /// What the model gives `tool_search`. Blank only if there is a pattern.
    pub text: String,
    /// What a default model filters `ALL_TOOLS` by.
    pub pattern: Option<String>,
    /// Names as the file has them, and ids once resolved.
    pub expect: Vec<Arc<str>>,
    /// Its line in its file, or 0.
    pub line: usize,
}

impl Query {
    pub fn new(text: &str, tool: Arc<str>) -> Self {
        Self {
            text: text.trim().to_owned(),
            expect: vec![tool],
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct QuerySet {
    /// The file's name, for messages.
    pub source: String,
    pub queries: Vec<Query>,
}

impl QuerySet {
    /// Turns each name into a tool's id. One that is no single tool's is taken out, as is a query that then expects
    /// nothing, and is a problem at the first line that has it.
    pub fn resolve(&mut self, plan: &Plan) -> Vec<Problem> {
        let mut known = HashMap::<Arc<str>, Option<Arc<str>>>::new();
        let mut problems = Vec::new();
        for query in &mut self.queries {
            for name in std::mem::take(&mut query.expect) {
                let id = known.entry(name).or_insert_with_key(|name| {
                    let found = id_of(plan, name, problems.len() < MAX_UNKNOWN_NAMES);
                    found
                        .map_err(|why| problems.push(Problem::new(&self.source, why).on_line(query.line)))
                        .ok()
                });
                if let Some(id) = id.clone().filter(|id| !query.expect.contains(id)) {
                    query.expect.push(id);
                }
            }
        }
        self.queries.retain(|query| !query.expect.is_empty());
        problems
    }
}

fn id_of(plan: &Plan, name: &str, with_advice: bool) -> Result<Arc<str>, String> {
    let lookup = if with_advice {
        plan.lookup(name)
    } else {
        plan.find(name)
    };
    match lookup {
        NameMatch::Found(at) => Ok(plan.tools[at].id.clone()),
        NameMatch::Ambiguous(all) => {
            let ids: Vec<_> = all.iter().map(|&at| &*plan.tools[at].id).collect();
            Err(format!(
                "the expected tool `{name}` may be {}: give its id",
                some_of(&ids, 4)
            ))
        }
        NameMatch::Unknown(near) => Err(match near.first() {
            Some(id) => format!("the expected tool `{name}` does not exist: did you mean `{id}`?"),
            None => {
                format!("the expected tool `{name}` does not exist: `toolscope plan` lists the ids in these sources")
            }
        }),
    }
}

/// A query as a model would write its filter: `create|pull|request` for "Create a pull request".
pub fn alternatives(query: &str) -> String {
    let words = crate::engine::search::index::words(query)
        .into_iter()
        .filter(|word| word.stem.is_some());
    words
        .map(|word| word.text.replace('.', r"\."))
        .collect::<Vec<_>>()
        .join("|")
}
