//! Where everything goes: a function of the screen's size and of what has the focus.

use ratatui::layout::Constraint::{Fill, Length, Percentage};
use ratatui::layout::{Layout, Margin, Rect};

use super::panes::PaneId::{self, Editor, History, Inspector, ModelSees, Registry, Search, Tuning};
use super::widgets::Size;

/// From this size on, all panes show at once.
const ALL_PANES: (u16, u16) = (120, 30);
/// From this width on, the inspector has the full height.
const TALL_INSPECTOR: u16 = 170;
const SIDE_BY_SIDE: u16 = 76;

pub struct Areas {
    pub header: Rect,
    pub notice: Rect,
    /// Names every pane when only some are shown.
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
}

impl Areas {
    pub fn of(screen: Rect, Arrangement { focus, main, is_zoomed, has_notice }: Arrangement) -> Self {
        let fits_all = screen.width >= ALL_PANES.0 && screen.height >= ALL_PANES.1;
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
        let panes = match focus {
            Editor => editing(body),
            _ if is_zoomed => vec![(focus, body)],
            _ if fits_all => all(body, focus),
            _ => pair(body, main),
        };
        Self { header, notice, tabs, body, panes, status, key_bar }
    }

    /// In the middle of the body, with `rows` of content if that fits.
    pub fn overlay(&self, widest: u16, rows: usize) -> Rect {
        let width = widest.min(self.body.width.saturating_sub(if self.body.width > 90 { 8 } else { 0 }));
        let height = u16::try_from(rows)
            .unwrap_or(u16::MAX)
            .saturating_add(2)
            .min(self.body.height);
        self.body.centered(Length(width), Length(height))
    }
}

/// Without the border and a column of padding.
pub fn inside(area: Rect) -> Rect {
    area.inner(Margin::new(2, 1))
}

pub fn size_inside(area: Rect) -> Size {
    Size {
        width: inside(area).width.max(1).into(),
        height: inside(area).height.into(),
    }
}

fn all(body: Rect, focus: PaneId) -> Vec<(PaneId, Rect)> {
    let rows = Layout::vertical([Percentage(63), Fill(1)]);
    if body.width >= TALL_INSPECTOR {
        let [left, inspector] = Layout::horizontal([Fill(1), Percentage(38)]).areas(body);
        let columns = Layout::horizontal([Percentage(44), Fill(1)]);
        let [[registry, search], [model, history]] = rows.areas(left).map(|row| columns.areas(row));
        return vec![
            (Registry, registry),
            (Search, search),
            (Inspector, inspector),
            (ModelSees, model),
            (History, history),
        ];
    }
    let [top, bottom] = rows.areas(body);
    // Three panes are tight here, so the one with the focus gets more.
    let shares = match focus {
        Search => [24, 46],
        Inspector | History => [24, 31],
        _ => [30, 34],
    };
    let [registry, search, inspector] =
        Layout::horizontal([Percentage(shares[0]), Percentage(shares[1]), Fill(1)]).areas(top);
    let [model, history] = Layout::horizontal([Percentage(42), Fill(1)]).areas(bottom);
    vec![
        (Registry, registry),
        (Search, search),
        (Inspector, inspector),
        (ModelSees, model),
        (History, history),
    ]
}

fn pair(body: Rect, main: PaneId) -> Vec<(PaneId, Rect)> {
    let shares = [Percentage(if main == Registry { 44 } else { 55 }), Fill(1)];
    let is_stacked = body.width < SIDE_BY_SIDE || (main == History && body.width < ALL_PANES.0);
    let [first, second] = if is_stacked {
        Layout::vertical(shares)
    } else {
        Layout::horizontal(shares)
    }
    .areas(body);
    vec![(main, first), (Inspector, second)]
}

fn editing(body: Rect) -> Vec<(PaneId, Rect)> {
    let [top, tuning] = Layout::vertical([Percentage(58), Fill(1)]).areas(body);
    let [editor, search] = Layout::horizontal([Percentage(50), Fill(1)]).areas(top);
    vec![(Editor, editor), (Search, search), (Tuning, tuning)]
}
