//! Whether a call to an MCP tool needs an approval, which `codex exec` has nobody to ask for.

use std::fmt;

use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::config::{Origin, full_access};
use crate::engine::input::Hints;
use crate::engine::plan::Plan;
use crate::engine::registry::Tool;

#[derive(Clone, Debug)]
pub struct Approval {
    /// The setting that asks for it. Without one, the tool's annotations do.
    pub mode: Option<Origin>,
    /// A Guardian review decides in place of a person, so the call may still run under `codex exec`.
    pub is_reviewed: bool,
    /// Lets this one tool run unasked.
    pub waiver: SettingsChange,
}

pub fn approval(plan: &Plan, tool: &Tool) -> Option<Approval> {
    let (server, entry) = (&tool.server()?.config, tool.entry()?);
    let (settings, behaviour) = (&plan.config.settings, &plan.setup.release.behaviour);
    let is = |key, word: &str| settings.origin(&[key]).is_some_and(|origin| origin.value == word);
    let never_asks = is("approval_policy", "never");
    if full_access(settings).is_some() && (never_asks || behaviour.exec_never_asks) {
        return None;
    }

    let own_mode = server.path(&["tools", &entry.name, "approval_mode"]);
    let mode = settings
        .origin(&own_mode)
        .or_else(|| settings.origin(&server.path(&["default_tools_approval_mode"])));
    let mode = mode.filter(|mode| mode.value != "auto");
    let Hints { read_only, destructive, open_world } = entry.hints;
    let is_needed = match mode.as_ref().and_then(|mode| mode.value.as_str()) {
        Some("approve") => false,
        Some("prompt") => true,
        Some("writes") => read_only != Some(true),
        _ if read_only == Some(true) => destructive == Some(true) && !behaviour.read_only_outranks_destructive,
        _ => destructive != Some(false) || open_world != Some(false),
    };
    is_needed.then(|| Approval {
        mode,
        is_reviewed: is("approvals_reviewer", "auto_review") && !never_asks,
        waiver: SettingsChange::set(&plan.config, &own_mode, "approve"),
    })
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.is_reviewed {
            true => "A call needs approval, which a Guardian review gives or refuses: ",
            false => "A call needs approval, which codex exec cannot give: ",
        })?;
        match &self.mode {
            Some(mode) => write!(f, "{mode}."),
            None => f.write_str("its annotations do not mark it as read-only or harmless."),
        }
    }
}
