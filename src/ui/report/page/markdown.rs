//! A page as GitHub's Markdown. No text on the page can make a link, a mention, an image or HTML there.

use super::blocks::Page;
use super::line::Line;
use super::outline::ElementContent;
use super::role::Role;
use super::table::Table;

impl Page {
    pub fn markdown(&self) -> String {
        let mut text = String::new();
        let mut follows_item = false;
        for element in self.outline() {
            let is_item = matches!(element.content, ElementContent::Item(_));
            let continues_list = is_item && follows_item;
            if !text.is_empty() && !continues_list {
                text.push('\n');
            }
            follows_item = is_item;

            let rows = match element.content {
                ElementContent::Heading(line) => vec![format!("### {}", line.markdown())],
                ElementContent::Paragraph(line) => vec![line.markdown()],
                ElementContent::Item(line) => vec![format!("- {}", without_bullet(&line.markdown()))],
                ElementContent::Code(lines) => fenced(&lines),
                ElementContent::Table(table) => table_rows(table),
            };
            for row in rows {
                text += &format!("{}{row}\n", "  ".repeat(element.depth));
            }
        }
        text
    }
}

/// Text that is shown as it is, whatever it holds. It must be one line.
pub fn code_span(text: &str) -> String {
    let backticks = enclosing_backticks(text, 1);
    if text.contains('`') || text.is_empty() {
        format!("{backticks} {text} {backticks}")
    } else {
        format!("{backticks}{text}{backticks}")
    }
}

/// A run of at least `min_count` backticks that is longer than any run in `text`.
pub fn enclosing_backticks(text: &str, min_count: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(min_count.max(longest_run + 1))
}

/// A list item has a bullet of its own.
fn without_bullet(item: &str) -> &str {
    match item.strip_prefix("· ").or(item.strip_prefix("\\- ")) {
        Some(rest) if rest.starts_with(|c: char| c.is_alphabetic() || c == '`') => rest,
        _ => item,
    }
}

fn fenced(lines: &[&Line]) -> Vec<String> {
    let mut rows: Vec<String> = lines.iter().map(|line| line.to_string()).collect();
    let fence = enclosing_backticks(&rows.join("\n"), 3);
    let is_diff = rows.iter().any(|row| row.starts_with("@@"));
    rows.insert(0, format!("{fence}{}", if is_diff { "diff" } else { "" }));
    rows.push(fence);
    rows
}

fn table_rows(table: &Table) -> Vec<String> {
    let column_count = table.column_count();
    let row = |cells: &[Line]| {
        let mut row = "|".to_owned();
        for column in 0..column_count {
            let cell = cells.get(column).map(Line::markdown).unwrap_or_default();
            row += &format!(" {} |", cell.replace('|', "\\|"));
        }
        row
    };

    let mut rule = "|".to_owned();
    for column in 0..column_count {
        rule += if table.right_aligned.contains(&column) {
            "--:|"
        } else {
            "---|"
        };
    }
    let mut rows = vec![row(&table.headers), rule];
    rows.extend(table.rows.iter().map(|cells| row(cells)));
    rows
}

/// Text that is shown as code, or as prose.
struct Stretch {
    is_code: bool,
    text: String,
}

impl Line {
    pub fn markdown(&self) -> String {
        let mut markdown = String::new();
        for stretch in stretches(self) {
            if stretch.is_code {
                markdown += &code_span(&stretch.text);
                continue;
            }
            for character in stretch.text.chars() {
                if "\\`*_[]<>&~$#".contains(character) {
                    markdown.push('\\');
                }
                markdown.push(character);
            }
        }
        without_block_marker(markdown.trim())
    }
}

/// Names are code, and so are quotations in backticks and the words that GitHub would link even if they were escaped.
fn stretches(line: &Line) -> Vec<Stretch> {
    let mut stretches: Vec<Stretch> = Vec::new();
    // Two code spans side by side would run their backticks together, so neighbours of one kind are joined.
    let mut add = |is_code: bool, text: &str| match stretches.last_mut() {
        Some(last) if last.is_code == is_code => last.text += text,
        _ if text.is_empty() => {}
        _ => stretches.push(Stretch { is_code, text: text.to_owned() }),
    };

    for spans in line.spans().chunk_by(|a, b| is_literal(a.role) == is_literal(b.role)) {
        let text: String = spans.iter().map(|span| span.text.as_str()).collect();
        if is_literal(spans[0].role) {
            add(true, text.trim_end());
            add(false, &text[text.trim_end().len()..]);
            continue;
        }
        let has_pairs = text.matches('`').count().is_multiple_of(2);
        let parts: Vec<&str> = if has_pairs {
            text.split('`').collect()
        } else {
            vec![&text]
        };
        for (position, part) in parts.into_iter().enumerate() {
            for word in part.split_inclusive(' ') {
                let is_quoted = position % 2 == 1;
                add(is_quoted || would_be_linked(word), word.trim_end());
                add(is_quoted, &word[word.trim_end().len()..]);
            }
        }
    }
    stretches
}

fn is_literal(role: Role) -> bool {
    matches!(role, Role::Name | Role::CodeString)
}

fn would_be_linked(word: &str) -> bool {
    let names_an_issue = word
        .split('#')
        .skip(1)
        .any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    word.contains('@') || word.contains("://") || word.to_lowercase().contains("www.") || names_an_issue
}

/// Escapes a start that would make a list or a rule of the line.
fn without_block_marker(line: &str) -> String {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let number = &line[..line.len() - rest.len()];
    let markers: &[&str] = if number.is_empty() {
        &["- ", "+ ", "--"]
    } else {
        &[". ", ") "]
    };
    if markers.iter().any(|marker| rest.starts_with(marker)) {
        return format!("{number}\\{rest}");
    }
    line.to_owned()
}

#[cfg(test)]
mod tests {
    use super::super::syntax::Syntax;
    use super::*;

    #[test]
    fn indents_become_lists_and_tables_stay_tables() {
        let mut table = Table::new(&["tool", "n"]).right_aligned(&[1]);
        table.row([Line::of(Role::Name, "a|b"), "2".into()]);
        let mut page = Page::of("Verdict.");
        page.section(
            "Findings",
            Page::new().item("!", "one").indented(|page| page.line("why")).clone(),
        );
        page.gap().table(table).code(Syntax::Plain, "a\n```");

        let expected = "Verdict.\n\n### Findings\n\n- ! one\n  - why\n\n| tool | n |\n|---|--:|\n| `a\\|b` | 2 |\n\n\
            ````\na\n```\n````\n";
        assert_eq!(page.markdown(), expected);
    }

    #[test]
    fn text_makes_no_markup() {
        let markdown = |text: &str| Page::of(text).markdown().trim_end().to_owned();
        assert_eq!(markdown("<img src=x> ![a](b) *c*"), r"\<img src=x\> !\[a\](b) \*c\*");
        assert_eq!(
            markdown("ask @bob at https://x.test or #12"),
            "ask `@bob` at `https://x.test` or `#12`"
        );
        assert_eq!(markdown("set `a_b` or c_d"), r"set `a_b` or c\_d");
        assert_eq!(markdown("1. one `"), r"1\. one \`");
    }
}
