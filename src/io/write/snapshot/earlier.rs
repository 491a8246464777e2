//! Decides whether a snapshot may replace the file that is in its place.
//!
//! A hand-written registry file is a source, which must not be lost. A snapshot differs from one in stating all of its
//! version, release, model and servers, and in referring to no other file.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::text::was_not_started;
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::engine::registry::{Reason, ServerPlan};
use crate::engine::text::{some_of, without_comments};
use crate::io::file::read_text;
use crate::io::load::formats::registry_file::VERSION;
use crate::io::write::output::{Destination, Output, OutputError, Overwrite};

/// Whoever forgets OUT names a source in its place, so the message shows the order.
const NOT_A_SNAPSHOT: &str = "is not a snapshot, so it was not replaced (the order is: snapshot OUT [SOURCE]...)";

/// Refuses an output that no snapshot may replace. This needs no plan, so it can be asked before any server starts.
pub fn check_output(output: &Output) -> Result<(), OutputError> {
    output.claim(|file| match servers_with_tools(file) {
        Some(_) => None,
        None => Some(NOT_A_SNAPSHOT.to_owned()),
    })?;
    Ok(())
}

/// The place for a snapshot of `plan`, unless writing there would lose a file, or tools that an earlier snapshot has.
pub fn claim_output(output: &Output, plan: &Plan) -> Result<Destination, OutputError> {
    let destination = output.claim(|file| objection(file, plan))?;

    let all_failed = !plan.servers.is_empty() && plan.servers.iter().all(|server| has_failed(server));
    if all_failed && output.overwrite == Overwrite::SameKind && output.path.is_file() {
        let problem = Problem::in_file(&output.path, "no server gave its list, so the file stays as it is");
        return Err(OutputError::Occupied(problem));
    }
    Ok(destination)
}

pub fn is_snapshot(file: &Path) -> bool {
    servers_with_tools(file).is_some()
}

fn objection(file: &Path, plan: &Plan) -> Option<String> {
    let Some(had_tools) = servers_with_tools(file) else {
        return Some(NOT_A_SNAPSHOT.to_owned());
    };
    let would_lose_tools: Vec<&str> = plan
        .servers
        .iter()
        .filter(|server| was_not_started(server) && had_tools.contains(server.name()))
        .map(|server| server.name())
        .collect();
    if would_lose_tools.is_empty() {
        return None;
    }
    Some(format!(
        "has the tools of servers that were not started this time ({}), so it was not replaced. \
         Pass --start-servers to start them",
        some_of(&would_lose_tools, 3)
    ))
}

fn has_failed(server: &ServerPlan) -> bool {
    matches!(server.obstacle(), Some(Reason::Failed(_) | Reason::NeedsSignIn))
}

/// The keys that every snapshot has. `Tools` is an array in JSON, and a string of JSON in TOML.
#[derive(Deserialize)]
struct Outline<Tools> {
    version: u64,
    #[serde(rename = "release")]
    _release: String,
    #[serde(rename = "config")]
    _config: ConfigOutline,
    history: Option<IgnoredAny>,
    servers: Vec<ServerOutline<Tools>>,
}

#[derive(Deserialize)]
struct ConfigOutline {
    #[serde(rename = "model")]
    _model: String,
}

#[derive(Deserialize)]
struct ServerOutline<Tools> {
    name: String,
    tools: Tools,
}

impl<Tools> Outline<Tools> {
    /// `count` returns the number of a server's tools, or `None` if they are not listed in this file.
    fn servers_with_tools(self, count: impl Fn(&Tools) -> Option<usize>) -> Option<HashSet<String>> {
        if self.version != VERSION || self.history.is_some() {
            return None;
        }
        let mut names = HashSet::new();
        for server in self.servers {
            if count(&server.tools)? > 0 {
                names.insert(server.name);
            }
        }
        Some(names)
    }
}

/// The names of the servers whose tools a snapshot holds, or `None` if the file is not a snapshot.
fn servers_with_tools(file: &Path) -> Option<HashSet<String>> {
    type ToolList = Vec<IgnoredAny>;

    let text = read_text(file).ok()?;
    let json = without_comments(&text);
    if json.trim_start().starts_with('{') {
        let outline: Outline<ToolList> = serde_json::from_str(&json).ok()?;
        return outline.servers_with_tools(|tools| Some(tools.len()));
    }
    let outline: Outline<String> = toml::from_str(&text).ok()?;
    outline.servers_with_tools(|tools| Some(serde_json::from_str::<ToolList>(tools).ok()?.len()))
}
