//! Reads the sizes and the indexed words of Codex's own tools off a run.

use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::given::Given;
use super::specs::{Member, before, members, text, without_declaration};
use crate::engine::input::{ExtraTool, Setup};
use crate::engine::plan::Plan;
use crate::engine::plan::cost::tokens;
use crate::engine::release::{Builtin, BuiltinGroup, Catalog, Features, Release};
use crate::engine::search::index::terms;
use crate::engine::search::search_text;
use crate::engine::wire::WireName;
use crate::io::codex::profile_file::{ProfileFile, wrap};

/// Updates the text of a profile with what one run showed. Tools that it did not show stay as they are.
pub fn measure_profile(
    text: &str,
    version: &str,
    sent: &Given,
    features: &Features,
    catalog: &Catalog,
) -> Result<String> {
    let mut file = ProfileFile::parse(text)?;
    let release: Release = toml::from_str(text).context("it is not a valid release file")?;
    file.set_version(version);
    file.set_features(features);
    file.set_models(&catalog.models);
    measure_harness(&mut file, &release, &[sent]);

    let mut groups = release.builtins;
    for group in &mut groups {
        measure_group(group, &[sent]);
    }
    file.set_builtins(&groups);
    Ok(file.text())
}

/// Writes the sizes of the tools through which the model reaches others, starting from those of `release`.
pub fn measure_harness(file: &mut ProfileFile, release: &Release, runs: &[&Given]) {
    for (key, name, tool) in release.harness.tools() {
        let mut tool = tool.clone();
        measure_sizes(&mut tool, &name, runs);
        file.set_harness_tool(key, &tool);
    }
}

/// Takes each figure from the first run that shows it.
pub fn measure_group(group: &mut BuiltinGroup, runs: &[&Given]) {
    let namespace = group.namespace().to_owned();
    for tool in &mut group.tools {
        let name = WireName::new(&namespace, &tool.name);
        measure_sizes(tool, &name, runs);
        // A group with a line in the source list is indexed by keywords that no request shows.
        if group.source.is_none()
            && let Some(member) = runs.iter().find_map(|sent| find(&sent.deferred, &name))
        {
            tool.words = wrap(&indexed_words(&member)).join("\n");
        }
    }
}

fn measure_sizes(tool: &mut Builtin, name: &WireName, runs: &[&Given]) {
    if let Some(spec) = runs.iter().find_map(|sent| own_spec(sent, name)) {
        tool.tokens = tokens(&spec.to_string());
        tool.custom = spec["type"] == "custom";
    }
    if let Some(entry) = runs.iter().find_map(|sent| script_entry(sent, &name.nested())) {
        tool.entry_bytes = entry.len();
        tool.entry_tokens = tokens(&entry);
    }
}

fn find<'a>(specs: &'a [Value], name: &WireName) -> Option<Member<'a>> {
    members(specs).into_iter().find(|member| member.name == *name)
}

/// A tool's entry of `ALL_TOOLS`, as a script prints it.
fn script_entry(sent: &Given, nested_name: &str) -> Option<String> {
    let (name, description) = sent.all_tools.as_ref()?.iter().find(|(name, _)| name == nested_name)?;
    Some(json!({"name": name, "description": description}).to_string())
}

/// A tool's spec without the parts that depend on other tools: declarations and the source list.
fn own_spec(sent: &Given, name: &WireName) -> Option<Value> {
    let member = find(&sent.tools, name).or_else(|| find(&sent.deferred, name))?;
    let without_blocks = before(text(&member.spec["description"]), "\n\n### `");
    let mut description = without_declaration(without_blocks).to_owned();
    if let Some(sources) = &sent.sources
        && member.spec["type"] == "tool_search"
    {
        description = description.replacen(sources, "", 1);
    }
    let mut spec = member.spec.as_object()?.clone();
    spec.shift_remove("defer_loading");
    spec.insert("description".into(), description.into());
    Some(spec.into())
}

/// The words of a tool's search text. They are sorted and without stop words, so that the profile holds facts and not
/// Codex's prose.
fn indexed_words(member: &Member) -> Vec<String> {
    let indexed = default_search_text(member).to_lowercase();
    let mut words: Vec<String> = indexed
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| "\"'`(),.:;".contains(c)))
        .filter(|word| !terms(word).is_empty())
        .map(str::to_owned)
        .collect();
    words.sort();
    words
}

/// Plans a dynamic tool with the same spec, since Codex builds the search text of both in the same way.
fn default_search_text(member: &Member) -> String {
    let namespace_description = member.namespace.map_or("", |namespace| text(&namespace["description"]));
    let copy = ExtraTool {
        namespace_description: namespace_description.into(),
        description: text(&member.spec["description"]).into(),
        parameters: member.spec["parameters"].clone(),
        ..ExtraTool::new(member.name.clone())
    };
    let plan = Plan::new(Setup {
        tools: vec![Arc::new(copy)],
        builtins: false,
        ..Setup::new(Release::newest())
    });
    plan.tool(&member.name.to_string()).map(search_text).unwrap_or_default()
}
