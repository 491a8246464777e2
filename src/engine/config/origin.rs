//! Where a setting's value comes from.

use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use crate::engine::input::LayerKind;

/// A value, and the setting that decided it.
#[derive(Clone, Debug)]
pub struct Setting<T> {
    pub value: T,
    pub origin: Origin,
}

/// Shared, because every tool of a server may cite the same one.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin(Arc<OriginData>);

#[derive(Debug, PartialEq)]
pub struct OriginData {
    pub path: Vec<String>,
    /// Null for a table, which may hold secrets, and for a key that is not set.
    pub value: Value,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Default,
    Layer {
        kind: LayerKind,
        file: Option<PathBuf>,
        line: Option<usize>,
    },
    /// A fact about this model, from the catalog.
    Model(String),
    /// A fact about this provider.
    Provider(String),
    /// A registry file or a what-if, stating what no config can.
    Override,
}

impl Origin {
    pub fn new<S: AsRef<str>>(path: &[S], value: impl Into<Value>, place: Place) -> Self {
        let path = path.iter().map(|key| key.as_ref().to_owned()).collect();
        let value = Some(value.into())
            .filter(|value| !value.is_object())
            .unwrap_or_default();
        Self(Arc::new(OriginData { path, value, place }))
    }

    /// The setting that gives `value`.
    pub fn gives<T>(&self, value: T) -> Setting<T> {
        Setting { value, origin: self.clone() }
    }
}

impl Setting<bool> {
    pub fn fact(key: &str, value: bool, place: Place) -> Self {
        Origin::new(&[key], value, place).gives(value)
    }
}

impl Deref for Origin {
    type Target = OriginData;

    fn deref(&self) -> &OriginData {
        &self.0
    }
}

impl OriginData {
    /// The dotted key, as `-c` takes it.
    pub fn key(&self) -> String {
        self.path.join(".")
    }

    /// `KEY = VALUE`, or the key alone if there is no value to show.
    pub fn assignment(&self) -> String {
        if self.value.is_null() {
            self.key()
        } else {
            format!("{} = {}", self.key(), self.value)
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.assignment(), self.place)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Default => f.write_str("Codex's default"),
            Self::Layer { file: Some(file), line: Some(line), .. } => write!(f, "{}:{line}", file.display()),
            Self::Layer { file: Some(file), .. } => file.display().fmt(f),
            Self::Layer { kind, .. } => f.write_str(kind.name()),
            Self::Model(name) => write!(f, "model {name}"),
            Self::Provider(id) => write!(f, "provider {id}"),
            Self::Override => f.write_str("registry file or what-if"),
        }
    }
}
