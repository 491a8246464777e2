//! Paints a state. Nothing here changes the state, and only the rows in view are styled.

mod bars;
mod hints;
mod painter;

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

pub use bars::tab_at;

use super::layout::size_inside;
use super::state::State;
use crate::ui::report::Role;
use painter::{Focus, Painter};

/// Paints the state at the size that its panes were fitted to. If the terminal has been resized since, the frame gets
/// the part that fits, and the resize event that follows puts it right.
pub fn draw(state: &State, frame: &mut Frame) {
    let caret = if frame.area() == state.screen {
        paint(state, frame.buffer_mut())
    } else {
        let mut whole = Buffer::empty(state.screen);
        let caret = paint(state, &mut whole);
        for position in state.screen.intersection(frame.area()).positions() {
            frame.buffer_mut()[position] = whole[position].clone();
        }
        caret
    };

    if let Some(caret) = caret
        && frame.area().contains(caret)
    {
        frame.set_cursor_position(caret);
    }
}

/// Returns where the terminal's cursor belongs, if text is being typed.
fn paint(state: &State, buffer: &mut Buffer) -> Option<Position> {
    let areas = state.areas();
    let world = &state.world;
    let width = usize::from(state.screen.width);
    let mut painter = Painter::new(buffer, world.preferences.theme());

    painter.highlighted_line(areas.header, &bars::header(state, width), Role::Bar);
    painter.line(areas.notice, &bars::notice(state, width));
    painter.line(areas.tabs, &bars::tabs(state));

    for &(id, area) in &areas.panes {
        let sheet = state.panes.get(id).sheet(world, size_inside(area));
        let has_keys = state.active_pane() == id && state.overlays.is_empty();
        let focus = if has_keys { Focus::Here } else { Focus::Elsewhere };
        painter.sheet(area, &sheet, focus, world.selection.tool_id());
    }
    if let Some(overlay) = state.overlays.last() {
        let area = overlay.area(&areas);
        painter.fade(areas.body);
        painter.sheet(area, &overlay.sheet(size_inside(area)), Focus::Here, None);
    }

    painter.line(areas.status, &bars::status(state, width));
    painter.highlighted_line(areas.key_bar, &bars::key_bar(state, width), Role::Bar);
    if world.preferences.ascii {
        painter.reduce_to_ascii();
    }
    painter.caret
}
