//! A release's profile, and the known releases, which are read from the files in `profiles/`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::{Behaviour, Builtin, BuiltinGroup, Calibration, CloudProvider, HistoryBehaviour, Model};
use crate::engine::wire::{FUNCTIONS, WireName};

/// The text of each profile, oldest release first.
const FILES: &[&str] = &[
    include_str!("profiles/0.149.1.toml"),
    include_str!("profiles/0.160.1.toml"),
    include_str!("profiles/0.177.3.toml"),
];

static KNOWN: LazyLock<Vec<Release>> = LazyLock::new(|| {
    FILES
        .iter()
        .map(|file| Release::parse(file).unwrap_or_else(|error| panic!("a release profile is invalid: {error}")))
        .collect()
});

/// The other profiles that this process has read. Plans refer to a profile for good, so each text is kept once.
static READ: Mutex<Vec<&'static Release>> = Mutex::new(Vec::new());

/// No tool of Codex's comes near this size, in bytes or in tokens.
const MAX_TOOL_SIZE: usize = 1 << 20;

/// All that toolscope knows about one release of Codex.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Release {
    pub version: String,
    /// The model that toolscope assumes for tool lists that come without a config. It has `tool_search`.
    pub assumed_model: String,
    pub behaviour: Behaviour,
    pub history: HistoryBehaviour,
    /// The defaults of switches that are not feature flags, by dotted key.
    pub defaults: BTreeMap<String, bool>,
    pub features: Features,
    pub harness: Harness,
    /// The catalog that is bundled with Codex.
    pub models: Vec<Model>,
    pub providers: Vec<CloudProvider>,
    pub builtins: Vec<BuiltinGroup>,
    pub calibration: Option<Calibration>,
    /// The text that all this was read from.
    #[serde(skip)]
    pub text: String,
}

/// The names of a release's feature flags, grouped by their default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Features {
    pub on: BTreeSet<String>,
    pub off: BTreeSet<String>,
    /// Codex still accepts these flags, but they have no effect.
    pub removed: BTreeSet<String>,
}

/// The tools through which the model reaches other tools: those of code mode, tool search and web search.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Harness {
    pub exec: Builtin,
    pub wait: Builtin,
    pub tool_search: Builtin,
    pub web_run: Builtin,
}

impl Release {
    pub fn known() -> &'static [Self] {
        &KNOWN
    }

    pub fn newest() -> &'static Self {
        KNOWN.last().expect("there is at least one profile")
    }

    /// The known release of exactly this version.
    pub fn shipped(version: &str) -> Option<&'static Self> {
        KNOWN.iter().find(|release| release.version == version)
    }

    /// The profile that a text states, or what is wrong with it.
    pub fn read(text: &str) -> Result<&'static Self, String> {
        let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(release) = read.iter().find(|release| release.text == text) {
            return Ok(release);
        }
        let release: &'static Self = Box::leak(Box::new(Self::parse(text)?));
        read.push(release);
        Ok(release)
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut release: Self = toml::from_str(text).map_err(|error| error.message().to_owned())?;
        text.clone_into(&mut release.text);

        let harness = release.harness.tools().map(|(_, _, tool)| tool);
        for tool in release.builtins.iter().flat_map(|group| &group.tools).chain(harness) {
            if tool.tokens.max(tool.entry_bytes).max(tool.entry_tokens) > MAX_TOOL_SIZE {
                return Err(format!("the tool {} has a size over {MAX_TOOL_SIZE}", tool.name));
            }
        }
        Ok(release)
    }

    /// This profile with one switch changed, for each other value that a known release has for a switch in doubt.
    pub fn variants(&self, is_in_doubt: impl Fn(&str) -> bool) -> Vec<(String, &'static Self)> {
        let own: toml::Table = self.text.parse().unwrap_or_default();
        let mut tried = Vec::new();
        let mut variants = Vec::new();
        for other in Self::known() {
            let other: toml::Table = other.text.parse().unwrap_or_default();
            for table in ["behaviour", "defaults"] {
                for (key, value) in other[table].as_table().into_iter().flatten() {
                    let switch = (format!("{table}.{key}"), value.clone());
                    if !is_in_doubt(&switch.0) || own[table].get(key) == Some(value) || tried.contains(&switch) {
                        continue;
                    }
                    let mut changed = own.clone();
                    if let Some(switches) = changed[table].as_table_mut() {
                        switches.insert(key.clone(), value.clone());
                    }
                    variants.extend(Self::read(&changed.to_string()).map(|release| (switch.0.clone(), release)));
                    tried.push(switch);
                }
            }
        }
        variants
    }

    /// This profile with a known release's values for all the history switches in doubt, for each that then differs.
    pub fn history_variants(&self, is_in_doubt: impl Fn(&str) -> bool) -> Vec<&'static Self> {
        let own: toml::Table = self.text.parse().unwrap_or_default();
        let mut tried = vec![own.clone()];
        let mut variants = Vec::new();
        for other in Self::known() {
            let other: toml::Table = other.text.parse().unwrap_or_default();
            let mut changed = own.clone();
            for (key, value) in other["history"].as_table().into_iter().flatten() {
                if is_in_doubt(&format!("history.{key}")) {
                    changed["history"][key] = value.clone();
                }
            }
            if !tried.contains(&changed) {
                variants.extend(Self::read(&changed.to_string()));
                tried.push(changed);
            }
        }
        variants
    }

    /// Whether this release came after `version`.
    pub fn is_newer_than(&self, version: &str) -> bool {
        ordinal(version).is_some_and(|other| ordinal(&self.version) > Some(other))
    }

    /// The known release closest to `version`, or `None` if `version` is not a version number. The newer wins a tie.
    pub fn nearest(version: &str) -> Option<&'static Self> {
        let wanted = ordinal(version)?;
        KNOWN
            .iter()
            .rev()
            .min_by_key(|release| ordinal(&release.version).map(|known| known.abs_diff(wanted)))
    }
}

impl Harness {
    /// Each tool with its key in a profile and its name on the wire.
    pub fn tools(&self) -> [(&'static str, WireName, &Builtin); 4] {
        [
            ("exec", FUNCTIONS, &self.exec),
            ("wait", FUNCTIONS, &self.wait),
            ("tool_search", FUNCTIONS, &self.tool_search),
            ("web_run", "web", &self.web_run),
        ]
        .map(|(key, namespace, tool)| (key, WireName::new(namespace, &tool.name), tool))
    }
}

impl Features {
    /// The flag's default, or `None` if it does nothing in this release.
    pub fn default_of(&self, name: &str) -> Option<bool> {
        if self.on.contains(name) {
            Some(true)
        } else if self.off.contains(name) {
            Some(false)
        } else {
            None
        }
    }
}

/// A version as one number, so that two can be subtracted.
fn ordinal(version: &str) -> Option<u64> {
    let without_suffix = version.trim_start_matches('v').split(['-', '+']).next()?;
    let mut numbers = Vec::new();
    for part in without_suffix.split('.') {
        let number: u16 = part.parse().ok()?;
        numbers.push(u64::from(number));
    }

    match numbers[..] {
        [major, minor] => Some(major << 32 | minor << 16),
        [major, minor, patch] => Some(major << 32 | minor << 16 | patch),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_version_gets_the_nearest_release() {
        let nearest = |version| Release::nearest(version).map(|release| release.version.as_str());
        assert_eq!(nearest("0.150.0-alpha.2"), Some("0.149.1"));
        assert_eq!(nearest("1.0.0"), Some(Release::newest().version.as_str()));
        assert_eq!(nearest("latest"), None);
    }

    #[test]
    fn the_assumed_model_of_each_release_calls_tool_search_itself() {
        for release in Release::known() {
            let model = release
                .models
                .iter()
                .find(|model| model.slug == release.assumed_model)
                .unwrap();
            assert!(
                model.supports_search_tool && model.tool_mode.is_none(),
                "{}",
                release.version
            );
        }
    }

    #[test]
    fn releases_are_listed_oldest_first() {
        assert!(Release::known().is_sorted_by_key(|release| ordinal(&release.version)));
    }
}
