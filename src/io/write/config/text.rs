//! Sets a value in a TOML document without disturbing what a person wrote around it.

use serde_json::Value;
use similar::{ChangeTag, TextDiff};
use toml_edit::{Array, DocumentMut, InlineTable, Item, RawString, Table, TableLike};

use crate::analysis::what_if::settings_change::literal;

/// How a new table is written inside an existing one.
#[derive(Clone, Copy, PartialEq)]
enum NewTables {
    /// Under a `[header]` of its own.
    Sections,
    /// In braces. Inside an inline or dotted table, there is no other way.
    Inline,
}

/// Sets the value at `path`, and makes any tables that are missing on the way.
pub fn assign(document: &mut DocumentMut, path: &[&str], value: &Value) {
    assign_in(document.as_table_mut(), NewTables::Sections, path, value);
}

fn assign_in(table: &mut dyn TableLike, new_tables: NewTables, path: &[&str], value: &Value) {
    let [key, rest @ ..] = path else {
        return;
    };
    let item = table.entry(key).or_insert(Item::None);
    if rest.is_empty() {
        match (item.as_array_mut(), value.as_array()) {
            (Some(list), Some(wanted)) if !wanted.is_empty() => rewrite_list(list, wanted),
            _ => replace_keeping_comment(item, to_toml(value)),
        }
        return;
    }

    if item.is_none() && new_tables == NewTables::Sections {
        let mut section = Table::new();
        section.set_implicit(true);
        *item = section.into();
    } else if !item.is_table_like() {
        replace_keeping_comment(item, InlineTable::new().into());
    }

    let inner_tables = match item.as_table() {
        Some(section) if !section.is_dotted() => NewTables::Sections,
        _ => NewTables::Inline,
    };
    if let Some(inner) = item.as_table_like_mut() {
        assign_in(inner, inner_tables, rest, value);
    }
}

fn to_toml(value: &Value) -> toml_edit::Value {
    literal(value).parse().expect("a literal is TOML")
}

fn replace_keeping_comment(item: &mut Item, mut value: toml_edit::Value) {
    *value.decor_mut() = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
    *item = value.into();
}

/// The spaces and comments before a name in a list, or before the closing bracket.
///
/// `toml_edit` attaches all of it to what follows, although a comment on the first line is about the name before.
struct Gap {
    /// The rest of the previous line, such as a comment after the previous name.
    line_end: String,
    /// The line break and the indentation, or only spaces if the gap stays on one line.
    lead: String,
}

impl Gap {
    fn new(text: &str) -> Self {
        let (line_end, lead) = text.split_at(text.find('\n').unwrap_or(0));
        Self {
            line_end: line_end.to_owned(),
            lead: lead.to_owned(),
        }
    }
}

/// A name in a list, with the text around it that belongs to it.
struct ListItem<'a> {
    name: toml_edit::Value,
    lead: &'a str,
    line_end: &'a str,
}

/// Changes a list of names in place. A comment after a name stays with that name, and new names go at the end.
fn rewrite_list(list: &mut Array, wanted: &[Value]) {
    let gaps = gaps_in(list);
    let (Some(opening), Some(closing)) = (gaps.first(), gaps.last()) else {
        return;
    };

    let mut items = Vec::new();
    for (index, name) in list.iter().enumerate() {
        if wanted.iter().any(|wanted| wanted.as_str() == name.as_str()) {
            items.push(ListItem {
                name: name.clone(),
                lead: &gaps[index].lead,
                line_end: &gaps[index + 1].line_end,
            });
        }
    }
    let lead_of_new_names = match opening.lead.rfind('\n') {
        Some(line_break) => &opening.lead[line_break..],
        None => " ",
    };
    for name in wanted {
        if list.iter().all(|old| old.as_str() != name.as_str()) {
            items.push(ListItem {
                name: to_toml(name),
                lead: lead_of_new_names,
                line_end: "",
            });
        }
    }

    list.clear();
    let mut previous_line_end = opening.line_end.as_str();
    for item in items {
        let follows_bracket = list.is_empty() && !item.lead.contains('\n');
        let lead = if follows_bracket { &opening.lead } else { item.lead };
        list.push_formatted(item.name.decorated(join_gap(previous_line_end, lead), ""));
        previous_line_end = item.line_end;
    }
    list.set_trailing(join_gap(previous_line_end, &closing.lead));
}

/// The gap before each name, and then the gap before the closing bracket.
fn gaps_in(list: &Array) -> Vec<Gap> {
    let mut gaps: Vec<Gap> = list
        .iter()
        .map(|name| Gap::new(raw_text(name.decor().prefix())))
        .collect();
    let after_last_name = raw_text(list.iter().last().and_then(|last| last.decor().suffix()));
    let after_last_comma = raw_text(Some(list.trailing()));
    gaps.push(Gap::new(&format!("{after_last_name}{after_last_comma}")));
    gaps
}

fn raw_text(raw: Option<&RawString>) -> &str {
    raw.and_then(RawString::as_str).unwrap_or_default()
}

fn join_gap(line_end: &str, lead: &str) -> String {
    let comment_needs_line_break = line_end.contains('#') && !lead.starts_with('\n');
    if comment_needs_line_break {
        format!("{line_end}\n{lead}")
    } else {
        format!("{line_end}{lead}")
    }
}

/// Restores the line endings that `toml_edit` turned into `\n`. An unchanged line gets its own ending back, and a new
/// line gets CRLF if the original has any.
pub fn with_line_endings_of(original: &str, edited: &str) -> String {
    let new_ending = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let lines_with_endings: Vec<&str> = original.split_inclusive('\n').collect();
    let old_lines: Vec<&str> = original.lines().collect();
    let new_lines: Vec<&str> = edited.lines().collect();

    let mut text = String::new();
    for change in TextDiff::configure()
        .diff_slices(&old_lines, &new_lines)
        .iter_all_changes()
    {
        if change.tag() == ChangeTag::Delete {
            continue;
        }
        match change.old_index().map(|index| lines_with_endings[index]) {
            Some(unchanged) if unchanged.ends_with('\n') => text.push_str(unchanged),
            _ => {
                text.push_str(change.value());
                text.push_str(new_ending);
            }
        }
    }
    text
}
