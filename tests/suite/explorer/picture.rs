//! The README's picture is the explorer's own screen, as SVG.

use std::fmt::Write;

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

use super::Explorer;
use crate::docs::keep_current;

const CELL: (usize, usize) = (9, 18);

#[test]
fn the_picture_in_the_docs_is_current() {
    let mut explorer = Explorer::demo((132, 34));
    explorer.keys("/roll back the release<enter>1fdelete<enter><esc>");
    // The time that loading took would change the picture with each run.
    explorer.send(toolscope::internals::ui::tui::Event::Said(
        Default::default(),
        "opened · index built".into(),
    ));
    keep_current("docs/explorer.svg", &svg(&explorer.buffer()));
}

fn svg(buffer: &Buffer) -> String {
    let columns = usize::from(buffer.area.width);
    let (width, height) = (columns * CELL.0, usize::from(buffer.area.height) * CELL.1);
    let (mut backgrounds, mut texts) = (String::new(), String::new());
    for (row, cells) in buffer.content.chunks(columns).enumerate() {
        let y = row * CELL.1;
        for (x, run) in runs(cells, |a, b| a.bg == b.bg) {
            let (width, fill) = (run.len() * CELL.0, hex(run[0].bg));
            write!(
                backgrounds,
                r#"<rect x="{x}" y="{y}" width="{width}" height="{}" fill="{fill}"/>"#,
                CELL.1
            )
            .unwrap();
        }
        // Each word has a place and a length of its own, so that the columns line up in any font.
        let is_alike =
            |a: &Cell, b: &Cell| (a.fg, a.modifier, a.symbol() == " ") == (b.fg, b.modifier, b.symbol() == " ");
        for (x, run) in runs(cells, is_alike).filter(|(_, run)| run[0].symbol() != " ") {
            let text = run
                .iter()
                .map(Cell::symbol)
                .collect::<String>()
                .replace('&', "&amp;")
                .replace('<', "&lt;");
            let bold = if run[0].modifier.contains(Modifier::BOLD) {
                r#" font-weight="bold""#
            } else {
                ""
            };
            let (y, length, fill) = (y + 14, run.len() * CELL.0, hex(run[0].fg));
            write!(
                texts,
                r#"<text x="{x}" y="{y}" textLength="{length}" fill="{fill}"{bold}>{text}</text>"#
            )
            .unwrap();
        }
        texts.push('\n');
    }
    let font = r#"font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="15""#;
    let frame = format!(r#"xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" {font}"#);
    format!("<svg {frame}>\n<g shape-rendering=\"crispEdges\">{backgrounds}</g>\n{texts}</svg>\n")
}

/// Each run of cells that belong together, with where it starts.
fn runs(cells: &[Cell], together: impl Fn(&Cell, &Cell) -> bool) -> impl Iterator<Item = (usize, &[Cell])> {
    cells
        .chunk_by(move |a, b| together(a, b))
        .scan(0, |x, run| Some((std::mem::replace(x, *x + run.len() * CELL.0), run)))
}

/// Of a colour in the cube or the grey ramp of a terminal's 256, which are all that the default theme uses.
fn hex(colour: Color) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let [red, green, blue] = match colour {
        Color::Indexed(grey @ 232..) => [8 + 10 * (grey - 232); 3],
        Color::Indexed(cube @ 16..) => [(cube - 16) / 36, (cube - 16) / 6 % 6, (cube - 16) % 6].map(level),
        other => panic!("the default theme has {other}"),
    };
    format!("#{red:02x}{green:02x}{blue:02x}")
}
