//! The plan: what the request lists, and where every other tool is.

use std::collections::BTreeMap;

use crate::engine::plan::{Plan, RequestEntry, Way, cost};
use crate::engine::registry::{Status, Tool, ToolKind};
use crate::engine::release::Reach;
use crate::engine::text::{counted, grouped, some_of};
use crate::engine::wire::Spec;
pub use crate::ui::report::mark;
use crate::ui::report::page::{Line, Page, Role, Table};

/// How many of a group's tools are named.
const NAMED: usize = 6;

pub fn headline(plan: &Plan) -> Line {
    let mut parts = plan.headline().into_iter();
    let model = Line::of(Role::Heading, parts.next().unwrap_or_default());
    parts.fold(model, |line, part| line.dim(" · ").text(part))
}

/// Why Codex would send nothing, what is missing from the plan, and what toolscope had to assume.
pub fn caveats(plan: &Plan) -> Vec<(Role, String)> {
    let kinds = [
        (Role::Error, plan.refusals()),
        (Role::Warning, plan.losses()),
        (Role::Dim, plan.assumptions()),
    ];
    kinds
        .into_iter()
        .flat_map(|(role, texts)| texts.into_iter().map(move |text| (role, text)))
        .collect()
}

/// The headline and the caveats, with which a command's report opens.
pub fn preface(plan: &Plan) -> Page {
    let mut page = Page::new();
    page.line(headline(plan));
    for (role, text) in caveats(plan) {
        page.item(mark(role), Line::of(role, text));
    }
    page
}

/// The same, for a command that had to plan `used` because the model of `own` does not find tools in that way.
pub fn preface_for_way(own: &Plan, used: &Plan, way: Way) -> Page {
    let mut page = preface(own);
    if !own.has(way) {
        let lack = if way == Way::Search {
            "has no tool_search"
        } else {
            "runs no scripts"
        };
        let (own, used) = (&own.config.model.name.value, &used.config.model.name.value);
        page.item(
            Line::of(Role::WhatIf, "What-if:"),
            format!("{own} {lack} here, so this is what {used} would get."),
        );
    }
    page
}

pub fn plan(plan: &Plan) -> Page {
    let mut page = preface(plan);
    let listed = plan.request.entries.iter().map(|entry| entry.tools().len()).sum();
    let tokens = grouped(plan.request_tokens());
    page.heading(format!(
        "Model sees: {} in `{}`, about {tokens} tokens",
        counted(listed, "tool"),
        plan.layout()
    ));
    let mut table = Table::new(&[]).right_aligned(&[0]);
    for (position, entry) in plan.request.entries.iter().enumerate() {
        let (name, summary) = entry_summary(plan, entry);
        table.row([
            Line::of(Role::Dim, position.to_string()),
            Line::of(Role::Name, name),
            summary.into(),
        ]);
    }
    page.indented(|page| page.table(table));
    if let Some(reason) = missing_web_search(plan) {
        page.indented(|page| page.line(Line::of(Role::Dim, reason)));
    }
    let texts = [
        ("Sources of tool_search", &plan.request.sources),
        ("Announced", &plan.request.announcement),
    ];
    for (title, text) in texts.iter().filter_map(|(title, text)| Some((title, text.as_ref()?))) {
        page.heading(title).indented(|page| first_lines(page, text));
    }
    if plan.declared().next().is_some() {
        let names: Vec<_> = plan.declared().map(|tool| tool.name.nested()).collect();
        page.heading("Declared in exec")
            .indented(|page| page.line(some_of(&names, 40)));
    }
    page.heading("Registry").indented(|page| page.table(registry(plan)));
    page.gap().line(Line::of(Role::Dim, cost::LEFT_OUT));
    page
}

/// The name of an entry of the request, and a few words on it.
pub fn entry_summary(plan: &Plan, entry: &RequestEntry) -> (String, String) {
    let tool = &plan.tools[entry.tools()[0]];
    match entry {
        RequestEntry::Tool(_) => (tool.name.name.to_string(), tool_summary(plan, tool)),
        RequestEntry::Namespace(members) => {
            let names: Vec<&str> = members.iter().map(|&at| &*plan.tools[at].name.name).collect();
            (
                tool.name.namespace.to_string(),
                format!("namespace: {}", some_of(&names, NAMED)),
            )
        }
    }
}

pub fn tool_summary(plan: &Plan, tool: &Tool) -> String {
    match tool.kind {
        ToolKind::Hosted => format!("hosted, {}", web_fields(plan).join(", ")),
        ToolKind::Search(_) => format!("searches {}", counted(plan.corpus.len(), "deferred tool")),
        _ if plan.is_exec(tool) => {
            format!(
                "custom: declares {}, scripts can call {}",
                plan.declared().count(),
                grouped(plan.nested.len())
            )
        }
        _ if tool.grammar().is_some() => "custom".into(),
        _ => "function".into(),
    }
}

/// The fields of hosted search's spec, each as `name: value`.
pub fn web_fields(plan: &Plan) -> Vec<String> {
    let spec = serde_json::json!(Spec::WebSearch(plan.config.web.spec.clone()));
    let fields = spec
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| *name != "type");
    fields.map(|(name, value)| format!("{name}: {value}")).collect()
}

/// The gate that removed hosted search, if one did.
pub fn missing_web_search(plan: &Plan) -> Option<String> {
    Some(format!("no web_search: {}", obstacle(plan.hosted_search())?))
}

/// The first reason that blocks a tool.
pub fn obstacle(tool: &Tool) -> Option<String> {
    tool.trail()
        .find(|step| step.blocks())
        .map(|step| step.reason.to_string())
}

fn first_lines<'a>(page: &'a mut Page, text: &str) -> &'a mut Page {
    list_lines(text).fold(page, |page, line| page.line(Line::from(line).clipped(110)))
}

/// A source's line may go on for pages of instructions. These are the lines that start an item, if there are any.
pub fn list_lines(text: &str) -> impl Iterator<Item = &str> {
    let is_list = text.lines().any(|line| line.starts_with("- "));
    text.lines().filter(move |line| !is_list || line.starts_with("- "))
}

fn registry(plan: &Plan) -> Table {
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    for tool in plan
        .tools
        .iter()
        .filter(|tool| tool.status != Status::Absent && !matches!(tool.kind, ToolKind::Hosted))
    {
        let why = obstacle(tool).filter(|_| tool.reach() == Reach::Unreachable);
        let key = (tool.status, tool.exposure(), tool.reach(), tool.source(), why);
        groups.entry(key).or_default().push(tool.short_name());
    }
    let mut table = Table::new(&["exposure", "reach", "source", "", "tools"]).right_aligned(&[3]);
    for ((_, exposure, reach, source, why), names) in groups {
        let why = why.map_or(String::new(), |why| format!(" ({why})"));
        table.row([
            exposure.map_or("removed", |exposure| exposure.word()).into(),
            Line::of(reach.into(), reach.word()),
            Line::of(Role::Name, source),
            Line::of(Role::Accent, grouped(names.len())),
            Line::from(some_of(&names, 3)).dim(why),
        ]);
    }
    table
}
