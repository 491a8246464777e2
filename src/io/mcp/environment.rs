//! The environment that Codex gives a stdio server, and guesses at what it lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use crate::engine::input::Stdio;
use crate::engine::release::limits::{CERTIFICATE_VARIABLES, INHERITED_VARIABLES};

/// Variables that a shell sets for itself, so that no server lacks them.
const SHELL_STATE: &[&str] = &["PWD", "OLDPWD", "SHLVL", "_"];

pub fn of(stdio: &Stdio) -> BTreeMap<String, OsString> {
    let fixed = INHERITED_VARIABLES.iter().chain(CERTIFICATE_VARIABLES).copied();
    let names = fixed.chain(stdio.env_vars.iter().map(String::as_str));
    let passed = names.filter_map(|name| Some((name.to_owned(), std::env::var_os(name)?)));
    passed
        .chain(stdio.env.iter().map(|(name, value)| (name.clone(), value.into())))
        .collect()
}

/// The variables that a server which failed, or has no tools, seems to lack, if it said `complaint`.
pub fn withheld(stdio: &Stdio, complaint: &str) -> Vec<String> {
    let given = of(stdio);
    let words: BTreeSet<&str> = complaint
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .collect();
    let withheld = words.into_iter().filter(|word| {
        let is_name = word.len() > 2 && (word.contains('_') || !word.contains(char::is_lowercase));
        is_name && !given.contains_key(*word) && !SHELL_STATE.contains(word) && std::env::var_os(word).is_some()
    });
    withheld.map(str::to_owned).collect()
}

pub fn hints(stdio: &Stdio, withheld: &[String]) -> Vec<String> {
    let given = of(stdio);
    let withheld = withheld.iter().map(|name| {
        format!(
            "It mentions {name}, which is set in your shell, but Codex does not pass it on. \
             Add `env_vars = [\"{name}\"]` to the server's settings."
        )
    });
    let unset = stdio.env_vars.iter().filter(|name| !given.contains_key(*name));
    withheld
        .chain(unset.map(|name| format!("`env_vars` names {name}, which is not set in your shell.")))
        .collect()
}
