//! The selected tool, which every pane marks, and whatever else the inspector shows.

use std::sync::Arc;

use crate::engine::plan::Plan;
use crate::engine::registry::{Status, ToolIndex};
use crate::ui::report::Page;

/// What a row stands for.
pub enum Pick {
    /// A position in the plan.
    Tool(ToolIndex),
    Other(Selected),
}

#[derive(Clone, Default, PartialEq)]
pub enum Selected {
    #[default]
    Overview,
    /// The selected one.
    Tool,
    Server(String),
    /// A place in the history's current view, and the row that is there.
    Item {
        place: usize,
        row: usize,
    },
    Note(Arc<Page>),
}

#[derive(Default)]
pub struct Selection {
    pub subject: Selected,
    /// Kept while the tool is gone, as it is during a restart. The status tells a collision's loser from its winner.
    tool: Option<(Arc<str>, Status)>,
    position: Option<ToolIndex>,
    /// Whether it stays when a new query has another best hit.
    pub is_held: bool,
}

impl Selection {
    pub fn pick(&mut self, pick: Pick, plan: &Plan) {
        match pick {
            Pick::Tool(at) => {
                let tool = Some((plan.tools[at].id.clone(), plan.tools[at].status));
                *self = Self {
                    subject: Selected::Tool,
                    tool,
                    position: Some(at),
                    is_held: false,
                };
            }
            Pick::Other(subject) => (self.subject, self.is_held) = (subject, false),
        }
    }

    pub fn tool_id(&self) -> Option<&Arc<str>> {
        self.tool.as_ref().map(|(id, _)| id)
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

    /// In a new plan, where the tool may have a new id.
    pub(super) fn find_again(&mut self, plan: &Plan, new_id: Option<Arc<str>>) {
        let Some((id, status)) = &mut self.tool else { return };
        if let Some(new_id) = new_id.filter(|new_id| plan.position(new_id).is_some()) {
            *id = new_id;
        }
        let best = plan.position(id);
        let twin = || {
            plan.tools
                .iter()
                .position(|tool| tool.id == *id && tool.status == *status)
                .map(ToolIndex::new)
        };
        self.position = best
            .filter(|&at| plan.tools[at].status == *status)
            .or_else(twin)
            .or(best);
    }
}
