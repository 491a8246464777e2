//! Says which key does what: the table of default bindings, with the user's changes on top.
//!
//! A user's binding always outranks a default one, so a new default can never break a settings file.

mod action;
mod bindings;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use serde_json::Value;

pub use action::{Action, Scope};
pub use bindings::{BINDINGS, Binding, hint};

use crate::engine::input::{Problem, SettingsTable};
use crate::engine::text::nearest;

#[derive(Clone, Debug, PartialEq)]
pub struct Keymap {
    /// There is one for each of [`BINDINGS`], in the same order.
    actions: Vec<BoundAction>,
}

#[derive(Clone, Debug, PartialEq)]
struct BoundAction {
    action: Action,
    scope: Scope,
    keys: Vec<Key>,
    is_set_by_user: bool,
}

#[derive(Clone, Debug, PartialEq)]
struct Key {
    press: Press,
    /// The name as it was written.
    name: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Press {
    code: KeyCode,
    modifiers: KeyModifiers,
}

impl Default for Keymap {
    fn default() -> Self {
        let actions = BINDINGS.iter().map(|binding| BoundAction {
            action: binding.action,
            scope: binding.scope,
            keys: binding.keys.iter().filter_map(|name| Key::parse(name)).collect(),
            is_set_by_user: false,
        });
        Self { actions: actions.collect() }
    }
}

impl Keymap {
    /// Reads the `[keys]` table of a settings file. An action that it names has only the keys given there.
    pub fn parse(source: &str, table: &SettingsTable) -> Result<Self, Problem> {
        let mut keymap = Self::default();
        for (name, value) in &table.values {
            if let Err(message) = keymap.rebind(name, value) {
                return Err(Problem::new(source, message).on_line(table.line(&[name])));
            }
        }
        Ok(keymap)
    }

    pub fn action(&self, scopes: &[Scope], event: KeyEvent) -> Option<Action> {
        let press = Press::of(event);
        let applies = |bound: &&BoundAction| scopes.contains(&bound.scope) && has_press(&bound.keys, press);
        Some(self.actions.iter().find(applies)?.action)
    }

    pub fn keys(&self, action: Action) -> impl Iterator<Item = &str> {
        self.actions
            .iter()
            .filter(move |bound| bound.action == action)
            .flat_map(|bound| &bound.keys)
            .map(|key| key.name.as_str())
    }

    /// The key to name in a hint. An action without one is still in the palette.
    pub fn key(&self, action: Action) -> &str {
        self.keys(action).next().unwrap_or("(no key)")
    }

    /// Gives an action these keys, and takes them from the actions that have them by default in the same place.
    fn rebind(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let binding = find_binding(name)?;
        let keys = parse_keys(value)?;

        for bound in &mut self.actions {
            if bound.action == binding.action {
                bound.keys = keys.clone();
                bound.is_set_by_user = true;
                continue;
            }
            if !bound.scope.overlaps(binding.scope) {
                continue;
            }
            if bound.is_set_by_user
                && let Some(shared) = keys.iter().find(|key| has_press(&bound.keys, key.press))
            {
                let other = bound.action.name();
                let key = &shared.name;
                return Err(format!(
                    "`{other}` and `{name}` are both on {key}: give one of them another key"
                ));
            }
            bound.keys.retain(|key| !has_press(&keys, key.press));
        }
        Ok(())
    }
}

impl Key {
    fn parse(name: &str) -> Option<Self> {
        let event = match name.parse::<char>() {
            Ok(character) => KeyEvent::from(KeyCode::Char(character)),
            Err(_) => crokey::parse(&name.replace('+', "-")).ok()?.into(),
        };
        Some(Self { press: Press::of(event), name: name.to_owned() })
    }
}

impl Press {
    /// Terminals differ in whether they report Shift with a key that implies it, so it is left out for those keys.
    fn of(event: KeyEvent) -> Self {
        let KeyEvent { mut code, mut modifiers, .. } = event;
        if code == KeyCode::Tab && modifiers.contains(KeyModifiers::SHIFT) {
            code = KeyCode::BackTab;
        }
        if matches!(code, KeyCode::Char(_) | KeyCode::BackTab) {
            modifiers.remove(KeyModifiers::SHIFT);
        }
        Self { code, modifiers }
    }
}

fn has_press(keys: &[Key], press: Press) -> bool {
    keys.iter().any(|key| key.press == press)
}

fn find_binding(name: &str) -> Result<&'static Binding, String> {
    if let Some(binding) = BINDINGS.iter().find(|binding| binding.action.name() == name) {
        return Ok(binding);
    }
    let known: Vec<String> = BINDINGS.iter().map(|binding| binding.action.name()).collect();
    match nearest(name, known.iter().map(String::as_str)).first() {
        Some(near) => Err(format!("there is no action `{name}`: try `{near}`")),
        None => Err(format!("there is no action `{name}`: the help lists them")),
    }
}

/// Reads one key or a list of keys.
fn parse_keys(value: &Value) -> Result<Vec<Key>, String> {
    let names = match value {
        Value::Array(names) => names.as_slice(),
        name => std::slice::from_ref(name),
    };
    let mut keys = Vec::new();
    for name in names {
        let Some(key) = name.as_str().and_then(Key::parse) else {
            return Err(format!("{name} is not a key, such as \"x\", \"ctrl-x\" or \"f2\""));
        };
        keys.push(key);
    }
    Ok(keys)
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
        // A default that is set as if by the user gets the check for conflicts.
        let mut keymap = Keymap::default();
        for binding in BINDINGS {
            keymap.rebind(&binding.action.name(), &binding.keys.into()).unwrap();
        }
    }

    #[test]
    fn a_users_key_outranks_a_default_only_where_both_apply() {
        let keymap = parse("zoom = ['r', 'ctrl-p']").unwrap();
        assert!(keymap.keys(Action::Zoom).eq(["r", "ctrl-p"]));
        assert!(keymap.keys(Action::Reload).eq(["f5"]));
        assert!(keymap.keys(Action::OlderQuery).eq(["ctrl-p"]));
    }

    #[test]
    fn two_actions_can_swap_their_keys() {
        let keymap = parse("why = 'q'\nquit = 'w'").unwrap();
        assert_eq!((keymap.key(Action::Why), keymap.key(Action::Quit)), ("q", "w"));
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
    fn an_error_names_its_line_and_both_actions() {
        let both = "config.toml:2: `why` and `quit` are both on q: give one of them another key";
        assert_eq!(parse("why = 'q'\nquit = 'q'").unwrap_err(), both);
        assert_eq!(
            parse("serch = 'x'").unwrap_err(),
            "config.toml:1: there is no action `serch`: try `search`"
        );
        assert!(parse("why = 'hyper-q'").unwrap_err().contains("is not a key"));
    }
}
