//! Tells whether a call to an MCP tool needs an approval. Under `codex exec` there is nobody to give one.

use std::fmt;

use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::config::{Origin, full_access};
use crate::engine::input::Hints;
use crate::engine::plan::Plan;
use crate::engine::registry::Tool;
use crate::engine::release::Frontend;

#[derive(Clone, Debug)]
pub struct Approval {
    /// The setting that asks for an approval. If there is none, the tool's annotations are the cause.
    pub mode: Option<Origin>,
    pub approver: Approver,
    /// The setting that lets this one tool run without an approval.
    pub waiver: SettingsChange,
}

/// Who gives the approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approver {
    Person,
    /// A Guardian review decides in place of a person, so the call may still run under `codex exec`.
    Guardian,
    NobodyInExec,
    /// `approval_policy` is "never".
    NobodyByPolicy,
}

/// Returns `None` if a call to the tool needs no approval.
pub fn approval(plan: &Plan, tool: &Tool) -> Option<Approval> {
    let server = &tool.server()?.config;
    let entry = tool.entry()?;
    let settings = &plan.config.settings;
    let is_set_to = |key, word: &str| settings.origin(&[key]).is_some_and(|origin| origin.value == word);

    let is_exec = plan.setup.frontend() == Frontend::Exec;
    let never_asks = is_set_to("approval_policy", "never");
    if full_access(settings).is_some() && (never_asks || (is_exec && plan.setup.release.behaviour.exec_never_asks)) {
        return None;
    }

    // The tool's own mode outranks its server's, and "auto" leaves the decision to the annotations.
    let tool_mode_path = server.path(&["tools", &entry.name, "approval_mode"]);
    let server_mode = settings.origin(&server.path(&["default_tools_approval_mode"]));
    let mode = settings
        .origin(&tool_mode_path)
        .or(server_mode)
        .filter(|mode| mode.value != "auto");
    let is_needed = match mode.as_ref().and_then(|mode| mode.value.as_str()) {
        Some("approve") => false,
        Some("prompt") => true,
        Some("writes") => entry.hints.read_only != Some(true),
        _ => annotations_need_approval(plan, &entry.hints),
    };
    if !is_needed {
        return None;
    }

    let approver = if is_set_to("approvals_reviewer", "auto_review") && !never_asks {
        Approver::Guardian
    } else if is_exec {
        Approver::NobodyInExec
    } else if never_asks {
        Approver::NobodyByPolicy
    } else {
        Approver::Person
    };
    Some(Approval {
        mode,
        approver,
        waiver: SettingsChange::set(&plan.config, &tool_mode_path, "approve"),
    })
}

/// Codex assumes the worst of a tool that is not read-only: a missing annotation counts as destructive or open-world.
fn annotations_need_approval(plan: &Plan, hints: &Hints) -> bool {
    if hints.read_only == Some(true) {
        return hints.destructive == Some(true) && !plan.setup.release.behaviour.read_only_outranks_destructive;
    }
    hints.destructive != Some(false) || hints.open_world != Some(false)
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.approver {
            Approver::Person => "A call needs approval, so Codex asks you first: ",
            Approver::Guardian => "A call needs approval, which a Guardian review gives or refuses: ",
            Approver::NobodyInExec => "A call needs approval, which codex exec cannot give: ",
            Approver::NobodyByPolicy => "A call needs approval, and approval_policy = \"never\" lets nobody be asked: ",
        })?;
        match &self.mode {
            Some(mode) => write!(f, "{mode}."),
            None => f.write_str("its annotations do not mark it as read-only or harmless."),
        }
    }
}
