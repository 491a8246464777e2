//! A theme gives each role a style. The built-in themes are read by the same parser as a user's.

use std::collections::HashMap;

use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use serde::de::value::{Error as DeserializeError, StrDeserializer};
use serde_json::Value;

use super::role::Role;
use crate::engine::input::{Problem, SettingsTable};

/// The version of the file format.
const VERSION: u64 = 1;

/// The name and text of each built-in theme. The first is the default.
pub const BUILT_IN: [(&str, &str); 5] = [
    ("dark", include_str!("../../../../themes/dark.toml")),
    ("light", include_str!("../../../../themes/light.toml")),
    ("high-contrast", include_str!("../../../../themes/high-contrast.toml")),
    ("terminal", include_str!("../../../../themes/terminal.toml")),
    ("mono", include_str!("../../../../themes/mono.toml")),
];

const MODIFIERS: [(&str, Modifier); 5] = [
    ("bold", Modifier::BOLD),
    ("faint", Modifier::DIM),
    ("italic", Modifier::ITALIC),
    ("underline", Modifier::UNDERLINED),
    ("reverse", Modifier::REVERSED),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Theme {
    pub name: String,
    styles: HashMap<Role, Style>,
}

impl Theme {
    pub fn built_in(name: &str) -> Option<Self> {
        let (_, text) = BUILT_IN.iter().find(|(built_in_name, _)| *built_in_name == name)?;
        let table = SettingsTable::from_toml(name, text).expect("a built-in theme is TOML");

        let mut theme = Self { name: name.to_owned(), ..Self::default() };
        theme.apply(&table, name).expect("a built-in theme is valid");
        Some(theme)
    }

    /// Reads a user's theme, which starts from its `base` and changes the roles that it names.
    /// `source` is what errors call the file.
    pub fn parse(name: &str, source: &str, text: &str) -> Result<Self, Problem> {
        let table = SettingsTable::from_toml(source, text)?;

        let names = BUILT_IN.map(|(name, _)| name);
        let base_name = match table.get(&["base"]) {
            Some(base) => base.as_str(),
            None => Some(names[0]),
        };
        let Some(mut theme) = base_name.and_then(Self::built_in) else {
            let message = format!("`base` must be one of {}", names.join(", "));
            return Err(Problem::new(source, message).on_line(table.line(&["base"])));
        };

        theme.name = name.to_owned();
        theme.apply(&table, source)?;
        Ok(theme)
    }

    pub fn style(&self, role: Role) -> Style {
        self.styles.get(&role).copied().unwrap_or_default()
    }

    fn apply(&mut self, table: &SettingsTable, source: &str) -> Result<(), Problem> {
        for (key, value) in table.values.iter() {
            if let Err(message) = self.apply_entry(key, value) {
                return Err(Problem::new(source, message).on_line(table.line(&[key])));
            }
        }
        Ok(())
    }

    fn apply_entry(&mut self, key: &str, value: &Value) -> Result<(), String> {
        match key {
            "base" => {}
            "version" if *value == VERSION => {}
            "version" => return Err(format!("this toolscope reads themes of version {VERSION}")),
            _ => {
                let role = parse_role(key)?;
                let Some(style) = value.as_str().and_then(parse_style) else {
                    return Err(format!("`{key}` must be a style, such as \"bold #ff8800 on black\""));
                };
                self.styles.insert(role, style);
            }
        }
        Ok(())
    }
}

/// The error is serde's, because that lists every role.
fn parse_role(name: &str) -> Result<Role, String> {
    let deserializer = StrDeserializer::<DeserializeError>::new(name);
    Role::deserialize(deserializer).map_err(|error| error.to_string().replace("variant", "role"))
}

/// Reads words such as `bold #ff8800 on black`: modifiers, a colour, and `on` before a background colour.
fn parse_style(text: &str) -> Option<Style> {
    let mut style = Style::new();
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        if let Some(&(_, modifier)) = MODIFIERS.iter().find(|(name, _)| *name == word) {
            style = style.add_modifier(modifier);
        } else if word == "on" {
            let background: Color = words.next()?.parse().ok()?;
            style = style.bg(background);
        } else {
            let foreground: Color = word.parse().ok()?;
            style = style.fg(foreground);
        }
    }
    Some(style)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_theme_has_every_role() {
        // `Bar` is the last role.
        let role_count = Role::Bar as usize + 1;
        for (name, _) in BUILT_IN {
            assert_eq!(Theme::built_in(name).unwrap().styles.len(), role_count, "{name}");
        }
    }

    #[test]
    fn a_theme_changes_only_the_roles_that_it_names() {
        let theme = Theme::parse("mine", "mine.toml", "base = 'light'\nerror = 'bold #ff0000 on 15'").unwrap();
        let light = Theme::built_in("light").unwrap();

        assert_eq!(
            theme.style(Role::Error),
            Style::new().bold().fg(Color::Rgb(255, 0, 0)).bg(Color::Indexed(15))
        );
        assert_eq!(theme.style(Role::Dim), light.style(Role::Dim));
    }

    #[test]
    fn an_error_names_its_line() {
        let error = |text| Theme::parse("mine", "mine.toml", text).unwrap_err().to_string();
        assert!(error("\neror = 'red'").starts_with("mine.toml:2: unknown role `eror`, expected one of `text`"));
        assert!(error("error = 'redish'").starts_with("mine.toml:1: `error` must be a style"));
    }
}
