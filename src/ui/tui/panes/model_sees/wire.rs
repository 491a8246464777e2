//! The request's tools as the JSON that Codex sends.

use crate::engine::plan::Plan;
use crate::ui::report::{Page, Syntax};

/// No further entry is shown once this many tools are.
const MAX_TOOLS: usize = 2000;

pub fn wire_page(plan: &Plan) -> Page {
    let mut specs = Vec::new();
    let mut tool_count = 0;
    for entry in &plan.request.entries {
        if tool_count >= MAX_TOOLS {
            break;
        }
        specs.push(plan.entry_spec(entry));
        tool_count += entry.tools().len();
    }

    let mut page = Page::new();
    page.json(&specs);
    if specs.len() < plan.request.entries.len() {
        page.note("The list goes on: `toolscope plan --json` has all of it.");
    }
    if let Some(text) = &plan.request.announcement {
        page.heading("In a developer message").code(Syntax::Plain, text);
    }
    if let Some(info) = plan.tool_namespaces_info() {
        page.heading("tool_namespaces_info, for the provider").json(&info);
    }
    page
}
