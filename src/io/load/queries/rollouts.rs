//! Queries from histories, where a search followed by a call is a labelled query.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::LoadedQueries;
use crate::analysis::tune::queries::{Query, QuerySet};
use crate::engine::history::{RowKind, SearchArguments, Speaker, View};
use crate::engine::input::Problem;
use crate::engine::plan::{NameMatch, Plan};
use crate::engine::text::counted;
use crate::engine::wire::WireName;
use crate::io::rollout::{self, HistoryReader};

pub const NO_SEARCHES: &str = "has no tool_search that is followed by a call to a tool, so it gives no queries";

/// Each search that led to a call before the user spoke again, with the tools that were called.
///
/// A call belongs to the latest search that returned its tool. A deferred tool that no search has ever returned was
/// guessed, and belongs to the latest search, which missed it.
pub fn searches(mut reader: HistoryReader, plan: &Plan) -> Result<Vec<Query>, Problem> {
    let snapshot = reader.finish()?;
    let history = &snapshot.history;
    let find = |name: &WireName| match plan.find(&name.to_string()) {
        NameMatch::Found(at) => Some(&plan.tools[at]),
        _ => None,
    };
    let is_the_clients = |name: &WireName| history.session().dynamic_tools.iter().any(|tool| tool.name == *name);

    let mut queries = Vec::<Query>::new();
    let (mut latest, mut returned_by, mut settled) = (None, HashMap::new(), HashSet::new());
    for row in history.rows(View::Written).filter(|row| !row.is_kept_by_compaction) {
        if row.voice == Some(Speaker::User) {
            latest = None;
            returned_by.clear();
        } else if row.kind == RowKind::SearchCall {
            let call = snapshot.item(View::Written, row.index)?;
            let Ok(arguments) = SearchArguments::parse(&call["arguments"]) else {
                continue;
            };
            let output = history.search_at(row.index).and_then(|(_, output)| output);
            latest = Some(queries.len());
            for tool in output.into_iter().flat_map(|output| history.tools_of(output)) {
                returned_by.insert(tool.clone(), queries.len());
                settled.insert(tool);
            }
            queries.push(Query {
                text: arguments.query,
                line: row.line.unwrap_or(0),
                ..Query::default()
            });
        } else if let (RowKind::FunctionCall | RowKind::CustomCall, Some(tool)) = (row.kind, row.tool) {
            let search = match returned_by.remove(&tool) {
                // The client gave such a tool to this one session, so the sources need not have it.
                Some(search) => Some(search).filter(|_| !is_the_clients(&tool) || find(&tool).is_some()),
                None => latest
                    .filter(|_| settled.insert(tool.clone()) && find(&tool).is_some_and(|it| it.placement.indexed)),
            };
            if let Some(search) = search {
                queries[search].expect.push(tool.to_string().into());
            }
        }
    }
    queries.retain(|query| !query.expect.is_empty());
    Ok(queries)
}

pub fn read_folder(folder: &Path, plan: &Plan, reading: &mut LoadedQueries) {
    let mut files: Vec<_> = rollout::list(folder).into_iter().map(|listed| listed.path).collect();
    files.sort();
    let mut queries = Vec::new();
    for file in files {
        match HistoryReader::open(&file, plan.setup.release).and_then(|reader| searches(reader, plan)) {
            Ok(found) => queries.extend(found.into_iter().map(|query| Query { line: 0, ..query })),
            Err(problem) => reading.notices.push(format!("Skipped {problem}")),
        }
    }
    if queries.is_empty() {
        return reading.problems.push(Problem::in_file(folder, NO_SEARCHES));
    }
    reading.set = QuerySet { source: folder.display().to_string(), queries };
    let unknown = reading.set.resolve(plan);
    if reading.set.queries.is_empty() {
        reading.problems = unknown;
    } else if !unknown.is_empty() {
        reading.notices.push(format!(
            "Left out the calls to {} that these sources lack",
            counted(unknown.len(), "tool")
        ));
    }
}
