//! What a request holds that providers other than OpenAI are known to refuse or ignore.
//!
//! A setting is offered only if a new plan is free of the hazard and loses no tool that is not built in.

use indexmap::IndexSet;

use super::Finding;
use super::kind::{
    PROVIDER_EMPTY_DESCRIPTION, PROVIDER_HOSTED_SEARCH, PROVIDER_LONG_NAME, PROVIDER_NAMESPACES, PROVIDER_SEARCH_ITEMS,
};
use crate::analysis::what_if::effects::{Changed, changed_tools};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::{Plan, RequestEntry};
use crate::engine::registry::Tool;
use crate::engine::release::{Feature, Reach};
use crate::engine::text::some_of;
use crate::engine::wire::FUNCTIONS;

const LONGEST_FLAT_NAME: usize = 64;

type Hazard = fn(&Plan) -> Vec<Finding>;

pub fn check(plan: &Plan) -> Vec<Finding> {
    if plan.config.provider.is_openai {
        return Vec::new();
    }
    let config = &plan.config;
    let deferred: IndexSet<&str> = plan
        .tools
        .iter()
        .filter(|tool| tool.placement.indexed)
        .map(|tool| &*tool.name.namespace)
        .collect();
    let undeferred = SettingsChange::direct_only(config, &Vec::from_iter(deferred));
    let only_scripts = SettingsChange::feature(config, Feature::CodeModeOnly, true);
    let plain_model = config
        .model
        .catalog
        .offered()
        .into_iter()
        .find(|model| !model.use_responses_lite);
    let plain_model = plain_model.map(|model| SettingsChange::set(config, &["model"], model.slug.as_str()));
    let hazards: [(Hazard, Vec<SettingsChange>); 5] = [
        (
            namespaces,
            vec![
                SettingsChange::set(config, &["agents", "enabled"], false),
                only_scripts.clone(),
            ],
        ),
        (search_items, vec![undeferred, only_scripts]),
        (empty_description, Vec::from_iter(plain_model)),
        (
            long_names,
            vec![SettingsChange::feature(config, Feature::NonPrefixedMcpToolNames, true)],
        ),
        (
            hosted_search,
            vec![SettingsChange::set(config, &["web_search"], "disabled")],
        ),
    ];
    let with_setting = |(hazard, candidates): (Hazard, Vec<SettingsChange>)| {
        let findings = hazard(plan);
        let change = candidates
            .into_iter()
            .find(|change| !findings.is_empty() && avoids(plan, change, hazard));
        findings
            .into_iter()
            .map(move |finding| finding.avoided_by(change.clone()))
    };
    hazards.into_iter().flat_map(with_setting).collect()
}

fn avoids(plan: &Plan, change: &SettingsChange, hazard: Hazard) -> bool {
    let after = Plan::new(change.what_if().apply(&plan.setup));
    let is_lost = |tool: &Changed| !tool.is_builtin && tool.changes_reach() && tool.after.reach == Reach::Unreachable;
    let loses_none = !changed_tools(plan, &after).iter().any(is_lost);
    loses_none && hazard(&after).is_empty() && !change.is_overruled(&plan.config)
}

/// The tools that travel inside a `namespace` spec: in the request, or in the output of a search.
fn in_namespaces(plan: &Plan) -> impl Iterator<Item = &Tool> {
    let listed = plan
        .request
        .entries
        .iter()
        .filter(|entry| matches!(entry, RequestEntry::Namespace(_)))
        .flat_map(RequestEntry::tools);
    let found = plan
        .tools
        .iter()
        .filter(|tool| tool.placement.indexed && plan.search_tool().placement.listed);
    listed.map(|&at| &plan.tools[at]).chain(found)
}

fn namespaces(plan: &Plan) -> Vec<Finding> {
    let names: IndexSet<&str> = in_namespaces(plan).map(|tool| &*tool.name.namespace).collect();
    let message = format!(
        "{} gets these as namespaces: {}",
        plan.config.provider.id.value,
        some_of(&Vec::from_iter(&names), 4)
    );
    Vec::from_iter((!names.is_empty()).then(|| Finding::new(PROVIDER_NAMESPACES, message)))
}

fn search_items(plan: &Plan) -> Vec<Finding> {
    let message = "the request lists tool_search, and no deferred tool can be found without it";
    Vec::from_iter(
        plan.search_tool()
            .placement
            .listed
            .then(|| Finding::new(PROVIDER_SEARCH_ITEMS, message)),
    )
}

fn empty_description(plan: &Plan) -> Vec<Finding> {
    let message = format!("Codex gathers plain tools in the namespace {FUNCTIONS}, whose description is \"\"");
    let is_sent = in_namespaces(plan).any(|tool| tool.name.is_plain());
    Vec::from_iter(is_sent.then(|| Finding::new(PROVIDER_EMPTY_DESCRIPTION, message)))
}

fn long_names(plan: &Plan) -> Vec<Finding> {
    let named = in_namespaces(plan).map(|tool| (tool, tool.name.joined()));
    let findings = named
        .filter(|(_, name)| name.len() > LONGEST_FLAT_NAME)
        .map(|(tool, name)| {
            let brief = format!("{} characters", name.len());
            Finding::of_tool(PROVIDER_LONG_NAME, tool, format!("{name} has {brief}")).in_brief(brief, name.len())
        });
    findings.collect()
}

fn hosted_search(plan: &Plan) -> Vec<Finding> {
    let message = format!(
        "the request lists web_search, which {} has to run itself",
        plan.config.provider.id.value
    );
    Vec::from_iter(
        plan.hosted_search()
            .placement
            .listed
            .then(|| Finding::new(PROVIDER_HOSTED_SEARCH, message)),
    )
}
