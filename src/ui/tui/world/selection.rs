//! The selected tool, which every pane marks, and whatever else the inspector shows.

use std::sync::Arc;

use crate::analysis::diagnose::check::Finding;
use crate::engine::plan::Plan;
use crate::engine::registry::{Status, ToolIndex};
use crate::ui::report::Page;
use crate::ui::tui::derived::Same;

/// What choosing a row selects.
pub enum Pick {
    Tool(ToolIndex),
    Other(Selected),
}

/// What the inspector shows.
#[derive(Clone, Default, PartialEq)]
pub enum Selected {
    #[default]
    Overview,
    /// The selected tool.
    Tool,
    Server(String),
    /// A finding, as it was when the user opened it.
    Finding(Same<Finding>),
    /// An item of the history: its position in the current view, and its row in the whole history.
    Item {
        place: usize,
        row: usize,
    },
    Note(Arc<Page>),
}

#[derive(Default)]
pub struct Selection {
    pub subject: Selected,
    /// It is remembered while the plan lacks the tool, as it does during a restart.
    tool: Option<SelectedTool>,
    position: Option<ToolIndex>,
    /// Whether the tool stays selected when a new query has another best hit.
    pub is_held: bool,
}

struct SelectedTool {
    id: Arc<str>,
    /// Two tools that collide have the same id, and only this tells the loser from the winner.
    status: Status,
}

impl Selection {
    pub fn pick(&mut self, pick: Pick, plan: &Plan) {
        self.is_held = false;
        match pick {
            Pick::Tool(index) => {
                let tool = &plan.tools[index];
                self.subject = Selected::Tool;
                self.tool = Some(SelectedTool { id: tool.id.clone(), status: tool.status });
                self.position = Some(index);
            }
            Pick::Other(subject) => self.subject = subject,
        }
    }

    pub fn forget_tool(&mut self) {
        self.tool = None;
        self.position = None;
        self.is_held = false;
    }

    pub fn tool_id(&self) -> Option<&Arc<str>> {
        self.tool.as_ref().map(|tool| &tool.id)
    }

    pub fn position(&self) -> Option<ToolIndex> {
        self.position
    }

    pub fn history_row(&self) -> Option<usize> {
        if let Selected::Item { row, .. } = self.subject {
            Some(row)
        } else {
            None
        }
    }

    /// Finds the selected tool in a new plan, where a saved edit may have given it a new id.
    pub(super) fn find_again(&mut self, plan: &Plan, new_id: Option<Arc<str>>) {
        let Some(selected) = &mut self.tool else { return };
        if let Some(new_id) = new_id
            && plan.position(&new_id).is_some()
        {
            selected.id = new_id;
        }
        self.position = selected.position_in(plan);
    }
}

impl SelectedTool {
    /// Prefers the tool with the same id and status, and settles for one with the same id.
    fn position_in(&self, plan: &Plan) -> Option<ToolIndex> {
        let by_id = plan.position(&self.id);
        if by_id.is_some_and(|index| plan.tools[index].status == self.status) {
            return by_id;
        }
        let exact = plan
            .tools
            .iter()
            .position(|tool| tool.id == self.id && tool.status == self.status);
        exact.map(ToolIndex::new).or(by_id)
    }
}
