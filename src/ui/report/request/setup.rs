//! Where a setup comes from: its config layers and its servers.

use super::plan::mark;
use crate::engine::config::LayerStatus;
use crate::engine::input::{ServerSource, ServerState};
use crate::engine::plan::Plan;
use crate::engine::registry::{GateResult, ServerPlan};
use crate::engine::text::{counted, some_of};
use crate::ui::report::page::{Line, Page, Role, Syntax};

pub fn layers(plan: &Plan) -> Page {
    let mut page = Page::new();
    page.line(Line::of(
        Role::Dim,
        "A later layer wins over an earlier one. Files are watched, even the missing ones.",
    ));
    for used in &plan.config.layers {
        let role = match used.status {
            LayerStatus::Read | LayerStatus::TrustedBySandbox(_) => Role::Good,
            LayerStatus::Missing => Role::Dim,
            LayerStatus::Skipped(_) => Role::Warning,
            LayerStatus::Broken(_) => Role::Error,
        };
        let file = used
            .layer
            .file
            .as_ref()
            .map_or(String::new(), |file| format!("  {}", file.display()));
        page.item(mark(role), Line::of(Role::Heading, used.layer.kind.name()).text(file))
            .indented(|page| {
                page.line(Line::of(role, used.status.to_string()));
                let lists = [
                    ("servers:", used.servers()),
                    ("keys that a project may not set:", used.ignored_keys.clone()),
                ];
                for (label, names) in lists.iter().filter(|(_, names)| !names.is_empty()) {
                    page.item(Line::of(Role::Dim, label), some_of(names, 30));
                }
                page
            });
    }
    page.heading("What they decide");
    let config = &plan.config;
    let decided = [
        ("model", config.model.name.value.clone(), &config.model.name.origin),
        ("provider", config.provider.id.value.clone(), &config.provider.id.origin),
        ("mode", config.mode.value.to_string(), &config.mode.origin),
        ("tool search", config.search.value.to_string(), &config.search.origin),
        ("web search", config.web.mode.value.to_string(), &config.web.mode.origin),
    ];
    let mut table = crate::ui::report::page::Table::new(&[]);
    for (what, value, origin) in decided {
        table.row([
            what.into(),
            Line::of(Role::Name, value),
            Line::of(Role::Dim, origin.to_string()),
        ]);
    }
    page.table(table);
    page
}

pub fn servers(plan: &Plan) -> Page {
    let mut page = Page::new();
    for own in &plan.servers {
        page.gap().append(server(own));
    }
    if plan.servers.is_empty() {
        page.line(Line::of(Role::Dim, "This setup has no MCP server."));
    }
    page
}

/// In a word or two.
pub fn server_state(server: &ServerPlan) -> (Role, &'static str) {
    match server.server.as_ref().map(|known| &known.state) {
        _ if server.failure().is_some() => (Role::Error, "failed"),
        _ if server.config.skipped.is_some() => (Role::Warning, "skipped"),
        _ if !server.config.is_on() => (Role::Dim, "off"),
        Some(ServerState::Starting) => (Role::Dim, "starting…"),
        Some(ServerState::NeedsConsent) => (Role::Warning, "needs a yes"),
        Some(ServerState::Ready(_)) => (Role::Good, "ready"),
        Some(ServerState::Failed(_) | ServerState::NotStarted) | None => (Role::Warning, "not started"),
    }
}

/// Its state, start time, troubles and last lines of stderr.
pub fn server(server: &ServerPlan) -> Page {
    let ((role, state), known) = (server_state(server), server.server.as_ref());
    let facts = [
        server
            .listing()
            .map(|listing| counted(listing.entries().count(), "tool")),
        known
            .and_then(|known| known.start_time)
            .map(|took| format!("after {} ms", took.as_millis())),
    ];
    let title = Line::of(Role::Heading, server.name()).text(" ").with(role, state);
    let mut page = Page::new();
    page.item(
        mark(role),
        facts
            .into_iter()
            .flatten()
            .fold(title, |line, fact| line.dim(" · ").text(fact)),
    );
    page.indented(|page| {
        match known.map(|known| &known.source) {
            Some(ServerSource::Live(command)) => page.line(Line::of(Role::Dim, command)),
            Some(ServerSource::Saved(Some(saved))) => page.line(Line::of(Role::Dim, saved.file.display().to_string())),
            _ => page,
        };
        for step in server.steps.iter().filter(|step| step.verdict != GateResult::Pass) {
            let origin = step
                .reason
                .origin()
                .map_or(String::new(), |origin| format!(": {origin}"));
            page.item(
                mark(if step.blocks() { role } else { Role::Warning }),
                Line::from(step.reason.to_string()).dim(origin),
            );
        }
        for hint in known.iter().flat_map(|known| &known.hints) {
            page.item(Line::of(Role::Accent, "Hint:"), hint);
        }
        match known.filter(|known| !known.stderr.is_empty()) {
            Some(known) => page
                .line(Line::of(Role::Dim, "stderr:"))
                .code(Syntax::Plain, &known.stderr.join("\n")),
            None => page,
        }
    });
    page
}
