//! Words for a result that is about another model, because the setup's own does not find tools in the way asked for.

use super::page::{Line, Role};
use crate::engine::plan::Way;

/// What a model lacks if it cannot find tools in this way. It follows the model's name in a sentence.
pub fn lack(way: Way) -> &'static str {
    match way {
        Way::Search => "has no tool_search",
        Way::Filter => "runs no scripts",
    }
}

/// Says that the figures on a page are those of `model`.
pub fn notice(way: Way, model: &str) -> Line {
    let text = format!("What-if: this model {}, so {model} stands in for it.", lack(way));
    Line::of(Role::WhatIf, text)
}
