//! Finding the calls that named no tool.
//!
//! Codex's own answer is proof. Without one, a call is held against today's registry if there is one, and otherwise
//! only against the wrong spellings of the tools loaded so far: a history does not list every tool that it had.

use std::collections::{HashMap, HashSet};

use super::marks::{MarkCause, Marks};
use super::names::{Guess, NameMistake, Names};
use crate::engine::history::read::chunks::Symbol;
use crate::engine::history::read::kind::RowKind;
use crate::engine::history::read::log::{Log, Note};
use crate::engine::history::rebuild::pairing::Fate;
use crate::engine::wire::{FUNCTIONS, WireName};

/// Looking for a near name compares it with every tool, so a history gets only so many looks.
const MAX_FUZZY_GUESSES: usize = 500;

/// A name that is no tool's, and what it probably stands for.
#[derive(Clone, Debug, PartialEq)]
pub struct Unsupported {
    pub called: String,
    pub in_script: bool,
    pub guess: Guess,
}

struct Check<'a> {
    log: &'a Log,
    marks: &'a mut Marks,
    has_registry: bool,
    /// The registry's tools if there is one, else those loaded so far; and the session's own.
    known: Names,
    loaded: Names,
    seen: HashSet<Symbol>,
    /// What each name was found to be, until another tool is loaded.
    verdicts: HashMap<Symbol, Verdict>,
    guessed: HashMap<Symbol, u32>,
    fuzzy_guesses: usize,
}

/// What it takes for a call of some name to be reported.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Wrong,
    WrongUnlessAnswered,
    WrongIfRefused,
}

pub fn mark_unsupported(log: &Log, fates: &[Fate], registry: Option<&Names>, marks: &mut Marks) {
    let mut known = registry.cloned().unwrap_or_default();
    for tool in log.session.dynamic_tools.iter() {
        known.insert(tool.name.clone());
    }
    let mut check = Check {
        log,
        marks,
        has_registry: registry.is_some(),
        known,
        loaded: Names::default(),
        seen: HashSet::new(),
        verdicts: HashMap::new(),
        guessed: HashMap::new(),
        fuzzy_guesses: 0,
    };
    let refused = log.all_notes().filter(|(_, note)| *note == Note::Unsupported);
    let refused: HashSet<_> = refused.filter_map(|(output, _)| log.other_half(output)).collect();
    let mut notes = log.all_notes().peekable();
    for (row, record) in log.records.iter().enumerate() {
        let fate = fates[row];
        while let Some((_, note)) = notes.next_if(|&(noted, _)| noted == row) {
            match note {
                _ if fate == Fate::Removed => {}
                Note::Tool(tool) | Note::Printed(tool) if fate != Fate::Orphan => check.load(tool),
                Note::ScriptCalls(name) if fate.is_sent() && check.is_not_nested(name) => check.mark(row, name, true),
                Note::Undefined(name) => check.mark(log.other_half(row).unwrap_or(row), name, true),
                _ => {}
            }
        }
        let Some(tool) = record.tool().filter(|_| fate != Fate::Removed) else {
            continue;
        };
        let is_wrong = match check.verdict(tool) {
            Verdict::Wrong => fate.is_sent(),
            Verdict::WrongUnlessAnswered => fate == Fate::Unanswered && record.kind == RowKind::FunctionCall,
            Verdict::WrongIfRefused => false,
        };
        if is_wrong || refused.contains(&row) {
            check.mark(row, tool, false);
        }
    }
}

impl Check<'_> {
    fn load(&mut self, tool: Symbol) {
        if self.seen.insert(tool) {
            let names = if self.has_registry {
                &mut self.loaded
            } else {
                &mut self.known
            };
            names.insert(self.log.wire_name(tool));
            (self.verdicts, self.guessed) = Default::default();
        }
    }

    fn is_not_nested(&self, name: Symbol) -> bool {
        let name = self.log.name(name);
        self.has_registry && !self.known.nests(name) && !Names::builtins().nests(name)
    }

    fn verdict(&mut self, tool: Symbol) -> Verdict {
        *self.verdicts.entry(tool).or_insert_with(|| {
            let called = self.log.wire_name(tool);
            if self.known.contains(&called) || Names::builtins().contains(&called) {
                return Verdict::WrongIfRefused;
            }
            match self.known.respell(&called).map(|guess| guess.miss) {
                _ if self.has_registry => Verdict::Wrong,
                Some(NameMistake::Bare) => Verdict::WrongUnlessAnswered,
                Some(_) => Verdict::Wrong,
                None => Verdict::WrongIfRefused,
            }
        })
    }

    fn mark(&mut self, row: usize, name: Symbol, in_script: bool) {
        if !self.guessed.contains_key(&name) {
            let called = if in_script {
                WireName::new(FUNCTIONS, self.log.name(name))
            } else {
                self.log.wire_name(name)
            };
            let mut guess = self.guess(&called);
            if in_script && guess.tools.iter().any(|tool| tool.nested() == *called.name) {
                guess.miss = NameMistake::Absent;
            }
            let called = if called.is_plain() {
                called.name.to_string()
            } else {
                called.to_string()
            };
            self.guessed.insert(name, self.marks.unsupported.len() as u32);
            self.marks.unsupported.push(Unsupported { called, in_script, guess });
        }
        self.marks.add(row, MarkCause::Unsupported(self.guessed[&name]));
    }

    fn guess(&mut self, called: &WireName) -> Guess {
        let gone = Guess {
            miss: if self.has_registry {
                NameMistake::Gone
            } else {
                NameMistake::Unknown
            },
            tools: Vec::new(),
        };
        let lists = [&self.known, &self.loaded, Names::builtins()];
        let respelt = lists.iter().find_map(|names| names.respell(called));
        match respelt {
            Some(guess)
                if guess.miss == NameMistake::Absent
                    && self.loaded.contains(called)
                    && !self.known.contains(called) =>
            {
                gone
            }
            Some(guess) => guess,
            None if self.fuzzy_guesses == MAX_FUZZY_GUESSES => gone,
            None => {
                self.fuzzy_guesses += 1;
                lists.iter().find_map(|names| names.nearest(called)).unwrap_or(gone)
            }
        }
    }
}
