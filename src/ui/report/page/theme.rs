//! A theme gives each role a style. The built-in ones are read by the same parser as a user's.

use std::collections::HashMap;

use ratatui::style::{Color, Modifier, Style};
use serde::Deserialize;
use serde::de::value::{Error as WordError, StrDeserializer};

use super::role::Role;
use crate::engine::input::{Problem, SettingsTable};

pub const VERSION: u64 = 1;

/// The first is the default.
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
        let (_, text) = BUILT_IN.iter().find(|(own, _)| *own == name)?;
        Some(
            Self::default()
                .patched(name, name, &SettingsTable::from_toml(name, text).ok()?)
                .expect("a built-in theme is valid"),
        )
    }

    /// A user's theme, which changes the roles that it names in its `base`.
    pub fn parse(name: &str, source: &str, text: &str) -> Result<Self, Problem> {
        let table = SettingsTable::from_toml(source, text)?;
        let base = table
            .get(&["base"])
            .map_or(Some(BUILT_IN[0].0), |base| base.as_str())
            .and_then(Self::built_in);
        let unknown = || {
            let names = BUILT_IN.map(|(name, _)| name).join(", ");
            Problem::new(source, format!("`base` must be one of {names}")).on_line(table.line(&["base"]))
        };
        base.ok_or_else(unknown)?.patched(name, source, &table)
    }

    pub fn style(&self, role: Role) -> Style {
        self.styles.get(&role).copied().unwrap_or_default()
    }

    fn patched(mut self, name: &str, source: &str, table: &SettingsTable) -> Result<Self, Problem> {
        for (key, value) in table.values.iter().filter(|(key, _)| *key != "base") {
            let problem = |message: String| Problem::new(source, message).on_line(table.line(&[key]));
            if key == "version" {
                let newer = || problem(format!("this toolscope reads themes of version {VERSION}"));
                (*value == VERSION).then_some(()).ok_or_else(newer)?;
                continue;
            }
            let role = Role::deserialize(StrDeserializer::<WordError>::new(key));
            let role = role.map_err(|error| problem(error.to_string().replace("variant", "role")))?;
            let must_be = "must be a style, such as \"bold #ff8800 on black\"";
            let style = value
                .as_str()
                .and_then(style)
                .ok_or_else(|| problem(format!("`{key}` {must_be}")))?;
            self.styles.insert(role, style);
        }
        Ok(Self { name: name.to_owned(), ..self })
    }
}

/// Whether the user's environment asks for no colour.
pub fn colour_is_unwanted() -> bool {
    std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
}

fn style(text: &str) -> Option<Style> {
    let (mut style, mut words) = (Style::new(), text.split_whitespace());
    while let Some(word) = words.next() {
        style = match MODIFIERS.iter().find(|(name, _)| *name == word) {
            Some(&(_, modifier)) => style.add_modifier(modifier),
            None if word == "on" => style.bg(words.next()?.parse::<Color>().ok()?),
            None => style.fg(word.parse::<Color>().ok()?),
        };
    }
    Some(style)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_theme_has_every_role() {
        let roles = |name| Theme::built_in(name).unwrap().styles.len();
        assert_eq!(BUILT_IN.map(|(name, _)| roles(name)), [Role::Bar as usize + 1; 5]);
    }

    #[test]
    fn a_theme_changes_only_the_roles_that_it_names() {
        let theme = Theme::parse("mine", "mine.toml", "base = 'light'\nerror = 'bold #ff0000 on 15'").unwrap();
        assert_eq!(
            theme.style(Role::Error),
            Style::new().bold().fg(Color::Rgb(255, 0, 0)).bg(Color::Indexed(15))
        );
        assert_eq!(
            theme.style(Role::Dim),
            Theme::built_in("light").unwrap().style(Role::Dim)
        );
    }

    #[test]
    fn a_fault_has_its_line() {
        let fault = |text| Theme::parse("mine", "mine.toml", text).unwrap_err().to_string();
        assert!(fault("\neror = 'red'").starts_with("mine.toml:2: unknown role `eror`, expected one of `text`"));
        assert!(fault("error = 'redish'").starts_with("mine.toml:1: `error` must be a style"));
    }
}
