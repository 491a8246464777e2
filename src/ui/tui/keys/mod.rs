//! Which key does what: the table of bindings, with the user's changes on top.

mod bindings;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde_json::Value;

pub use bindings::{Action, BINDINGS, Binding, Scope};

use crate::engine::input::{Problem, SettingsTable};
use crate::engine::text::nearest;

#[derive(Clone, Debug, PartialEq)]
pub struct Keymap {
    /// The keys of each row of [`BINDINGS`].
    keys: Vec<Vec<Key>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Key {
    press: (KeyCode, KeyModifiers),
    /// As it was written.
    name: String,
}

impl Default for Keymap {
    fn default() -> Self {
        let keys = |binding: &Binding| binding.keys.iter().filter_map(|name| Key::parse(name)).collect();
        Self { keys: BINDINGS.iter().map(keys).collect() }
    }
}

impl Keymap {
    /// `table` is the `[keys]` of a settings file. An action that it names has only the keys given there.
    pub fn parse(source: &str, table: &SettingsTable) -> Result<Self, Problem> {
        let mut keymap = Self::default();
        let names: Vec<String> = BINDINGS.iter().map(|binding| binding.action.name()).collect();
        let problem = |name: &str, message: String| Problem::new(source, message).on_line(table.line(&[name]));
        for (name, value) in &table.values {
            let Some(row) = names.iter().position(|known| known == name) else {
                let near = nearest(name, names.iter().map(String::as_str))
                    .first()
                    .map(|near| format!("try `{near}`"));
                let advice = near.unwrap_or_else(|| "the help lists them".into());
                return Err(problem(name, format!("there is no action `{name}`: {advice}")));
            };
            let words = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let key = |word: &Value| {
                let unknown = || {
                    problem(
                        name,
                        format!("{word} is not a key, such as \"x\", \"ctrl-x\" or \"f2\""),
                    )
                };
                word.as_str().and_then(Key::parse).ok_or_else(unknown)
            };
            keymap.keys[row] = words.iter().map(key).collect::<Result<_, _>>()?;
        }
        match keymap.conflict() {
            Some((key, [one, other])) => {
                let (one, other) = (&names[one], &names[other]);
                let changed = if table.values.contains_key(one) { one } else { other };
                Err(problem(
                    changed,
                    format!("`{one}` and `{other}` are both on {key}: give one of them another key"),
                ))
            }
            None => Ok(keymap),
        }
    }

    pub fn action(&self, scopes: &[Scope], event: KeyEvent) -> Option<Action> {
        let press = press(event.code, event.modifiers);
        let mut open = BINDINGS
            .iter()
            .zip(&self.keys)
            .filter(|(binding, _)| scopes.contains(&binding.scope));
        open.find(|(_, keys)| keys.iter().any(|key| key.press == press))
            .map(|(binding, _)| binding.action)
    }

    pub fn keys(&self, action: Action) -> impl Iterator<Item = &str> {
        let own = BINDINGS
            .iter()
            .zip(&self.keys)
            .filter(move |(binding, _)| binding.action == action);
        own.flat_map(|(_, keys)| keys).map(|key| key.name.as_str())
    }

    /// The key to name in a hint. An action without one is still in the palette.
    pub fn key(&self, action: Action) -> &str {
        self.keys(action).next().unwrap_or("(no key)")
    }

    fn conflict(&self) -> Option<(&str, [usize; 2])> {
        let meet = |a: usize, b: usize| {
            Scope::TOGETHER
                .iter()
                .any(|open| open.contains(&BINDINGS[a].scope) && open.contains(&BINDINGS[b].scope))
        };
        let pairs = (0..BINDINGS.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        pairs.filter(|&(a, b)| meet(a, b)).find_map(|(a, b)| {
            let shared = self.keys[a]
                .iter()
                .find(|key| self.keys[b].iter().any(|other| other.press == key.press))?;
            Some((shared.name.as_str(), [a, b]))
        })
    }
}

impl Key {
    fn parse(name: &str) -> Option<Self> {
        let press = match name.parse::<char>() {
            Ok(character) => (KeyCode::Char(character), KeyModifiers::NONE),
            Err(_) => {
                let event: KeyEvent = crokey::parse(&name.replace('+', "-")).ok()?.into();
                press(event.code, event.modifiers)
            }
        };
        Some(Self { press, name: name.to_owned() })
    }
}

/// Terminals differ in whether they report Shift with a character that implies it.
fn press(code: KeyCode, modifiers: KeyModifiers) -> (KeyCode, KeyModifiers) {
    match code {
        KeyCode::Tab if modifiers.contains(KeyModifiers::SHIFT) => (KeyCode::BackTab, modifiers - KeyModifiers::SHIFT),
        KeyCode::Char(_) | KeyCode::BackTab => (code, modifiers - KeyModifiers::SHIFT),
        _ => (code, modifiers),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Keymap, String> {
        Keymap::parse("config.toml", &SettingsTable::from_toml("", text).unwrap())
            .map_err(|problem| problem.to_string())
    }

    #[test]
    fn every_default_key_parses_and_none_is_taken_twice() {
        let keymap = parse("").unwrap();
        assert!(
            BINDINGS
                .iter()
                .all(|binding| keymap.keys(binding.action).eq(binding.keys.iter().copied()))
        );
    }

    #[test]
    fn a_rebound_action_loses_its_old_keys() {
        let keymap = parse("why = ['Y', 'Ctrl+W']").unwrap();
        let action = |code, modifiers| keymap.action(&[Scope::Panes], KeyEvent::new(KeyCode::Char(code), modifiers));
        assert_eq!(action('Y', KeyModifiers::SHIFT), Some(Action::Why));
        assert_eq!(action('w', KeyModifiers::CONTROL), Some(Action::Why));
        assert_eq!(action('w', KeyModifiers::NONE), None);
    }

    #[test]
    fn a_fault_names_its_line_and_both_actions() {
        let both = "config.toml:2: `why` and `quit` are both on q: give one of them another key";
        assert_eq!(parse("\nwhy = 'q'").unwrap_err(), both);
        assert_eq!(
            parse("serch = 'x'").unwrap_err(),
            "config.toml:1: there is no action `serch`: try `search`"
        );
        assert!(parse("why = 'hyper-q'").unwrap_err().contains("is not a key"));
    }
}
