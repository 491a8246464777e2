//! Proposes the single changes that each reason suggests. Whether one helps is for the next plan to say.

use serde_json::Value;

use super::candidate::Candidate;
use super::goal::Goal;
use super::listing;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::config::{Config, OPENAI, Origin, Place, Skip, built_in_providers};
use crate::engine::input::{Capabilities, Launch, Transport};
use crate::engine::plan::{Plan, WhatIf};
use crate::engine::registry::{Gate, Reason, ServerPlan, Tool, ToolKind, strict_third_party, valid_server_name};
use crate::engine::release::{Exposure, Feature, Mode, Model, Need, Release, WebMode};
use crate::engine::text::grouped;

/// To make `tool_search` appear, at most this many servers are tried.
const MAX_SERVERS_TO_DEFER: usize = 4;

/// What has to happen before the tools of a server that Codex would start are known.
pub fn to_start(server: &ServerPlan, config: &Config) -> Option<Candidate> {
    if let Some(candidate) = pass_withheld_variables(server, config) {
        return Some(candidate);
    }
    for step in server.steps.iter().filter(|step| step.blocks()) {
        let text = match step.reason {
            Reason::Failed(_) => "fix the server or its entry in the config, so that it starts",
            Reason::NeedsConsent => "let toolscope start the server, with --start-servers or a yes in the explorer",
            Reason::NeedsSignIn => "let toolscope ask Codex for the server's list, with --ask-codex",
            Reason::NotStarted | Reason::Starting => "let the server start",
            _ => continue,
        };
        return Some(Candidate::advice_on("start", text));
    }
    None
}

/// Adds the environment variables that Codex withheld from a server to its `env_vars`.
fn pass_withheld_variables(server: &ServerPlan, config: &Config) -> Option<Candidate> {
    let withheld = &server.server.as_ref()?.withheld;
    let is_command = matches!(
        server.config.launch,
        Some(Launch { transport: Transport::Stdio(_), .. })
    );
    if withheld.is_empty() || !is_command || server.config.plugin.is_some() {
        return None;
    }

    // An entry of the list may be a table, so the list is taken as it is written.
    let written = config.settings.get::<Vec<Value>, _>(&server.config.path(&["env_vars"]));
    let mut variables = written.map(|list| list.value).unwrap_or_default();
    variables.extend(withheld.iter().map(|name| Value::from(name.as_str())));

    let text = format!("pass {} on to the server", withheld.join(" and "));
    let change = SettingsChange::on_server(config, &server.config, "env_vars", variables);
    Some(Candidate::setting("start", text, change))
}

/// The candidates that may bring a tool nearer to a goal.
pub fn toward(goal: Goal, plan: &Plan, tool: &Tool) -> Vec<Candidate> {
    let mut proposals = Proposals {
        plan,
        config: &plan.config,
        tool,
        candidates: Vec::new(),
    };
    proposals.toward(goal);
    proposals.candidates
}

/// Collects the candidates for one tool. Each method adds those that apply, which may be none.
struct Proposals<'a> {
    plan: &'a Plan,
    config: &'a Config,
    tool: &'a Tool,
    candidates: Vec<Candidate>,
}

impl Proposals<'_> {
    fn toward(&mut self, goal: Goal) {
        let tool = self.tool;
        if tool.is_registered() && !self.plan.refusals().is_empty() {
            self.let_codex_start();
            return;
        }

        // Every gate before registration must open, so only the first closed one counts.
        // After registration, opening any one gate may be enough.
        let blocks: Vec<&Reason> = tool
            .trail()
            .filter(|step| step.blocks())
            .map(|step| &step.reason)
            .collect();
        if !tool.is_registered()
            && let Some(first) = blocks.first()
        {
            self.unblock(first);
            return;
        }

        match goal {
            Goal::Reachable => {}
            Goal::Intact => self.keep_intact(),
            Goal::UpFront | Goal::Listed => self.bring_up_front(),
        }
        for reason in blocks {
            if goal == Goal::Reachable || reason.gate() == Gate::Request {
                self.unblock(reason);
            }
        }
    }

    fn unblock(&mut self, reason: &Reason) {
        let name = self.tool.short_name();
        match reason {
            Reason::LayerSkipped(skip) => self.use_skipped_layer(skip),
            Reason::ServerDisabled(origin) if origin.key() == "features.apps" => self.reverse(origin),
            Reason::ServerDisabled(_) => self.set_on_server("enabled", true, "turn the server on"),
            Reason::ServerForbidden(origin) => {
                self.advise(format!("ask the administrator to allow the server in {}", origin.place));
            }
            Reason::ReservedServerName => self.advise("give the server another name in the config"),
            Reason::BadServerName(_) => {
                let valid_name = valid_server_name(self.tool.source(), self.plan.setup.release);
                self.upgrade();
                self.advise(format!("rename the server to {valid_name} in the config"));
            }
            Reason::TooManyTools(_) => self.advise("split the server, or have it list fewer tools"),
            Reason::LaterPage(_) => {
                self.upgrade();
                self.change_listing(reason);
            }
            Reason::TooManyPages(_)
            | Reason::AddedAfterStart
            | Reason::MalformedEntry(_)
            | Reason::AppOnly
            | Reason::SchemaRejected(_) => self.change_listing(reason),
            Reason::NotInEnabledTools(list) => {
                let mut names = list_without(list, name);
                names.push(name.into());
                self.set_on_server("enabled_tools", names, format!("add {name} to enabled_tools"));
            }
            Reason::InDisabledTools(list) => {
                let names = list_without(list, name);
                self.set_on_server("disabled_tools", names, format!("remove {name} from disabled_tools"));
            }
            Reason::OverPluginBudget => {
                self.advise("disable other tools of such plugins, or define the server in config.toml");
            }
            Reason::AppToolOff(_) => self.turn_on_app_tool(),
            Reason::ReplacedByServer(_) => self.advise("give the configured server another name"),
            Reason::Unmet(Need::Frontend(frontend), _) => {
                let what_if = WhatIf { frontend: Some(*frontend), ..WhatIf::default() };
                self.try_what_if("frontend", format!("use Codex's {}", frontend.phrase()), what_if);
            }
            Reason::Unmet(Need::ImageAccess, _) => self.get_image_access(),
            Reason::DuplicateName => self.advise("in the server, give each tool a name of its own"),
            Reason::Collision(winner) | Reason::NestedNameTaken(winner) => {
                self.disable_rival(winner);
                self.avoid_collision();
            }
            Reason::ReservedName | Reason::TakenByCodeMode | Reason::TakenBySearch => self.avoid_collision(),
            Reason::Guardian => {
                let text = "use it outside the Guardian review, whose tools no setting changes";
                self.try_what_if("guardian", text, WhatIf { guardian: Some(false), ..WhatIf::default() });
            }
            Reason::Unmet(Need::AnyServer, _) => self.advise("configure an MCP server"),
            Reason::Unmet(Need::Agents(_), _) => {
                for key in ["features.multi_agent_v2", "agents.enabled", "features.multi_agent"] {
                    self.reverse(&self.config.settings.switch(key).origin);
                }
                self.use_other_models();
            }
            Reason::NoCodeMode(_) | Reason::NoScripts(_) => self.enable_scripts(),
            Reason::NothingDeferred => self.defer_a_server(),
            Reason::Granted(_) | Reason::Forced(_) => self.expose_directly(),
            Reason::Omitted(_) => self.omit_from(&[], "clear the server's omit_tools_from"),
            Reason::DirectOnly(list) | Reason::Excluded(list) => self.remove_namespace_from(list),
            Reason::SearchNotListed(mode) => {
                self.set_feature(Feature::CodeModeToolSearch, true);
                self.reverse(mode);
            }
            Reason::NoSearch(origin) if self.tool.extra_kind().is_some() => {
                self.list_namespace();
                self.reverse(origin);
            }
            Reason::WebMode(_, origin) if origin.key() == "web_search" => {
                let change = SettingsChange::set(self.config, &origin.path, WebMode::Cached.word());
                self.try_setting("web_search", "turn web search on", change);
            }
            _ => {
                if let Some(origin) = reason.origin() {
                    self.reverse(origin);
                }
            }
        }
    }

    /// Keeps a reachable tool's schema whole, and gets the tool into the first request.
    fn keep_intact(&mut self) {
        let has_budget_setting = self.plan.setup.release.behaviour.reads_schema_budget;
        for step in self.tool.trail() {
            match &step.reason {
                Reason::SlowStart { took_ms, .. } => self.wait_for_server(*took_ms),
                Reason::Compacted { size, .. } if has_budget_setting => {
                    let budget = size.next_multiple_of(1000);
                    let text = format!("raise the server's schema budget to {} bytes", grouped(budget as usize));
                    self.set_on_server("tool_input_schema_max_bytes", budget, text);
                }
                Reason::Compacted { .. } => self.upgrade(),
                _ => {}
            }
        }
    }

    fn wait_for_server(&mut self, took_ms: u32) {
        if let Some(server) = self.tool.server()
            && let Some(change) = SettingsChange::wait_for(self.config, &server.config, took_ms)
        {
            self.try_setting("required", "make Codex wait for the server", change);
        }
    }

    fn bring_up_front(&mut self) {
        if self.tool.is_third_party()
            && let Some(strict) = strict_third_party(self.config)
        {
            self.reverse(&strict);
            return;
        }

        let source = self.tool.source();
        let verb = if self.config.mode.value == Mode::CodeModeOnly {
            "declare"
        } else {
            "list"
        };
        self.omit_from(&["deferred"], format!("{verb} all tools of {source}"));
        self.omit_from(&["deferred", "code_mode"], format!("list all tools of {source}"));
        self.list_namespace();
        self.expose_directly();
    }

    /// With a valid config, Codex refuses to start for a required server that failed, or for a name collision.
    fn let_codex_start(&mut self) {
        let mut failed = self.plan.servers.iter().filter(|server| server.failure().is_some());
        if let Some(server) = failed.find(|server| server.config.required.value) {
            let name = server.name();
            let change = SettingsChange::on_server(self.config, &server.config, "required", false);
            self.try_setting(
                &format!("required {name}"),
                format!("let Codex start without {name}"),
                change,
            );
        } else {
            let key = "error_on_tool_collisions";
            let change = SettingsChange::set(self.config, &["features", "tool_registry", key], false);
            self.try_setting(key, format!("turn {key} off"), change);
        }
    }

    fn use_skipped_layer(&mut self, skip: &Skip) {
        match skip {
            Skip::PluginOff(origin) => self.reverse(origin),
            Skip::Dropped(_) => self.advise("ask the plugin's author to correct the entry"),
            Skip::ReplacedByApp => self.advise("use the plugin's app, or define the server in config.toml"),
            Skip::Role { .. } => self.advise("define the server in config.toml instead"),
            Skip::Untrusted { folder, .. } => {
                let text = format!("trust the project {}", folder.display());
                self.try_setting("trust_level", text, SettingsChange::trust(self.config, folder));
            }
        }
    }

    fn turn_on_app_tool(&mut self) {
        if let Some(server) = self.tool.server() {
            let name = self.tool.own_name();
            let change = SettingsChange::set(self.config, &server.config.path(&["tools", name, "enabled"]), true);
            self.try_setting("app tool", format!("turn {name} on"), change);
        }
    }

    fn get_image_access(&mut self) {
        if self.plan.setup.sign_in.has_account() {
            self.get_provider_capability("requires_openai_auth");
        } else {
            self.advise("sign in with ChatGPT (`codex login`), and use a provider that takes the account");
        }
    }

    /// Gives another value to the setting or fact that caused a reason.
    fn reverse(&mut self, origin: &Origin) {
        let key = origin.key();
        match (&origin.place, origin.value.as_bool()) {
            (Place::Model(_), _) => {
                self.edit_catalog(origin);
                self.use_other_models();
            }
            (Place::Provider(_), _) => self.get_provider_capability(&key),
            (Place::Override, Some(is_on)) => {
                let capabilities = Capabilities::only(key.trim_start_matches("capabilities."), !is_on);
                let text = format!("set {key} = {} in the registry file or the what-if", !is_on);
                self.try_what_if(&key, text, WhatIf { capabilities, ..WhatIf::default() });
            }
            (_, Some(is_on)) => {
                let name = key.trim_end_matches(".enabled");
                let state = if is_on { "off" } else { "on" };
                let change = SettingsChange::set(self.config, &origin.path, !is_on);
                self.try_setting(name, format!("turn {name} {state}"), change);
            }
            (_, None) => {}
        }
    }

    /// A model that Codex does not ship gets its facts from the user's own catalog.
    fn edit_catalog(&mut self, fact: &Origin) {
        let key = fact.key();
        let value = match (key.as_str(), fact.value.as_bool()) {
            ("apply_patch_tool_type", _) => Value::from("freeform"),
            ("shell_type", _) => Value::from("shell_command"),
            (_, Some(is_on)) => Value::from(!is_on),
            _ => return,
        };

        let model = &self.config.model;
        let name = &model.name.value;
        let file = self.config.settings.origin(&["model_catalog_json"]);
        let place = match file.as_ref().and_then(|file| file.value.as_str()) {
            Some(file) if model.in_catalog => format!("in the entry of {name} in {file}"),
            Some(file) => format!("in a new entry for {name} in {file}"),
            None if model.in_catalog => return,
            None => format!("in an entry for {name}, in a catalog that model_catalog_json names"),
        };
        self.advise(format!("set \"{key}\": {value} {place}"));
    }

    /// A config cannot change what a built-in provider supports, so the only way there is another provider.
    fn get_provider_capability(&mut self, key: &str) {
        let provider = self.config.provider.id.value.as_str();
        if built_in_providers(self.plan.setup.release).contains(&provider) {
            let change = SettingsChange::set(self.config, &["model_provider"], OPENAI);
            self.try_setting("model_provider", "use OpenAI as the provider", change);
        } else {
            let change = SettingsChange::set(self.config, &["model_providers", provider, key], true);
            self.try_setting(key, format!("set {key}, if the provider really has that"), change);
        }
    }

    /// A feature that the release lacks is not proposed, because newer releases refuse it on the command line.
    fn set_feature(&mut self, feature: Feature, wanted: bool) {
        let flag = self.config.settings.feature(feature);
        let is_known = self.plan.setup.features().default_of(feature.name()).is_some();
        if is_known && flag.value != wanted {
            self.reverse(&flag.origin);
        }
    }

    fn enable_scripts(&mut self) {
        let host = self.config.settings.feature(Feature::CodeModeHost);
        if host.value {
            self.set_feature(Feature::CodeMode, true);
        } else {
            self.reverse(&host.origin);
        }
    }

    /// Proposes the first model of each group of models that behave alike.
    fn use_other_models(&mut self) {
        let behaviour_of = |model: &Model| Model { slug: String::new(), priority: 0, ..model.clone() };
        let mut seen = vec![behaviour_of(&self.config.model.facts)];
        for model in self.config.model.catalog.offered() {
            let behaviour = behaviour_of(model);
            if !seen.contains(&behaviour) {
                seen.push(behaviour);
                let change = SettingsChange::set(self.config, &["model"], model.slug.as_str());
                self.try_setting("model", format!("use the model {}", model.slug), change);
            }
        }
    }

    fn upgrade(&mut self) {
        let newest = &Release::newest().version;
        if Release::newest().is_newer_than(self.plan.setup.version()) {
            let what_if = WhatIf { release: Some(newest.clone()), ..WhatIf::default() };
            self.try_what_if("upgrade", format!("upgrade Codex to {newest}"), what_if);
        }
    }

    fn change_listing(&mut self, reason: &Reason) {
        self.candidates.push(listing::candidate(self.plan, self.tool, reason));
    }

    fn set_on_server(&mut self, key: &str, value: impl Into<Value>, text: impl Into<String>) {
        if let Some(server) = self.tool.server()
            && server.config.takes(key)
        {
            self.try_setting(
                key,
                text,
                SettingsChange::on_server(self.config, &server.config, key, value),
            );
        }
    }

    fn omit_from(&mut self, surfaces: &[&str], text: impl Into<String>) {
        self.set_on_server("omit_tools_from", surfaces, text);
    }

    fn list_namespace(&mut self) {
        let namespace = &*self.tool.name.namespace;
        let text = format!("list every tool of the namespace {namespace}");
        let change = SettingsChange::direct_only(self.config, &[namespace]);
        self.try_setting("direct_only_tool_namespaces", text, change);
    }

    fn remove_namespace_from(&mut self, list: &Origin) {
        let namespace = &*self.tool.name.namespace;
        let key = list.path.last().map_or("", String::as_str);
        let change = SettingsChange::set(self.config, &list.path, list_without(list, namespace));
        self.try_setting(key, format!("remove {namespace} from {key}"), change);
    }

    /// This applies only to a tool whose exposure is stated outright, and not derived from a config.
    fn expose_directly(&mut self) {
        let id = self.tool.id.to_string();
        if matches!(self.tool.kind, ToolKind::Extra(_)) || self.plan.setup.exposures.contains_key(&id) {
            let what_if = WhatIf {
                exposures: [(id, Exposure::Direct)].into(),
                ..WhatIf::default()
            };
            self.try_what_if("exposure", "give it the exposure direct", what_if);
        }
    }

    /// Puts the tool that won a collision on its server's deny list.
    fn disable_rival(&mut self, winner: &str) {
        let Some(rival) = self.plan.tool(winner) else { return };
        let Some(server) = rival.server() else { return };
        if rival.id == self.tool.id {
            return;
        }

        let change = SettingsChange::disable_tools(self.config, &server.config, &[rival.short_name()]);
        self.try_setting("rival", format!("disable {winner}"), change);
    }

    fn avoid_collision(&mut self) {
        self.set_feature(Feature::NonPrefixedMcpToolNames, false);
        if self.tool.is_registered() {
            self.list_namespace();
        }
        if self.tool.is_builtin() {
            self.advise("rename the other tool");
        } else {
            self.advise("rename the tool or its namespace");
        }
    }

    /// Codex offers `tool_search` only when some tool is deferred.
    fn defer_a_server(&mut self) {
        let key = "omit_tools_from";
        let servers = self.config.servers.values();
        let omitting = servers.filter(|server| server.omit_tools_from.is_some() && server.takes(key));
        for server in omitting.take(MAX_SERVERS_TO_DEFER) {
            let change = SettingsChange::on_server(self.config, server, key, Value::Array(Vec::new()));
            self.try_setting(key, format!("let Codex defer the tools of {}", server.name), change);
        }
        self.advise("give Codex a tool to defer, such as any MCP tool");
    }

    fn try_setting(&mut self, subject: &str, text: impl Into<String>, change: SettingsChange) {
        self.candidates.push(Candidate::setting(subject, text, change));
    }

    fn try_what_if(&mut self, subject: &str, text: impl Into<String>, what_if: WhatIf) {
        self.candidates.push(Candidate::what_if(subject, text, what_if));
    }

    fn advise(&mut self, text: impl Into<String>) {
        self.candidates.push(Candidate::advice(text));
    }
}

/// The items of a list setting, without `name`.
fn list_without(list: &Origin, name: &str) -> Vec<Value> {
    let mut items = list.value.as_array().cloned().unwrap_or_default();
    items.retain(|item| *item != name);
    items
}
