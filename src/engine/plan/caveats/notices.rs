//! What a reader should know before trusting a plan.

use super::unseen::unseen_server;
use crate::engine::config::{CatalogSource, LayerStatus, Place, Skip};
use crate::engine::input::{AppsCache, CalibrationState, LayerKind, Server, SignIn};
use crate::engine::plan::{Plan, Way};
use crate::engine::registry::{Reason, ServerPlan, Tool};
use crate::engine::release::{Feature, Frontend, Mode};
use crate::engine::text::rough_duration;

impl Plan {
    /// The parts of a line such as `gpt-5.5 · Codex 0.177.3 · direct mode · search on · web cached`.
    pub fn headline(&self) -> Vec<String> {
        let config = &self.config;
        let mut parts = vec![
            config.model.name.value.clone(),
            self.release_phrase(),
            config.mode.value.phrase().into(),
            self.search_phrase().into(),
            self.web_phrase(),
        ];
        if config.provider.id.origin.place != Place::Default {
            parts.push(format!("provider {}", config.provider.id.value));
        }
        parts.extend(self.frontend_phrase());
        if self.setup.sign_in.has_account() {
            parts.push("signed in".into());
        }
        if self.setup.guardian {
            parts.push("Guardian review".into());
        }
        parts
    }

    fn release_phrase(&self) -> String {
        let setup = &self.setup;
        let version = setup.version();
        let remark = if setup.installation.calibration == CalibrationState::Pending {
            "calibrating".to_owned()
        } else if setup.stands_in_for.is_some() {
            format!("as {}", setup.release.version)
        } else if let Some(calibration) = &setup.release.calibration {
            match calibration.unexplained.len() + calibration.unmeasured.len() {
                0 => "calibrated".to_owned(),
                gaps => format!("calibrated, {gaps} unexplained"),
            }
        } else if setup.installation.is_assumed {
            "assumed".to_owned()
        } else {
            return format!("Codex {version}");
        };
        format!("Codex {version} ({remark})")
    }

    /// Why the profile may not be that of the Codex which this is planned for.
    fn release_caveat(&self) -> Option<String> {
        let setup = &self.setup;
        let version = setup.stands_in_for.as_ref()?;
        let known = &setup.release.version;
        let advice = match &setup.installation.calibration {
            CalibrationState::Pending => "It is learning that release now.",
            CalibrationState::Off => "Calibration is off; `toolscope calibrate` learns it.",
            CalibrationState::Failed(_) => "Calibration failed; `toolscope calibrate` tries again and says why.",
            _ => "`toolscope verify` checks that.",
        };
        Some(format!(
            "toolscope does not know Codex {version} and follows {known}. {advice}"
        ))
    }

    /// `codex exec` is named only if a rollout chose it, since it is what toolscope plans for by default.
    fn frontend_phrase(&self) -> Option<String> {
        let frontend = self.setup.frontend();
        let session = self.setup.followed_session();
        let client = session.and_then(|session| session.client.as_deref());
        let name = match client {
            Some(client) if frontend == Frontend::AppServer => client,
            _ => frontend.phrase(),
        };
        if self.setup.chosen_frontend.is_none() && session.is_some() {
            Some(format!("{name}, as last run"))
        } else if frontend == Frontend::Exec {
            None
        } else {
            Some(name.to_owned())
        }
    }

    fn search_phrase(&self) -> &'static str {
        let placement = self.search_tool().placement;
        if !self.has(Way::Search) {
            "no tool_search"
        } else if placement.listed {
            "search on"
        } else if placement.nested {
            "search in scripts"
        } else {
            "nothing to search"
        }
    }

    fn web_phrase(&self) -> String {
        if self.hosted_search().is_registered() || self.tool("web.run").is_some_and(Tool::is_registered) {
            format!("web {}", self.config.web.mode.value)
        } else {
            "no web search".into()
        }
    }

    /// Why Codex would send no request at all. The rest of the plan shows what it sends once these are fixed.
    pub fn refusals(&self) -> &[String] {
        self.refusals.get_or_init(|| self.find_refusals())
    }

    fn find_refusals(&self) -> Vec<String> {
        let mut refusals = Vec::new();
        for problem in &self.config.refusals {
            refusals.push(format!("Codex refuses this config: {problem}"));
        }
        for server in &self.servers {
            if server.config.required.value
                && let Some(failure) = server.failure()
            {
                let name = server.name();
                refusals.push(format!(
                    "Codex exits before its first request, because {name} is required and {failure}"
                ));
            }
        }
        let collisions_fail = self
            .config
            .settings
            .switch("features.tool_registry.error_on_tool_collisions");
        if collisions_fail.value
            && let Some(tool) = self.tools.iter().find(|tool| lost_its_name(tool))
        {
            let name = &tool.name;
            refusals.push(format!(
                "Codex fails every turn, because error_on_tool_collisions is on: duplicate tool: {name}"
            ));
        }
        refusals
    }

    /// Why no script can run, if the model reaches its tools only through scripts.
    pub fn script_host_failure(&self) -> Option<String> {
        let host = self.setup.installation.missing_script_host.as_ref()?;
        if self.config.mode.value != Mode::CodeModeOnly {
            return None;
        }
        Some(format!(
            "{} does not exist, so Codex can run no script, and {} calls its tools only from scripts",
            host.display(),
            self.config.model.name.value
        ))
    }

    /// What toolscope had to assume.
    pub fn assumptions(&self) -> Vec<String> {
        let setup = &self.setup;
        let config = &self.config;
        let model = &config.model;
        let model_name = &model.name.value;
        let mut notes = Vec::new();

        if let Place::Layer { kind: LayerKind::Assumed, .. } = model.name.origin.place
            && let Some(default) = model.catalog.default_model()
        {
            let default = &default.slug;
            notes.push(format!(
                "No config given: planned for {model_name}. Codex's default model, {default}, differs."
            ));
        }
        if let Place::Layer { kind: LayerKind::Recorded, .. } = model.name.origin.place {
            notes.push(format!("The model is that of the open history, {model_name}."));
        }
        notes.extend(self.release_caveat());
        if setup
            .release
            .calibration
            .as_ref()
            .is_some_and(|calibration| !calibration.is_complete())
        {
            notes.push("Calibration could not explain all that this Codex does. `toolscope check` says what.".into());
        }
        if let CalibrationState::NotKept(reason) = &setup.installation.calibration {
            notes.push(format!(
                "Each run has to calibrate again, because the result cannot be kept: {reason}"
            ));
        }
        if !model.in_catalog {
            notes.push(format!(
                "{model_name} is not in Codex's catalog, so Codex assumes a model without tool search."
            ));
        }
        if model.catalog_source == CatalogSource::Cached {
            notes.push("The models are those that Codex cached for your account.".into());
        }
        notes.extend(self.account_assumptions());
        notes.extend(self.frontend_assumption());

        if setup.installation.is_assumed {
            let known = &setup.release.version;
            notes.push(format!(
                "No Codex was found, so {known} is assumed. Name yours with --codex-bin or --release."
            ));
        }
        notes
    }

    fn account_assumptions(&self) -> Vec<String> {
        let mut notes = Vec::new();
        match self.setup.sign_in {
            SignIn::Unknown { has_cache: true } => {
                notes.push("Codex could not be asked, so its caches are taken to mean that you are signed in.".into());
            }
            SignIn::Unknown { has_cache: false }
                if self.config.provider.is_openai && !self.setup.installation.is_assumed =>
            {
                notes.push("Codex could not be asked, so you are assumed not to be signed in with ChatGPT.".into());
            }
            _ => {}
        }
        if let AppsCache::Read { age } = self.setup.apps_cache
            && self.config.settings.feature(Feature::Apps).value
        {
            let age = rough_duration(age);
            notes.push(format!(
                "Your apps are as Codex cached them {age} ago. --ask-codex refreshes them."
            ));
        }
        if self.config.provider.uses_account && self.tool("image_gen.imagegen").is_some_and(Tool::is_registered) {
            notes.push("Your ChatGPT plan is assumed to be a paid one. A free one has no image_gen.".into());
        }
        notes
    }

    fn frontend_assumption(&self) -> Option<String> {
        match self.setup.frontend() {
            Frontend::Exec => None,
            Frontend::Tui if self.setup.is_known_release() => None,
            Frontend::Tui => {
                Some("The terminal UI's own tools are assumed to be those of the nearest known release.".into())
            }
            Frontend::AppServer => {
                let session = self
                    .setup
                    .followed_session()
                    .filter(|session| !session.tools.is_empty())?;
                Some(format!(
                    "The client's own tools are those in {}.",
                    session.file.display()
                ))
            }
        }
    }

    /// One line for each layer or server that is missing from the first request, and for each hint about a server.
    pub fn losses(&self) -> Vec<String> {
        let mut losses = Vec::new();
        losses.extend(self.script_host_failure());
        for used in &self.config.layers {
            match &used.status {
                LayerStatus::Skipped(skip @ Skip::Role { .. }) => losses.push(skip.to_string()),
                LayerStatus::Skipped(_) => losses.push(format!("{} is {}", used.layer.label(), used.status)),
                _ => losses.extend(used.plugin_loss()),
            }
        }
        for server in &self.servers {
            if let Some(skip @ Skip::Dropped(_)) = &server.config.skipped {
                losses.push(format!("{}: {skip}", server.name()));
            }
        }
        for server in self.servers.iter().filter(|server| server.config.is_on()) {
            let name = server.name();
            if let Some(reason) = why_missing(server)
                && unseen_server(server).is_none()
            {
                match server.server.as_deref().and_then(Server::complaint) {
                    Some(line) => losses.push(format!("{name}: {reason}. On stderr: {line}")),
                    None => losses.push(format!("{name}: {reason}")),
                }
            }
            if let Some(known) = &server.server {
                losses.extend(known.hints.iter().map(|hint| format!("{name}: {hint}")));
            }
        }
        losses
    }

    /// The losses, and then one line for each unseen place: all that a command which compares or saves must warn of.
    pub fn gaps(&self) -> Vec<String> {
        let mut gaps = self.losses();
        gaps.extend(self.unseen().iter().map(ToString::to_string));
        gaps
    }
}

fn lost_its_name(tool: &Tool) -> bool {
    tool.steps.iter().any(|step| {
        matches!(
            step.reason,
            Reason::Collision(_) | Reason::TakenByCodeMode | Reason::TakenBySearch
        )
    })
}

/// Why the first request lacks this server's tools. A server that is still starting is not missing yet.
fn why_missing(server: &ServerPlan) -> Option<&Reason> {
    if let Some(obstacle) = server.obstacle()
        && !matches!(obstacle, Reason::Starting)
    {
        return Some(obstacle);
    }
    let mut reasons = server.steps.iter().map(|step| &step.reason);
    reasons.find(|reason| matches!(reason, Reason::SlowStart { .. }))
}
