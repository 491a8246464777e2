//! Wire names for MCP tools: sanitised, told apart by a hash, and cut to length.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Reason, Step, Tool};
use crate::engine::text::head;
use crate::engine::wire::WireName;

const PREFIX: &str = "mcp__";
const LONGEST_FLAT_NAME: usize = 126;
const SUFFIX_BYTES: usize = 13;

/// Each character outside `A-Z a-z 0-9 _` becomes `_`.
pub fn sanitise(name: &str) -> String {
    let safe: String = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    if safe.is_empty() { "_".into() } else { safe }
}

/// A server's namespace, unless another server has the same.
pub fn namespace(server: &str, prefixed: bool) -> Arc<str> {
    let name = sanitise(server);
    if prefixed && !name.starts_with(PREFIX) {
        format!("{PREFIX}{name}").into()
    } else {
        name.into()
    }
}

/// Makes the names of the registered tools unique and short enough. They must be in registry order.
pub fn settle(tools: &mut [Tool]) {
    let mut named: Vec<&mut Tool> = tools.iter_mut().filter(|tool| tool.is_registered()).collect();
    separate_namespaces(&mut named);
    separate_names(&mut named);
    let mut taken = FxHashSet::default();
    for tool in named {
        fit(tool, &mut taken);
    }
}

fn separate_namespaces(tools: &mut [&mut Tool]) {
    let same_server = |a: &&mut Tool, b: &&mut Tool| a.source() == b.source();
    let mut servers = FxHashMap::<_, usize>::default();
    for group in tools.chunk_by(same_server) {
        *servers.entry(group[0].name.namespace.clone()).or_default() += 1;
    }
    for group in tools
        .chunk_by_mut(same_server)
        .filter(|group| servers[&group[0].name.namespace] > 1)
    {
        let (shared, hash) = (group[0].name.namespace.clone(), suffix(&server_identity(group[0])));
        let own: Arc<str> = match shared.strip_suffix("__") {
            Some(stem) => format!("{stem}{hash}__").into(),
            None => format!("{shared}{hash}").into(),
        };
        for tool in group {
            tool.name.namespace = own.clone();
            tool.steps.push(Step::note(Reason::SharedNamespace));
        }
    }
}

fn separate_names(tools: &mut [&mut Tool]) {
    let mut holders = FxHashMap::<WireName, usize>::default();
    for tool in tools.iter() {
        *holders.entry(tool.name.clone()).or_default() += 1;
    }
    for tool in tools.iter_mut().filter(|tool| holders[&tool.name] > 1) {
        tool.name.name = format!("{}{}", tool.name.name, suffix(&tool_identity(tool))).into();
        tool.steps.push(Step::note(Reason::SharedName));
    }
}

fn fit(tool: &mut Tool, taken: &mut FxHashSet<String>) {
    let flat = |name: &WireName| format!("{}{}", name.namespace, name.name);
    let whole = flat(&tool.name);
    let too_long = whole.len() > LONGEST_FLAT_NAME;
    if !too_long && taken.insert(whole) {
        return;
    }
    let identity = tool_identity(tool);
    let namespace = head(&tool.name.namespace, LONGEST_FLAT_NAME - SUFFIX_BYTES);
    let stem = head(&tool.name.name, LONGEST_FLAT_NAME - SUFFIX_BYTES - namespace.len());
    let hashes = std::iter::once(suffix(&identity)).chain((1_u64..).map(|n| suffix(&format!("{identity}\0{n}"))));
    let mut candidates = hashes.map(|hash| WireName::new(namespace, &format!("{stem}{hash}")));
    tool.name = candidates
        .find(|name| taken.insert(flat(name)))
        .expect("the candidates never end");
    tool.steps.push(Step::note(if too_long {
        Reason::Shortened
    } else {
        Reason::SharedName
    }));
}

fn server_identity(tool: &Tool) -> String {
    format!("{0}\0{0}\0", tool.source())
}

fn tool_identity(tool: &Tool) -> String {
    format!("{0}\0{1}\0{1}", server_identity(tool), tool.short_name())
}

fn suffix(identity: &str) -> String {
    format!(
        "_{}",
        &sha1_smol::Sha1::from(identity).digest().to_string()[..SUFFIX_BYTES - 1]
    )
}
