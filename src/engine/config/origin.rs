//! Where a setting's value comes from.

use std::fmt;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value;

use crate::engine::input::{Layer, LayerKind};

/// A value, and the setting that decided it.
#[derive(Clone, Debug)]
pub struct Setting<T> {
    pub value: T,
    pub origin: Origin,
}

/// A setting or a fact, with the place that states it. It is shared, because every tool of a server may cite it.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin(Arc<OriginData>);

#[derive(Debug, PartialEq)]
pub struct OriginData {
    pub path: Vec<String>,
    /// The value is null for a key that is not set, and for a table, which may hold secrets.
    pub value: Value,
    pub place: Place,
}

/// Where a value is stated.
#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    /// Nothing sets it, so Codex's default applies.
    Default,
    Layer {
        kind: LayerKind,
        file: Option<PathBuf>,
        line: Option<usize>,
    },
    /// The catalog states it of the model with this name.
    Model(String),
    /// It is a fact about the provider with this id.
    Provider(String),
    /// It is a fact about the files of the installed Codex.
    Installation,
    /// A registry file or a what-if forces it, which no config can.
    Override,
}

impl Origin {
    pub fn new<S: AsRef<str>>(path: &[S], value: impl Into<Value>, place: Place) -> Self {
        let path = path.iter().map(|key| key.as_ref().to_owned()).collect();
        let value = match value.into() {
            Value::Object(_) => Value::Null,
            other => other,
        };
        Self(Arc::new(OriginData { path, value, place }))
    }

    /// Pairs this origin with the value that follows from it.
    pub fn gives<T>(&self, value: T) -> Setting<T> {
        Setting { value, origin: self.clone() }
    }
}

impl Setting<bool> {
    pub fn fact(key: &str, value: bool, place: Place) -> Self {
        Origin::new(&[key], value, place).gives(value)
    }

    /// The value of a key that nothing sets.
    pub(super) fn by_default<S: AsRef<str>>(path: &[S], value: bool) -> Self {
        Origin::new(path, value, Place::Default).gives(value)
    }

    /// A capability that a registry file or a what-if forces.
    pub(super) fn forced(capability: &str, value: bool) -> Self {
        Self::fact(&format!("capabilities.{capability}"), value, Place::Override)
    }

    pub(super) fn origin_if_on(self) -> Option<Origin> {
        if self.value { Some(self.origin) } else { None }
    }
}

impl Place {
    /// The place of the key at `path` in a layer.
    pub(super) fn in_layer<S: AsRef<str>>(layer: &Layer, path: &[S]) -> Self {
        Self::Layer {
            kind: layer.kind,
            file: layer.file.clone(),
            line: layer.table().and_then(|table| table.line(path)),
        }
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
            Self::Installation => f.write_str("the installed Codex"),
            Self::Override => f.write_str("registry file or what-if"),
        }
    }
}
