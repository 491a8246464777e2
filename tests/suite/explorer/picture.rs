//! Keeps the README's picture current. It is the explorer's own screen, written as SVG.

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};
use toolscope::internals::ui::report::Role;
use toolscope::internals::ui::tui::Event;

use super::driver::Explorer;
use crate::docs::keep_current;

/// Sizes are in pixels.
const CELL_WIDTH: usize = 9;
const CELL_HEIGHT: usize = 18;
const BASELINE: usize = 14;

#[test]
fn the_picture_in_the_docs_is_current() {
    let mut explorer = Explorer::demo((132, 34));
    explorer.keys("/roll back the release<enter>1fdelete<enter><esc>");
    // The time that loading took would change the picture with each run.
    explorer.send(Event::Said(Role::default(), "opened · index built".into()));
    keep_current("docs/explorer.svg", &svg(&explorer.buffer()));
}

fn svg(buffer: &Buffer) -> String {
    let columns = usize::from(buffer.area.width);
    let mut backgrounds = String::new();
    let mut texts = String::new();
    for (row, cells) in buffer.content.chunks(columns).enumerate() {
        backgrounds += &row_backgrounds(cells, row * CELL_HEIGHT);
        texts += &row_texts(cells, row * CELL_HEIGHT + BASELINE);
    }

    let width = columns * CELL_WIDTH;
    let height = usize::from(buffer.area.height) * CELL_HEIGHT;
    let font = r#"font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="15""#;
    let frame = format!(r#"xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {font}"#);
    format!("<svg {frame}>\n<g shape-rendering=\"crispEdges\">{backgrounds}</g>\n{texts}</svg>\n")
}

fn row_backgrounds(cells: &[Cell], y: usize) -> String {
    let mut svg = String::new();
    let mut x = 0;
    for run in cells.chunk_by(|a, b| a.bg == b.bg) {
        let width = run.len() * CELL_WIDTH;
        let fill = hex(run[0].bg);
        svg += &format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{fill}"/>"#);
        x += width;
    }
    svg
}

/// Each word gets a position and a length of its own, so that the columns line up in any font.
fn row_texts(cells: &[Cell], y: usize) -> String {
    let is_blank = |cell: &Cell| cell.symbol() == " ";
    let mut svg = String::new();
    let mut x = 0;
    for run in cells.chunk_by(|a, b| a.fg == b.fg && a.modifier == b.modifier && is_blank(a) == is_blank(b)) {
        let length = run.len() * CELL_WIDTH;
        if !is_blank(&run[0]) {
            let word: String = run.iter().map(Cell::symbol).collect();
            let escaped = word.replace('&', "&amp;").replace('<', "&lt;");
            let fill = hex(run[0].fg);
            let is_bold = run[0].modifier.contains(Modifier::BOLD);
            let weight = if is_bold { r#" font-weight="bold""# } else { "" };
            svg += &format!(r#"<text x="{x}" y="{y}" textLength="{length}" fill="{fill}"{weight}>{escaped}</text>"#);
        }
        x += length;
    }
    svg + "\n"
}

/// Converts a colour of a terminal's 256-colour cube or grey ramp. The default theme uses no others.
fn hex(colour: Color) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match colour {
        Color::Indexed(grey @ 232..) => [8 + 10 * (grey - 232); 3],
        Color::Indexed(cube @ 16..) => [(cube - 16) / 36, (cube - 16) / 6 % 6, (cube - 16) % 6].map(level),
        other => panic!("the default theme has {other}"),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
