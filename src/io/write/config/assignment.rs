//! One setting that a fix writes.

use serde_json::Value;

pub struct Assignment<'a> {
    /// The keys from the top of the config down to the setting. There is at least one.
    pub path: Vec<&'a str>,
    pub value: &'a Value,
    /// Whether the value was copied from the user's config, and so must not be shown.
    pub may_be_secret: bool,
}

impl<'a> Assignment<'a> {
    /// The path of the table that holds the setting.
    pub fn table(&self) -> &[&'a str] {
        self.path.split_last().map_or(&[], |(_, table)| table)
    }
}
