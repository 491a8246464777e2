//! Checks a request for things that providers other than OpenAI are known to refuse or ignore.
//!
//! A setting is offered only if a new plan is free of the hazard, and loses no tool of the user's but one that is
//! itself the hazard. If it brings another hazard, the finding says so.

use std::sync::Arc;

use indexmap::IndexSet;

use super::finding::{Finding, MANY_TOKENS};
use super::kind::{
    PROVIDER_CUSTOM_TOOLS, PROVIDER_EMPTY_DESCRIPTION, PROVIDER_HOSTED_SEARCH, PROVIDER_LONG_NAME, PROVIDER_NAMESPACES,
    PROVIDER_SCHEMA_ROOT, PROVIDER_SEARCH_ITEMS,
};
use crate::analysis::what_if::effects::{changed_tools, replan};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::history::refused::root_fault;
use crate::engine::input::LayerKind;
use crate::engine::plan::{Plan, RequestEntry};
use crate::engine::registry::Tool;
use crate::engine::release::{Feature, Reach};
use crate::engine::text::{counted, some_of};
use crate::engine::wire::FUNCTIONS;
use crate::engine::wire::schema::COMPOSITIONS;

const MAX_FLAT_NAME_LENGTH: usize = 64;

/// One kind of trouble.
struct Hazard {
    find: fn(&Plan) -> Vec<Finding>,
    /// The settings that may avoid it, best first.
    candidates: fn(&Plan) -> Vec<SettingsChange>,
    /// What Codex sends, in words that follow "sends".
    what: &'static str,
}

const HAZARDS: [Hazard; 7] = [
    Hazard {
        find: namespaces,
        candidates: |plan| {
            vec![
                SettingsChange::set(&plan.config, &["agents", "enabled"], false),
                only_scripts(plan),
            ]
        },
        what: "tools of the type `namespace`",
    },
    Hazard {
        find: search_items,
        candidates: |plan| vec![list_deferred_tools(plan), only_scripts(plan)],
        what: "`tool_search`",
    },
    Hazard {
        find: empty_description,
        candidates: |plan| Vec::from_iter(use_model_without_lite(plan)),
        what: "a namespace without a description",
    },
    Hazard {
        find: custom_tools,
        candidates: |_| Vec::new(),
        what: "a tool of the type `custom`",
    },
    Hazard {
        find: schema_roots,
        candidates: |plan| Vec::from_iter(disable_odd_roots(plan)),
        what: "a schema whose root is not a plain object",
    },
    Hazard {
        find: long_names,
        candidates: |plan| {
            vec![SettingsChange::feature(
                &plan.config,
                Feature::NonPrefixedMcpToolNames,
                true,
            )]
        },
        what: "a name that is too long when joined to its namespace",
    },
    Hazard {
        find: hosted_search,
        candidates: |plan| vec![SettingsChange::set(&plan.config, &["web_search"], "disabled")],
        what: "the hosted `web_search`",
    },
];

pub fn check(plan: &Plan) -> Vec<Finding> {
    if !plan.config.provider.is_openai {
        return HAZARDS.iter().flat_map(|hazard| check_hazard(plan, hazard)).collect();
    }
    // The author of a server does not know which providers its users have.
    if plan
        .config
        .layers
        .iter()
        .any(|used| used.layer.kind == LayerKind::Assumed)
    {
        return schema_roots(plan);
    }
    Vec::new()
}

/// A sentence on what a change makes Codex send that the provider may refuse, if there is anything new.
pub fn new_hazards(before: &Plan, after: &Plan) -> Option<String> {
    let provider = &after.config.provider;
    if provider.is_openai {
        return None;
    }

    let mut new = Vec::new();
    for hazard in &HAZARDS {
        if (hazard.find)(before).is_empty() && !(hazard.find)(after).is_empty() {
            new.push(hazard.what);
        }
    }
    // Losing `exec` loses every tool, so it is news even if another custom tool was sent before.
    let sends_exec = |plan: &Plan| {
        plan.tools
            .iter()
            .any(|tool| tool.placement.listed && plan.is_exec(tool))
    };
    if sends_exec(after) && !sends_exec(before) {
        new.retain(|what| !what.contains("`custom`"));
        new.push("`exec` as a tool of the type `custom`");
    }

    if new.is_empty() {
        return None;
    }
    let sent = new.join(" and ");
    Some(format!(
        "Codex then sends {sent}, which {} may refuse or skip.",
        provider.id.value
    ))
}

/// The findings of one hazard, each with the first candidate that avoids it.
fn check_hazard(plan: &Plan, hazard: &Hazard) -> Vec<Finding> {
    let mut findings = (hazard.find)(plan);
    if findings.is_empty() {
        return findings;
    }

    for change in (hazard.candidates)(plan) {
        let after = replan(plan, &change.what_if());
        if change.is_overruled(&plan.config) || !(hazard.find)(&after).is_empty() {
            continue;
        }
        let is_blamed = |id: &Arc<str>| {
            findings[0].kind == PROVIDER_SCHEMA_ROOT && findings.iter().any(|finding| finding.tool.as_ref() == Some(id))
        };
        let mut changed = changed_tools(plan, &after).into_iter();
        if changed.any(|tool| !tool.is_builtin && tool.is_lost() && !is_blamed(&tool.id)) {
            continue;
        }

        let tokens = after.request_tokens().saturating_sub(plan.request_tokens());
        let mut catches = Vec::from_iter(new_hazards(plan, &after));
        if tokens >= MANY_TOKENS {
            catches.push(format!("It adds {} to every request.", counted(tokens, "token")));
        }
        for finding in &mut findings {
            finding.change = Some(change.clone());
            finding.added_tokens = tokens;
            if !catches.is_empty() {
                finding.catch = Some(catches.join(" "));
            }
        }
        break;
    }
    findings
}

fn only_scripts(plan: &Plan) -> SettingsChange {
    SettingsChange::feature(&plan.config, Feature::CodeModeOnly, true)
}

fn disable_odd_roots(plan: &Plan) -> Option<SettingsChange> {
    let mut tools = tools_sent_as_json(plan);
    tools.retain(|tool| odd_root(tool).is_some());

    let mut change = SettingsChange::default();
    for of_one_server in tools.chunk_by(|a, b| a.source() == b.source()) {
        let names: Vec<&str> = of_one_server.iter().map(|tool| tool.own_name()).collect();
        change = change.and(&SettingsChange::disable_tools(
            &plan.config,
            &of_one_server[0].server()?.config,
            &names,
        ));
    }
    Some(change)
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

/// The tools whose schemas the provider reads: in the request, or in the output of a search.
fn tools_sent_as_json(plan: &Plan) -> Vec<&Tool> {
    let has_search = plan.search_tool().placement.listed;
    let is_sent = |tool: &&Tool| tool.placement.listed || (has_search && tool.placement.indexed);
    plan.tools.iter().filter(is_sent).collect()
}

fn ids<'a>(tools: impl IntoIterator<Item = &'a Tool>) -> Vec<Arc<str>> {
    tools.into_iter().map(|tool| tool.id.clone()).collect()
}

/// The ids of `carriers`, and of the tools that the model reaches only through one of them.
fn with_dependants(plan: &Plan, carriers: &[&Tool]) -> Vec<Arc<str>> {
    let mut affected = ids(carriers.iter().copied());
    if carriers.iter().any(|tool| plan.is_exec(tool)) {
        let needs_exec = |tool: &&Tool| matches!(tool.reach(), Reach::Declared | Reach::Scriptable);
        affected.extend(ids(plan.tools.iter().filter(needs_exec)));
    }
    affected
}

fn namespaces(plan: &Plan) -> Vec<Finding> {
    let tools = tools_in_namespaces(plan);
    let names: IndexSet<&str> = tools.iter().map(|tool| &*tool.name.namespace).collect();
    if names.is_empty() {
        return Vec::new();
    }
    let provider = &plan.config.provider.id.value;
    let examples = some_of(&Vec::from_iter(names), 4);
    let message = format!("{provider} gets these as namespaces: {examples}");
    vec![Finding::new(PROVIDER_NAMESPACES, message).bearing_on(with_dependants(plan, &tools))]
}

fn search_items(plan: &Plan) -> Vec<Finding> {
    let search = plan.search_tool();
    if !search.placement.listed {
        return Vec::new();
    }
    let message = "the request lists tool_search, and no deferred tool can be found without it";
    let deferred = plan.tools.iter().filter(|tool| tool.placement.searchable);
    vec![Finding::new(PROVIDER_SEARCH_ITEMS, message).bearing_on(ids(deferred.chain([search])))]
}

fn empty_description(plan: &Plan) -> Vec<Finding> {
    let mut plain_tools = tools_in_namespaces(plan);
    plain_tools.retain(|tool| tool.name.is_plain());
    if plain_tools.is_empty() {
        return Vec::new();
    }

    let mut message = format!("Codex gathers plain tools in the namespace {FUNCTIONS}, whose description is \"\"");
    if plan.config.lite.value {
        message += &format!(", because of {}", plan.config.lite.origin);
    }
    vec![Finding::new(PROVIDER_EMPTY_DESCRIPTION, message).bearing_on(with_dependants(plan, &plain_tools))]
}

fn custom_tools(plan: &Plan) -> Vec<Finding> {
    let mut tools = tools_sent_as_json(plan);
    tools.retain(|tool| tool.grammar().is_some());
    if tools.is_empty() {
        return Vec::new();
    }
    let provider = &plan.config.provider.id.value;
    let names = some_of(&ids(tools.iter().copied()), 4);
    let message = format!("{provider} gets these with the type `custom`, and not as functions: {names}");
    vec![Finding::new(PROVIDER_CUSTOM_TOOLS, message).bearing_on(with_dependants(plan, &tools))]
}

fn schema_roots(plan: &Plan) -> Vec<Finding> {
    let mut findings = Vec::new();
    for tool in tools_sent_as_json(plan) {
        if let Some(brief) = odd_root(tool) {
            let message = format!("its schema has {brief} at the root, where providers want a plain object");
            findings.push(Finding::of_tool(PROVIDER_SCHEMA_ROOT, tool, message).with_brief(brief));
        }
    }
    findings
}

/// What the root of the schema that Codex sends has in place of, or beside, the type `object`.
fn odd_root(tool: &Tool) -> Option<String> {
    let Some(Ok(converted)) = &tool.schema else {
        return None;
    };
    match root_fault(&converted.schema.parse())? {
        union if COMPOSITIONS.contains(&union) => Some(format!("the union `{union}`")),
        other => Some(other.to_owned()),
    }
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
    vec![Finding::new(PROVIDER_HOSTED_SEARCH, message).bearing_on(ids([plan.hosted_search()]))]
}
