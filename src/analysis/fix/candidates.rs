//! The single changes that each reason suggests. Whether one helps is for the next plan to say.

use serde_json::Value;

use super::{Goal, listing};
use crate::analysis::diagnose::schema::SchemaFix;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::config::{BUILT_IN_PROVIDERS, Config, Origin, Place, ServerConfig, Skip};
use crate::engine::input::{Capabilities, Launch, Transport};
use crate::engine::plan::{Plan, WhatIf};
use crate::engine::registry::{Gate, Reason, ServerPlan, Tool, ToolKind, strict_third_party, valid_server_name};
use crate::engine::release::{Exposure, Feature, Mode, Model, Need, Release, WebMode};
use crate::engine::text::grouped;

#[derive(Clone, Default)]
pub struct Candidate {
    /// What it changes. A fix has one move of each subject.
    pub subject: String,
    /// An order in lower case, without a full stop.
    pub text: String,
    pub change: SettingsChange,
    /// What it changes that no setting can.
    pub beyond: WhatIf,
    pub schema_fix: Option<SchemaFix>,
}

impl Candidate {
    fn setting(subject: &str, text: impl Into<String>, change: SettingsChange) -> Self {
        Self { change, ..Self::advice(subject, text) }
    }

    pub fn beyond(subject: &str, text: impl Into<String>, beyond: WhatIf) -> Self {
        Self { beyond, ..Self::advice(subject, text) }
    }

    pub fn advice(subject: &str, text: impl Into<String>) -> Self {
        Self {
            subject: subject.to_owned(),
            text: text.into(),
            ..Self::default()
        }
    }

    /// Whether no plan can try it.
    pub fn is_advice(&self) -> bool {
        self.change.is_empty() && self.beyond.is_empty()
    }
}

/// What a server that Codex would start needs before its tools are known.
pub fn to_start(server: &ServerPlan, config: &Config) -> Option<Candidate> {
    let withheld = server
        .server
        .as_ref()
        .map(|known| &known.withheld)
        .filter(|names| !names.is_empty());
    if let (Some(names), Some(Launch { transport: Transport::Stdio(_), .. }), None) =
        (withheld, &server.config.launch, &server.config.plugin)
    {
        // An entry may be a table, so the list is taken as it is written.
        let written = config
            .settings
            .get::<Vec<serde_json::Value>, _>(&server.config.path(&["env_vars"]));
        let passed = written
            .into_iter()
            .flat_map(|list| list.value)
            .chain(names.iter().map(|name| name.as_str().into()));
        let change = SettingsChange::on_server(config, &server.config, "env_vars", Vec::from_iter(passed));
        return Some(Candidate::setting(
            "start",
            format!("pass {} on to the server", names.join(" and ")),
            change,
        ));
    }
    let text = server
        .steps
        .iter()
        .filter(|step| step.blocks())
        .find_map(|step| match step.reason {
            Reason::Failed(_) => Some("mend the server or its entry in the config, so that it starts"),
            Reason::NeedsConsent => {
                Some("let toolscope start the server, with --start-servers or a yes in the explorer")
            }
            Reason::NotStarted | Reason::Starting => Some("let the server start"),
            _ => None,
        });
    text.map(|text| Candidate::advice("start", text))
}

/// Every gate before registration must open, so only the first counts. From there on, any one may be enough.
pub fn toward(goal: Goal, plan: &Plan, tool: &Tool) -> Vec<Candidate> {
    let mover = Mover { plan, config: &plan.config, tool };
    if tool.is_registered() && !plan.refusals().is_empty() {
        return vec![mover.past_refusal()];
    }
    let mut blocks = tool
        .trail()
        .filter(|step| step.blocks())
        .map(|step| &step.reason)
        .peekable();
    let mut moves: Vec<Candidate> = match (blocks.peek(), goal) {
        (Some(first), _) if !tool.is_registered() => return mover.against(first),
        (_, Goal::Reachable) => Vec::new(),
        (_, Goal::Intact) => tool.trail().flat_map(|step| mover.to_spare(&step.reason)).collect(),
        (_, Goal::UpFront | Goal::Listed) => mover.to_the_front(),
    };
    let matters = |reason: &&Reason| goal == Goal::Reachable || reason.gate() == Gate::Request;
    moves.extend(blocks.filter(matters).flat_map(|reason| mover.against(reason)));
    moves
}

struct Mover<'a> {
    plan: &'a Plan,
    config: &'a Config,
    tool: &'a Tool,
}

impl Mover<'_> {
    fn against(&self, reason: &Reason) -> Vec<Candidate> {
        use Reason::*;
        let (config, tool, name) = (self.config, self.tool, self.tool.short_name());
        let advice = |text: &str| vec![Candidate::advice("advice", text)];
        match reason {
            LayerSkipped(skip) => self.past_skip(skip),
            ServerDisabled(_) => self.on_server("enabled", true, "turn the server on"),
            ServerForbidden(origin) => advice(&format!(
                "ask the administrator to allow the server in {}",
                origin.place
            )),
            ReservedServerName => advice("give the server another name in the config"),
            BadServerName(_) => {
                let valid = valid_server_name(tool.source(), self.plan.setup.release);
                [
                    self.upgrade(),
                    advice(&format!("rename the server to {valid} in the config")),
                ]
                .concat()
            }
            TooManyTools(_) => advice("split the server, or have it list fewer tools"),
            LaterPage(_) => [self.upgrade(), listing::mend(self.plan, tool, reason)].concat(),
            TooManyPages(_) | AddedAfterStart | MalformedEntry(_) | AppOnly | SchemaRejected(_) => {
                listing::mend(self.plan, tool, reason)
            }
            NotInEnabledTools(list) => self.on_server(
                "enabled_tools",
                with(list, name),
                format!("add {name} to enabled_tools"),
            ),
            InDisabledTools(list) => self.on_server(
                "disabled_tools",
                without(list, name),
                format!("remove {name} from disabled_tools"),
            ),
            DuplicateName => advice("in the server, give each tool a name of its own"),
            Collision(winner) | NestedNameTaken(winner) => [self.disable(winner), self.out_of_collision()].concat(),
            ReservedName | TakenByCodeMode | TakenBySearch => self.out_of_collision(),
            Guardian => {
                let text = "use it outside the Guardian review, whose tools no setting changes";
                vec![Candidate::beyond(
                    "guardian",
                    text,
                    WhatIf { guardian: Some(false), ..WhatIf::default() },
                )]
            }
            Unmet(Need::AnyServer, _) => advice("configure an MCP server"),
            Unmet(Need::Agents(_), _) => {
                let switches = ["features.multi_agent_v2", "agents.enabled", "features.multi_agent"];
                let flips = switches
                    .iter()
                    .flat_map(|key| self.change(&config.settings.switch(key).origin));
                flips.chain(self.other_models()).collect()
            }
            NoCodeMode(_) | NoScripts(_) => match config.settings.feature(Feature::CodeModeHost) {
                host if !host.value => self.change(&host.origin),
                _ => self.feature(Feature::CodeMode, true),
            },
            NothingDeferred => self.defer_a_server(),
            Granted(_) | Forced(_) => self.expose(),
            Omitted(_) => self.omit(&[], "clear the server's omit_tools_from"),
            DirectOnly(list) | Excluded(list) => {
                let (namespace, key) = (&*tool.name.namespace, list.path.last().map_or("", String::as_str));
                let change = SettingsChange::set(config, &list.path, without(list, namespace));
                vec![Candidate::setting(
                    key,
                    format!("remove {namespace} from {key}"),
                    change,
                )]
            }
            SearchNotListed(mode) => [self.feature(Feature::CodeModeToolSearch, true), self.change(mode)].concat(),
            NoSearch(origin) if tool.extra_kind().is_some() => [self.direct_only(), self.change(origin)].concat(),
            WebMode(_, origin) if origin.key() == "web_search" => {
                let cached = self::WebMode::Cached.word();
                vec![Candidate::setting(
                    "web_search",
                    "turn web search on",
                    SettingsChange::set(config, &origin.path, cached),
                )]
            }
            _ => reason.origin().map_or(Vec::new(), |origin| self.change(origin)),
        }
    }

    /// What keeps a reachable tool whole, and in the first request.
    fn to_spare(&self, reason: &Reason) -> Vec<Candidate> {
        match reason {
            Reason::SlowStart { .. } => self.on_server("required", true, "make Codex wait for the server"),
            Reason::Compacted { .. } if !self.plan.setup.release.behaviour.reads_schema_budget => self.upgrade(),
            Reason::Compacted { size, .. } => {
                let budget = size.next_multiple_of(1000);
                let text = format!("raise the server's schema budget to {} bytes", grouped(budget as usize));
                self.on_server("tool_input_schema_max_bytes", budget, text)
            }
            _ => Vec::new(),
        }
    }

    fn to_the_front(&self) -> Vec<Candidate> {
        if let Some(strict) = strict_third_party(self.config).filter(|_| self.tool.is_third_party()) {
            return self.change(&strict);
        }
        let source = self.tool.source();
        let verb = if self.config.mode.value == Mode::CodeModeOnly {
            "declare"
        } else {
            "list"
        };
        let moves = [
            self.omit(&["deferred"], &format!("{verb} all tools of {source}")),
            self.omit(&["deferred", "code_mode"], &format!("list all tools of {source}")),
            self.direct_only(),
            self.expose(),
        ];
        moves.concat()
    }

    fn past_refusal(&self) -> Candidate {
        let mut failed = self.plan.servers.iter().filter(|server| server.failure().is_some());
        match failed.find(|server| server.config.required.value) {
            Some(server) => {
                let (name, change) = (
                    server.name(),
                    SettingsChange::on_server(self.config, &server.config, "required", false),
                );
                Candidate::setting(
                    &format!("required {name}"),
                    format!("let Codex start without {name}"),
                    change,
                )
            }
            None => {
                let key = "error_on_tool_collisions";
                let change = SettingsChange::set(self.config, &["features", "tool_registry", key], false);
                Candidate::setting(key, format!("turn {key} off"), change)
            }
        }
    }

    fn past_skip(&self, skip: &Skip) -> Vec<Candidate> {
        match skip {
            Skip::PluginOff(origin) => self.change(origin),
            Skip::Untrusted { folder, .. } => {
                let change = SettingsChange::set(
                    self.config,
                    &["projects", &folder.to_string_lossy(), "trust_level"],
                    "trusted",
                );
                vec![Candidate::setting(
                    "trust_level",
                    format!("trust the project {}", folder.display()),
                    change,
                )]
            }
        }
    }

    /// Gives the setting or fact behind a reason another value.
    fn change(&self, origin: &Origin) -> Vec<Candidate> {
        let (config, key) = (self.config, origin.key());
        let provider = config.provider.id.value.as_str();
        match (&origin.place, origin.value.as_bool()) {
            (Place::Model(_), _) => self.other_models(),
            (Place::Provider(_), _) if BUILT_IN_PROVIDERS.contains(&provider) => {
                let change = SettingsChange::set(config, &["model_provider"], BUILT_IN_PROVIDERS[0]);
                vec![Candidate::setting(
                    "model_provider",
                    "use OpenAI as the provider",
                    change,
                )]
            }
            (Place::Provider(_), _) => {
                let change = SettingsChange::set(config, &["model_providers", provider, &key], true);
                vec![Candidate::setting(
                    &key,
                    format!("set {key}, if the provider really has that"),
                    change,
                )]
            }
            (Place::Override, Some(is_on)) => {
                let capabilities = Capabilities::only(key.trim_start_matches("capabilities."), !is_on);
                let text = format!("set {key} = {} in the registry file or the what-if", !is_on);
                vec![Candidate::beyond(
                    &key,
                    text,
                    WhatIf { capabilities, ..WhatIf::default() },
                )]
            }
            (_, Some(is_on)) => {
                let name = key.trim_end_matches(".enabled");
                let text = format!("turn {name} {}", if is_on { "off" } else { "on" });
                vec![Candidate::setting(
                    name,
                    text,
                    SettingsChange::set(config, &origin.path, !is_on),
                )]
            }
            (_, None) => Vec::new(),
        }
    }

    /// A flag that the release lacks is no move: the newer ones refuse it on the command line.
    fn feature(&self, feature: Feature, wanted: bool) -> Vec<Candidate> {
        let flag = self.config.settings.feature(feature);
        let is_open = self.plan.setup.features().default_of(feature.name()).is_some() && flag.value != wanted;
        if is_open { self.change(&flag.origin) } else { Vec::new() }
    }

    /// The first of each group of models that are alike.
    fn other_models(&self) -> Vec<Candidate> {
        let traits = |model: &Model| Model { slug: String::new(), priority: 0, ..model.clone() };
        let mut seen = vec![traits(&self.config.model.facts)];
        let mut moves = Vec::new();
        for model in self.config.model.catalog.offered() {
            if !seen.contains(&traits(model)) {
                seen.push(traits(model));
                let change = SettingsChange::set(self.config, &["model"], model.slug.as_str());
                moves.push(Candidate::setting(
                    "model",
                    format!("use the model {}", model.slug),
                    change,
                ));
            }
        }
        moves
    }

    fn upgrade(&self) -> Vec<Candidate> {
        let newest = &Release::newest().version;
        let what_if = WhatIf { release: Some(newest.clone()), ..WhatIf::default() };
        let upgrade = Candidate::beyond("upgrade", format!("upgrade Codex to {newest}"), what_if);
        (self.plan.setup.release.version != *newest)
            .then_some(upgrade)
            .into_iter()
            .collect()
    }

    fn on_server(&self, key: &str, value: impl Into<Value>, text: impl Into<String>) -> Vec<Candidate> {
        let change = self
            .tool
            .server()
            .map(|server| SettingsChange::on_server(self.config, &server.config, key, value));
        let takes_it = |_: &SettingsChange| self.tool.server().is_some_and(|server| server.config.takes(key));
        change
            .filter(takes_it)
            .map(|change| Candidate::setting(key, text, change))
            .into_iter()
            .collect()
    }

    fn omit(&self, surfaces: &[&str], text: &str) -> Vec<Candidate> {
        self.on_server("omit_tools_from", surfaces, text)
    }

    fn direct_only(&self) -> Vec<Candidate> {
        let namespace = &*self.tool.name.namespace;
        let text = format!("list every tool of the namespace {namespace}");
        vec![Candidate::setting(
            "direct_only_tool_namespaces",
            text,
            SettingsChange::direct_only(self.config, &[namespace]),
        )]
    }

    /// For a tool whose exposure is stated, and not derived from a config.
    fn expose(&self) -> Vec<Candidate> {
        let id = self.tool.id.to_string();
        let is_stated = matches!(self.tool.kind, ToolKind::Extra(_)) || self.plan.setup.exposures.contains_key(&id);
        let what_if = WhatIf {
            exposures: [(id, Exposure::Direct)].into(),
            ..WhatIf::default()
        };
        is_stated
            .then(|| Candidate::beyond("exposure", "give it the exposure direct", what_if))
            .into_iter()
            .collect()
    }

    fn disable(&self, winner: &str) -> Vec<Candidate> {
        let rival = self.plan.tool(winner).filter(|rival| rival.id != self.tool.id);
        let change = rival.and_then(|rival| {
            let server = &rival.server()?.config;
            let mut names = server
                .disabled_tools
                .as_ref()
                .map_or(Vec::new(), |list| list.value.clone());
            names.push(rival.short_name().to_owned());
            Some(SettingsChange::on_server(self.config, server, "disabled_tools", names))
        });
        change
            .map(|change| Candidate::setting("rival", format!("disable {winner}"), change))
            .into_iter()
            .collect()
    }

    fn out_of_collision(&self) -> Vec<Candidate> {
        let prefixes = self.feature(Feature::NonPrefixedMcpToolNames, false);
        let listing = if self.tool.is_registered() {
            self.direct_only()
        } else {
            Vec::new()
        };
        let loser = if self.tool.is_builtin() {
            "the other tool"
        } else {
            "the tool or its namespace"
        };
        [
            prefixes,
            listing,
            vec![Candidate::advice("advice", format!("rename {loser}"))],
        ]
        .concat()
    }

    /// `tool_search` appears once something is deferred.
    fn defer_a_server(&self) -> Vec<Candidate> {
        let omits = |server: &&ServerConfig| server.omit_tools_from.is_some() && server.takes("omit_tools_from");
        let defer = |server: &ServerConfig| {
            let change = SettingsChange::on_server(self.config, server, "omit_tools_from", Value::Array(Vec::new()));
            Candidate::setting(
                "omit_tools_from",
                format!("let Codex defer the tools of {}", server.name),
                change,
            )
        };
        let servers = self.config.servers.values().filter(omits).take(4).map(defer);
        servers
            .chain([Candidate::advice(
                "advice",
                "give Codex a tool to defer, such as any MCP tool",
            )])
            .collect()
    }
}

fn with(list: &Origin, name: &str) -> Vec<Value> {
    [without(list, name), vec![name.into()]].concat()
}

fn without(list: &Origin, name: &str) -> Vec<Value> {
    list.value
        .as_array()
        .into_iter()
        .flatten()
        .filter(|item| **item != name)
        .cloned()
        .collect()
}
