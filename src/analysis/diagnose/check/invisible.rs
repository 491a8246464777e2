//! Finds characters that the model reads and a person does not see.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::engine::text::{counted, is_invisible, some_of};

/// The invisible characters of some texts. Line breaks and tabs are ordinary, and do not count.
#[derive(Default)]
pub struct InvisibleCharacters {
    places: BTreeSet<&'static str>,
    code_points: BTreeSet<String>,
    count: usize,
}

impl InvisibleCharacters {
    /// `place` names the text in a message, as in "its title".
    pub fn scan(&mut self, place: &'static str, text: &str) {
        for character in text.chars() {
            if is_invisible(character) && !"\n\r\t".contains(character) {
                self.places.insert(place);
                self.code_points.insert(format!("U+{:04X}", u32::from(character)));
                self.count += 1;
            }
        }
    }

    /// Scans every key and string of a JSON value.
    pub fn scan_json(&mut self, place: &'static str, value: &Value) {
        match value {
            Value::String(text) => self.scan(place, text),
            Value::Array(items) => {
                for item in items {
                    self.scan_json(place, item);
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    self.scan(place, key);
                    self.scan_json(place, field);
                }
            }
            _ => {}
        }
    }

    /// Names the characters and where they are. Returns `None` if there are none.
    pub fn message(self) -> Option<String> {
        if self.count == 0 {
            return None;
        }
        let count = counted(self.count, "invisible character");
        let places = some_of(&Vec::from_iter(self.places), 4);
        let code_points = some_of(&Vec::from_iter(self.code_points), 4);
        Some(format!("{count} in {places}: {code_points}"))
    }
}
