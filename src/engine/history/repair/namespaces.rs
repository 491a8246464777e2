//! Merges the declarations of a repeated namespace into the first one, so that the model still knows all of its tools.
//!
//! One list of specs may repeat thousands of namespaces, so each list is read once and rewritten once for all of them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value;

use crate::engine::history::item::content::{elements, remove_field};
use crate::engine::history::item::declared::{namespace_name, specs_of};
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::judge::cause::{Breach, MarkCause};
use crate::engine::history::judge::marks::Marks;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::symbol::Symbol;
use crate::engine::history::read::written::item_of;
use crate::engine::history::refused::RuleId;

pub struct RepeatedNamespace {
    pub name: Symbol,
    pub first_row: usize,
    pub later_rows: Vec<usize>,
    /// Its tools by name, once they are collected. The latest definition of each wins.
    pub tools: IndexMap<String, Value>,
}

/// What becomes of a namespace in one list of specs.
pub enum Declaration {
    /// The list declares it once, with these tools.
    Merged(Vec<Value>),
    Removed,
}

/// The namespaces that are marked as repeated, without their tools.
pub fn repeated_namespaces(marks: &Marks) -> Vec<RepeatedNamespace> {
    let mut by_name = BTreeMap::new();
    for mark in &marks.list {
        let MarkCause::Breach(Breach {
            rule: RuleId::REPEATED_NAMESPACE,
            subject: Some(name),
            ..
        }) = mark.cause
        else {
            continue;
        };
        let namespace = by_name.entry(name).or_insert_with(|| RepeatedNamespace {
            name,
            first_row: marks.first_declarations[&name],
            later_rows: Vec::new(),
            tools: IndexMap::new(),
        });
        if mark.row() != namespace.first_row {
            namespace.later_rows.push(mark.row());
        }
    }
    by_name.into_values().collect()
}

/// Fills in the tools of each namespace, from all of the rows that declare it.
pub fn collect_tools<E>(
    log: &Log,
    namespaces: &mut [RepeatedNamespace],
    read_line: impl Fn(usize) -> Result<Arc<Value>, E>,
) -> Result<(), E> {
    // For each row, the index of each namespace that it declares. Going back in a compressed file is slow, so the rows
    // are read in order.
    let mut declared_by_row = BTreeMap::<usize, HashMap<&str, usize>>::new();
    for (index, namespace) in namespaces.iter().enumerate() {
        let name = log.name(namespace.name);
        declared_by_row
            .entry(namespace.first_row)
            .or_default()
            .insert(name, index);
        for &row in &namespace.later_rows {
            declared_by_row.entry(row).or_default().insert(name, index);
        }
    }

    for (row, declared) in declared_by_row {
        let line = read_line(row)?;
        let item = item_of(&line, log.index_in_compaction(row));
        for spec in elements(specs_of(&item)) {
            if let Some(name) = namespace_name(spec)
                && let Some(&index) = declared.get(name)
            {
                namespaces[index].add_tools(log, row, spec);
            }
        }
    }
    Ok(())
}

impl RepeatedNamespace {
    fn add_tools(&mut self, log: &Log, row: usize, spec: &Value) {
        // Outside a search's output, a deferred tool would count as not loaded yet.
        let moves_out_of_search = row != self.first_row && log.records[self.first_row].kind != RowKind::SearchOutput;
        for mut tool in elements(&spec["tools"]).iter().cloned() {
            if moves_out_of_search {
                remove_field(&mut tool, "defer_loading");
            }
            self.tools.insert(tool["name"].to_string(), tool);
        }
    }
}

/// Changes each of these namespaces in a list of specs as its declaration says.
pub fn rewrite_specs(specs: &mut Vec<Value>, mut declarations: HashMap<&str, Declaration>) {
    for mut spec in std::mem::take(specs) {
        let declaration = namespace_name(&spec).and_then(|name| declarations.get_mut(name));
        let Some(declaration) = declaration else {
            specs.push(spec);
            continue;
        };
        // Only the first spec of a namespace stays, even within one list.
        if let Declaration::Merged(tools) = std::mem::replace(declaration, Declaration::Removed) {
            spec["tools"] = tools.into();
            specs.push(spec);
        }
    }
}
