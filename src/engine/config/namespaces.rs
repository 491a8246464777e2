//! The settings that apply to whole namespaces of tools.

use super::origin::{Origin, Setting};
use super::reader::SettingsReader;
use crate::engine::release::Feature;

/// A list of namespaces under `[features.code_mode]`. It is empty if the config does not set it.
pub struct NamespaceList(Option<Setting<Vec<String>>>);

impl NamespaceList {
    pub(super) fn read(key: &str, reader: &mut SettingsReader) -> Self {
        Self(reader.read(&["features", "code_mode", key], "a list of strings"))
    }

    /// The list's origin, if the list has this wire namespace.
    pub fn holding(&self, namespace: &str) -> Option<&Origin> {
        let list = self.0.as_ref()?;
        if list.value.iter().any(|name| name == namespace) {
            Some(&list.origin)
        } else {
            None
        }
    }

    pub fn names(&self) -> &[String] {
        match &self.0 {
            Some(list) => &list.value,
            None => &[],
        }
    }
}

/// The servers whose namespace does not start with `mcp__`.
pub(super) enum UnprefixedServers {
    None,
    All,
    Named(Vec<String>),
}

impl UnprefixedServers {
    pub fn read(reader: &mut SettingsReader) -> Self {
        let feature = Feature::NonPrefixedMcpToolNames;
        let names = reader.read(&["features", feature.name(), "server_names"], "a list of strings");
        if !reader.settings.feature(feature).value {
            return Self::None;
        }
        match names {
            Some(names) => Self::Named(names.value),
            None => Self::All,
        }
    }

    pub fn contains(&self, server: &str) -> bool {
        match self {
            Self::None => false,
            Self::All => true,
            Self::Named(names) => names.iter().any(|name| name == server),
        }
    }
}
