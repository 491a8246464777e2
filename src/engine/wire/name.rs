//! The name by which the model knows a tool, and its other spellings.

use std::fmt;
use std::sync::Arc;

/// The namespace of tools that have none.
pub const FUNCTIONS: &str = "functions";

/// A tool's namespace and name, as they stand in a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WireName {
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

impl WireName {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    /// The target of a call, in which a missing or empty namespace means `functions`.
    pub fn called(namespace: Option<&str>, name: &str) -> Self {
        match namespace {
            None | Some("") => Self::new(FUNCTIONS, name),
            Some(namespace) => Self::new(namespace, name),
        }
    }

    /// Whether the tool is outside every namespace.
    pub fn is_plain(&self) -> bool {
        &*self.namespace == FUNCTIONS
    }

    pub fn is(&self, namespace: &str, name: &str) -> bool {
        &*self.namespace == namespace && &*self.name == name
    }

    /// The namespace and the name with nothing between them, as in Codex's errors and search text.
    pub fn flat(&self) -> String {
        if self.is_plain() {
            self.name.to_string()
        } else {
            format!("{}{}", self.namespace, self.name)
        }
    }

    /// The namespace and the name as code mode joins them. `ALL_TOOLS` is sorted by this.
    pub fn joined(&self) -> String {
        if self.is_plain() || self.namespace.ends_with('_') || self.name.starts_with('_') {
            self.flat()
        } else {
            format!("{}__{}", self.namespace, self.name)
        }
    }

    /// The JavaScript identifier under which a script calls the tool.
    pub fn nested(&self) -> String {
        let joined = self.joined();
        let mut identifier = String::with_capacity(joined.len());
        for c in joined.chars() {
            let is_allowed = c.is_ascii_alphabetic() || c == '$' || (c.is_ascii_digit() && !identifier.is_empty());
            identifier.push(if is_allowed { c } else { '_' });
        }
        identifier
    }
}

impl fmt::Display for WireName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.namespace, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_names_are_identifiers() {
        let nested = |namespace, name| WireName::new(namespace, name).nested();
        assert_eq!(nested("mcp__git", "log"), "mcp__git__log");
        assert_eq!(nested("mcp__git", "_log"), "mcp__git_log");
        assert_eq!(nested(FUNCTIONS, "3d-view"), "_d_view");
    }
}
