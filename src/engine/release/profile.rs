//! The known releases, read from the files in `profiles/`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Behaviour, Builtin, BuiltinGroup, CloudProvider, HistoryBehaviour, Model};

/// The text of each profile, oldest release first.
const FILES: &[&str] = &[
    include_str!("profiles/0.149.1.toml"),
    include_str!("profiles/0.160.1.toml"),
    include_str!("profiles/0.177.3.toml"),
];

static KNOWN: LazyLock<Vec<Release>> = LazyLock::new(|| {
    FILES
        .iter()
        .map(|file| toml::from_str(file).unwrap_or_else(|error| panic!("a release profile is invalid: {error}")))
        .collect()
});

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

    /// Whether toolscope comes with this profile, so that all of it was measured on that release.
    pub fn is_shipped(&self) -> bool {
        KNOWN.iter().any(|known| std::ptr::eq(known, self))
    }

    pub fn newest() -> &'static Self {
        KNOWN.last().expect("there is at least one profile")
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
