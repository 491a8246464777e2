//! Decides where everything goes, from the size of the screen and from what has the focus.

use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Margin, Position, Rect};

use super::panes::PaneId::{self, Editor, History, Inspector, ModelSees, Registry, Search, Tuning};
use super::widgets::Size;

/// From this size on, all panes show at once.
const ALL_PANES_WIDTH: u16 = 120;
const ALL_PANES_HEIGHT: u16 = 30;
/// From this width on, the inspector has the full height.
const TALL_INSPECTOR_WIDTH: u16 = 170;
/// Below this width, two panes stand one above the other.
const SIDE_BY_SIDE_WIDTH: u16 = 76;
/// An overlay that would leave fewer rows than this of the panes covers them all.
const MIN_ROWS_ABOVE_OVERLAY: u16 = 4;

pub struct Areas {
    pub header: Rect,
    pub notice: Rect,
    /// The row that names every pane. It is empty when all of them are shown.
    pub tabs: Rect,
    pub body: Rect,
    pub panes: Vec<(PaneId, Rect)>,
    pub status: Rect,
    pub key_bar: Rect,
}

#[derive(Clone, Copy)]
pub struct Arrangement {
    pub focus: PaneId,
    /// The pane that the inspector stands beside on a small screen.
    pub main: PaneId,
    pub is_zoomed: bool,
    pub has_notice: bool,
    pub has_history: bool,
}

impl Areas {
    pub fn of(screen: Rect, arrangement: Arrangement) -> Self {
        let Arrangement { focus, main, is_zoomed, has_notice, has_history } = arrangement;
        let fits_all = screen.width >= ALL_PANES_WIDTH && screen.height >= ALL_PANES_HEIGHT;
        let has_tabs = focus != Editor && (is_zoomed || !fits_all);
        let rows = [
            Length(1),
            Length(has_notice.into()),
            Length(has_tabs.into()),
            Fill(1),
            Length(1),
            Length(1),
        ];
        let [header, notice, tabs, body, status, key_bar] = Layout::vertical(rows).areas(screen);

        let panes = if focus == Editor {
            editing_panes(body)
        } else if is_zoomed {
            vec![(focus, body)]
        } else if !fits_all {
            two_panes(body, main)
        } else if !has_history && focus != History {
            panes_with_folded_history(body, focus)
        } else if body.width >= TALL_INSPECTOR_WIDTH {
            all_panes_with_tall_inspector(body)
        } else {
            all_panes(body, focus)
        };
        Self { header, notice, tabs, body, panes, status, key_bar }
    }

    pub fn pane_at(&self, position: Position) -> Option<(PaneId, Rect)> {
        self.panes.iter().copied().find(|(_, area)| area.contains(position))
    }

    /// An area at the bottom of the body, with room for `rows` of content if they fit.
    ///
    /// It is as wide as the body, so that no pane's border shows beside it.
    pub fn overlay(&self, rows: usize) -> Rect {
        let rows_with_border = u16::try_from(rows + 2).unwrap_or(u16::MAX);
        if self.body.height.saturating_sub(rows_with_border) < MIN_ROWS_ABOVE_OVERLAY {
            return self.body;
        }
        let [_, area] = Layout::vertical([Fill(1), Length(rows_with_border)]).areas(self.body);
        area
    }
}

/// The area without its border and a column of padding on each side.
pub fn inside(area: Rect) -> Rect {
    area.inner(Margin::new(2, 1))
}

pub fn size_inside(area: Rect) -> Size {
    Size {
        width: inside(area).width.max(1).into(),
        height: inside(area).height.into(),
    }
}

fn all_panes(body: Rect, focus: PaneId) -> Vec<(PaneId, Rect)> {
    // Three panes are tight here, so the one with the focus gets more room.
    let top_columns = match focus {
        Search => [Percentage(24), Percentage(46), Fill(1)],
        Inspector | History => [Percentage(24), Percentage(31), Fill(1)],
        Registry | ModelSees | Editor | Tuning => [Percentage(30), Percentage(34), Fill(1)],
    };
    let [top, bottom] = two_rows(body);
    let [registry, search, inspector] = Layout::horizontal(top_columns).areas(top);
    let [model_sees, history] = Layout::horizontal([Percentage(42), Fill(1)]).areas(bottom);
    in_tab_order([registry, search, inspector, model_sees, history])
}

fn all_panes_with_tall_inspector(body: Rect) -> Vec<(PaneId, Rect)> {
    let [left, inspector] = Layout::horizontal([Fill(1), Percentage(38)]).areas(body);
    let [top, bottom] = two_rows(left);
    let columns = Layout::horizontal([Percentage(44), Fill(1)]);
    let [registry, search] = columns.areas(top);
    let [model_sees, history] = columns.areas(bottom);
    in_tab_order([registry, search, inspector, model_sees, history])
}

/// An empty History keeps one row for its title, and the inspector gets the full height.
fn panes_with_folded_history(body: Rect, focus: PaneId) -> Vec<(PaneId, Rect)> {
    let (inspector_percent, registry_percent) = match focus {
        Search => (33, 38),
        Inspector => (45, 45),
        Registry | ModelSees | History | Editor | Tuning => (38, 46),
    };
    let [left, inspector] = Layout::horizontal([Fill(1), Percentage(inspector_percent)]).areas(body);
    let [top, model_sees, history] = Layout::vertical([Percentage(70), Fill(1), Length(1)]).areas(left);
    let [registry, search] = Layout::horizontal([Percentage(registry_percent), Fill(1)]).areas(top);
    in_tab_order([registry, search, inspector, model_sees, history])
}

fn two_rows(area: Rect) -> [Rect; 2] {
    Layout::vertical([Percentage(63), Fill(1)]).areas(area)
}

fn in_tab_order(areas: [Rect; 5]) -> Vec<(PaneId, Rect)> {
    PaneId::TABS.into_iter().zip(areas).collect()
}

fn two_panes(body: Rect, main: PaneId) -> Vec<(PaneId, Rect)> {
    let main_percent = if main == Registry { 44 } else { 55 };
    let shares = [Percentage(main_percent), Fill(1)];
    let is_stacked = body.width < SIDE_BY_SIDE_WIDTH || (main == History && body.width < ALL_PANES_WIDTH);
    let layout = if is_stacked {
        Layout::vertical(shares)
    } else {
        Layout::horizontal(shares)
    };
    let [first, second] = layout.areas(body);
    vec![(main, first), (Inspector, second)]
}

fn editing_panes(body: Rect) -> Vec<(PaneId, Rect)> {
    let [top, tuning] = Layout::vertical([Percentage(58), Fill(1)]).areas(body);
    let [editor, search] = Layout::horizontal([Percentage(50), Fill(1)]).areas(top);
    vec![(Editor, editor), (Search, search), (Tuning, tuning)]
}
