//! The wire names of MCP tools. Codex sanitises them, tells equal ones apart by a hash, and cuts long ones.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{GateStep, Reason, Tool, ToolKind};
use crate::engine::release::limits::APPS_SERVER;
use crate::engine::text::head;
use crate::engine::wire::WireName;

const PREFIX: &str = "mcp__";
/// The limit on a namespace and a name together.
const MAX_NAME_BYTES: usize = 126;
const HASH_DIGITS: usize = 12;
const SUFFIX_BYTES: usize = "_".len() + HASH_DIGITS;

/// Replaces each character outside `A-Z a-z 0-9 _` with `_`. An empty name becomes `_`.
pub fn sanitise(name: &str) -> String {
    if name.is_empty() {
        return "_".into();
    }
    name.chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect()
}

/// The namespace that a server gets as long as no other server's name gives the same one.
pub fn namespace(server: &str, prefixed: bool) -> Arc<str> {
    let name = sanitise(server);
    if prefixed && !name.starts_with(PREFIX) {
        format!("{PREFIX}{name}").into()
    } else {
        name.into()
    }
}

/// Makes the names of the registered tools unique and short enough. The tools must be in the order of registration.
pub fn make_names_unique(tools: &mut [Tool]) {
    let mut registered: Vec<&mut Tool> = tools.iter_mut().filter(|tool| tool.is_registered()).collect();
    hash_shared_namespaces(&mut registered);
    hash_shared_names(&mut registered);
    let mut taken = FxHashSet::default();
    for tool in registered {
        claim_name(tool, &mut taken);
    }
}

fn hash_shared_namespaces(tools: &mut [&mut Tool]) {
    let same_server = |left: &&mut Tool, right: &&mut Tool| left.source() == right.source();
    let mut server_counts = FxHashMap::<Arc<str>, usize>::default();
    for server_tools in tools.chunk_by(same_server) {
        *server_counts.entry(server_tools[0].name.namespace.clone()).or_default() += 1;
    }

    for server_tools in tools.chunk_by_mut(same_server) {
        let namespace = &server_tools[0].name.namespace;
        if server_counts[namespace] == 1 {
            continue;
        }
        let suffix = hash_suffix(&server_identity(server_tools[0]));
        let hashed: Arc<str> = match namespace.strip_suffix("__") {
            Some(stem) => format!("{stem}{suffix}__").into(),
            None => format!("{namespace}{suffix}").into(),
        };
        for tool in server_tools {
            tool.name.namespace = hashed.clone();
            tool.steps.push(GateStep::note(Reason::SharedNamespace));
        }
    }
}

fn hash_shared_names(tools: &mut [&mut Tool]) {
    let mut tool_counts = FxHashMap::<WireName, usize>::default();
    for tool in tools.iter() {
        *tool_counts.entry(tool.name.clone()).or_default() += 1;
    }
    for tool in tools.iter_mut().filter(|tool| tool_counts[&tool.name] > 1) {
        let suffix = hash_suffix(&tool_identity(tool));
        tool.name.name = format!("{}{suffix}", tool.name.name).into();
        tool.steps.push(GateStep::note(Reason::SharedName));
    }
}

/// Adds the tool's name to `taken`. A name that is too long or already taken is first cut and given a hash.
fn claim_name(tool: &mut Tool, taken: &mut FxHashSet<String>) {
    let whole = concatenated(&tool.name);
    let is_too_long = whole.len() > MAX_NAME_BYTES;
    if !is_too_long && taken.insert(whole) {
        return;
    }

    let identity = tool_identity(tool);
    let namespace = head(&tool.name.namespace, MAX_NAME_BYTES - SUFFIX_BYTES);
    let stem = head(&tool.name.name, MAX_NAME_BYTES - SUFFIX_BYTES - namespace.len());
    let name_hashed_from = |text: &str| WireName::new(namespace, &format!("{stem}{}", hash_suffix(text)));
    let mut name = name_hashed_from(&identity);
    let mut attempt = 0_u64;
    while !taken.insert(concatenated(&name)) {
        attempt += 1;
        name = name_hashed_from(&format!("{identity}\0{attempt}"));
    }

    tool.name = name;
    let reason = if is_too_long {
        Reason::Shortened
    } else {
        Reason::SharedName
    };
    tool.steps.push(GateStep::note(reason));
}

fn concatenated(name: &WireName) -> String {
    format!("{}{}", name.namespace, name.name)
}

/// The text that Codex hashes for a server. Unless it is an app, its name stands there twice, as it does in Codex.
fn server_identity(tool: &Tool) -> String {
    let server = tool.source();
    match tool.server().and_then(|server| server.app()) {
        Some(app) => format!("{APPS_SERVER}\0{}\0{}", app.namespace, app.id),
        None => format!("{server}\0{server}\0"),
    }
}

/// The text that Codex hashes for a tool, which likewise has the tool's name twice.
fn tool_identity(tool: &Tool) -> String {
    let name = tool.short_name();
    let given_name = match &tool.kind {
        ToolKind::Mcp { server, entry } => server.given_name(entry),
        _ => name,
    };
    format!("{}\0{given_name}\0{name}", server_identity(tool))
}

fn hash_suffix(identity: &str) -> String {
    let digest = sha1_smol::Sha1::from(identity).digest().to_string();
    format!("_{}", &digest[..HASH_DIGITS])
}
