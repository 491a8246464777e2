//! The signs that say good, warning or error to a reader who sees no colour.

use super::page::{Line, Role};

/// The sign for a role, in that role's style.
pub fn mark(role: Role) -> Line {
    let sign = match role {
        Role::Error => "✗",
        Role::Warning => "!",
        Role::Good => "✓",
        _ => "·",
    };
    Line::of(role, sign)
}
