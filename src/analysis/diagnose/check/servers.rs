//! Whole servers: lost, off, slow, or filtered by a name that they do not have.

use std::collections::BTreeSet;

use super::kind::{FILTER_UNMATCHED, INVISIBLE_CHARACTERS, SERVER_LOST, SERVER_OFF, SERVER_UNCHECKED, SLOW_START};
use super::{Finding, cited, tools};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::config::Skip;
use crate::engine::input::Server;
use crate::engine::plan::Plan;
use crate::engine::registry::{Reason, ServerPlan};
use crate::engine::text::nearest;

/// Looking for a near name takes a pass over the server's tools, so a long list of wrong names gets only this many.
const MAX_HINTS: usize = 50;

pub fn check(plan: &Plan) -> Vec<Finding> {
    let of_server = |server: &ServerPlan| match server.obstacle() {
        Some(reason) => vec![absence(server, reason)],
        None => {
            let hidden = tools::invisible([("its instructions", server.instructions())]);
            let hidden = hidden.map(|message| Finding::of_server(INVISIBLE_CHARACTERS, server, message));
            slow_start(plan, server)
                .into_iter()
                .chain(hidden)
                .chain(unmatched_filters(server))
                .collect()
        }
    };
    plan.servers.iter().flat_map(|server| of_server(server)).collect()
}

fn absence(server: &ServerPlan, reason: &Reason) -> Finding {
    let kind = match reason {
        Reason::LayerSkipped(skip)
            if matches!(**skip, Skip::Untrusted { origin: None, .. }) && server.config.enabled.value =>
        {
            SERVER_LOST
        }
        Reason::LayerSkipped(_) | Reason::ServerDisabled(_) | Reason::ServerForbidden(_) => SERVER_OFF,
        Reason::NotStarted | Reason::NeedsConsent | Reason::Starting => SERVER_UNCHECKED,
        _ => SERVER_LOST,
    };
    let complaint = server
        .server
        .as_deref()
        .and_then(Server::complaint)
        .map(|line| format!("On stderr: {line}"));
    let hints = server.server.iter().flat_map(|known| &known.hints);
    let message = complaint
        .iter()
        .chain(hints)
        .fold(cited(reason), |message, hint| format!("{message}. {hint}"));
    let culprit = match reason {
        Reason::MalformedEntry(entry) if !entry.1.is_empty() => Some(format!("{}/{}", server.name(), entry.1).into()),
        _ => None,
    };
    let tools = server.listing().map_or(0, |listing| listing.entries().count());
    Finding {
        tool: culprit,
        weight: tools,
        ..Finding::of_server(kind, server, message)
    }
}

fn slow_start(plan: &Plan, server: &ServerPlan) -> Option<Finding> {
    let step = server
        .steps
        .iter()
        .find(|step| matches!(step.reason, Reason::SlowStart { .. }))?;
    let wait = server
        .config
        .takes("required")
        .then(|| SettingsChange::on_server(&plan.config, &server.config, "required", true));
    Some(Finding::of_server(SLOW_START, server, &step.reason).avoided_by(wait))
}

fn unmatched_filters(server: &ServerPlan) -> Vec<Finding> {
    let entries = server
        .listing()
        .into_iter()
        .flat_map(|listing| listing.entries().chain(&listing.added));
    let known: BTreeSet<&str> = entries.map(|entry| entry.name.as_str()).collect();
    let lists = [
        ("enabled_tools", &server.config.enabled_tools),
        ("disabled_tools", &server.config.disabled_tools),
    ];
    let named = lists.into_iter().filter_map(|(key, list)| Some((key, list.as_ref()?)));
    let named = named.flat_map(|(key, list)| list.value.iter().map(move |name| (key, name, &list.origin.place)));
    let unmatched = named.filter(|(_, name, _)| !known.contains(name.as_str())).enumerate();
    let findings = unmatched.map(|(count, (key, name, place))| {
        let bare = name
            .rsplit(['/', '.'])
            .next()
            .and_then(|last| last.rsplit("__").next())
            .unwrap_or(name);
        let near = (count < MAX_HINTS)
            .then(|| nearest(bare, known.iter().copied()).first().copied())
            .flatten();
        let hint = near.map_or(String::new(), |near| format!("; did you mean `{near}`?"));
        Finding::of_server(
            FILTER_UNMATCHED,
            server,
            format!("`{name}` in {key} ({place}) is none of its tools{hint}"),
        )
    });
    findings.collect()
}
