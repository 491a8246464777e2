//! What the Search pane needs from each way of finding tools.

use std::sync::Arc;

use crate::engine::plan::Way;
use crate::engine::registry::Tool;
use crate::ui::report::{Line, Role};
use crate::ui::tui::event::Effects;
use crate::ui::tui::world::World;

/// From this width on, rows spell out what narrower ones abbreviate.
pub const MIN_WIDE_WIDTH: usize = 64;
/// The server in an id keeps at least this many columns.
const MIN_SERVER_WIDTH: usize = 7;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum ResultsView {
    /// A row for each tool, with the closest first.
    #[default]
    Closest,
    /// A row for each tool, in the order in which a script prints them.
    Printed,
    /// The output, exactly as the model gets it.
    Wire,
}

impl ResultsView {
    pub fn name(self) -> &'static str {
        match self {
            Self::Closest => "closest first",
            Self::Printed => "Codex's order",
            Self::Wire => "raw output",
        }
    }

    /// A search returns the closest tools first, so it has one view fewer than a filter.
    pub fn next(self, way: Way) -> Self {
        match (self, way) {
            (Self::Closest, Way::Filter) => Self::Printed,
            (Self::Closest | Self::Printed, _) => Self::Wire,
            (Self::Wire, _) => Self::Closest,
        }
    }
}

/// The rows under the search box.
pub trait ResultRows {
    /// Brings the rows up to date with the query, and returns whether they changed.
    fn refresh(&mut self, world: &World, view: ResultsView, width: usize, effects: &mut Effects) -> bool;

    fn len(&self) -> usize;

    fn row(&self, index: usize, width: usize) -> Line;

    /// The id of the tool in this row, if it has one.
    fn tool(&self, index: usize) -> Option<&Arc<str>>;

    /// The text in the rule under the search box.
    fn summary(&self) -> Line;

    /// The lines at the bottom of the pane, which do not scroll.
    fn remarks(&self, width: usize) -> Vec<Line>;

    /// What the output costs, once that is counted.
    fn tokens(&self) -> Option<usize>;

    /// The text that the model reads.
    fn output(&self) -> Option<String>;
}

/// Says in a word or two why the selected tool is not among the results.
pub fn miss_line(reason: &str, tool: &Tool) -> Line {
    Line::of(Role::Warning, reason).dim(": ").with(Role::Name, &tool.id)
}

/// A tool's id in at most `width` columns. The server is shortened first, because the tool's own name says more.
pub fn fitted_id(id: &str, role: Role, width: usize) -> Line {
    let Some((server, name)) = id.split_once('/') else {
        return Line::of(role, id).clipped(width);
    };
    let name = Line::of(role, format!("/{name}"));
    let server_width = width.saturating_sub(name.width()).max(MIN_SERVER_WIDTH);
    Line::of(role, server).clipped(server_width).then(name).clipped(width)
}
