//! Finds ways to bring a whole setup's tools nearer to the model. Each is planned, and priced in tokens.

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::analysis::diagnose::check::new_hazards;
use crate::analysis::what_if::effects::{added_tokens, changed_tools, replan};
use crate::analysis::what_if::settings_change::{SettingsChange, Twin};
use crate::engine::plan::{Plan, Way, WhatIf};
use crate::engine::registry::{ServerPlan, Tool, ToolIndex};
use crate::engine::release::{Feature, Mode, Reach};
use crate::engine::text::{counted, some_of};

/// Each server takes two plans, so only this many get fixes of their own: those with the most tools.
pub const MAX_SERVERS: usize = 24;
/// If the user names no tools to promote, this many serve as an example.
const EXAMPLE_TOOLS: usize = 5;

#[derive(Clone)]
pub struct SetupFix {
    pub title: String,
    /// What else the user should know before choosing it.
    pub catch: Option<String>,
    pub change: SettingsChange,
    pub what_if: WhatIf,
    /// How many tools come nearer to the model.
    pub tools: usize,
    /// The worst reach that one of those tools gets.
    pub reach: Reach,
    /// How many tokens it adds to every request.
    pub tokens: isize,
}

/// Every fix that helps the setup. `to_promote` are the tools to list through a second entry for their server.
pub fn setup_fixes(plan: &Plan, to_promote: &[ToolIndex]) -> Vec<SetupFix> {
    let trials = Trials::new(plan);
    let mut servers = trials.waiting_servers();

    let mut fixes = Vec::new();
    if let Some(fix) = trials.search_inside_scripts() {
        fixes.push(fix);
    }
    if let Some(fix) = trials.use_searching_model() {
        fixes.push(fix);
    }
    if servers.len() > 1 {
        fixes.extend(trials.show_servers(&servers));
    }

    servers.sort_by_key(|server| Reverse(server.tools.len()));
    servers.truncate(MAX_SERVERS);

    let mut promoted: Vec<&Tool> = to_promote.iter().map(|&position| &plan.tools[position]).collect();
    if promoted.is_empty() {
        promoted = example_to_promote(&servers);
    }
    promoted.sort_by_key(|tool| &tool.id);
    promoted.dedup_by_key(|tool| &tool.id);
    let promoted_by_server = promoted.chunk_by(|a, b| a.source() == b.source());
    fixes.extend(promoted_by_server.filter_map(|tools| trials.promote(tools)));

    for server in &servers {
        fixes.extend(trials.show_servers(std::slice::from_ref(server)));
    }
    fixes
}

fn example_to_promote<'a>(servers: &[WaitingServer<'a>]) -> Vec<&'a Tool> {
    for WaitingServer { tools, .. } in servers {
        if tools.len() > EXAMPLE_TOOLS && can_be_promoted(tools[0]) {
            return tools[..EXAMPLE_TOOLS].to_vec();
        }
    }
    Vec::new()
}

/// Promoting copies a server's entry in a config, and neither a plugin's server nor an app has such an entry.
pub fn can_be_promoted(tool: &Tool) -> bool {
    tool.server()
        .is_some_and(|server| server.config.plugin.is_none() && server.app().is_none())
}

/// Promotes one tool that the model has to look for, if showing its whole server would bring many others along.
pub fn promote_one(plan: &Plan, position: ToolIndex) -> Option<SetupFix> {
    let tool = &plan.tools[position];
    let must_be_found = |tool: &Tool| matches!(tool.reach(), Reach::Searchable | Reach::Scriptable);
    if !must_be_found(tool) {
        return None;
    }

    let same_source = plan.tools.iter().filter(|other| other.source() == tool.source());
    if same_source.filter(|other| must_be_found(other)).count() <= EXAMPLE_TOOLS {
        return None;
    }
    Trials::new(plan).promote(&[tool])
}

/// A server, with those of its tools that the model has to look for or cannot reach.
pub(super) struct WaitingServer<'a> {
    server: &'a ServerPlan,
    /// There is at least one.
    pub tools: Vec<&'a Tool>,
}

/// Tries fixes against one plan.
pub(super) struct Trials<'a> {
    plan: &'a Plan,
    request_tokens: usize,
}

impl<'a> Trials<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, request_tokens: plan.request_tokens() }
    }

    /// The servers that have tools which are not up front. A server that is hidden on purpose is left out.
    pub fn waiting_servers(&self) -> Vec<WaitingServer<'a>> {
        let mut servers = IndexMap::<&str, WaitingServer>::new();
        for tool in self.plan.tools.iter() {
            let Some(server) = tool.server() else { continue };
            if tool.is_registered() && !tool.reach().is_up_front() && !server.config.is_hidden() {
                let waiting = servers
                    .entry(server.name())
                    .or_insert(WaitingServer { server, tools: Vec::new() });
                waiting.tools.push(tool);
            }
        }
        servers.into_values().collect()
    }

    /// Up to two fixes: one declares the servers in `exec`, if the model only has scripts, and one lists them.
    pub fn show_servers(&self, servers: &[WaitingServer]) -> Vec<SetupFix> {
        let name = match servers {
            [only] => only.server.name(),
            _ => "every server",
        };

        let mut fixes = Vec::new();
        let mut list = self.omit_from(servers, &["deferred"]);
        if self.plan.config.mode.value == Mode::CodeModeOnly {
            // With only scripts, a tool that is not deferred is declared. To be listed it must leave code mode too.
            if let Some(fix) = self.try_settings(format!("Declare {name}"), list) {
                fixes.push(fix);
            }
            list = self.omit_from(servers, &["deferred", "code_mode"]);
        }

        // A config cannot set `omit_tools_from` for a plugin's server, so such a server is listed by its namespace.
        let of_plugins = servers
            .iter()
            .filter(|waiting| !waiting.server.config.takes("omit_tools_from"));
        let namespaces: Vec<&str> = of_plugins.map(|waiting| &*waiting.tools[0].name.namespace).collect();
        if !namespaces.is_empty() {
            list = list.and(&SettingsChange::direct_only(&self.plan.config, &namespaces));
        }
        if let Some(fix) = self.try_settings(format!("List {name}"), list) {
            fixes.push(fix);
        }
        fixes
    }

    /// Sets `omit_tools_from` on each of the servers that does not belong to a plugin.
    fn omit_from(&self, servers: &[WaitingServer], surfaces: &[&str]) -> SettingsChange {
        let mut change = SettingsChange::default();
        for WaitingServer { server, .. } in servers {
            if server.config.takes("omit_tools_from") {
                let omit = SettingsChange::on_server(&self.plan.config, &server.config, "omit_tools_from", surfaces);
                change = change.and(&omit);
            }
        }
        change
    }

    pub fn search_inside_scripts(&self) -> Option<SetupFix> {
        let feature = Feature::CodeModeToolSearch;
        let is_known = self.plan.setup.features().default_of(feature.name()).is_some();
        if self.plan.has(Way::Search) || !is_known {
            return None;
        }
        let change = SettingsChange::feature(&self.plan.config, feature, true);
        self.try_settings("Search inside scripts".into(), change)
    }

    fn use_searching_model(&self) -> Option<SetupFix> {
        if self.plan.has(Way::Search) {
            return None;
        }
        let switched = self.plan.switch_to(Way::Search, &WhatIf::default());
        if switched.bundled_catalog {
            // The user's own catalog has no such model.
            return None;
        }
        let model = switched.settings.get("model")?;

        let config = &self.plan.config;
        let mut change = SettingsChange::set(config, &["model"], model.as_str());
        if config.settings.feature(Feature::CodeModeOnly).value {
            change = change.and(&SettingsChange::feature(config, Feature::CodeModeOnly, false));
        }
        self.try_settings(format!("Use {model}, with tool_search"), change)
    }

    /// Shows some tools of one server up front, through a second entry that starts the same server.
    fn promote(&self, tools: &[&Tool]) -> Option<SetupFix> {
        if !can_be_promoted(tools[0]) {
            return None;
        }
        let server = tools[0].server()?;
        let twin_name = self.free_twin_name(server.name());
        let names: Vec<&str> = tools.iter().map(|tool| tool.short_name()).collect();

        let config = &self.plan.config;
        let path = |key| ["mcp_servers", twin_name.as_str(), key];
        let mut change = SettingsChange::set(config, &path("enabled_tools"), names.as_slice());
        change = change.and(&SettingsChange::set(config, &path("omit_tools_from"), ["deferred"]));
        if let Some(budget) = &server.config.schema_budget {
            let same_budget = SettingsChange::set(config, &path("tool_input_schema_max_bytes"), budget.value.get());
            change = change.and(&same_budget);
        }

        let lists = [(twin_name.clone(), server.listing()?.clone())].into();
        let what_if = WhatIf { lists, ..change.what_if() };
        change.twin = Some(Twin { name: twin_name, of: server.name().to_owned() });

        let title = format!("Pin {} of {}", counted(names.len(), "tool"), server.name());
        let mut fix = self.try_out(title, change, what_if)?;
        let pins = format!("Pins {}, and starts the server twice.", some_of(&names, 5));
        fix.catch = Some(match fix.catch {
            Some(other) => format!("{pins} {other}"),
            None => pins,
        });
        Some(fix)
    }

    /// The first of `SERVER_hot`, `SERVER_hot2` and so on that no server has.
    fn free_twin_name(&self, server: &str) -> String {
        let mut name = format!("{server}_hot");
        let mut number = 1;
        while self.plan.server(&name).is_some() {
            number += 1;
            name = format!("{server}_hot{number}");
        }
        name
    }

    fn try_settings(&self, title: String, change: SettingsChange) -> Option<SetupFix> {
        let what_if = change.what_if();
        self.try_out(title, change, what_if)
    }

    /// Returns `None` if the change brings no tool nearer, or if Codex would refuse or overrule it.
    fn try_out(&self, title: String, change: SettingsChange, what_if: WhatIf) -> Option<SetupFix> {
        let after = replan(self.plan, &what_if);
        let is_refused = after.config.refusals.len() > self.plan.config.refusals.len();
        if is_refused || change.is_overruled(&self.plan.config) {
            return None;
        }

        let mut changed = changed_tools(self.plan, &after);
        changed.retain(|tool| !tool.is_builtin);
        let mut catches = Vec::new();
        let lost = changed.iter().filter(|tool| tool.is_lost()).count();
        if lost > 0 {
            catches.push(format!("Puts {} out of reach.", counted(lost, "tool")));
        }
        catches.extend(new_hazards(self.plan, &after));
        let catch = if catches.is_empty() {
            None
        } else {
            Some(catches.join(" "))
        };

        // A better reach sorts before a worse one.
        changed.retain(|tool| tool.after.reach < tool.before.reach);
        let reach = changed.iter().map(|tool| tool.after.reach).max()?;
        let tokens = added_tokens(self.request_tokens, &after);
        Some(SetupFix {
            title,
            catch,
            change,
            what_if,
            tools: changed.len(),
            reach,
            tokens,
        })
    }
}
