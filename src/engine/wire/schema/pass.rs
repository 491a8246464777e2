//! The passes with which Codex shrinks a schema that is over its budget.

/// The passes are in the order in which Codex tries them. It stops as soon as the schema fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    Descriptions,
    References,
    DeepNodes,
    Compositions,
}

impl Pass {
    pub const ALL: [Self; 4] = [
        Self::Descriptions,
        Self::References,
        Self::DeepNodes,
        Self::Compositions,
    ];

    /// What the pass does to a schema, in words for the user.
    pub fn effect(self) -> &'static str {
        match self {
            Self::Descriptions => "every parameter description is removed",
            Self::References => "references and their definitions become {}",
            Self::DeepNodes => "structures three or more levels deep become {}",
            Self::Compositions => "anyOf, oneOf and allOf become {}",
        }
    }
}
