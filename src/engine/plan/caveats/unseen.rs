//! The places that may give the model tools which toolscope cannot see.

use std::fmt;
use std::path::Path;

use serde::Serialize;

use crate::engine::config::LayerStatus;
use crate::engine::input::{AppsCache, Plugin};
use crate::engine::plan::Plan;
use crate::engine::registry::{Reason, ServerPlan};
use crate::engine::release::limits::APPS_SERVER;
use crate::engine::release::{Feature, Frontend};

/// A place whose tools are missing from the plan, although the model may have them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Unseen {
    #[serde(skip)]
    pub kind: UnseenKind,
    /// The name of a server, a plugin or a feature, or a few words for another place.
    pub source: String,
    pub why: String,
    pub how_to_see: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnseenKind {
    Server,
    Plugin,
    Apps,
    /// The program that drives Codex's app-server.
    Client,
    Feature,
    /// Settings that toolscope does not read.
    Settings,
}

impl Plan {
    /// Every place that may hold tools which this plan lacks.
    pub fn unseen(&self) -> Vec<Unseen> {
        let mut unseen = Vec::new();
        unseen.extend(self.servers.iter().filter_map(|server| unseen_server(server)));
        for plugin in &self.setup.plugins {
            if !plugin.is_installed && self.is_plugin_on(plugin) {
                unseen.push(missing_plugin(plugin));
            }
        }
        if self.setup.apps_cache == AppsCache::Missing && self.config.settings.feature(Feature::Apps).value {
            unseen.push(uncached_apps());
        }
        if self.setup.frontend() == Frontend::AppServer
            && self.setup.is_users_own()
            && self.setup.followed_session().is_none()
        {
            unseen.push(unknown_client());
        }
        if let Some(file) = &self.setup.managed_preferences {
            unseen.push(managed_preferences(file));
        }
        for name in &self.setup.release.behaviour.unmodelled_features {
            if self.config.settings.feature_named(name).value {
                unseen.push(unmodelled_feature(name));
            }
        }
        unseen
    }

    fn is_plugin_on(&self, plugin: &Plugin) -> bool {
        let mut layers = self.config.layers.iter();
        layers.any(|used| used.layer == plugin.layer && !matches!(used.status, LayerStatus::Skipped(_)))
    }
}

/// A server that Codex may well reach, and whose list toolscope does not have.
pub fn unseen_server(server: &ServerPlan) -> Option<Unseen> {
    let (why, how_to_see) = match server.obstacle()? {
        Reason::NeedsSignIn => (
            "it needs a sign-in (HTTP 401), and toolscope does not read the ones that Codex stores",
            "pass --ask-codex, give a token through `bearer_token_env_var`, or open a saved list",
        ),
        Reason::NeedsConsent => (
            "it is not from your own Codex setup, so it was not started",
            "pass --start-servers, or confirm in the explorer",
        ),
        Reason::NotStarted => (
            "toolscope has not started it",
            "open its config or a saved list of its tools",
        ),
        _ => return None,
    };
    Some(Unseen {
        kind: UnseenKind::Server,
        source: server.name().to_owned(),
        why: why.into(),
        how_to_see: how_to_see.into(),
    })
}

fn missing_plugin(plugin: &Plugin) -> Unseen {
    Unseen {
        kind: UnseenKind::Plugin,
        source: plugin.id.clone(),
        why: "the plugin is on, but it is not installed in plugins/cache of the Codex home".into(),
        how_to_see: format!("install it with `codex plugin add {}`", plugin.id),
    }
}

fn uncached_apps() -> Unseen {
    Unseen {
        kind: UnseenKind::Apps,
        source: APPS_SERVER.into(),
        why: "you are signed in, but Codex has no cache of your account's apps that toolscope can read".into(),
        how_to_see: "run Codex once, or pass --ask-codex".into(),
    }
}

fn unknown_client() -> Unseen {
    Unseen {
        kind: UnseenKind::Client,
        source: "the desktop app or the IDE".into(),
        why: "it gives each thread dynamic tools, which are in no config".into(),
        how_to_see: "start a thread there, or open a rollout of one".into(),
    }
}

fn managed_preferences(file: &Path) -> Unseen {
    Unseen {
        kind: UnseenKind::Settings,
        source: "the managed preferences".into(),
        why: format!(
            "{} may add or forbid servers, and toolscope does not read it",
            file.display()
        ),
        how_to_see: "run `codex mcp list`, or ask your administrator".into(),
    }
}

fn unmodelled_feature(name: &str) -> Unseen {
    Unseen {
        kind: UnseenKind::Feature,
        source: format!("features.{name}"),
        why: "it changes Codex's own tools in a way that toolscope does not model".into(),
        how_to_see: "run `toolscope verify --sent`".into(),
    }
}

impl fmt::Display for Unseen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source, why, how_to_see, .. } = self;
        write!(
            f,
            "The tools of {source} are unknown: {why}. To see them, {how_to_see}."
        )
    }
}
