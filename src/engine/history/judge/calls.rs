//! Finds the calls that name no tool.
//!
//! Codex's own answer, "unsupported call", is proof. Without one, a call is checked against the current registry. If
//! there is no registry either, only a wrong spelling of a loaded tool counts, since a history does not list every tool
//! that it had.

use std::collections::{HashMap, HashSet};

use super::names::{Guess, NameMistake, ToolNames};
use crate::engine::history::item::kind::RowKind;
use crate::engine::history::read::log::Log;
use crate::engine::history::read::note::Note;
use crate::engine::history::read::symbol::Symbol;
use crate::engine::history::rebuild::fate::Fate;
use crate::engine::wire::{FUNCTIONS, WireName};

/// A search for a similar name visits every tool, so a history gets only this many.
const MAX_SIMILARITY_SEARCHES: usize = 500;

/// A name that is no tool's, and what it probably stands for.
#[derive(Clone, Debug, PartialEq)]
pub struct WrongName {
    pub called: String,
    pub caller: Caller,
    pub guess: Guess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    /// The model wrote a call as an item.
    Model,
    /// A script called `tools.NAME`.
    Script,
}

/// Many calls may share one wrong name.
pub struct WrongCall {
    pub row: u32,
    /// An index into [`WrongCalls::names`].
    pub name: u32,
}

#[derive(Default)]
pub struct WrongCalls {
    pub calls: Vec<WrongCall>,
    pub names: Vec<WrongName>,
    /// The rows of the calls that Codex answered with "unsupported call".
    pub refused_rows: HashSet<usize>,
}

/// When a call of some name is reported, although Codex did not answer it with "unsupported call".
#[derive(Clone, Copy)]
enum Report {
    Always,
    IfUnanswered,
    Never,
}

pub fn find_wrong_calls(log: &Log, fates: &[Fate], registry: Option<&ToolNames>) -> WrongCalls {
    let refused_calls = find_refused_calls(log);
    let mut checker = CallChecker::new(log, registry);
    let mut notes = log.all_notes().peekable();

    for (row, record) in log.records.iter().enumerate() {
        let fate = fates[row];
        while let Some((_, note)) = notes.next_if(|&(row_of_note, _)| row_of_note == row) {
            if fate != Fate::Removed {
                checker.check_note(row, fate, note);
            }
        }

        if fate != Fate::Removed
            && let Some(tool) = record.tool()
        {
            let is_wrong = match checker.when_to_report(tool) {
                Report::Always => fate.is_sent(),
                Report::IfUnanswered => fate == Fate::Unanswered && record.kind == RowKind::FunctionCall,
                Report::Never => false,
            };
            if is_wrong || refused_calls.contains(&row) {
                checker.report(row, tool, Caller::Model);
            }
        }
    }
    WrongCalls { refused_rows: refused_calls, ..checker.found }
}

fn find_refused_calls(log: &Log) -> HashSet<usize> {
    let refusals = log.all_notes().filter(|(_, note)| *note == Note::SaysUnsupported);
    refusals.filter_map(|(output, _)| log.nearby_partner(output)).collect()
}

/// Follows which tools are known as the rows go by.
struct CallChecker<'a> {
    log: &'a Log,
    has_registry: bool,
    /// The session's dynamic tools, and either the registry's tools or, without a registry, those loaded so far.
    known: ToolNames,
    /// The tools loaded so far, if there is a registry.
    loaded: ToolNames,
    loaded_symbols: HashSet<Symbol>,
    /// The results of `when_to_report`, which hold until another tool is loaded.
    report_cache: HashMap<Symbol, Report>,
    /// The index of each name in `found.names`, which holds until another tool is loaded.
    name_cache: HashMap<Symbol, u32>,
    /// The row and name of each script's wrong call, since one is found in the script and again in its error.
    reported_in_scripts: HashSet<(usize, u32)>,
    similarity_searches: usize,
    found: WrongCalls,
}

impl<'a> CallChecker<'a> {
    fn new(log: &'a Log, registry: Option<&ToolNames>) -> Self {
        let mut known = registry.cloned().unwrap_or_default();
        for tool in log.session.dynamic_tools.iter() {
            known.insert(tool.name.clone());
        }
        Self {
            log,
            has_registry: registry.is_some(),
            known,
            loaded: ToolNames::default(),
            loaded_symbols: HashSet::new(),
            report_cache: HashMap::new(),
            name_cache: HashMap::new(),
            reported_in_scripts: HashSet::new(),
            similarity_searches: 0,
            found: WrongCalls::default(),
        }
    }

    fn check_note(&mut self, row: usize, fate: Fate, note: Note<Symbol>) {
        match note {
            Note::DeclaresTool(tool) | Note::PrintsTool(tool) if fate != Fate::Orphan => self.load(tool),
            Note::ScriptCalls(name) if fate.is_sent() && self.registry_lacks_nested(name) => {
                self.report(row, name, Caller::Script);
            }
            Note::SaysUndefined(name) => {
                let script = self.log.nearby_partner(row).unwrap_or(row);
                self.report(script, name, Caller::Script);
            }
            _ => {}
        }
    }

    fn load(&mut self, tool: Symbol) {
        if !self.loaded_symbols.insert(tool) {
            return;
        }
        let name = self.log.wire_name(tool);
        if self.has_registry {
            self.loaded.insert(name);
        } else {
            self.known.insert(name);
        }
        // `clear` would cost as much as the largest size that a map ever had, for every tool.
        self.report_cache = HashMap::new();
        self.name_cache = HashMap::new();
    }

    fn registry_lacks_nested(&self, name: Symbol) -> bool {
        let name = self.log.name(name);
        self.has_registry && !self.known.contains_nested(name) && !ToolNames::builtins().contains_nested(name)
    }

    fn when_to_report(&mut self, tool: Symbol) -> Report {
        if let Some(&report) = self.report_cache.get(&tool) {
            return report;
        }
        let called = self.log.wire_name(tool);
        let report = if self.known.contains(&called) || ToolNames::builtins().contains(&called) {
            Report::Never
        } else if self.has_registry {
            Report::Always
        } else {
            match self.known.guess_by_spelling(&called) {
                // The session may have had a plain tool of the same name.
                Some(guess) if guess.mistake == NameMistake::Bare => Report::IfUnanswered,
                Some(_) => Report::Always,
                None => Report::Never,
            }
        };
        self.report_cache.insert(tool, report);
        report
    }

    fn report(&mut self, row: usize, name: Symbol, caller: Caller) {
        if !self.name_cache.contains_key(&name) {
            let wrong_name = self.explain(name, caller);
            self.name_cache.insert(name, self.found.names.len() as u32);
            self.found.names.push(wrong_name);
        }
        let name = self.name_cache[&name];
        if caller == Caller::Script && !self.reported_in_scripts.insert((row, name)) {
            return;
        }
        self.found.calls.push(WrongCall { row: row as u32, name });
    }

    fn explain(&mut self, name: Symbol, caller: Caller) -> WrongName {
        let called = match caller {
            Caller::Model => self.log.wire_name(name),
            Caller::Script => WireName::new(FUNCTIONS, self.log.name(name)),
        };
        let mut guess = self.guess(&called);
        // A script is right to run the namespace and the name together.
        if caller == Caller::Script && guess.tools.iter().any(|tool| tool.nested() == *called.name) {
            guess.mistake = NameMistake::Absent;
        }
        let called = if called.is_plain() {
            called.name.to_string()
        } else {
            called.to_string()
        };
        WrongName { called, caller, guess }
    }

    fn guess(&mut self, called: &WireName) -> Guess {
        let mistake = if self.has_registry {
            NameMistake::Gone
        } else {
            NameMistake::Unknown
        };
        let no_such_tool = Guess { mistake, tools: Vec::new() };
        let sets = [&self.known, &self.loaded, ToolNames::builtins()];

        if let Some(guess) = sets.iter().find_map(|names| names.guess_by_spelling(called)) {
            let has_left_registry = self.loaded.contains(called) && !self.known.contains(called);
            if guess.mistake == NameMistake::Absent && has_left_registry {
                return no_such_tool;
            }
            return guess;
        }

        if self.similarity_searches == MAX_SIMILARITY_SEARCHES {
            return no_such_tool;
        }
        self.similarity_searches += 1;
        let similar = sets.iter().find_map(|names| names.guess_by_similarity(called));
        similar.unwrap_or(no_such_tool)
    }
}
