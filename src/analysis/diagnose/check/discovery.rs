//! What makes a reachable tool hard to come by, in the ways that this model looks for tools.

use std::cmp::Reverse;

use indexmap::IndexMap;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::kind::{
    FILTER_CUT, INSTRUCTIONS_MATCH_ALL, NAME_NOT_FOUND, SERVER_UNANNOUNCED, SUMMARY_MISSING, TYPE_UNKNOWN,
};
use super::{Finding, tools_by_server};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::code_mode::{AllTools, Pattern};
use crate::engine::plan::{Plan, summary};
use crate::engine::registry::{ServerPlan, Tool, ToolIndex};
use crate::engine::release::limits::DEFAULT_SEARCH_LIMIT;
use crate::engine::release::{Feature, Reach};
use crate::engine::search::index::{self, Term};
use crate::engine::text::{counted, grouped, head, some_of};

/// No shorter schema gives a type that Codex finds too long.
const SHORTEST_LONG_SCHEMA: usize = 500;

pub fn check(plan: &Plan) -> Vec<Finding> {
    let mut findings = unfound_names(plan);
    let nested = plan.nested.par_iter().map(|&at| &plan.tools[at]);
    findings.par_extend(nested.filter_map(|tool| unknown_type(plan, tool)));
    findings.par_extend(
        tools_by_server(plan)
            .into_par_iter()
            .flat_map_iter(|(server, mut tools)| {
                tools.retain(|&at| matches!(plan.tools[at].reach(), Reach::Searchable | Reach::Scriptable));
                let checks = [announcement, cut_output, shared_words].into_iter();
                checks
                    .filter(|_| !tools.is_empty())
                    .filter_map(|check| check(plan, server, &tools))
                    .collect::<Vec<_>>()
            }),
    );
    findings
}

/// Tries each name as it is, then as words. Tools of one name share a search, and only its misses are ranked in full.
fn unfound_names(plan: &Plan) -> Vec<Finding> {
    let tools =
        || ToolIndex::enumerate(&plan.tools).filter(|(_, tool)| tool.placement.searchable && !tool.is_builtin());
    let mut names = IndexMap::<String, Vec<ToolIndex>>::new();
    for spelling in [str::to_owned, |name: &str| name.replace('_', " ")] {
        for (at, tool) in tools() {
            names.entry(spelling(tool.own_name())).or_default().push(at);
        }
    }
    if names.is_empty() {
        return Vec::new();
    }
    let index = plan.corpus.index();
    let missed = Vec::from_iter(names).into_par_iter().flat_map_iter(|(name, tools)| {
        let hits = index.top(&name, DEFAULT_SEARCH_LIMIT);
        let last = hits
            .last()
            .map(|hit| hit.score)
            .filter(|_| hits.len() > DEFAULT_SEARCH_LIMIT);
        let scores: FxHashMap<ToolIndex, f32> = hits
            .iter()
            .map(|hit| (plan.corpus.tool_of(hit.doc), hit.score))
            .collect();
        let findings = tools.into_iter().filter_map(move |at| {
            let (brief, weight) = match scores.get(&at) {
                Some(&score) if Some(score) == last => ("tied at the cut".to_owned(), 0),
                Some(_) => return None,
                None => match plan.corpus.standing(&name, at) {
                    Some(standing) => (format!("rank {}", grouped(standing.rank())), standing.rank()),
                    None => ("no match".to_owned(), usize::MAX),
                },
            };
            let message = format!(
                "a search for \"{name}\" returns {DEFAULT_SEARCH_LIMIT} tools at most, and can miss it: {brief}"
            );
            Some((
                at,
                Finding::of_tool(NAME_NOT_FOUND, &plan.tools[at], message).in_brief(brief, weight),
            ))
        });
        findings.collect::<Vec<_>>()
    });
    let mut reported = FxHashSet::default();
    missed
        .collect::<Vec<_>>()
        .into_iter()
        .filter_map(|(at, finding)| reported.insert(at).then_some(finding))
        .collect()
}

fn unknown_type(plan: &Plan, tool: &Tool) -> Option<Finding> {
    let size = tool.schema.as_ref()?.as_ref().ok()?.schema.json().len();
    let is_unknown = size >= SHORTEST_LONG_SCHEMA && plan.declarer().input_type(tool) == "unknown";
    is_unknown.then(|| {
        Finding::of_tool(
            TYPE_UNKNOWN,
            tool,
            "its declaration takes `args: unknown`, so a script must guess them",
        )
    })
}

fn announcement(plan: &Plan, server: &ServerPlan, tools: &[ToolIndex]) -> Option<Finding> {
    let tool = &plan.tools[tools[0]];
    let is_deferred = tool.granted.is_deferred();
    let row = |text: &String| {
        [":", "\n"]
            .iter()
            .any(|end| text.contains(&format!("\n- {}{end}", tool.name.namespace)))
    };
    let has_row = is_deferred && plan.request.announcement.as_ref().is_some_and(row);
    let is_a_source = is_deferred && plan.request.sources.is_some();
    if !has_row && !is_a_source {
        let flag = Feature::DeferredToolWorldState;
        let change = (is_deferred && !plan.config.settings.feature(flag).value)
            .then(|| SettingsChange::feature(&plan.config, flag, true));
        let finding = Finding::of_server(SERVER_UNANNOUNCED, server, "nothing in the request names it");
        return Some(
            finding
                .in_brief("not named in the request", tools.len())
                .avoided_by(change),
        );
    }
    let line = summary(server.instructions());
    let is_heading = line.starts_with('#') || (line.ends_with(':') && line.split_whitespace().count() <= 4);
    let (message, brief) = if line.is_empty() {
        (
            "it has no instructions, so the model learns only its name".to_owned(),
            "no instructions".to_owned(),
        )
    } else if has_row && (is_heading || !line.contains(char::is_alphanumeric)) {
        let brief = format!("only the heading \"{}\"", head(line, 60));
        (
            format!("the model reads the first line of its instructions, and that is {brief}"),
            brief,
        )
    } else {
        return None;
    };
    Some(Finding::of_server(SUMMARY_MISSING, server, message).in_brief(brief, tools.len()))
}

/// Prints only the server's own entries, since filtering all of `ALL_TOOLS` for each server would be quadratic.
fn cut_output(plan: &Plan, server: &ServerPlan, tools: &[ToolIndex]) -> Option<Finding> {
    let only_scripts = tools.iter().all(|&at| plan.tools[at].reach() == Reach::Scriptable);
    let own = AllTools::new(
        &plan.tools,
        only_scripts.then_some(tools)?,
        plan.declarer(),
        &plan.setup.release.behaviour,
    );
    let printed = own
        .filter(&Pattern::new("").ok()?, plan.output_limits(), &|| true)
        .filter(|printed| printed.is_cut)?;
    let brief = format!(
        "{} of {} survive",
        printed.shown().count(),
        counted(tools.len(), "tool")
    );
    let message = format!(
        "printing its tools takes {} bytes, and Codex cuts that: {brief}",
        grouped(printed.printed_bytes)
    );
    Some(Finding::of_server(FILTER_CUT, server, message).in_brief(brief, printed.printed_bytes))
}

/// Words of the instructions that would otherwise tell a few of the server's tools from the rest.
fn shared_words(plan: &Plan, server: &ServerPlan, tools: &[ToolIndex]) -> Option<Finding> {
    if tools.len() <= DEFAULT_SEARCH_LIMIT || server.instructions().is_empty() {
        return None;
    }
    let terms = |text: &str| {
        index::terms(&text.replace('_', " "))
            .into_iter()
            .collect::<FxHashSet<Term>>()
    };
    let (mut in_names, mut in_own_text) = (FxHashMap::<Term, usize>::default(), FxHashMap::<Term, usize>::default());
    for tool in tools.iter().map(|&at| &plan.tools[at]) {
        let name = terms(tool.own_name());
        name.union(&terms(&tool.description()))
            .for_each(|&term| *in_own_text.entry(term).or_default() += 1);
        name.into_iter()
            .for_each(|term| *in_names.entry(term).or_default() += 1);
    }
    let mut seen = terms(server.name());
    let words = index::words(server.instructions()).into_iter().filter_map(|word| {
        let term = word.term().filter(|&term| seen.insert(term))?;
        Some((
            *in_names.get(&term).filter(|_| in_own_text[&term] * 3 <= tools.len())?,
            word.text,
        ))
    });
    let mut words: Vec<_> = words.collect();
    words.sort_by_key(|&(names, _)| Reverse(names));
    let words: Vec<String> = words.into_iter().map(|(_, word)| word).collect();
    let (named, all) = (some_of(&words, 4), counted(tools.len(), "tool"));
    let finding = Finding::of_server(
        INSTRUCTIONS_MATCH_ALL,
        server,
        format!("these words match all of its {all}: {named}"),
    );
    (!words.is_empty()).then(|| finding.in_brief(named, words.len()))
}
