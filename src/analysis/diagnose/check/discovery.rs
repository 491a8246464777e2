//! Checks what makes a reachable tool hard to find, in the ways that this model looks for tools.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::check_declaration;
use super::finding::Finding;
use super::kind::{FILTER_CUT, INSTRUCTIONS_MATCH_ALL, NAME_NOT_FOUND, SERVER_UNANNOUNCED, SUMMARY_MISSING};
use super::scope::CheckScope;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::code_mode::{AllTools, Pattern};
use crate::engine::plan::{Plan, summary};
use crate::engine::registry::{ServerPlan, Tool, ToolIndex};
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::release::{Feature, Reach};
use crate::engine::search::index::{self, Index, Term};
use crate::engine::text::{counted, grouped, head, some_of};

/// A server, with those of its tools that the model has to look for.
struct ServerTools<'a> {
    server: &'a ServerPlan,
    tools: Vec<ToolIndex>,
}

pub fn check(plan: &Plan, scope: CheckScope) -> Vec<Finding> {
    let nested = plan.nested.iter().map(|&position| &plan.tools[position]);
    let nested: Vec<&Tool> = nested.filter(|tool| scope.has_tool(tool)).collect();
    let mut servers = tools_to_look_for(plan);
    servers.retain(|group| scope.has_source(group.server.name()));

    let mut findings = names_not_found(plan, scope);
    findings.par_extend(nested.par_iter().filter_map(|tool| check_declaration(plan, tool)));
    findings.par_extend(servers.par_iter().flat_map_iter(|group| check_server(plan, group)));
    findings
}

/// The servers that have tools which the model has to look for.
fn tools_to_look_for(plan: &Plan) -> Vec<ServerTools<'_>> {
    let mut servers = IndexMap::<&str, ServerTools>::new();
    for (position, tool) in ToolIndex::enumerate(&plan.tools) {
        let Some(server) = tool.server() else { continue };
        if tool.is_registered() && matches!(tool.reach(), Reach::Searchable | Reach::Scriptable) {
            let group = servers
                .entry(server.name())
                .or_insert(ServerTools { server, tools: Vec::new() });
            group.tools.push(position);
        }
    }
    servers.into_values().collect()
}

fn check_server(plan: &Plan, ServerTools { server, tools }: &ServerTools) -> Vec<Finding> {
    let checks = [poor_announcement, cut_output, words_that_match_all];
    checks.iter().filter_map(|check| check(plan, server, tools)).collect()
}

/// Searches for each tool's name as it is, and then as words. A tool is reported for the first search that misses it.
fn names_not_found(plan: &Plan, scope: CheckScope) -> Vec<Finding> {
    let searchable: Vec<(ToolIndex, &Tool)> = ToolIndex::enumerate(&plan.tools)
        .filter(|(_, tool)| tool.placement.searchable && !tool.is_builtin() && scope.has_tool(tool))
        .collect();
    if searchable.is_empty() {
        return Vec::new();
    }

    // Tools with the same name share one search.
    let mut tools_by_query = IndexMap::<String, Vec<ToolIndex>>::new();
    for &(position, tool) in &searchable {
        tools_by_query
            .entry(tool.own_name().to_owned())
            .or_default()
            .push(position);
    }
    for &(position, tool) in &searchable {
        tools_by_query
            .entry(tool.own_name().replace('_', " "))
            .or_default()
            .push(position);
    }

    let index = plan.corpus.index();
    let mut misses: Vec<(ToolIndex, Finding)> = Vec::from_iter(tools_by_query)
        .into_par_iter()
        .flat_map_iter(|(query, tools)| missed_by(plan, index, &query, &tools))
        .collect();
    let mut reported = FxHashSet::default();
    misses.retain(|(position, _)| reported.insert(*position));
    misses.into_iter().map(|(_, finding)| finding).collect()
}

/// Those of `tools` that a search for `query` can miss. Only these are ranked among all tools, which is slower.
fn missed_by(plan: &Plan, index: &Index, query: &str, tools: &[ToolIndex]) -> Vec<(ToolIndex, Finding)> {
    // There are hits beyond the limit only if they tie with the last one within it.
    let hits = index.top(query, DEFAULT_SEARCH_LIMIT);
    let tied_score = hits.get(DEFAULT_SEARCH_LIMIT).map(|hit| hit.score);
    let scores: FxHashMap<ToolIndex, f32> = hits
        .iter()
        .map(|hit| (plan.corpus.tool_of(hit.doc), hit.score))
        .collect();

    let mut misses = Vec::new();
    for &position in tools {
        let (brief, weight) = match scores.get(&position) {
            Some(&score) if Some(score) == tied_score => ("tied at the cut".to_owned(), 0),
            Some(_) => continue,
            None => match plan.corpus.standing(query, position) {
                Some(standing) => (format!("rank {}", grouped(standing.rank())), standing.rank()),
                None => ("no match".to_owned(), usize::MAX),
            },
        };
        let message =
            format!("a search for \"{query}\" returns {DEFAULT_SEARCH_LIMIT} tools at most, and can miss it: {brief}");
        let finding = Finding::of_tool(NAME_NOT_FOUND, &plan.tools[position], message);
        misses.push((position, finding.with_brief(brief).with_weight(weight)));
    }
    misses
}

/// Reports a server that the request does not name, or names without saying what it is for.
fn poor_announcement(plan: &Plan, server: &ServerPlan, tools: &[ToolIndex]) -> Option<Finding> {
    let tool = &plan.tools[tools[0]];
    let is_deferred = tool.granted.is_deferred();
    let is_announced = is_deferred && announces(plan, &tool.name.namespace);
    let is_search_source = is_deferred && plan.request.sources.is_some();

    if !is_announced && !is_search_source {
        let mut finding = Finding::of_server(SERVER_UNANNOUNCED, server, "nothing in the request names it");
        let feature = Feature::DeferredToolWorldState;
        if is_deferred && !plan.config.settings.feature(feature).value {
            finding.change = Some(SettingsChange::feature(&plan.config, feature, true));
        }
        return Some(finding.with_brief("not named in the request").with_weight(tools.len()));
    }

    if server.has_partial_list() {
        return None;
    }
    let first_line = summary(server.instructions());
    let finding = if first_line.is_empty() {
        let message = "it has no instructions, so the model learns only its name";
        Finding::of_server(SUMMARY_MISSING, server, message).with_brief("no instructions")
    } else if is_announced && is_only_a_heading(first_line) {
        let brief = format!("only the heading \"{}\"", head(first_line, 60));
        let message = format!("the model reads the first line of its instructions, and that is {brief}");
        Finding::of_server(SUMMARY_MISSING, server, message).with_brief(brief)
    } else {
        return None;
    };
    Some(finding.with_weight(tools.len()))
}

/// Whether the message that announces deferred tools has a row for this namespace.
fn announces(plan: &Plan, namespace: &str) -> bool {
    let Some(text) = &plan.request.announcement else {
        return false;
    };
    text.contains(&format!("\n- {namespace}:")) || text.contains(&format!("\n- {namespace}\n"))
}

fn is_only_a_heading(line: &str) -> bool {
    let is_short_label = line.ends_with(':') && line.split_whitespace().count() <= 4;
    line.starts_with('#') || is_short_label || !line.contains(char::is_alphanumeric)
}

/// Reports a server whose tools a script cannot print without Codex cutting the output.
fn cut_output(plan: &Plan, server: &ServerPlan, tools: &[ToolIndex]) -> Option<Finding> {
    if tools
        .iter()
        .any(|&position| plan.tools[position].reach() != Reach::Scriptable)
    {
        return None;
    }

    // Only the server's own tools are printed, because filtering all of `ALL_TOOLS` for each server is quadratic.
    let own_tools = AllTools::new(&plan.tools, tools, plan.declarer(), &plan.setup.release.behaviour);
    let match_all = Pattern::new("").ok()?;
    let printed = own_tools.filter(&match_all, plan.output_limits(), &|| true)?;
    if !printed.is_cut {
        return None;
    }

    let brief = format!(
        "{} of {} survive",
        printed.shown().count(),
        counted(tools.len(), "tool")
    );
    let bytes = grouped(printed.printed_bytes);
    let message = format!("printing its tools takes {bytes} bytes, and Codex cuts that: {brief}");
    Some(
        Finding::of_server(FILTER_CUT, server, message)
            .with_brief(brief)
            .with_weight(printed.printed_bytes),
    )
}

/// How many tools of a server have a term.
#[derive(Default)]
struct TermCounts {
    in_name: usize,
    in_name_or_description: usize,
}

/// Reports words of a server's instructions that would otherwise tell a few of its tools from the rest.
fn words_that_match_all(plan: &Plan, server: &ServerPlan, tools: &[ToolIndex]) -> Option<Finding> {
    if tools.len() <= DEFAULT_SEARCH_LIMIT || server.instructions().is_empty() {
        return None;
    }

    let counts = count_terms(plan, tools);
    let mut seen = distinct_terms(server.name());
    let mut telling_words = Vec::new();
    for word in index::words(server.instructions()) {
        let Some(term) = word.term() else { continue };
        let Some(count) = counts.get(&term) else { continue };
        let is_rare = count.in_name_or_description * 3 <= tools.len();
        if seen.insert(term) && count.in_name > 0 && is_rare {
            telling_words.push((word.text, count.in_name));
        }
    }
    if telling_words.is_empty() {
        return None;
    }

    telling_words.sort_by_key(|&(_, in_name)| Reverse(in_name));
    let words: Vec<String> = telling_words.into_iter().map(|(word, _)| word).collect();
    let examples = some_of(&words, 4);
    let message = format!(
        "these words match all of its {}: {examples}",
        counted(tools.len(), "tool")
    );
    Some(
        Finding::of_server(INSTRUCTIONS_MATCH_ALL, server, message)
            .with_brief(examples)
            .with_weight(words.len()),
    )
}

fn count_terms(plan: &Plan, tools: &[ToolIndex]) -> FxHashMap<Term, TermCounts> {
    let mut counts = FxHashMap::<Term, TermCounts>::default();
    for &position in tools {
        let tool = &plan.tools[position];
        let in_name = distinct_terms(tool.own_name());
        for &term in in_name.union(&distinct_terms(&tool.description())) {
            counts.entry(term).or_default().in_name_or_description += 1;
        }
        for term in in_name {
            counts.entry(term).or_default().in_name += 1;
        }
    }
    counts
}

fn distinct_terms(text: &str) -> FxHashSet<Term> {
    index::terms(&text.replace('_', " ")).into_iter().collect()
}
