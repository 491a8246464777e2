//! Typed reads of settings that also record each value over which Codex would refuse to start.

use serde::de::DeserializeOwned;

use super::origin::{Origin, Place, Setting};
use super::settings::Settings;
use crate::engine::input::Problem;

pub(super) struct SettingsReader<'a> {
    pub settings: &'a Settings,
    pub refusals: Vec<Problem>,
}

impl<'a> SettingsReader<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { settings, refusals: Vec::new() }
    }

    /// The value at `path`, if it is set. A value of another type is refused: it "must be" what `must_be` says.
    pub fn read<T: DeserializeOwned, S: AsRef<str>>(&mut self, path: &[S], must_be: &str) -> Option<Setting<T>> {
        let setting = self.settings.get(path);
        if setting.is_none() {
            self.refuse(path, &format!("must be {must_be}"));
        }
        setting
    }

    /// Like [`Self::read`], for a setting whose value is not needed.
    pub fn check<T: DeserializeOwned, S: AsRef<str>>(&mut self, path: &[S], must_be: &str) {
        self.read::<T, S>(path, must_be);
    }

    /// Refuses the key at `path`, if it is set. The value is not quoted, since it may be a secret.
    pub fn refuse<S: AsRef<str>>(&mut self, path: &[S], reason: &str) {
        let Some(origin) = self.settings.origin(path) else {
            return;
        };
        let message = format!("`{}` {reason}", origin.key());
        let problem = problem_at(&origin, message);
        // Two checks may read the same key.
        if !self.refusals.contains(&problem) {
            self.refusals.push(problem);
        }
    }
}

/// A problem at the place that states a setting.
pub(super) fn problem_at(origin: &Origin, message: String) -> Problem {
    match &origin.place {
        Place::Layer { file: Some(file), line, .. } => Problem::in_file(file, message).on_line(*line),
        place => Problem::new(place.to_string(), message),
    }
}

/// A [`SettingsReader`] for the keys of one table.
pub(super) struct TableReader<'a, 'b> {
    path: Vec<String>,
    reader: &'a mut SettingsReader<'b>,
}

impl<'a, 'b> TableReader<'a, 'b> {
    pub fn new(path: &[&str], reader: &'a mut SettingsReader<'b>) -> Self {
        let path = path.iter().map(|&key| key.to_owned()).collect();
        Self { path, reader }
    }

    pub fn into_path(self) -> Vec<String> {
        self.path
    }

    pub fn settings(&self) -> &Settings {
        self.reader.settings
    }

    pub fn has(&self, key: &str) -> bool {
        self.reader.settings.is_set(&path_to(&self.path, key))
    }

    pub fn read<T: DeserializeOwned>(&mut self, key: &str, must_be: &str) -> Option<Setting<T>> {
        self.reader.read(&path_to(&self.path, key), must_be)
    }

    /// Reads a value whose origin is not needed.
    pub fn value<T: DeserializeOwned>(&mut self, key: &str, must_be: &str) -> Option<T> {
        self.read(key, must_be).map(|setting| setting.value)
    }

    pub fn switch(&mut self, key: &str, default: bool) -> Setting<bool> {
        match self.read(key, "true or false") {
            Some(stated) => stated,
            None => Setting::by_default(&path_to(&self.path, key), default),
        }
    }

    /// Refuses `key`, if it is set.
    pub fn refuse(&mut self, key: &str, reason: &str) {
        self.reader.refuse(&path_to(&self.path, key), reason);
    }

    /// Refuses the whole table, if it exists.
    pub fn refuse_table(&mut self, reason: &str) {
        self.reader.refuse(&self.path, reason);
    }
}

fn path_to<'a>(table: &'a [String], key: &'a str) -> Vec<&'a str> {
    let mut path: Vec<&str> = table.iter().map(String::as_str).collect();
    path.push(key);
    path
}
