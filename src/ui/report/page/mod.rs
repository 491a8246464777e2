//! Styled text that both faces show. Whatever enters a [`Line`] is escaped, so no report can move the cursor.
//!
//! A page knows no width and no colour: [`Page::layout`] fits it to one, and a theme gives each [`Role`] the other.

mod layout;
mod line;
mod role;
mod syntax;
pub mod theme;

pub use layout::Table;
pub use line::{Line, Span, bar};
pub use role::Role;
pub use syntax::Syntax;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    blocks: Vec<(usize, Block)>,
    indent: usize,
}

#[derive(Clone, Debug, PartialEq)]
enum Block {
    /// Wraps between words, and goes on after the width of its marker.
    Prose {
        line: Line,
        hang: usize,
    },
    /// Keeps its spaces. On a screen it wraps anywhere; printed, it stays whole, to be copied.
    Code(Line),
    Table(Table),
    /// Side by side if each gets this many columns, or else one after the other.
    Columns([Page; 2], usize),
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
        self.push(Block::Prose { line: line.into(), hang: 0 })
    }

    /// Adds a dim line, for a remark that matters less than the text around it.
    pub fn note(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.line(Line::of(Role::Dim, text))
    }

    /// A line after a marker such as `✓` or `Fix:`, under which its wrapped rest does not run.
    pub fn item(&mut self, marker: impl Into<Line>, line: impl Into<Line>) -> &mut Self {
        let (marker, line) = (marker.into().text(" "), line.into());
        self.push(Block::Prose { hang: marker.width(), line: marker.then(line) })
    }

    /// A text of several lines, such as a description.
    pub fn text(&mut self, role: Role, text: &str) -> &mut Self {
        text.lines()
            .fold(self, |page, line| page.line(Line::of(role, line.replace('\t', "    "))))
    }

    /// With an empty line before it, unless it opens the page.
    pub fn heading(&mut self, title: impl AsRef<str>) -> &mut Self {
        self.gap().line(Line::of(Role::Heading, title))
    }

    /// One empty line, however often it is asked for, and none at the top.
    pub fn gap(&mut self) -> &mut Self {
        match self.blocks.last() {
            None => self,
            Some((_, Block::Prose { line, .. })) if line.is_empty() => self,
            Some(_) => self.line(Line::new()),
        }
    }

    pub fn code(&mut self, syntax: Syntax, text: &str) -> &mut Self {
        text.lines().fold(self, |page, line| {
            page.code_line(syntax.highlight(&line.replace('\t', "    ")))
        })
    }

    pub fn code_line(&mut self, line: Line) -> &mut Self {
        self.push(Block::Code(line))
    }

    pub fn json(&mut self, value: &impl serde::Serialize) -> &mut Self {
        self.code(
            Syntax::Json,
            &serde_json::to_string_pretty(value).expect("reports have only string keys"),
        )
    }

    pub fn table(&mut self, table: Table) -> &mut Self {
        self.push(Block::Table(table))
    }

    pub fn columns(&mut self, pages: [Self; 2], narrowest: usize) -> &mut Self {
        self.push(Block::Columns(pages, narrowest))
    }

    /// Whatever `write` adds stands two columns further in.
    pub fn indented(&mut self, write: impl FnOnce(&mut Self) -> &mut Self) -> &mut Self {
        self.indent += 2;
        write(self);
        self.indent -= 2;
        self
    }

    pub fn append(&mut self, other: Self) -> &mut Self {
        self.blocks.extend(
            other
                .blocks
                .into_iter()
                .map(|(indent, block)| (self.indent + indent, block)),
        );
        self
    }

    /// Adds another page, two columns further in.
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

    fn push(&mut self, block: Block) -> &mut Self {
        self.blocks.push((self.indent, block));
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

/// Without styles, and as wide as it needs.
impl std::fmt::Display for Page {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.printed(usize::MAX)
            .iter()
            .try_for_each(|line| writeln!(f, "{line}"))
    }
}
