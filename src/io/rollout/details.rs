//! Reads what a report shows of a history beyond its rows, so that the report itself never touches the disk.

use std::sync::Arc;

use serde_json::Value;

use super::loaded::LoadedHistory;
use crate::engine::history::{PastSearch, RowKind, Shift, View};
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::engine::wire::WireName;

/// One row of a history in full.
pub struct ItemDetails {
    pub view: View,
    pub place: usize,
    /// The item, or why it can no longer be read.
    pub item: Result<Value, Problem>,
    /// For a search or its output, what that search returns with the current tools.
    pub rerun: Option<SearchRerun>,
}

/// A past search that has been run again on the current tools.
pub struct SearchRerun {
    /// The index of the row that was asked about.
    pub row: usize,
    /// The current hits in order, and then the tools that the search no longer returns.
    pub tools: Vec<ShiftedTool>,
}

pub struct ShiftedTool {
    pub name: WireName,
    /// The tool's id in the registry, if it is still there.
    pub id: Option<Arc<str>>,
    pub shift: Shift,
}

impl LoadedHistory {
    /// Reads the row at a place of a view. Given a plan, a search is run again on it.
    pub fn details(&self, view: View, place: usize, plan: Option<&Plan>) -> ItemDetails {
        let row = self.history.row(view, place).index;
        let rerun = plan.and_then(|plan| self.rerun(row, plan));
        ItemDetails { view, place, item: self.item(view, place), rerun }
    }

    /// Runs each search that Codex sends again on `plan`.
    pub fn reruns(&self, plan: &Plan) -> Vec<SearchRerun> {
        self.history
            .rows(View::Sent)
            .filter(|row| row.kind == RowKind::SearchCall)
            .filter_map(|row| self.rerun(row.index, plan))
            .collect()
    }

    /// Runs the search whose call or output is in this row. It is `None` if there is no search that Codex would run.
    fn rerun(&self, row: usize, plan: &Plan) -> Option<SearchRerun> {
        let search = self.search_at(row)?;
        if search.arguments.is_err() {
            return None;
        }
        let mut tools = Vec::new();
        for (name, shift) in search.rerun(plan) {
            let id = plan.route(&name).map(|tool| tool.id.clone());
            tools.push(ShiftedTool { name, id, shift });
        }
        Some(SearchRerun { row, tools })
    }

    fn search_at(&self, row: usize) -> Option<PastSearch> {
        let (call_row, output_row) = self.history.search_at(row)?;
        // The call is read first, because going back in a compressed file unpacks it again from its start.
        let call = self.item(View::Written, call_row).ok()?;
        let output = match output_row {
            Some(output_row) => Some(self.item(View::Written, output_row).ok()?),
            None => None,
        };
        Some(PastSearch::new(&call, output))
    }
}
