//! A page, and the methods that add blocks of text to it.

use super::line::Line;
use super::role::Role;
use super::syntax::Syntax;
use super::table::Table;

const INDENT: usize = 2;
const TAB_AS_SPACES: &str = "    ";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    pub(super) blocks: Vec<Block>,
    /// The indent that the next block gets.
    indent: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Block {
    pub indent: usize,
    pub content: BlockContent,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum BlockContent {
    /// Text that wraps between words. Its later rows start at the column `hanging_indent`.
    Prose {
        line: Line,
        hanging_indent: usize,
    },
    /// Text that keeps its spaces. It wraps on a screen, but stays whole when printed, so that it can be copied.
    Code(Line),
    Table(Table),
    /// Two pages. They stand side by side if each gets `min_width` columns, or else one after the other.
    Columns {
        left: Page,
        right: Page,
        min_width: usize,
    },
}

impl Page {
    pub fn new() -> Self {
        Self::default()
    }

    /// A page of one line.
    pub fn of(line: impl Into<Line>) -> Self {
        let mut page = Self::new();
        page.line(line);
        page
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn line(&mut self, line: impl Into<Line>) -> &mut Self {
        self.push(BlockContent::Prose { line: line.into(), hanging_indent: 0 })
    }

    /// Adds a dim line, for a remark that matters less than the text around it.
    pub fn note(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.line(Line::of(Role::Dim, text))
    }

    /// Adds a line after a marker such as `✓` or `Fix:`. If the line wraps, it stays to the right of the marker.
    pub fn item(&mut self, marker: impl Into<Line>, line: impl Into<Line>) -> &mut Self {
        let marker = marker.into().text(" ");
        let hanging_indent = marker.width();
        self.push(BlockContent::Prose { line: marker.then(line.into()), hanging_indent })
    }

    /// Adds a text of several lines, such as a description.
    pub fn text(&mut self, role: Role, text: &str) -> &mut Self {
        for line in text.lines() {
            self.line(Line::of(role, line.replace('\t', TAB_AS_SPACES)));
        }
        self
    }

    /// Adds a heading, with an empty line before it unless it opens the page.
    pub fn heading(&mut self, title: impl AsRef<str>) -> &mut Self {
        self.gap().line(Line::of(Role::Heading, title))
    }

    /// Adds an empty line, unless the page is empty or already ends in one.
    pub fn gap(&mut self) -> &mut Self {
        let Some(last) = self.blocks.last() else {
            return self;
        };
        if matches!(&last.content, BlockContent::Prose { line, .. } if line.is_empty()) {
            return self;
        }
        self.line(Line::new())
    }

    /// Adds code of several lines, highlighted.
    pub fn code(&mut self, syntax: Syntax, text: &str) -> &mut Self {
        for line in text.lines() {
            self.code_line(syntax.highlight(&line.replace('\t', TAB_AS_SPACES)));
        }
        self
    }

    pub fn code_line(&mut self, line: Line) -> &mut Self {
        self.push(BlockContent::Code(line))
    }

    pub fn json(&mut self, value: &impl serde::Serialize) -> &mut Self {
        let json = serde_json::to_string_pretty(value).expect("reports have only string keys");
        self.code(Syntax::Json, &json)
    }

    pub fn table(&mut self, table: Table) -> &mut Self {
        self.push(BlockContent::Table(table))
    }

    /// Adds two pages, which stand side by side on a screen that has `min_width` columns for each.
    pub fn columns(&mut self, [left, right]: [Self; 2], min_width: usize) -> &mut Self {
        self.push(BlockContent::Columns { left, right, min_width })
    }

    /// Indents whatever `write` adds.
    pub fn indented(&mut self, write: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.indent += INDENT;
        write(self);
        self.indent -= INDENT;
        self
    }

    pub fn append(&mut self, other: Self) -> &mut Self {
        for mut block in other.blocks {
            block.indent += self.indent;
            self.blocks.push(block);
        }
        self
    }

    pub fn append_indented(&mut self, other: Self) -> &mut Self {
        self.indented(|page| page.append(other))
    }

    /// Adds a heading, with `body` indented under it.
    pub fn section(&mut self, title: impl AsRef<str>, body: impl Into<Self>) -> &mut Self {
        self.heading(title).append_indented(body.into())
    }

    /// Adds another page after an empty line, unless that page is empty.
    pub fn paragraph(&mut self, other: Self) -> &mut Self {
        if other.is_empty() {
            return self;
        }
        self.gap().append(other)
    }

    /// Replaces the text of each span on the page.
    pub fn rewrite_text(&mut self, rewrite: &dyn Fn(&str) -> String) {
        for block in &mut self.blocks {
            match &mut block.content {
                BlockContent::Prose { line, .. } | BlockContent::Code(line) => line.rewrite_text(rewrite),
                BlockContent::Table(table) => {
                    for cell in table.rows.iter_mut().flatten() {
                        cell.rewrite_text(rewrite);
                    }
                }
                BlockContent::Columns { left, right, .. } => {
                    left.rewrite_text(rewrite);
                    right.rewrite_text(rewrite);
                }
            }
        }
    }

    fn push(&mut self, content: BlockContent) -> &mut Self {
        self.blocks.push(Block { indent: self.indent, content });
        self
    }
}

impl From<Table> for Page {
    fn from(table: Table) -> Self {
        let mut page = Self::new();
        page.table(table);
        page
    }
}
