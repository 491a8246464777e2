//! JSON read lazily: values stay slices of the text, so each knows its line and a large file is never parsed whole.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use crate::engine::input::{Problem, SettingsTable};
use crate::engine::text::{slip, without_comments};

pub type Fields<'a> = IndexMap<String, &'a RawValue>;

/// A JSON text without comments, or several one after another.
pub struct Json<'a> {
    pub name: &'a str,
    pub text: String,
}

impl<'a> Json<'a> {
    pub fn new(name: &'a str, text: &str) -> Self {
        Self { name, text: without_comments(text) }
    }

    pub fn values(&self) -> Result<Vec<&RawValue>, Problem> {
        Deserializer::from_str(&self.text)
            .into_iter()
            .collect::<Result<_, _>>()
            .map_err(|error| self.invalid(&error))
    }

    /// The whole text as one value of a known shape.
    pub fn parse<'b, T: Deserialize<'b>>(&'b self, what: &str) -> Result<T, Problem> {
        self.values()?;
        serde_path_to_error::deserialize(&mut Deserializer::from_str(&self.text)).map_err(|error| {
            let message = format!("not {what}: {}", at_path(&error));
            Problem::new(self.name, message).on_line(error.inner().line())
        })
    }

    pub fn problem(&self, at: &RawValue, message: impl std::fmt::Display) -> Problem {
        Problem::new(self.name, message).at_offset(&self.text, self.offset(at))
    }

    /// An object as settings, with the line of each key's value.
    pub fn table(&self, object: &RawValue) -> Result<SettingsTable, Problem> {
        let values = serde_json::from_str(object.get());
        let values =
            values.map_err(|_| self.problem(object, "this must be an object, nested less than 128 levels deep"))?;
        let newlines: Vec<_> = memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();
        let mut lines = HashMap::new();
        let mut waiting = vec![(Vec::new(), object)];
        while let Some((path, value)) = waiting.pop() {
            for (key, child) in fields(value).into_iter().flatten() {
                let path = [&path[..], &[key]].concat();
                lines.insert(
                    path.clone(),
                    newlines.partition_point(|&newline| newline < self.offset(child)) + 1,
                );
                waiting.push((path, child));
            }
        }
        Ok(SettingsTable { values, lines })
    }

    /// The bytes of the text that a value takes.
    pub fn span(&self, value: &RawValue) -> std::ops::Range<usize> {
        self.offset(value)..self.offset(value) + value.get().len()
    }

    fn offset(&self, value: &RawValue) -> usize {
        value.get().as_ptr().addr().saturating_sub(self.text.as_ptr().addr())
    }

    fn invalid(&self, error: &serde_json::Error) -> Problem {
        let line = self
            .text
            .lines()
            .nth(error.line().saturating_sub(1))
            .unwrap_or_default();
        let slip = line.get(error.column().saturating_sub(1)..).and_then(slip);
        let known = if error.is_eof() {
            Some("it ends too early, as if it was cut off")
        } else {
            slip
        };
        let cause = known.map_or_else(|| without_place(error), str::to_owned);
        let problem = Problem::new(self.name, format!("not valid JSON: {cause}")).on_line(error.line());
        Problem { column: Some(error.column().max(1)), ..problem }
    }
}

pub fn fields(value: &RawValue) -> Option<Fields<'_>> {
    serde_json::from_str(value.get()).ok()
}

pub fn items(value: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(value.get()).ok()
}

/// A small field, parsed; null if it is absent.
pub fn field(fields: &Fields, key: &str) -> Value {
    fields
        .get(key)
        .and_then(|value| serde_json::from_str(value.get()).ok())
        .unwrap_or_default()
}

/// `servers[0].name: missing field`, without the place that serde appends.
pub fn at_path(error: &serde_path_to_error::Error<serde_json::Error>) -> String {
    match error.path().iter().len() {
        0 => without_place(error.inner()),
        _ => format!("{}: {}", error.path(), without_place(error.inner())),
    }
}

fn without_place(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message
        .rsplit_once(" at line ")
        .map_or(&*message, |(cause, _)| cause)
        .to_owned()
}
