//! Sets a value in a TOML document without disturbing what a person wrote around it.

use serde_json::Value;
use similar::{ChangeTag, TextDiff};
use toml_edit::{Array, InlineTable, Item, RawString, TableLike};

use crate::analysis::what_if::settings_change::literal;

/// `has_headers` tells whether a new table inside this one can be a `[section]`.
pub fn assign(table: &mut dyn TableLike, has_headers: bool, path: &[&str], value: &Value) {
    let [key, rest @ ..] = path else { return };
    let item = table.entry(key).or_insert(Item::None);
    if rest.is_empty() {
        return match (item.as_array_mut(), value.as_array()) {
            (Some(list), Some(wanted)) if !wanted.is_empty() => rewrite(list, wanted),
            _ => put(item, parse(value)),
        };
    }
    if item.is_none() && has_headers {
        let mut section = toml_edit::Table::new();
        section.set_implicit(true);
        *item = section.into();
    } else if !item.is_table_like() {
        put(item, InlineTable::new().into());
    }
    let has_headers = item.as_table().is_some_and(|table| !table.is_dotted());
    if let Some(inner) = item.as_table_like_mut() {
        assign(inner, has_headers, rest, value);
    }
}

fn parse(value: &Value) -> toml_edit::Value {
    literal(value).parse().expect("a literal is TOML")
}

/// Keeps the comment after the old value.
fn put(item: &mut Item, mut value: toml_edit::Value) {
    *value.decor_mut() = item.as_value().map(|old| old.decor().clone()).unwrap_or_default();
    *item = value.into();
}

/// Changes a list of names in place. A comment after a name stays with that name.
fn rewrite(list: &mut Array, wanted: &[Value]) {
    let text = |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or_default().to_owned();
    // The editor keeps the rest of a name's line in front of the next name, so each gap is split at its line break.
    let split = |gap: &str| {
        (
            gap[..gap.find('\n').unwrap_or(0)].to_owned(),
            gap[gap.find('\n').unwrap_or(0)..].to_owned(),
        )
    };
    let closing = text(list.iter().last().and_then(|last| last.decor().suffix())) + &text(Some(list.trailing()));
    let gaps = list.iter().map(|name| text(name.decor().prefix())).chain([closing]);
    let (remarks, leads): (Vec<_>, Vec<_>) = gaps.map(|gap| split(&gap)).unzip();
    let indent = leads[0].rfind('\n').map(|at| leads[0][at..].to_owned());

    let old = list.iter().cloned().zip(&leads).zip(&remarks[1..]);
    let kept = old.filter(|((name, _), _)| wanted.iter().any(|wanted| wanted.as_str() == name.as_str()));
    let mut names: Vec<_> = kept
        .map(|((name, lead), remark)| (name, lead.clone(), remark.as_str()))
        .collect();
    let new = wanted
        .iter()
        .filter(|wanted| list.iter().all(|name| wanted.as_str() != name.as_str()));
    names.extend(new.map(|name| (parse(name), indent.clone().unwrap_or(" ".into()), "")));

    let mut remark = remarks[0].as_str();
    list.clear();
    for (name, lead, own_remark) in names {
        let lead = if list.is_empty() && !lead.contains('\n') {
            &leads[0]
        } else {
            &lead
        };
        list.push_formatted(name.decorated(gap(remark, lead), ""));
        remark = own_remark;
    }
    list.set_trailing(gap(remark, &leads[leads.len() - 1]));
}

/// A comment needs a line break after it.
fn gap(remark: &str, lead: &str) -> String {
    let joint = if remark.contains('#') && !lead.starts_with('\n') {
        "\n"
    } else {
        ""
    };
    format!("{remark}{joint}{lead}")
}

/// The editor writes `\n` everywhere. A line that it left alone gets its own ending back, and a new one the file's.
pub fn with_line_endings_of(original: &str, edited: &str) -> String {
    let ending = if original.contains("\r\n") { "\r\n" } else { "\n" };
    let originals: Vec<&str> = original.split_inclusive('\n').collect();
    let (old, new): (Vec<&str>, Vec<&str>) = (original.lines().collect(), edited.lines().collect());
    let diff = TextDiff::configure().diff_slices(&old, &new);
    let kept = diff
        .iter_all_changes()
        .filter(|change| change.tag() != ChangeTag::Delete)
        .map(|change| {
            let own = change
                .old_index()
                .map(|at| originals[at])
                .filter(|line| line.ends_with('\n'));
            own.map_or_else(|| format!("{}{ending}", change.value()), str::to_owned)
        });
    kept.collect()
}
