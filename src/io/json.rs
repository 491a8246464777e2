//! Reads JSON lazily, and writes it for files.
//!
//! A value that is read stays a slice of the text. So it knows its line, and a large file is never parsed whole.

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use crate::engine::input::{Problem, SettingsTable};
use crate::engine::text::{is_invisible, slip, without_comments};

/// The members of an object, in their order.
pub type Fields<'a> = IndexMap<String, &'a RawValue>;

/// A text of one JSON value, or of several one after another.
pub struct Json<'a> {
    /// What messages call the text.
    pub name: &'a str,
    /// The text, with spaces in place of its comments.
    pub text: String,
}

impl<'a> Json<'a> {
    pub fn new(name: &'a str, text: &str) -> Self {
        Self { name, text: without_comments(text) }
    }

    /// The top-level values.
    pub fn values(&self) -> Result<Vec<&RawValue>, Problem> {
        let values: Result<_, _> = Deserializer::from_str(&self.text).into_iter().collect();
        values.map_err(|error| self.syntax_problem(&error))
    }

    /// Parses the whole text as one value. `what` names the expected kind of value in a message.
    pub fn parse<'b, T: Deserialize<'b>>(&'b self, what: &str) -> Result<T, Problem> {
        let mut reader = Deserializer::from_str(&self.text);
        let parsed = serde_path_to_error::deserialize(&mut reader);
        if parsed.is_err() || reader.end().is_err() {
            // A syntax error anywhere in the text has a better message than a value of the wrong shape.
            self.values()?;
        }
        parsed.map_err(|error| {
            let message = format!("not {what}: {}", at_path(&error));
            Problem::new(self.name, message).on_line(error.inner().line())
        })
    }

    /// A problem at the line and column of a value.
    pub fn problem(&self, value: &RawValue, message: impl Display) -> Problem {
        Problem::new(self.name, message).at_offset(&self.text, self.offset(value))
    }

    /// Reads an object as settings, with the line of each key's value.
    pub fn table(&self, object: &RawValue) -> Result<SettingsTable, Problem> {
        let Ok(values) = serde_json::from_str(object.get()) else {
            return Err(self.problem(object, "this must be an object, nested less than 128 levels deep"));
        };

        let newlines: Vec<usize> = memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();
        let mut lines = HashMap::new();
        let mut unvisited = vec![(Vec::new(), object)];
        while let Some((parent_path, parent)) = unvisited.pop() {
            for (key, value) in fields(parent).unwrap_or_default() {
                let mut path = parent_path.clone();
                path.push(key);
                let lines_before = newlines.partition_point(|&newline| newline < self.offset(value));
                lines.insert(path.clone(), lines_before + 1);
                unvisited.push((path, value));
            }
        }
        Ok(SettingsTable { values, lines })
    }

    /// The bytes of the text that a value takes.
    pub fn span(&self, value: &RawValue) -> Range<usize> {
        let start = self.offset(value);
        start..start + value.get().len()
    }

    fn offset(&self, value: &RawValue) -> usize {
        value.get().as_ptr().addr().saturating_sub(self.text.as_ptr().addr())
    }

    fn syntax_problem(&self, error: &serde_json::Error) -> Problem {
        let line = self
            .text
            .lines()
            .nth(error.line().saturating_sub(1))
            .unwrap_or_default();
        let rest_of_line = line.get(error.column().saturating_sub(1)..);
        let cause = if error.is_eof() {
            "it ends too early, as if it was cut off".to_owned()
        } else if let Some(usual_mistake) = rest_of_line.and_then(slip) {
            usual_mistake.to_owned()
        } else {
            without_position(error)
        };
        let problem = Problem::new(self.name, format!("not valid JSON: {cause}")).on_line(error.line());
        Problem { column: Some(error.column().max(1)), ..problem }
    }
}

/// The members of a value, if it is an object.
pub fn fields(value: &RawValue) -> Option<Fields<'_>> {
    serde_json::from_str(value.get()).ok()
}

/// The first item of an array, if it is an object. The other items are not read.
pub fn first_item(array: &RawValue) -> Option<Fields<'_>> {
    let items = array.get().strip_prefix('[')?;
    Deserializer::from_str(items).into_iter().next()?.ok()
}

/// The items of a value, if it is an array.
pub fn items(value: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(value.get()).ok()
}

/// Parses one small member. It is null if it is absent.
pub fn field(fields: &Fields, key: &str) -> Value {
    match fields.get(key) {
        Some(value) => serde_json::from_str(value.get()).unwrap_or_default(),
        None => Value::Null,
    }
}

/// The message of an error after its path, as in `servers[0].name: missing field`.
pub fn at_path(error: &serde_path_to_error::Error<serde_json::Error>) -> String {
    let message = without_position(error.inner());
    let is_at_the_top = error.path().iter().next().is_none();
    if is_at_the_top {
        return message;
    }
    format!("{}: {message}", error.path())
}

/// The message of an error without the line and column that serde appends.
fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    match message.rsplit_once(" at line ") {
        Some((cause, _)) => cause.to_owned(),
        None => message,
    }
}

/// A value as the text of a file: indented, with a final newline, and with invisible characters as escapes.
pub fn file_text(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("the value is JSON");
    let mut text = String::with_capacity(json.len() + 1);
    let mut copied_up_to = 0;
    for (offset, hidden) in json.match_indices(is_hidden_in_json) {
        text.push_str(&json[copied_up_to..offset]);
        for unit in hidden.encode_utf16() {
            text += &format!("\\u{unit:04x}");
        }
        copied_up_to = offset + hidden.len();
    }
    text.push_str(&json[copied_up_to..]);
    text.push('\n');
    text
}

/// Whether a character is invisible, and yet JSON does not require an escape for it.
pub fn is_hidden_in_json(character: char) -> bool {
    character >= '\u{7f}' && is_invisible(character)
}
