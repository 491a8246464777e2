//! Labelled queries: what a model might search for, and the tools that it should find.

use std::collections::HashMap;
use std::sync::Arc;

use crate::engine::code_mode::pattern_from_words;
use crate::engine::input::Problem;
use crate::engine::plan::{NameMatch, Plan};
use crate::engine::text::some_of;

/// Looking for a similar name is slow, so only this many unknown names get that hint.
const MAX_HINTS: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Query {
    /// What the model gives `tool_search`. It is blank only if there is a pattern.
    pub text: String,
    /// What a default model filters `ALL_TOOLS` by.
    pub pattern: Option<String>,
    /// The tools that it should find: names as the file has them, and ids once the set is resolved.
    pub expect: Vec<Arc<str>>,
    /// Whether a model wrote it, and not a person or a session.
    pub is_model_written: bool,
    /// The query's line in its file, or 0 if it has none.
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

    /// What a default model filters by: the query's own pattern, or else one made of its words, if it has any.
    pub fn filter_pattern(&self) -> Option<String> {
        if self.pattern.is_some() {
            return self.pattern.clone();
        }
        let derived = pattern_from_words(&self.text);
        if derived.is_empty() { None } else { Some(derived) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct QuerySet {
    /// The file's name, for messages.
    pub source: String,
    pub queries: Vec<Query>,
}

impl QuerySet {
    /// Turns each expected name into a tool's id.
    ///
    /// A name that does not match exactly one tool is removed, and reported once, at the first line that has it.
    /// A query that then expects nothing is removed too.
    pub fn resolve(&mut self, plan: &Plan) -> Vec<Problem> {
        let mut ids = HashMap::<Arc<str>, Option<Arc<str>>>::new();
        let mut problems = Vec::new();
        for query in &mut self.queries {
            for name in std::mem::take(&mut query.expect) {
                if !ids.contains_key(&name) {
                    let found = id_of(plan, &name, problems.len());
                    if let Err(message) = &found {
                        problems.push(Problem::new(&self.source, message.clone()).on_line(query.line));
                    }
                    ids.insert(name.clone(), found.ok());
                }
                if let Some(id) = &ids[&name]
                    && !query.expect.contains(id)
                {
                    query.expect.push(id.clone());
                }
            }
        }
        self.queries.retain(|query| !query.expect.is_empty());
        problems
    }
}

fn id_of(plan: &Plan, name: &str, earlier_problems: usize) -> Result<Arc<str>, String> {
    let found = if earlier_problems < MAX_HINTS {
        plan.lookup(name)
    } else {
        plan.find(name)
    };
    match found {
        NameMatch::Found(position) => Ok(plan.tools[position].id.clone()),
        NameMatch::Ambiguous(positions) => {
            let ids: Vec<&str> = positions.iter().map(|&position| &*plan.tools[position].id).collect();
            let choices = some_of(&ids, 4);
            Err(format!("the expected tool `{name}` may be {choices}: give its id"))
        }
        NameMatch::Unknown(similar) => {
            let hint = match similar.first() {
                Some(id) => format!("did you mean `{id}`?"),
                None => "`toolscope plan` lists the ids in these sources".to_owned(),
            };
            Err(format!("the expected tool `{name}` does not exist: {hint}"))
        }
    }
}
