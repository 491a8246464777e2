//! A page as a fragment of HTML. Each role is a class, and all text is escaped.

use super::blocks::Page;
use super::line::{Line, Span, bar_cells};
use super::outline::ElementContent;
use super::role::Role;
use super::table::Table;

/// The style sheet indents no deeper than this.
const MAX_DEPTH: usize = 3;
const BAR_CELL_EMS: f64 = 0.8;

impl Page {
    pub fn html(&self) -> String {
        let mut html = String::new();
        for element in self.outline() {
            let depth = format!("depth-{}", element.depth.min(MAX_DEPTH));
            html += &match element.content {
                ElementContent::Heading(line) => format!("<h3>{}</h3>\n", line.html()),
                ElementContent::Paragraph(line) => format!("<p>{}</p>\n", line.html()),
                ElementContent::Item(line) => format!("<p class=\"item {depth}\">{}</p>\n", line.html()),
                ElementContent::Code(lines) => {
                    let rows: Vec<String> = lines.iter().map(|line| line.html()).collect();
                    format!("<pre class=\"{depth}\">{}</pre>\n", rows.join("\n"))
                }
                ElementContent::Table(table) => format!("<div class=\"table {depth}\">{}</div>\n", table_html(table)),
            };
        }
        html
    }
}

impl Line {
    pub fn html(&self) -> String {
        self.spans().iter().map(span_html).collect()
    }
}

fn span_html(span: &Span) -> String {
    let class = class(span.role);
    if let Some(cells) = bar_cells(&span.text) {
        let width = cells * BAR_CELL_EMS;
        return format!("<span class=\"bar {class}\" style=\"width:{width:.2}em\"></span>");
    }
    if span.role == Role::Text {
        return escaped(&span.text);
    }
    format!("<span class=\"{class}\">{}</span>", escaped(&span.text))
}

fn table_html(table: &Table) -> String {
    let alignment = |column| {
        if table.right_aligned.contains(&column) {
            " class=\"right\""
        } else {
            ""
        }
    };
    let mut html = "<table>\n".to_owned();
    if !table.headers.is_empty() {
        html += "<thead><tr>";
        for (column, header) in table.headers.iter().enumerate() {
            html += &format!("<th{}>{}</th>", alignment(column), escaped(&header.to_string()));
        }
        html += "</tr></thead>\n";
    }

    html += "<tbody>\n";
    for row in &table.rows {
        html += "<tr>";
        for (column, cell) in row.iter().enumerate() {
            let label = match table.headers.get(column) {
                Some(header) if !header.is_empty() => format!(" data-label=\"{}\"", escaped(&header.to_string())),
                _ => String::new(),
            };
            html += &format!("<td{}{label}>{}</td>", alignment(column), cell.html());
        }
        html += "</tr>\n";
    }
    html + "</tbody>\n</table>"
}

/// The role's name, as in `what-if`.
fn class(role: Role) -> String {
    let mut class = String::new();
    for letter in format!("{role:?}").chars() {
        if letter.is_uppercase() && !class.is_empty() {
            class.push('-');
        }
        class.push(letter.to_ascii_lowercase());
    }
    class
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
