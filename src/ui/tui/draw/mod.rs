//! Paints a state. Nothing here changes it, and only the rows in view are styled.

mod bars;
mod painter;

use ratatui::Frame;

pub use bars::tab_at;

use super::state::State;
use crate::ui::report::Role;
use painter::Painter;

pub fn draw(state: &State, frame: &mut Frame) {
    let areas = state.areas();
    let world = &state.world;
    let mut painter = Painter::new(frame, world.preferences.theme());
    painter.line(
        areas.header,
        &bars::header(state, areas.header.width.into()),
        Some(Role::Bar),
    );
    painter.line(areas.notice, &bars::notice(state, areas.notice.width.into()), None);
    painter.line(areas.tabs, &bars::tabs(state), None);
    for &(id, area) in &areas.panes {
        let sheet = state.panes.get(id).sheet(world, super::layout::size_inside(area));
        let has_focus = state.active_pane() == id && state.overlays.is_empty();
        painter.sheet(area, &sheet, has_focus, world.selection.tool_id());
    }
    if let Some(overlay) = state.overlays.last() {
        let area = overlay.area(&areas);
        painter.fade(areas.body);
        painter.sheet(area, &overlay.sheet(super::layout::size_inside(area)), true, None);
    }
    painter.line(areas.status, &bars::status(state, areas.status.width.into()), None);
    painter.line(
        areas.key_bar,
        &bars::key_bar(state, areas.key_bar.width.into()),
        Some(Role::Bar),
    );
    if world.preferences.ascii {
        painter.reduce_to_ascii();
    }
}
