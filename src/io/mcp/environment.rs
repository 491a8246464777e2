//! The environment that Codex gives a stdio server, and guesses at what a failed server lacked.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use crate::engine::input::Stdio;
use crate::engine::release::limits::{CERTIFICATE_VARIABLES, INHERITED_VARIABLES};

/// The variables that a shell sets for itself, so that no server lacks them.
const SHELL_STATE: &[&str] = &["PWD", "OLDPWD", "SHLVL", "_"];

/// Codex passes on a few fixed variables and those in `env_vars`, and then sets `env` over them.
pub fn of(stdio: &Stdio) -> BTreeMap<String, OsString> {
    let mut passed_on = [INHERITED_VARIABLES, CERTIFICATE_VARIABLES].concat();
    passed_on.extend(stdio.env_vars.iter().map(String::as_str));

    let mut environment = BTreeMap::new();
    for name in passed_on {
        if let Some(value) = std::env::var_os(name) {
            environment.insert(name.to_owned(), value);
        }
    }
    for (name, value) in &stdio.env {
        // Windows ignores the case of a variable's name, so `Path` has to replace `PATH`.
        let name = if cfg!(windows) {
            name.to_uppercase()
        } else {
            name.clone()
        };
        environment.insert(name, value.into());
    }
    environment
}

/// The variables that a server's `output` mentions, and that the user's shell has but Codex does not pass on.
pub fn withheld(stdio: &Stdio, output: &str) -> Vec<String> {
    let given = of(stdio);
    let words: BTreeSet<&str> = output.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();

    let mut withheld = Vec::new();
    for word in words {
        let is_lacking = looks_like_a_variable(word) && !given.contains_key(word) && !SHELL_STATE.contains(&word);
        if is_lacking && std::env::var_os(word).is_some() {
            withheld.push(word.to_owned());
        }
    }
    withheld
}

/// Advice on the `withheld` variables, and on those in `env_vars` that are not set.
pub fn hints(stdio: &Stdio, withheld: &[String]) -> Vec<String> {
    let mut hints = Vec::new();
    for name in withheld {
        hints.push(format!(
            "It mentions {name}, which is set in your shell, but Codex does not pass it on. \
             Add `env_vars = [\"{name}\"]` to the server's settings."
        ));
    }
    let given = of(stdio);
    for name in &stdio.env_vars {
        if !given.contains_key(name) {
            hints.push(format!("`env_vars` names {name}, which is not set in your shell."));
        }
    }
    hints
}

fn looks_like_a_variable(word: &str) -> bool {
    word.len() > 2 && (word.contains('_') || !word.contains(char::is_lowercase))
}
