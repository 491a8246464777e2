//! A schema before and after, with each loss marked where it happens.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;
use similar::TextDiff;

use crate::analysis::diagnose::schema::{SchemaComparison, SchemaFix, matters};
use crate::engine::text::{counted, grouped, some_of};
use crate::engine::wire::schema::LossKind;
use crate::ui::report::page::{Line, Page, Role, Syntax};
use crate::ui::report::plan::mark;

/// At these widths the two schemas stand side by side.
const PAIR_WIDTHS: std::ops::Range<usize> = 90..1000;
const GUTTER: &str = " │ ";

/// The verdict, the losses and both schemas. Text that is not wrapped has them one above the other.
pub fn schema(comparison: &SchemaComparison, width: usize) -> Page {
    let mut page = verdict(comparison);
    let (sent, received) = (sent(comparison), received(comparison));
    match Some(width).filter(|width| PAIR_WIDTHS.contains(width) && comparison.conversion.is_ok()) {
        Some(width) => page.gap().append(side_by_side(&sent, &received, width)),
        None => page.gap().append(received).gap().append(sent),
    };
    page
}

/// For a tool without a comparison.
pub fn none() -> Page {
    let mut page = Page::new();
    page.line(Line::of(
        Role::Dim,
        "There is no schema to compare: the tool is built into Codex, or takes text.",
    ));
    page
}

fn verdict(SchemaComparison { conversion, losses, budget, schema_fix: mended, .. }: &SchemaComparison) -> Page {
    let mut page = Page::new();
    let converted = match conversion {
        Ok(converted) => converted,
        Err(rejection) => {
            page.item(
                mark(Role::Error),
                Line::of(Role::Error, format!("Codex drops the tool: {rejection}.")),
            );
            if let Some(mended) = mended {
                page.heading("Corrected").append(correction(mended));
            }
            return page;
        }
    };
    let size = format!(
        "It takes {} bytes of a budget of {}",
        grouped(converted.full_size),
        grouped(*budget)
    );
    match converted.compaction {
        Some(_) => page.item(
            mark(Role::Warning),
            format!(
                "{size}, and is compacted to {}.",
                grouped(converted.schema.json().len())
            ),
        ),
        None => page.item(mark(Role::Good), format!("{size}.")),
    };
    let (mut grave, mut slight) = (IndexMap::<String, usize>::new(), IndexMap::<&str, ()>::new());
    for loss in losses {
        match &loss.kind {
            kind if matters(kind) => *grave.entry(kind.to_string()).or_default() += 1,
            LossKind::Keyword(keyword) => drop(slight.insert(keyword, ())),
            _ => drop(slight.insert("unused definitions", ())),
        }
    }
    for (text, count) in &grave {
        page.item(
            mark(Role::Warning),
            Line::from(text).dim(format!(" ({})", counted(*count, "place"))),
        );
    }
    if !slight.is_empty() {
        let names = some_of(&Vec::from_iter(slight.keys()), usize::MAX);
        page.item(
            mark(Role::Dim),
            Line::of(Role::Dim, format!("Dropped without harm: {names}")),
        );
    }
    page
}

/// The lines of a schema that a correction changes, with two more around them.
pub fn correction(SchemaFix { before, after, .. }: &SchemaFix) -> Page {
    let (before, after) = (format!("{before:#}\n"), format!("{after:#}\n"));
    let mut page = Page::new();
    let diff = TextDiff::from_lines(&before, &after)
        .unified_diff()
        .context_radius(2)
        .to_string();
    page.indented(|page| page.code(Syntax::Diff, &diff));
    page
}

fn received(SchemaComparison { conversion, typescript, gets_json, .. }: &SchemaComparison) -> Page {
    let mut page = Page::new();
    if let Some(converted) = conversion.as_ref().ok().filter(|_| *gets_json) {
        page.heading("The model gets").json(&converted.schema.parse());
    }
    if let Some(declaration) = typescript {
        page.heading("In scripts, the model gets")
            .code(Syntax::TypeScript, declaration);
    }
    page
}

fn sent(SchemaComparison { sent, losses, conversion, .. }: &SchemaComparison) -> Page {
    let mut marks = HashMap::new();
    for loss in losses.iter().filter(|_| conversion.is_ok()) {
        let role = if matters(&loss.kind) { Role::Removed } else { Role::Dim };
        marks
            .entry(loss.pointer.as_str())
            .or_insert((role, note(&loss.kind).to_owned()));
    }
    if let Err(rejection) = conversion {
        marks.insert(&rejection.pointer, (Role::Error, "rejected".into()));
    }
    let mut printer = Printer { page: Page::new(), marks };
    printer.page.heading("The server sent");
    printer.value(
        sent,
        &Place {
            pointer: "",
            depth: 0,
            label: "",
            comma: "",
            lost: None,
        },
    );
    printer.page
}

fn note(loss: &LossKind) -> &'static str {
    match loss {
        LossKind::Keyword(_) => "not sent",
        LossKind::Untyped => "no type: becomes {}",
        LossKind::Boolean => "becomes a string",
        LossKind::UnusedDefinition => "unused",
        LossKind::Compacted(_) => "over budget",
    }
}

/// Prints JSON with a `-` before every line that is lost, and a note on the first line of each loss.
struct Printer<'a> {
    page: Page,
    marks: HashMap<&'a str, (Role, String)>,
}

struct Place<'a> {
    pointer: &'a str,
    depth: usize,
    /// The key and its colon.
    label: &'a str,
    comma: &'a str,
    /// Set inside something that is lost as a whole.
    lost: Option<Role>,
}

impl Printer<'_> {
    fn value(&mut self, value: &Value, place: &Place) {
        let Place { pointer, depth, label, comma, .. } = *place;
        let mark = self.marks.get(pointer).cloned();
        let lost = mark.as_ref().map(|(role, _)| *role).or(place.lost);
        let note = mark.map(|(_, note)| note);
        let (open, close, children): (_, _, Vec<_>) = match value {
            Value::Object(fields) if !fields.is_empty() => {
                let field = |(key, child): (&String, _)| {
                    (
                        key.replace('~', "~0").replace('/', "~1"),
                        format!("{}: ", Value::from(key.as_str())),
                        child,
                    )
                };
                ("{", "}", fields.iter().map(field).collect())
            }
            Value::Array(items) if self.needs_lines(items, pointer) => (
                "[",
                "]",
                items
                    .iter()
                    .enumerate()
                    .map(|(at, child)| (at.to_string(), String::new(), child))
                    .collect(),
            ),
            _ => return self.line(depth, &format!("{label}{value}{comma}"), lost, note),
        };
        self.line(depth, &format!("{label}{open}"), lost, note);
        for (at, (token, label, child)) in children.iter().enumerate() {
            let comma = if at + 1 < children.len() { "," } else { "" };
            self.value(
                child,
                &Place {
                    pointer: &format!("{pointer}/{token}"),
                    depth: depth + 1,
                    label,
                    comma,
                    lost,
                },
            );
        }
        self.line(depth, &format!("{close}{comma}"), lost, None);
    }

    fn needs_lines(&self, items: &[Value], pointer: &str) -> bool {
        let is_marked = |at| self.marks.contains_key(format!("{pointer}/{at}").as_str());
        items
            .iter()
            .enumerate()
            .any(|(at, item)| item.is_object() || item.is_array() || is_marked(at))
    }

    fn line(&mut self, depth: usize, text: &str, lost: Option<Role>, note: Option<String>) {
        let text = format!("{:1$}{text}", "", depth * 2);
        let line = match lost {
            Some(role) => Line::of(role, format!("- {text}")),
            None => Syntax::Json.highlight(&format!("  {text}")),
        };
        self.page.code_line(line.with(
            Role::CodeComment,
            note.map_or(String::new(), |note| format!("  // {note}")),
        ));
    }
}

fn side_by_side(left: &Page, right: &Page, width: usize) -> Page {
    let half = (width - GUTTER.chars().count()) / 2;
    let (mut left, mut right) = (left.layout(half).into_iter(), right.layout(half).into_iter());
    let mut page = Page::new();
    for _ in 0..left.len().max(right.len()) {
        let row = left.next().unwrap_or_default().padded(half).with(Role::Border, GUTTER);
        page.code_line(row.then(right.next().unwrap_or_default()));
    }
    page
}
