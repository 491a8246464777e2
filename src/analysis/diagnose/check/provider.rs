//! Checks a request for things that providers other than OpenAI are known to refuse or ignore.
//!
//! A setting is offered only if a new plan is free of the hazard, and loses no tool but built-in ones.

use indexmap::IndexSet;

use super::finding::Finding;
use super::kind::{
    PROVIDER_EMPTY_DESCRIPTION, PROVIDER_HOSTED_SEARCH, PROVIDER_LONG_NAME, PROVIDER_NAMESPACES, PROVIDER_SEARCH_ITEMS,
};
use crate::analysis::what_if::effects::{changed_tools, replan};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::{Plan, RequestEntry};
use crate::engine::registry::Tool;
use crate::engine::release::Feature;
use crate::engine::text::some_of;
use crate::engine::wire::FUNCTIONS;

const MAX_FLAT_NAME_LENGTH: usize = 64;

/// Finds one kind of trouble in a plan.
type Hazard = fn(&Plan) -> Vec<Finding>;

pub fn check(plan: &Plan) -> Vec<Finding> {
    let config = &plan.config;
    if config.provider.is_openai {
        return Vec::new();
    }

    let only_scripts = SettingsChange::feature(config, Feature::CodeModeOnly, true);
    let no_agents = SettingsChange::set(config, &["agents", "enabled"], false);
    let no_prefixes = SettingsChange::feature(config, Feature::NonPrefixedMcpToolNames, true);
    let no_web_search = SettingsChange::set(config, &["web_search"], "disabled");

    let mut findings = Vec::new();
    findings.extend(check_hazard(plan, namespaces, &[no_agents, only_scripts.clone()]));
    findings.extend(check_hazard(
        plan,
        search_items,
        &[list_deferred_tools(plan), only_scripts],
    ));
    findings.extend(check_hazard(
        plan,
        empty_description,
        use_model_without_lite(plan).as_slice(),
    ));
    findings.extend(check_hazard(plan, long_names, &[no_prefixes]));
    findings.extend(check_hazard(plan, hosted_search, &[no_web_search]));
    findings
}

/// The findings of one hazard, each with the first of `candidates` that avoids it.
fn check_hazard(plan: &Plan, hazard: Hazard, candidates: &[SettingsChange]) -> Vec<Finding> {
    let mut findings = hazard(plan);
    if findings.is_empty() {
        return findings;
    }
    let change = candidates.iter().find(|change| avoids(plan, change, hazard));
    for finding in &mut findings {
        finding.change = change.cloned();
    }
    findings
}

fn avoids(plan: &Plan, change: &SettingsChange, hazard: Hazard) -> bool {
    let after = replan(plan, &change.what_if());
    let loses_a_tool = changed_tools(plan, &after)
        .iter()
        .any(|tool| !tool.is_builtin && tool.is_lost());
    !loses_a_tool && hazard(&after).is_empty() && !change.is_overruled(&plan.config)
}

fn list_deferred_tools(plan: &Plan) -> SettingsChange {
    let deferred = plan.tools.iter().filter(|tool| tool.placement.indexed);
    let namespaces: IndexSet<&str> = deferred.map(|tool| &*tool.name.namespace).collect();
    SettingsChange::direct_only(&plan.config, &Vec::from_iter(namespaces))
}

fn use_model_without_lite(plan: &Plan) -> Option<SettingsChange> {
    let offered = plan.config.model.catalog.offered();
    let model = offered.iter().find(|model| !model.use_responses_lite)?;
    Some(SettingsChange::set(&plan.config, &["model"], model.slug.as_str()))
}

/// The tools that travel inside a `namespace` spec: in the request, or in the output of a search.
fn tools_in_namespaces(plan: &Plan) -> Vec<&Tool> {
    let mut tools = Vec::new();
    for entry in &plan.request.entries {
        if matches!(entry, RequestEntry::Namespace(_)) {
            tools.extend(entry.tools().iter().map(|&position| &plan.tools[position]));
        }
    }
    if plan.search_tool().placement.listed {
        tools.extend(plan.tools.iter().filter(|tool| tool.placement.indexed));
    }
    tools
}

fn namespaces(plan: &Plan) -> Vec<Finding> {
    let names: IndexSet<&str> = tools_in_namespaces(plan)
        .into_iter()
        .map(|tool| &*tool.name.namespace)
        .collect();
    if names.is_empty() {
        return Vec::new();
    }
    let provider = &plan.config.provider.id.value;
    let examples = some_of(&Vec::from_iter(names), 4);
    vec![Finding::new(
        PROVIDER_NAMESPACES,
        format!("{provider} gets these as namespaces: {examples}"),
    )]
}

fn search_items(plan: &Plan) -> Vec<Finding> {
    if !plan.search_tool().placement.listed {
        return Vec::new();
    }
    let message = "the request lists tool_search, and no deferred tool can be found without it";
    vec![Finding::new(PROVIDER_SEARCH_ITEMS, message)]
}

fn empty_description(plan: &Plan) -> Vec<Finding> {
    if !tools_in_namespaces(plan).iter().any(|tool| tool.name.is_plain()) {
        return Vec::new();
    }
    let message = format!("Codex gathers plain tools in the namespace {FUNCTIONS}, whose description is \"\"");
    vec![Finding::new(PROVIDER_EMPTY_DESCRIPTION, message)]
}

fn long_names(plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for tool in tools_in_namespaces(plan) {
        let name = tool.name.joined();
        if name.len() > MAX_FLAT_NAME_LENGTH {
            let brief = format!("{} characters", name.len());
            let finding = Finding::of_tool(PROVIDER_LONG_NAME, tool, format!("{name} has {brief}"));
            findings.push(finding.with_brief(brief).with_weight(name.len()));
        }
    }
    findings
}

fn hosted_search(plan: &Plan) -> Vec<Finding> {
    if !plan.hosted_search().placement.listed {
        return Vec::new();
    }
    let provider = &plan.config.provider.id.value;
    let message = format!("the request lists web_search, which {provider} has to run itself");
    vec![Finding::new(PROVIDER_HOSTED_SEARCH, message)]
}
