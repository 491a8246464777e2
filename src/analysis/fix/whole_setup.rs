//! Ways to bring a whole setup's tools nearer to the model, each planned and priced.

use std::cmp::Reverse;

use indexmap::IndexMap;

use crate::analysis::what_if::effects::{added_tokens, changed_tools};
use crate::analysis::what_if::settings_change::{SettingsChange, Twin};
use crate::engine::plan::{Plan, Way, WhatIf};
use crate::engine::registry::{ServerPlan, Tool, ToolIndex};
use crate::engine::release::{Feature, Mode, Reach};
use crate::engine::text::{counted, some_of};

/// Each server takes two plans, so only this many get rows of their own: those with the most tools.
pub const MAX_SERVERS: usize = 24;
const EXAMPLE_PINS: usize = 5;

#[derive(Clone)]
pub struct SetupFix {
    pub title: String,
    /// What else to know before choosing it.
    pub catch: Option<String>,
    pub change: SettingsChange,
    pub what_if: WhatIf,
    /// How many tools come nearer, and the reach that they get.
    pub tools: usize,
    pub reach: Reach,
    /// What every request takes more.
    pub tokens: isize,
}

/// Every remedy that helps. `pins` are the tools to pin; without any, a few serve as an example.
pub fn setup_fixes(plan: &Plan, pins: &[ToolIndex]) -> Vec<SetupFix> {
    let trials = Trials::new(plan);
    let mut servers = trials.waiting_servers();
    let mut remedies: Vec<_> = [trials.nested_search(), trials.searching_model()]
        .into_iter()
        .flatten()
        .collect();
    if servers.len() > 1 {
        remedies.extend(trials.show(&servers));
    }
    servers.sort_by_key(|(_, tools)| Reverse(tools.len()));
    servers.truncate(MAX_SERVERS);

    let example = servers
        .iter()
        .find(|(_, tools)| tools.len() > EXAMPLE_PINS && can_be_promoted(tools[0]));
    let mut pinned: Vec<&Tool> = pins.iter().map(|&at| &plan.tools[at]).collect();
    pinned.extend(
        example
            .filter(|_| pins.is_empty())
            .into_iter()
            .flat_map(|(_, tools)| &tools[..EXAMPLE_PINS]),
    );
    pinned.sort_by_key(|tool| &tool.id);
    pinned.dedup_by_key(|tool| &tool.id);
    remedies.extend(
        pinned
            .chunk_by(|a, b| a.source() == b.source())
            .filter_map(|tools| trials.pin(tools)),
    );
    remedies.extend(servers.chunks(1).flat_map(|server| trials.show(server)));
    remedies
}

/// A plugin's server has no entry in a config to copy.
pub fn can_be_promoted(tool: &Tool) -> bool {
    tool.server().is_some_and(|server| server.config.plugin.is_none())
}

/// Pins one tool that the model has to look for, if showing its whole server would bring many others along.
pub fn promote_one(plan: &Plan, at: ToolIndex) -> Option<SetupFix> {
    let tool = &plan.tools[at];
    let is_waiting = |tool: &Tool| matches!(tool.reach(), Reach::Searchable | Reach::Scriptable);
    let beside = plan
        .tools
        .iter()
        .filter(|other| other.source() == tool.source() && is_waiting(other))
        .count();
    (is_waiting(tool) && beside > EXAMPLE_PINS).then(|| Trials::new(plan).pin(&[tool]))?
}

/// A server, with those of its tools that the model has to look for or cannot reach.
type Waiting<'a> = (&'a ServerPlan, Vec<&'a Tool>);

/// Tries remedies against one plan.
pub(crate) struct Trials<'a> {
    plan: &'a Plan,
    tokens: usize,
}

impl<'a> Trials<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        Self { plan, tokens: plan.request_tokens() }
    }

    /// A server that is hidden on purpose is left alone.
    pub fn waiting_servers(&self) -> Vec<Waiting<'a>> {
        let mut servers = IndexMap::<&str, Waiting>::new();
        for tool in self
            .plan
            .tools
            .iter()
            .filter(|tool| tool.is_registered() && !tool.reach().is_up_front())
        {
            if let Some(server) = tool.server().filter(|server| !server.config.is_hidden()) {
                servers
                    .entry(server.name())
                    .or_insert((server, Vec::new()))
                    .1
                    .push(tool);
            }
        }
        servers.into_values().collect()
    }

    /// Declares the servers in `exec` where that is possible, and lists them.
    pub fn show(&self, servers: &[Waiting]) -> Vec<SetupFix> {
        let config = &self.plan.config;
        let what = if let [(only, _)] = servers {
            only.name()
        } else {
            "every server"
        };
        let (own, of_plugins): (Vec<_>, Vec<_>) =
            servers.iter().partition(|(server, _)| server.config.plugin.is_none());
        let omit = |surfaces: &[&str]| {
            let patches = own
                .iter()
                .map(|(server, _)| SettingsChange::on_server(config, &server.config, "omit_tools_from", surfaces));
            patches.fold(SettingsChange::default(), |all, one| all.and(&one))
        };
        let only_scripts = config.mode.value == Mode::CodeModeOnly;
        let mut listed = omit(if only_scripts {
            &["deferred", "code_mode"]
        } else {
            &["deferred"]
        });
        if !of_plugins.is_empty() {
            // A config cannot set `omit_tools_from` for a plugin's server.
            let namespaces: Vec<&str> = of_plugins.iter().map(|(_, tools)| &*tools[0].name.namespace).collect();
            listed = listed.and(&SettingsChange::direct_only(config, &namespaces));
        }
        let declared = only_scripts.then(|| self.of_patch(format!("Declare {what}"), omit(&["deferred"])));
        declared
            .flatten()
            .into_iter()
            .chain(self.of_patch(format!("List {what}"), listed))
            .collect()
    }

    pub fn nested_search(&self) -> Option<SetupFix> {
        let (plan, flag) = (self.plan, Feature::CodeModeToolSearch);
        let is_open = !plan.has(Way::Search) && plan.setup.features().default_of(flag.name()).is_some();
        is_open.then(|| {
            self.of_patch(
                "Search inside scripts".into(),
                SettingsChange::feature(&plan.config, flag, true),
            )
        })?
    }

    fn searching_model(&self) -> Option<SetupFix> {
        let plan = self.plan;
        let switched = (!plan.has(Way::Search)).then(|| plan.switch_to(Way::Search, &WhatIf::default()))?;
        let model = switched.settings.get("model").filter(|_| !switched.bundled_catalog)?;
        let mut change = SettingsChange::set(&plan.config, &["model"], model.as_str());
        if plan.config.settings.feature(Feature::CodeModeOnly).value {
            change = change.and(&SettingsChange::feature(&plan.config, Feature::CodeModeOnly, false));
        }
        self.of_patch(format!("Use {model}, with tool_search"), change)
    }

    /// The tools are of one server.
    fn pin(&self, tools: &[&Tool]) -> Option<SetupFix> {
        let (plan, server) = (self.plan, tools[0].server().filter(|_| can_be_promoted(tools[0]))?);
        let mut names =
            (1..).map(|n| format!("{}_hot{}", server.name(), if n > 1 { n.to_string() } else { "".into() }));
        let twin = Twin {
            name: names.find(|name| plan.server(name).is_none())?,
            of: server.name().to_owned(),
        };
        let pinned: Vec<&str> = tools.iter().map(|tool| tool.short_name()).collect();
        let set = |key, value: &[&str]| SettingsChange::set(&plan.config, &["mcp_servers", &twin.name, key], value);
        let mut change = set("enabled_tools", &pinned).and(&set("omit_tools_from", &["deferred"]));
        if let Some(budget) = &server.config.schema_budget {
            let path = ["mcp_servers", &twin.name, "tool_input_schema_max_bytes"];
            change = change.and(&SettingsChange::set(&plan.config, &path, budget.value.get()));
        }
        let what_if = WhatIf {
            lists: [(twin.name.clone(), server.listing()?.clone())].into(),
            ..change.what_if()
        };
        change.twin = Some(twin);
        let remedy = self.try_out(
            format!("Pin {} of {}", counted(pinned.len(), "tool"), server.name()),
            change,
            what_if,
        )?;
        Some(SetupFix {
            catch: Some(format!("Pins {}, and starts the server twice.", some_of(&pinned, 5))),
            ..remedy
        })
    }

    fn of_patch(&self, title: String, change: SettingsChange) -> Option<SetupFix> {
        let what_if = change.what_if();
        self.try_out(title, change, what_if)
    }

    /// `None` if it brings no tool nearer.
    fn try_out(&self, title: String, change: SettingsChange, what_if: WhatIf) -> Option<SetupFix> {
        let after = Plan::new(what_if.apply(&self.plan.setup));
        let mut changed = changed_tools(self.plan, &after);
        changed.retain(|tool| tool.changes_reach() && !tool.is_builtin);
        let lost = changed
            .iter()
            .filter(|tool| tool.after.reach == Reach::Unreachable)
            .count();
        changed.retain(|tool| tool.after.reach < tool.before.reach);
        let reach = changed.iter().map(|tool| tool.after.reach).max()?;
        let is_usable = after.config.refusals.len() <= self.plan.config.refusals.len();
        (is_usable && !change.is_overruled(&self.plan.config)).then(|| SetupFix {
            title,
            catch: (lost > 0).then(|| format!("Puts {} out of reach.", counted(lost, "tool"))),
            change,
            what_if,
            tools: changed.len(),
            reach,
            tokens: added_tokens(self.tokens, &after),
        })
    }
}
