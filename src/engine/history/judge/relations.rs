//! Finds the breaches that take several items: of the rules about order, namespaces and size.

use std::collections::{HashMap, HashSet};

use super::names::ToolNames;
use crate::engine::history::item::images::InlineImages;
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::note::Note;
use crate::engine::history::read::symbol::Symbol;
use crate::engine::history::rebuild::fate::Fate;
use crate::engine::history::rebuild::rebuilt::Rebuilt;
use crate::engine::wire::WireName;

/// Inline images count as huge from here on. No provider states this limit: it is well below the sizes in reports.
pub const MAX_INLINE_IMAGE_BYTES: usize = 10_000_000;

/// An output that a message keeps apart from its call.
#[derive(Clone, Copy)]
pub struct SplitCall {
    /// The first message after the call.
    pub message: usize,
    pub output: usize,
}

/// They are in the order of their messages, and then of their outputs.
pub fn find_split_calls(log: &Log, rebuilt: &Rebuilt) -> Vec<SplitCall> {
    let mut messages: Vec<u32> = Vec::new();
    let mut splits = Vec::new();
    for (row, record) in log.records.iter().enumerate() {
        // Codex's own compactions keep no calls, and a repair could not move an item into one.
        if record.is_kept_by_compaction {
            continue;
        }
        let fate = rebuilt.fate(row);
        if matches!(record.kind, RowKind::Message | RowKind::AgentMessage) && fate.is_sent() {
            messages.push(row as u32);
        } else if record.kind.is_output()
            && fate == Fate::Paired
            && let Some(call) = rebuilt.related(row)
            && messages.last().is_some_and(|&last| last as usize > call)
        {
            let first_after_call = messages.partition_point(|&message| (message as usize) < call);
            splits.push(SplitCall {
                message: messages[first_after_call] as usize,
                output: row,
            });
        }
    }
    splits.sort_by_key(|split| split.message);
    splits
}

/// The rows that send inline images, oldest first.
pub fn find_inline_images(log: &Log, rebuilt: &Rebuilt) -> Vec<(usize, InlineImages)> {
    let mut rows = Vec::new();
    for (row, note) in log.all_notes() {
        if let Note::InlineImages { count, bytes } = note
            && rebuilt.fate(row).is_sent()
            && !rebuilt.is_summarised(row)
        {
            rows.push((row, InlineImages { count: count.into(), bytes: bytes as usize }));
        }
    }
    rows
}

/// The calls whose `namespace` does not fit what is declared.
#[derive(Default)]
pub struct NamespaceMisfits {
    /// The rows of the custom calls in a namespace that nothing declares.
    pub undeclared: Vec<usize>,
    /// The rows of the calls that lack the namespace of a loaded tool, each with that tool.
    pub missing: HashMap<usize, Symbol>,
}

pub fn find_namespace_misfits(log: &Log, fates: &[Fate], registry: Option<&ToolNames>) -> NamespaceMisfits {
    let declared = Declared::in_history(log, fates, registry);
    // A history has many calls of few tools, so each tool is looked up once.
    let mut verdicts: Vec<Option<Verdict>> = vec![None; log.names.len()];
    let mut misfits = NamespaceMisfits::default();

    for (row, record) in log.records.iter().enumerate() {
        let Some(tool) = record.tool() else {
            continue;
        };
        if !fates[row].is_sent() {
            continue;
        }
        match *verdicts[tool.index()].get_or_insert_with(|| declared.judge(&log.wire_name(tool))) {
            Verdict::UndeclaredNamespace if record.kind == RowKind::CustomCall => misfits.undeclared.push(row),
            Verdict::BareNameOf(loaded) if loaded.row < row => {
                misfits.missing.insert(row, loaded.tool);
            }
            _ => {}
        }
    }
    misfits
}

#[derive(Clone, Copy)]
enum Verdict {
    Fits,
    UndeclaredNamespace,
    BareNameOf(LoadedTool),
}

#[derive(Clone, Copy)]
struct LoadedTool {
    tool: Symbol,
    row: usize,
}

struct Declared<'a> {
    registry: Option<&'a ToolNames>,
    /// The tools that the history declares anywhere, and their namespaces.
    tools: HashSet<WireName>,
    namespaces: HashSet<String>,
    /// The tools that searches loaded in a namespace, by their bare name. A name that two of them share has `None`.
    loaded: HashMap<String, Option<LoadedTool>>,
    /// Whether the declarations may be in an earlier request.
    is_partial: bool,
}

impl<'a> Declared<'a> {
    fn in_history(log: &Log, fates: &[Fate], registry: Option<&'a ToolNames>) -> Self {
        let mut tools: HashSet<_> = log.session.dynamic_tools.iter().map(|tool| tool.name.clone()).collect();
        let mut loaded = HashMap::<String, Option<LoadedTool>>::new();
        let mut seen = HashSet::new();
        for (row, tool) in log.declared_tools() {
            let is_loaded = log.records[row].kind == RowKind::SearchOutput && fates[row].is_sent();
            if !seen.insert((tool, is_loaded)) {
                continue;
            }
            let name = log.wire_name(tool);
            if is_loaded && !name.is_plain() {
                loaded
                    .entry(name.name.to_string())
                    .and_modify(|shared| *shared = None)
                    .or_insert(Some(LoadedTool { tool, row }));
            }
            tools.insert(name);
        }
        Self {
            registry,
            namespaces: tools.iter().map(|tool| tool.namespace.to_string()).collect(),
            tools,
            loaded,
            is_partial: log.session.continues,
        }
    }

    fn judge(&self, called: &WireName) -> Verdict {
        let is_registered = self.registry.is_some_and(|registry| registry.contains(called));
        if is_registered || self.is_partial || self.tools.contains(called) || ToolNames::builtins().contains(called) {
            return Verdict::Fits;
        }
        if !called.is_plain() && !self.namespaces.contains(&*called.namespace) {
            return Verdict::UndeclaredNamespace;
        }
        match self.loaded.get(&*called.name) {
            Some(&Some(loaded)) if called.is_plain() => Verdict::BareNameOf(loaded),
            _ => Verdict::Fits,
        }
    }
}
