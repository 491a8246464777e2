//! Keeps the README's animation current. Its frames are the explorer's own screens, written as SVG.

use indexmap::IndexSet;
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

const COLUMNS: u16 = 120;
const ROWS: u16 = 30;
const CAPTION_HEIGHT: usize = 40;

/// The keys to press, how many tenths of a second the screen then stays, and its caption.
const SCRIPT: [(&str, usize, &str); 10] = [
    ("", 35, "toolscope --demo opens on what is wrong"),
    ("6", 35, "6 opens the first finding, with its tool and its fix"),
    ("<esc>/cre", 4, "/ searches as the model does"),
    ("ate ", 4, "/ searches as the model does"),
    ("an iss", 4, "/ searches as the model does"),
    ("ue", 30, "/ searches as the model does"),
    ("<esc>m", 35, "m tries the default model, which filters in a script"),
    ("mfdel", 5, "f finds a tool, and says why it is hidden"),
    ("ete<enter>", 30, "f finds a tool, and says why it is hidden"),
    ("F<enter>", 35, "F previews, copies or writes the fix"),
];

#[test]
fn the_animation_in_the_docs_is_current() {
    let mut explorer = Explorer::demo((COLUMNS, ROWS));
    let mut animation = Animation::default();
    for (keys, tenths, caption) in SCRIPT {
        explorer.keys(keys);
        // The time that loading took would change the picture with each run.
        explorer.send(Event::Said(Role::default(), "opened".into()));
        animation.add(&explorer.buffer(), tenths, caption);
    }
    keep_current("docs/explorer.svg", &animation.svg());
}

/// The frames stand side by side on a strip, which jumps from one to the next.
#[derive(Default)]
struct Animation {
    /// Most rows recur in several frames, so each is defined once.
    rows: IndexSet<String>,
    strip: String,
    /// When each frame starts, in tenths of a second.
    starts: Vec<usize>,
    length: usize,
}

impl Animation {
    const WIDTH: usize = COLUMNS as usize * CELL_WIDTH;
    const SCREEN_HEIGHT: usize = ROWS as usize * CELL_HEIGHT;

    fn add(&mut self, buffer: &Buffer, tenths: usize, caption: &str) {
        let x = self.starts.len() * Self::WIDTH;
        for (row, cells) in buffer.content.chunks(COLUMNS.into()).enumerate() {
            let (id, _) = self.rows.insert_full(row_backgrounds(cells) + &row_texts(cells));
            let y = row * CELL_HEIGHT;
            self.strip += &format!(r##"<use href="#r{id}" x="{x}" y="{y}"/>"##);
        }
        let middle = x + Self::WIDTH / 2;
        let y = Self::SCREEN_HEIGHT + CAPTION_HEIGHT * 2 / 3;
        self.strip += &format!("\n<text class=\"caption\" x=\"{middle}\" y=\"{y}\">{caption}</text>\n");
        self.starts.push(self.length);
        self.length += tenths;
    }

    fn svg(&self) -> String {
        let width = Self::WIDTH;
        let height = Self::SCREEN_HEIGHT + CAPTION_HEIGHT;
        let mut jumps = String::new();
        for (frame, &start) in self.starts.iter().enumerate() {
            let percent = 100.0 * start as f64 / self.length as f64;
            jumps += &format!("{percent:.2}% {{ transform: translateX(-{}px) }} ", frame * width);
        }
        let mut rows = String::new();
        for (id, row) in self.rows.iter().enumerate() {
            rows += &format!("<g id=\"r{id}\">{row}</g>\n");
        }
        let millis = self.length * 100;
        let strip = &self.strip;
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">
<style>
text {{ font-family: 'DejaVu Sans Mono', Menlo, Consolas, monospace; font-size: 15px }}
rect {{ shape-rendering: crispEdges }}
.caption {{ font-size: 18px; fill: #fff; text-anchor: middle }}
@keyframes play {{ {jumps}}}
@media (prefers-reduced-motion: no-preference) {{ #strip {{ animation: play {millis}ms step-end infinite }} }}
</style>
<defs>
{rows}</defs>
<svg width="{width}" height="{height}"><rect width="{width}" height="{height}"/><g id="strip">
{strip}</g></svg>
</svg>
"##
        )
    }
}

fn row_backgrounds(cells: &[Cell]) -> String {
    let mut svg = String::new();
    let mut x = 0;
    for run in cells.chunk_by(|a, b| a.bg == b.bg) {
        let width = run.len() * CELL_WIDTH;
        let fill = hex(run[0].bg);
        svg += &format!(r#"<rect x="{x}" width="{width}" height="{CELL_HEIGHT}" fill="{fill}"/>"#);
        x += width;
    }
    svg
}

/// Each word gets a position and a length of its own, so that the columns line up in any font.
fn row_texts(cells: &[Cell]) -> String {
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
            svg += &format!(
                r#"<text x="{x}" y="{BASELINE}" textLength="{length}" fill="{fill}"{weight}>{escaped}</text>"#
            );
        }
        x += length;
    }
    svg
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
