//! Makes a new first line if a file lacks its header, or if its copy has to take in the file's ancestors.

use std::sync::Arc;

use serde_json::Value;

use super::header;
use crate::engine::history::item::content::remove_field;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::session::ResumeRefusal;

/// A reason for which Codex refuses the file, and the row that gives it.
#[derive(Clone, Copy)]
pub struct RefusedRow {
    pub row: usize,
    pub refusal: ResumeRefusal,
}

pub struct Opening {
    pub header: Value,
    pub joins_ancestors: bool,
    /// What was done, each with the row that it is about.
    pub changes: Vec<(usize, String)>,
    /// The rows of the headers that this one replaces. One that stayed would hide the lines above it.
    pub replaced_headers: Vec<usize>,
}

impl Opening {
    /// Returns `None` if the file can keep its first line. `first_changed_row` is the first that the repair changes.
    pub fn plan<E>(
        log: &Log,
        refusals: &[RefusedRow],
        first_changed_row: Option<usize>,
        read_line: impl Fn(usize) -> Result<Arc<Value>, E>,
    ) -> Result<Option<Self>, E> {
        let Some(own_file) = log.files.last() else {
            return Ok(None);
        };
        let is_inherited = |row: usize| row < own_file.first_row;
        let needs_ancestors = |refused: &RefusedRow| is_broken_link(refused.refusal) || is_inherited(refused.row);
        let joins_ancestors = refusals.iter().any(needs_ancestors) || first_changed_row.is_some_and(is_inherited);
        let missing_header = refusals
            .iter()
            .find(|refused| refused.refusal == ResumeRefusal::NoHeader && !is_inherited(refused.row));
        if !joins_ancestors && missing_header.is_none() {
            return Ok(None);
        }

        let own_header = log.header_of(own_file);
        let mut header = match own_header {
            Some(row) => Arc::unwrap_or_clone(read_line(row)?),
            None => Value::Null,
        };
        let mut changes = Vec::new();
        if let Some(refused) = missing_header {
            let first_line = read_line(refused.row)?;
            header::rebuild(&mut header, &first_line, &own_file.name);
            let description = match own_header {
                Some(_) => "moved the `session_meta` to the top",
                None => "put a new `session_meta` at the top",
            };
            changes.push((refused.row, description.into()));
        }
        header::complete(&mut header, log);
        if joins_ancestors {
            remove_field(&mut header["payload"], "history_base");
            changes.push((own_header.unwrap_or(own_file.first_row), describe_joining(refusals)));
        }
        if log.session.is_paginated && (joins_ancestors || !header["ordinal"].is_u64()) {
            header["ordinal"] = 0.into();
        }

        let copied_files = if joins_ancestors {
            &log.files
        } else {
            std::slice::from_ref(own_file)
        };
        let replaced_headers = copied_files.iter().filter_map(|file| log.header_of(file)).collect();
        Ok(Some(Self { header, joins_ancestors, changes, replaced_headers }))
    }
}

fn is_lost_parent(refusal: ResumeRefusal) -> bool {
    matches!(refusal, ResumeRefusal::MissingParent | ResumeRefusal::ShortParent)
}

fn is_broken_link(refusal: ResumeRefusal) -> bool {
    is_lost_parent(refusal) || refusal == ResumeRefusal::CompressedParent
}

fn describe_joining(refusals: &[RefusedRow]) -> String {
    let is_incomplete = refusals.iter().any(|refused| is_lost_parent(refused.refusal));
    let joined = if is_incomplete {
        "only what is left of"
    } else {
        "the lines of"
    };
    format!("replaced `history_base` by {joined} the rollouts that this one continues")
}
