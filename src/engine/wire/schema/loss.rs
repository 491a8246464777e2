//! What a conversion loses, and why it may refuse a schema.

use std::fmt;
use std::sync::Arc;

use super::node::Path;
use super::pass::Pass;

/// Something in a schema that the model does not get to see.
#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    /// A JSON Pointer into the schema that the server sent.
    pub pointer: String,
    pub kind: LossKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LossKind {
    /// A keyword that the wire does not carry.
    Keyword(String),
    /// A node without any hint of a type, which becomes `{}`.
    Untyped,
    /// `true` or `false` in place of a schema, which becomes a string.
    Boolean,
    /// An array that does not say in `items` what it holds, such as a tuple. It becomes an array of strings.
    StringItems,
    /// An entry of `$defs` or `definitions` that nothing refers to.
    UnusedDefinition,
    /// A part that this pass removes, because the schema is over its budget.
    Compacted(Pass),
}

impl fmt::Display for LossKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Keyword(keyword) => write!(f, "Codex does not send `{keyword}`"),
            Self::Untyped => f.write_str("it has no type, so it becomes {} and loses its description"),
            Self::Boolean => f.write_str("a boolean schema becomes a string"),
            Self::StringItems => f.write_str("an array without a schema in `items` becomes an array of strings"),
            Self::UnusedDefinition => f.write_str("nothing refers to this definition"),
            Self::Compacted(pass) => write!(f, "over the size budget: {}", pass.effect()),
        }
    }
}

/// Collects losses only when someone will read them, since planning converts every tool.
pub(super) struct Losses(Option<Vec<Loss>>);

impl Losses {
    pub fn ignored() -> Self {
        Self(None)
    }

    pub fn recorded() -> Self {
        Self(Some(Vec::new()))
    }

    pub fn add(&mut self, path: Path, kind: impl FnOnce() -> LossKind) {
        if let Some(losses) = &mut self.0 {
            losses.push(Loss { pointer: path.pointer(), kind: kind() });
        }
    }

    pub fn into_vec(self) -> Vec<Loss> {
        self.0.unwrap_or_default()
    }
}

/// Why Codex drops a tool for its schema.
#[derive(Clone, Debug, PartialEq)]
pub struct SchemaRejection {
    /// A JSON Pointer into the schema that the server sent.
    pub pointer: String,
    pub kind: RejectionKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RejectionKind {
    /// A parameter is marked as `encrypted`.
    Encrypted,
    /// The value is not of this shape.
    MustBe(&'static str),
    /// The whole schema has the type `null`.
    NullRoot,
    /// `additionalProperties` holds an integer that needs more than 64 bits.
    WideInteger,
}

impl SchemaRejection {
    pub(super) fn at(path: Path, kind: RejectionKind) -> Arc<Self> {
        Arc::new(Self { pointer: path.pointer(), kind })
    }
}

impl fmt::Display for SchemaRejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "inputSchema{} ", self.pointer)?;
        match self.kind {
            RejectionKind::Encrypted => f.write_str("marks a parameter as encrypted"),
            RejectionKind::MustBe(shape) => write!(f, "must be {shape}"),
            RejectionKind::NullRoot => f.write_str("must not be \"null\""),
            RejectionKind::WideInteger => f.write_str("holds an integer of more than 64 bits"),
        }
    }
}
