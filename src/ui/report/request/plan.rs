//! The plan: what the request lists, and where every other tool is.

use std::collections::BTreeMap;

use crate::engine::plan::{Plan, RequestEntry, Unseen, Way, cost};
use crate::engine::registry::{Status, Tool, ToolKind};
use crate::engine::release::{Exposure, Reach};
use crate::engine::text::{counted, grouped, some_of};
use crate::engine::wire::Spec;
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role, Table};
use crate::ui::report::stand_in;

/// How many tools are named in the row of a namespace, in the list of declared tools, and in a row of the registry.
const MAX_NAMESPACE_NAMES: usize = 6;
const MAX_DECLARED_NAMES: usize = 40;
const MAX_REGISTRY_NAMES: usize = 3;
/// The summary of a source is cut to this many columns.
const MAX_SOURCE_WIDTH: usize = 110;

/// What the tools in one row of the registry have in common. Rows are sorted by these fields.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RegistryRow<'a> {
    status: Status,
    exposure: Option<Exposure>,
    reach: Reach,
    source: &'a str,
    /// Why the tools are unreachable, if they are.
    obstacle: Option<String>,
}

/// The model, the Codex release and the main settings, on one line.
pub fn headline(plan: &Plan) -> Line {
    let mut line = Line::new();
    for (index, part) in plan.headline().iter().enumerate() {
        if index == 0 {
            line = line.with(Role::Heading, part);
        } else {
            line = line.dim(" · ").text(part);
        }
    }
    line
}

/// Why Codex would send no request, what is missing from the plan, and what toolscope had to assume.
pub fn caveats(plan: &Plan) -> Vec<(Role, String)> {
    let mut caveats = Vec::new();
    for refusal in plan.refusals() {
        caveats.push((Role::Error, refusal.clone()));
    }
    for gap in plan.gaps() {
        caveats.push((Role::Warning, gap));
    }
    for assumption in plan.assumptions() {
        caveats.push((Role::Dim, assumption));
    }
    caveats
}

/// A heading and the places that may hold tools which the plan lacks. The page is empty if there are none.
pub fn unseen_places(heading: &str, places: &[Unseen]) -> Page {
    let mut list = Page::new();
    for place in places {
        let what = format!(": {}. To see its tools, {}.", place.why, place.how_to_see);
        list.item(mark(Role::Warning), Line::of(Role::Name, &place.source).text(what));
    }

    let mut page = Page::new();
    if !places.is_empty() {
        page.section(heading, list);
    }
    page
}

/// The headline and the caveats, with which a command's report opens.
pub fn preface(plan: &Plan) -> Page {
    let mut page = Page::of(headline(plan));
    for (role, text) in caveats(plan) {
        page.item(mark(role), Line::of(role, text));
    }
    page
}

/// The preface of `own`, the user's plan. If its model cannot find tools in this way, a line says that the report is
/// about the model of `used` instead.
pub fn preface_for_way(own: &Plan, used: &Plan, way: Way) -> Page {
    let mut page = preface(own);
    page.append(other_model_note(own, used, way));
    page
}

/// That line by itself. The page is empty if the user's own model has the way.
pub fn other_model_note(own: &Plan, used: &Plan, way: Way) -> Page {
    let mut page = Page::new();
    if !own.has(way) {
        let own_model = &own.config.model.name.value;
        let used_model = &used.config.model.name.value;
        let lack = stand_in::lack(way);
        let text = format!("{own_model} {lack} here, so this is what {used_model} would get.");
        page.item(Line::of(Role::WhatIf, "What-if:"), text);
    }
    page
}

/// The whole report of `toolscope plan`.
pub fn plan(plan: &Plan) -> Page {
    let mut page = preface(plan);

    let listed = counted(listed_count(plan), "tool");
    let tokens = counted(plan.request_tokens(), "token");
    let title = format!("Model sees: {listed} in `{}`, about {tokens}", plan.layout());
    page.section(title, request_entries(plan));

    if let Some(sources) = &plan.request.sources {
        page.section("Sources of tool_search", source_summaries(sources));
    }
    if let Some(announcement) = &plan.request.announcement {
        page.section("Announced", source_summaries(announcement));
    }

    let declared: Vec<_> = plan.declared().map(|tool| tool.name.nested()).collect();
    if !declared.is_empty() {
        page.section("Declared in exec", Page::of(some_of(&declared, MAX_DECLARED_NAMES)));
    }

    page.section("Registry", registry(plan));
    page.gap().note(cost::LEFT_OUT);
    page
}

/// How many tools the request lists, counting those inside namespaces.
pub fn listed_count(plan: &Plan) -> usize {
    plan.request.entries.iter().map(|entry| entry.tools().len()).sum()
}

/// The tools that a listing of the registry shows: those that were offered to it, whether or not Codex kept them.
pub fn registry_tools(plan: &Plan) -> impl Iterator<Item = &Tool> {
    plan.tools
        .iter()
        .filter(|tool| tool.status != Status::Absent && !matches!(tool.kind, ToolKind::Hosted))
}

/// A few words on what kind of tool this is.
pub fn tool_summary(plan: &Plan, tool: &Tool) -> String {
    match tool.kind {
        ToolKind::Hosted => format!("hosted, {}", web_fields(plan).join(", ")),
        ToolKind::Search(_) => format!("searches {}", counted(plan.corpus.len(), "deferred tool")),
        _ if plan.is_exec(tool) => {
            let declared = plan.declared().count();
            let callable = grouped(plan.nested.len());
            format!("custom: declares {declared}, scripts can call {callable}")
        }
        _ if tool.grammar().is_some() => "custom".into(),
        _ => "function".into(),
    }
}

/// The fields in the spec of the hosted web search, each as `name: value`.
pub fn web_fields(plan: &Plan) -> Vec<String> {
    let spec = serde_json::json!(Spec::WebSearch(plan.config.web.spec.clone()));
    let Some(fields) = spec.as_object() else {
        return Vec::new();
    };
    fields
        .iter()
        .filter(|(name, _)| *name != "type")
        .map(|(name, value)| format!("{name}: {value}"))
        .collect()
}

/// The first reason that blocks a tool.
pub fn obstacle(tool: &Tool) -> Option<String> {
    let step = tool.trail().find(|step| step.blocks())?;
    Some(step.reason.to_string())
}

/// The first line of each item, if `text` has a list, or else every line. An item may go on for pages of instructions.
pub fn list_lines(text: &str) -> impl Iterator<Item = &str> {
    let is_list = text.lines().any(|line| line.starts_with("- "));
    text.lines().filter(move |line| !is_list || line.starts_with("- "))
}

fn request_entries(plan: &Plan) -> Page {
    let mut table = Table::new(&[]).right_aligned(&[0]);
    for (position, entry) in plan.request.entries.iter().enumerate() {
        let position = Line::of(Role::Dim, position.to_string());
        let first = &plan.tools[entry.tools()[0]];
        match entry {
            RequestEntry::Tool(_) => {
                let summary = tool_summary(plan, first);
                table.row([position, Line::of(Role::Name, &first.name.name), summary.into()]);
            }
            RequestEntry::Namespace(members) => {
                let names: Vec<&str> = members.iter().map(|&index| &*plan.tools[index].name.name).collect();
                let summary = format!("namespace: {}", some_of(&names, MAX_NAMESPACE_NAMES));
                table.row([position, Line::of(Role::Name, &first.name.namespace), summary.into()]);
            }
        }
    }

    let mut page = Page::from(table);
    if let Some(reason) = obstacle(plan.hosted_search()) {
        page.note(format!("no web_search: {reason}"));
    }
    page
}

fn source_summaries(text: &str) -> Page {
    let mut page = Page::new();
    for line in list_lines(text) {
        page.line(Line::from(line).clipped(MAX_SOURCE_WIDTH));
    }
    page
}

fn registry(plan: &Plan) -> Table {
    let mut rows = BTreeMap::<RegistryRow, Vec<&str>>::new();
    for tool in registry_tools(plan) {
        let reach = tool.reach();
        let row = RegistryRow {
            status: tool.status,
            exposure: tool.exposure(),
            reach,
            source: tool.source(),
            obstacle: if reach == Reach::Unreachable {
                obstacle(tool)
            } else {
                None
            },
        };
        rows.entry(row).or_default().push(tool.short_name());
    }

    let mut table = Table::new(&["exposure", "reach", "source", "", "tools"]).right_aligned(&[3]);
    for (row, names) in rows {
        let mut tools = Line::from(some_of(&names, MAX_REGISTRY_NAMES));
        if let Some(obstacle) = row.obstacle {
            tools = tools.dim(format!(" ({obstacle})"));
        }
        table.row([
            row.exposure.map_or("removed", |exposure| exposure.word()).into(),
            Line::of(row.reach.into(), row.reach.word()),
            Line::of(Role::Name, row.source),
            Line::of(Role::Accent, grouped(names.len())),
            tools,
        ]);
    }
    table
}
