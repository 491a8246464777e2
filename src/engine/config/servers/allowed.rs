//! The servers that an administrator's `requirements.toml` allows.

use std::collections::BTreeMap;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::server::ServerConfig;
use crate::engine::config::origin::{Origin, Place};
use crate::engine::input::{Layer, Problem, Transport};

type AllowList = BTreeMap<String, Allowed>;

#[derive(Default)]
pub struct AllowedServers {
    /// `[mcp_servers]`, with its place. Without it, every server is allowed.
    configured: Option<(AllowList, Origin)>,
    /// The servers of each plugin, by the plugin's id. It is set as soon as any plugin has a server listed.
    of_plugins: Option<(BTreeMap<String, PluginRequirements>, Origin)>,
}

#[derive(Deserialize)]
struct PluginRequirements {
    #[serde(default)]
    mcp_servers: AllowList,
}

#[derive(Deserialize)]
struct Allowed {
    identity: Identity,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Identity {
    /// Any arguments are allowed.
    Command {
        command: String,
    },
    CommandLine {
        command: CommandLine,
    },
    Url {
        url: String,
    },
    UrlMatcher {
        url: Matcher,
    },
}

#[derive(Deserialize)]
struct CommandLine {
    executable: String,
    /// There is one matcher for each argument.
    args: Vec<Matcher>,
}

#[derive(Deserialize)]
#[serde(tag = "match", rename_all = "snake_case")]
enum Matcher {
    Exact { value: String },
    Prefix { value: String },
    Regex { expression: WholeText },
}

/// A regular expression that has to match the whole of a text.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct WholeText(Regex);

impl AllowedServers {
    /// Reads both lists. Codex refuses to start if it cannot, so a fault is added to `refusals`.
    pub fn read(requirements: Option<&Layer>, refusals: &mut Vec<Problem>) -> Self {
        let Some(layer) = requirements else {
            return Self::default();
        };
        let configured = read_list(layer, "mcp_servers", refusals);
        let mut of_plugins = read_list::<PluginRequirements>(layer, "plugins", refusals);
        of_plugins.take_if(|(plugins, _)| plugins.values().all(|plugin| plugin.mcp_servers.is_empty()));
        Self { configured, of_plugins }
    }

    /// The list of configured servers, if there is one. It cannot name a server that a front end adds.
    pub fn list(&self) -> Option<&Origin> {
        self.configured.as_ref().map(|(_, origin)| origin)
    }

    /// The list that does not allow this server of a config, if there is one.
    pub(super) fn forbidding(&self, server: &ServerConfig) -> Option<Origin> {
        let (list, origin) = self.configured.as_ref()?;
        if allows(list, server) {
            None
        } else {
            Some(origin.clone())
        }
    }

    /// Like [`Self::forbidding`], for a plugin's server. `[mcp_servers]` binds that only if it allows nothing at all.
    pub(super) fn forbidding_in_plugin(&self, id: &str, server: &ServerConfig) -> Option<Origin> {
        if let Some((list, origin)) = &self.configured
            && list.is_empty()
        {
            return Some(origin.clone());
        }
        let (plugins, origin) = self.of_plugins.as_ref()?;
        let is_allowed = plugins
            .get(id)
            .is_some_and(|plugin| allows(&plugin.mcp_servers, server));
        if is_allowed { None } else { Some(origin.clone()) }
    }
}

fn read_list<'a, T: Deserialize<'a>>(
    layer: &'a Layer,
    key: &str,
    refusals: &mut Vec<Problem>,
) -> Option<(BTreeMap<String, T>, Origin)> {
    let table = layer.table()?;
    let mut list = BTreeMap::new();
    for (name, entry) in table.get(&[key])?.as_object()? {
        if let Ok(allowed) = T::deserialize(entry) {
            list.insert(name.clone(), allowed);
        } else {
            let message = format!("`{key}.{name}` needs an `identity` with a `command` or a `url`, and valid matchers");
            refusals.push(Problem::new(layer.label(), message).on_line(table.line(&[key, name])));
        }
    }
    Some((list, Origin::new(&[key], Value::Null, Place::in_layer(layer, &[key]))))
}

/// A saved list has no command or URL to compare, so it is always allowed.
fn allows(list: &AllowList, server: &ServerConfig) -> bool {
    let Some(launch) = &server.launch else {
        return true;
    };
    list.get(&server.name)
        .is_some_and(|allowed| allowed.identity.fits(&launch.transport))
}

impl Identity {
    fn fits(&self, transport: &Transport) -> bool {
        match (self, transport) {
            (Self::Command { command }, Transport::Stdio(stdio)) => *command == stdio.command,
            (Self::CommandLine { command }, Transport::Stdio(stdio)) => {
                let mut pairs = command.args.iter().zip(&stdio.args);
                command.executable == stdio.command
                    && command.args.len() == stdio.args.len()
                    && pairs.all(|(matcher, argument)| matcher.matches(argument))
            }
            (Self::Url { url }, Transport::Http(http)) => *url == http.url,
            (Self::UrlMatcher { url }, Transport::Http(http)) => url.matches(&http.url),
            _ => false,
        }
    }
}

impl Matcher {
    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Exact { value } => text == value,
            Self::Prefix { value } => text.starts_with(value),
            Self::Regex { expression } => expression.0.is_match(text),
        }
    }
}

impl TryFrom<String> for WholeText {
    type Error = regex::Error;

    fn try_from(expression: String) -> Result<Self, regex::Error> {
        // Checked by itself first, because brackets that do not balance could close the group below.
        Regex::new(&expression)?;
        Regex::new(&format!(r"\A(?:{expression})\z")).map(Self)
    }
}
