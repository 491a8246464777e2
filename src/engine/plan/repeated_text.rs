//! The limit on text that a source states once and Codex repeats for each of its tools.
//!
//! A server's instructions are part of every one of its tools in the search index and in `ALL_TOOLS`, so a small file
//! can stand for gigabytes of text. The same holds for a namespace's description, and for the names of a server, its
//! connector and its plugin.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::engine::input::{ExtraTool, Location, Problem, Server, ServerSource, ServerState, Setup};
use crate::engine::text::{counted, grouped, head};

const MEBIBYTE: usize = 1 << 20;
/// This is enough for 100,000 tools whose servers each have 5 kB of instructions.
const MAX_REPEATED_BYTES: usize = 512 * MEBIBYTE;
/// A name may be the very text that is too long, so a message quotes only its start.
const MAX_QUOTED_NAME_BYTES: usize = 100;

/// A server or a namespace, and how much text its tools repeat.
struct Repetition {
    owner: Owner,
    location: Option<Location>,
    tools: usize,
    bytes: usize,
}

enum Owner {
    Server(Arc<Server>),
    /// A namespace of tools that come from no server.
    Namespace(Arc<str>),
}

/// Takes the tools of the largest sources out of `setup` until the rest is within the limit. Returns one problem for
/// each source that was left out.
pub fn limit_repeated_text(setup: &mut Setup) -> Vec<Problem> {
    let mut repetitions: Vec<Repetition> = setup.servers.values().filter_map(Repetition::of_server).collect();
    repetitions.extend(Repetition::of_namespaces(&setup.tools));
    repetitions.sort_by_key(|repetition| Reverse(repetition.bytes));

    let total_bytes: usize = repetitions.iter().map(|repetition| repetition.bytes).sum();
    let mut remaining_bytes = total_bytes;
    let mut problems = Vec::new();
    let mut left_out_namespaces = HashSet::new();
    for repetition in repetitions {
        if remaining_bytes <= MAX_REPEATED_BYTES {
            break;
        }
        remaining_bytes -= repetition.bytes;
        problems.push(repetition.problem(total_bytes));
        match repetition.owner {
            // The server stays, so that its tools count as unknown and not as missing.
            Owner::Server(server) => setup.add_server(Server {
                state: ServerState::NotStarted,
                ..Server::clone(&server)
            }),
            Owner::Namespace(name) => {
                left_out_namespaces.insert(name);
            }
        }
    }
    setup
        .tools
        .retain(|tool| !left_out_namespaces.contains(&tool.name.namespace));
    problems
}

impl Repetition {
    fn of_server(server: &Arc<Server>) -> Option<Self> {
        let listing = server.listing()?;
        let optional_texts = [&listing.instructions, &server.connector, &server.plugin];
        let optional_bytes: usize = optional_texts.into_iter().flatten().map(String::len).sum();
        let tools = listing.entries().count();
        let location = match &server.source {
            ServerSource::Saved(location) => location.clone(),
            ServerSource::Live(_) | ServerSource::Codex => None,
        };
        Some(Self {
            owner: Owner::Server(server.clone()),
            location,
            tools,
            bytes: tools.saturating_mul(server.name.len() + optional_bytes),
        })
    }

    fn of_namespaces(tools: &[Arc<ExtraTool>]) -> Vec<Self> {
        let mut by_name = BTreeMap::<&str, Self>::new();
        for tool in tools {
            let name = &tool.name.namespace;
            let repetition = by_name.entry(name).or_insert_with(|| Self {
                owner: Owner::Namespace(name.clone()),
                location: tool.location.clone(),
                tools: 0,
                bytes: 0,
            });
            repetition.tools += 1;
            repetition.bytes += name.len() + tool.namespace_description.len();
        }
        by_name.into_values().collect()
    }

    fn problem(&self, total_bytes: usize) -> Problem {
        let (owner, texts) = match &self.owner {
            Owner::Server(server) => (
                format!("server {}", head(&server.name, MAX_QUOTED_NAME_BYTES)),
                "instructions and names",
            ),
            Owner::Namespace(name) => (
                format!("namespace {}", head(name, MAX_QUOTED_NAME_BYTES)),
                "description and name",
            ),
        };
        let message = format!(
            "too large to open: Codex repeats its {texts} ({each}) for each of its {tools}. The whole setup repeats \
             {total} MiB in this way, and toolscope's limit is {limit} MiB. Shorten that text, or open fewer tools",
            each = counted(self.bytes / self.tools, "byte"),
            tools = counted(self.tools, "tool"),
            total = grouped(total_bytes.div_ceil(MEBIBYTE)),
            limit = MAX_REPEATED_BYTES / MEBIBYTE,
        );
        match &self.location {
            Some(location) => Problem::in_file(&location.file, format!("{owner} is {message}")),
            None => Problem::new(owner, message),
        }
    }
}
