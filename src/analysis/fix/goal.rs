//! What a fix should achieve for a tool.

use crate::analysis::diagnose::why::real_reach;
use crate::engine::plan::Plan;
use crate::engine::registry::{Reason, Tool};
use crate::engine::release::Reach;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The model can get to the tool in some way.
    Reachable,
    /// The tool is listed in the request or declared in `exec`.
    UpFront,
    /// The tool is listed in the request.
    Listed,
    /// The tool has its whole schema, and is there from the first request on.
    Intact,
}

impl Goal {
    pub(super) fn is_met(self, plan: &Plan, tool: &Tool) -> bool {
        let reach = real_reach(plan, tool);

        // A declaration is of no use if no script can run.
        let scripts_fail = tool
            .steps
            .iter()
            .any(|step| matches!(step.reason, Reason::ScriptsFail(_)));
        if reach == Reach::Declared && scripts_fail {
            return false;
        }

        match self {
            Self::Reachable => reach != Reach::Unreachable,
            Self::UpFront => reach.is_up_front(),
            Self::Listed => reach == Reach::Listed,
            Self::Intact => reach != Reach::Unreachable && !is_degraded(tool),
        }
    }
}

fn is_degraded(tool: &Tool) -> bool {
    tool.trail()
        .any(|step| matches!(step.reason, Reason::Compacted { .. } | Reason::SlowStart { .. }))
}
