//! Reads the structure of a page from its indents, for formats that have headings, lists and tables of their own.

use super::blocks::{BlockContent, Page};
use super::line::Line;
use super::role::Role;
use super::table::Table;

pub(super) struct Element<'a> {
    /// How many list items it lies in.
    pub depth: usize,
    pub content: ElementContent<'a>,
}

pub(super) enum ElementContent<'a> {
    Heading(&'a Line),
    Paragraph(&'a Line),
    /// A line that has a marker, lies in a list, or has something indented under it.
    Item(&'a Line),
    Code(Vec<&'a Line>),
    Table(&'a Table),
}

impl Page {
    pub(super) fn outline(&self) -> Vec<Element<'_>> {
        let mut blocks = Vec::new();
        self.flatten(0, &mut blocks);

        let mut elements: Vec<Element> = Vec::new();
        // The indents of the list items that are still open.
        let mut open_items: Vec<usize> = Vec::new();
        let mut follows_code = false;
        for (position, &(indent, block)) in blocks.iter().enumerate() {
            let continues_code = follows_code;
            follows_code = matches!(block, BlockContent::Code(_));
            if is_gap(block) {
                continue;
            }
            open_items.retain(|&open| open < indent);
            let depth = open_items.len();

            let content = match block {
                BlockContent::Prose { line, .. } if depth == 0 && is_heading(line) => ElementContent::Heading(line),
                BlockContent::Prose { line, hanging_indent } => {
                    let next = blocks.get(position + 1);
                    let has_children = next.is_some_and(|&(deeper, child)| deeper > indent && !is_gap(child));
                    if depth > 0 || *hanging_indent > 0 || has_children {
                        open_items.push(indent);
                        ElementContent::Item(line)
                    } else {
                        ElementContent::Paragraph(line)
                    }
                }
                BlockContent::Code(line) => {
                    if continues_code
                        && let Some(Element { content: ElementContent::Code(lines), .. }) = elements.last_mut()
                    {
                        lines.push(line);
                        continue;
                    }
                    ElementContent::Code(vec![line])
                }
                BlockContent::Table(table) if !table.rows.is_empty() => ElementContent::Table(table),
                BlockContent::Table(_) | BlockContent::Columns { .. } => continue,
            };
            elements.push(Element { depth, content });
        }
        elements
    }

    /// Lists the blocks with their indents, and puts columns one after the other.
    fn flatten<'a>(&'a self, indent: usize, blocks: &mut Vec<(usize, &'a BlockContent)>) {
        for block in &self.blocks {
            let indent = indent + block.indent;
            if let BlockContent::Columns { left, right, .. } = &block.content {
                left.flatten(indent, blocks);
                // The columns themselves stay in the list, to keep the code of one apart from that of the other.
                blocks.push((indent, &block.content));
                right.flatten(indent, blocks);
            } else {
                blocks.push((indent, &block.content));
            }
        }
    }
}

fn is_gap(block: &BlockContent) -> bool {
    matches!(block, BlockContent::Prose { line, .. } if line.is_empty())
}

fn is_heading(line: &Line) -> bool {
    match line.spans() {
        [only] if only.role == Role::Accent => true,
        spans => spans.first().is_some_and(|span| span.role == Role::Heading),
    }
}
