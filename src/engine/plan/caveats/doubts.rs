//! Finds the answers that hang on a switch which was not measured for this Codex.
//!
//! Each such switch is given the other values that it has in the known releases, and the setup is planned again.

use std::fmt;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use crate::engine::input::Setup;
use crate::engine::plan::Plan;
use crate::engine::registry::Tool;
use crate::engine::release::{Reach, Release};

/// An answer about one tool that may be wrong.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Doubt {
    pub tool: Arc<str>,
    /// The dotted key of the profile that the answer hangs on.
    pub switch: String,
    /// The tool's reach if the switch has another value. If it is `None`, only the tool's schema differs.
    pub other_reach: Option<Reach>,
}

/// The text is a sentence about "it", the tool.
impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.other_reach {
            Some(reach) => write!(f, "it may be {reach} instead")?,
            None => f.write_str("its schema may differ")?,
        }
        write!(f, ", because {} was not measured for this Codex", self.switch)
    }
}

pub fn find(plan: &Plan) -> Vec<Doubt> {
    let setup = &plan.setup;
    if !setup.has_unmeasured_switches() {
        return Vec::new();
    }
    let variants = setup.release.variants(|switch| setup.is_unmeasured(switch));
    variants
        .into_par_iter()
        .flat_map(|(switch, release)| under(plan, &switch, release))
        .collect()
}

/// The doubts that one other value of a switch raises.
fn under(plan: &Plan, switch: &str, release: &'static Release) -> Vec<Doubt> {
    let other_plan = Plan::new(Setup { release, ..plan.setup.clone() });
    let mut doubts = Vec::new();
    for tool in plan.tools.iter() {
        // Of several tools with one id, only the one that the id finds is compared.
        let is_found = plan.tool(&tool.id).is_some_and(|found| std::ptr::eq(found, tool));
        let Some(other) = other_plan.tool(&tool.id) else {
            continue;
        };
        let other_reach = other.placement.reach();
        let moves = other_reach != tool.placement.reach();
        if is_found && (moves || has_other_schema(tool, other)) {
            doubts.push(Doubt {
                tool: tool.id.clone(),
                switch: switch.to_owned(),
                other_reach: if moves { Some(other_reach) } else { None },
            });
        }
    }
    doubts
}

fn has_other_schema(tool: &Tool, other: &Tool) -> bool {
    tool.is_registered() && tool.parameters() != other.parameters()
}
