//! Remembers that the user has agreed to run a project's commands.
//!
//! The record lies in the user's own state folder, so a repository cannot bring one along. It is for one folder and one
//! set of commands, and holds only a hash of them, since they may contain a secret.

use std::path::PathBuf;

use serde_json::{Value, json};
use sha1_smol::Sha1;

use super::file::Project;
use crate::engine::config::{HTTP_KEYS, STDIO_KEYS};
use crate::engine::input::Problem;
use crate::io::file::state_folder;
use crate::io::write::output::write_own;

pub fn exists(project: &Project) -> bool {
    let Some(record) = record_file(project) else {
        return false;
    };
    std::fs::read_to_string(record).is_ok_and(|agreed| agreed == fingerprint(project))
}

pub fn record(project: &Project) -> Result<(), Problem> {
    let Some(record) = record_file(project) else {
        let message = "there is no home folder in which to remember that you agreed: set HOME";
        return Err(Problem::in_file(&project.file, message));
    };
    write_own(&record, fingerprint(project).as_bytes())
}

/// Stands for everything that decides what runs, and with what.
pub fn fingerprint(project: &Project) -> String {
    let keys = STDIO_KEYS.iter().chain(&HTTP_KEYS);
    let launch: Vec<&Value> = keys.map(|key| &project.server_table[key]).collect();
    let build = project.build.as_ref().map(|build| &build.line);
    hash(json!([launch, build]).to_string().as_bytes())
}

fn record_file(project: &Project) -> Option<PathBuf> {
    let name = hash(project.root.as_os_str().as_encoded_bytes());
    Some(state_folder()?.join("agreed").join(name))
}

fn hash(bytes: &[u8]) -> String {
    Sha1::from(bytes).digest().to_string()
}
