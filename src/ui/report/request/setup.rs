//! Where a setup comes from: its config layers and its servers.

use crate::engine::config::{Config, LayerStatus, Origin};
use crate::engine::input::{Server, ServerSource, ServerState};
use crate::engine::plan::Plan;
use crate::engine::registry::{GateResult, ServerPlan};
use crate::engine::text::{counted, some_of};
use crate::ui::report::mark::mark;
use crate::ui::report::page::{Line, Page, Role, Syntax, Table};

/// How many of a layer's servers, or of its ignored keys, are named.
const MAX_NAMES: usize = 30;

/// Each config layer with its status, then the main settings and where each is set.
pub fn layers(plan: &Plan) -> Page {
    let mut page = Page::new();
    page.note("A later layer wins over an earlier one. Files are watched, even the missing ones.");

    for used in &plan.config.layers {
        let role = layer_role(&used.status);
        let mut title = Line::of(Role::Heading, used.layer.kind.name());
        if let Some(file) = &used.layer.file {
            title = title.text(format!("  {}", file.display()));
        }

        let mut details = Page::of(Line::of(role, used.status.to_string()));
        add_names(&mut details, "servers:", &used.servers());
        add_names(&mut details, "keys that a project may not set:", &used.ignored_keys);
        page.item(mark(role), title).append_indented(details);
    }

    page.heading("What they decide").table(main_settings(&plan.config));
    page
}

/// The report of [`server`] for every server.
pub fn servers(plan: &Plan) -> Page {
    let mut page = Page::new();
    if plan.servers.is_empty() {
        page.note("This setup has no MCP server.");
    }
    for each in &plan.servers {
        page.paragraph(server(each));
    }
    page
}

/// A server's state in a word or two, and the role to show it in.
pub fn server_state(server: &ServerPlan) -> (Role, &'static str) {
    if server.failure().is_some() {
        return (Role::Error, "failed");
    }
    if server.config.skipped.is_some() {
        return (Role::Warning, "skipped");
    }
    if !server.config.is_on() {
        return (Role::Dim, "off");
    }
    match server.server.as_ref().and_then(|loaded| loaded.stale_because.as_ref()) {
        Some(ServerState::Starting) => return (Role::Warning, "restarting; its list is stale"),
        Some(_) => return (Role::Error, "failed; its list is stale"),
        None => {}
    }
    match server.server.as_ref().map(|loaded| &loaded.state) {
        Some(ServerState::Starting) => (Role::Dim, "starting…"),
        Some(ServerState::NeedsConsent) => (Role::Warning, "needs permission"),
        Some(ServerState::NeedsSignIn) => (Role::Warning, "needs a sign-in"),
        Some(ServerState::Ready(_)) => (Role::Good, "ready"),
        Some(ServerState::Failed(_) | ServerState::NotStarted) | None => (Role::Warning, "not started"),
    }
}

/// Why a broken server's last list is still shown. Returns `None` for any other server.
pub fn stale_notice(server: &Server) -> Option<String> {
    let Some(ServerState::Failed(reason)) = &server.stale_because else {
        return None;
    };
    let notice = format!("The list of {} is stale: it {reason}", server.name);
    match server.complaint() {
        Some(complaint) => Some(format!("{notice}. {complaint}")),
        None => Some(notice),
    }
}

/// One server: its state, its start time, its problems and the last lines of its stderr.
pub fn server(server: &ServerPlan) -> Page {
    let (role, state) = server_state(server);

    let mut title = Line::of(Role::Heading, server.name()).text(" ").with(role, state);
    if let Some(listing) = server.listing() {
        title = title.dim(" · ").text(counted(listing.entries().count(), "tool"));
    }
    if let Some(start_time) = server.server.as_ref().and_then(|loaded| loaded.start_time) {
        title = title.dim(" · ").text(format!("after {} ms", start_time.as_millis()));
    }

    let mut page = Page::new();
    page.item(mark(role), title)
        .append_indented(server_details(server, role));
    page
}

fn server_details(server: &ServerPlan, state_role: Role) -> Page {
    let mut page = Page::new();
    if let Some(source) = command_or_file(server) {
        page.note(source);
    }

    for step in server.steps.iter().filter(|step| step.verdict != GateResult::Pass) {
        let role = if step.blocks() { state_role } else { Role::Warning };
        let mut line = Line::from(step.reason.to_string());
        if let Some(origin) = step.reason.origin() {
            line = line.dim(format!(": {origin}"));
        }
        page.item(mark(role), line);
    }

    let Some(loaded) = &server.server else {
        return page;
    };
    if let Some(ServerState::Failed(reason)) = &loaded.stale_because {
        page.item(mark(Role::Error), format!("the server {reason}"));
    }
    for hint in &loaded.hints {
        page.item(Line::of(Role::Accent, "Hint:"), hint);
    }
    if !loaded.stderr.is_empty() {
        page.note("stderr:").code(Syntax::Plain, &loaded.stderr.join("\n"));
    }
    page
}

/// Where the server's list of tools comes from.
fn command_or_file(server: &ServerPlan) -> Option<String> {
    match &server.server.as_ref()?.source {
        ServerSource::Live(command) => Some(command.clone()),
        ServerSource::Saved(Some(saved)) => Some(saved.file.display().to_string()),
        ServerSource::Saved(None) if server.app().is_some() => Some("Codex's cache of your account's apps".into()),
        ServerSource::Saved(None) => None,
        ServerSource::Codex => Some("your Codex's app-server".into()),
    }
}

fn layer_role(status: &LayerStatus) -> Role {
    match status {
        LayerStatus::Read | LayerStatus::TrustedBySandbox(_) => Role::Good,
        LayerStatus::Missing => Role::Dim,
        LayerStatus::Skipped(_) => Role::Warning,
        LayerStatus::Broken(_) => Role::Error,
    }
}

fn add_names(page: &mut Page, label: &str, names: &[String]) {
    if !names.is_empty() {
        page.item(Line::of(Role::Dim, label), some_of(names, MAX_NAMES));
    }
}

fn main_settings(config: &Config) -> Table {
    let mut table = Table::new(&[]);
    let mut add = |label: &str, value: &dyn ToString, origin: &Origin| {
        table.row([
            label.into(),
            Line::of(Role::Name, value.to_string()),
            Line::of(Role::Dim, origin.to_string()),
        ]);
    };
    add("model", &config.model.name.value, &config.model.name.origin);
    add("provider", &config.provider.id.value, &config.provider.id.origin);
    add("mode", &config.mode.value, &config.mode.origin);
    add("tool search", &config.search.value, &config.search.origin);
    add("web search", &config.web.mode.value, &config.web.mode.origin);
    table
}
