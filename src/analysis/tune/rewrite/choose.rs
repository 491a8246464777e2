//! Chooses the one place among a project's files that a text comes from, or says why that is unclear.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;

use super::find::{Fit, Occurrence, Searchable};
use super::language::Language;
use super::owner::{definitions, follows_key, is_in_definition_of};
use super::splice::{LineBreaks, SpliceError, splice};
use crate::analysis::tune::edit::{Field, Owner, Target, TextEdit};

/// How many of a text's longest words a file is checked for before it is scanned.
const TELLING_WORDS: usize = 4;

#[derive(Clone)]
pub struct CodeFile {
    /// The path from the project's folder.
    pub path: PathBuf,
    pub language: Language,
    pub code: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CodePlace {
    /// The path from the project's folder.
    pub file: PathBuf,
    pub line: usize,
}

/// An edit that has to be made by hand.
#[derive(Clone, Debug)]
pub struct Unplaced {
    pub target: Target,
    pub doubt: Uncertainty,
    /// Where to look, with the likeliest place first.
    pub candidates: Vec<CodePlace>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncertainty {
    /// No string or doc comment has the text. The candidates are where the tool may be defined.
    NotFound,
    /// The text was empty, so there is nothing to look for. The candidates are as for `NotFound`.
    NoOldText,
    SeveralPlaces,
    /// The edit changes a part of the text that the code computes.
    Computed,
    /// The literal has no way to spell the new text.
    Unspellable,
    OtherServer,
    /// The server does not list the tool.
    NotListed,
    /// The server lists neither the old text nor the new one.
    Outdated,
}

struct Candidate {
    file: usize,
    occurrence: Occurrence,
    is_in_test: bool,
    /// Whether the code around it names the tool.
    is_named: bool,
}

/// Makes an edit in the one of `files` that its text comes from, and returns the place.
pub fn rewrite(
    files: &mut [CodeFile],
    target: &Target,
    edit: &TextEdit,
    line_breaks: LineBreaks,
) -> Result<CodePlace, Unplaced> {
    let unplaced = |doubt, candidates| Unplaced { target: target.clone(), doubt, candidates };
    let found = candidates(files, target, &edit.before);
    let Some(best) = found.first() else {
        let doubt = if edit.before.trim().is_empty() {
            Uncertainty::NoOldText
        } else {
            Uncertainty::NotFound
        };
        return Err(unplaced(doubt, places_of_definition(files, &target.owner)));
    };

    // A name that is written twice is likely matched on when the tool is called, which no restart would show.
    let is_rival = |other: &&Candidate| match target.field {
        Field::Name => other.is_in_test == best.is_in_test,
        _ => other.rank() == best.rank(),
    };
    if found.iter().filter(is_rival).count() > 1 {
        let places = found.iter().filter(is_rival).map(|rival| rival.place(files));
        return Err(unplaced(Uncertainty::SeveralPlaces, places.collect()));
    }

    let place = best.place(files);
    let file = &mut files[best.file];
    let searchable = Searchable::new(&file.code, file.language);
    file.code = match splice(&searchable, &best.occurrence, edit, line_breaks) {
        Ok(code) => code,
        Err(SpliceError::Computed) => return Err(unplaced(Uncertainty::Computed, vec![place])),
        Err(SpliceError::Unspellable) => return Err(unplaced(Uncertainty::Unspellable, vec![place])),
    };
    Ok(place)
}

/// Whether the code has the new text where the old one would be expected.
pub fn is_made(files: &[CodeFile], target: &Target, edit: &TextEdit) -> bool {
    let Some(new) = candidates(files, target, &edit.after).into_iter().next() else {
        return false;
    };
    match candidates(files, target, &edit.before).first() {
        None => new.occurrence.missing() == 0,
        // One text may be the start of the other, and then the longer one is what the code has.
        Some(old) if old.rank() == new.rank() => {
            old.place(files) == new.place(files) && new.occurrence.spelling.len() > old.occurrence.spelling.len()
        }
        Some(old) => new.rank() < old.rank(),
    }
}

/// Where a text is written or, failing that, where its tool is defined. Returns `None` unless one place stands out.
pub fn locate(files: &[CodeFile], target: &Target, text: &str) -> Option<CodePlace> {
    match candidates(files, target, text).as_slice() {
        [only] => return Some(only.place(files)),
        [best, second, ..] if best.rank() < second.rank() => return Some(best.place(files)),
        _ => {}
    }
    let mut places = places_of_definition(files, &target.owner);
    places.retain(|place| !is_test(&place.file));
    if places.len() == 1 { places.pop() } else { None }
}

/// Every occurrence of the text, the likeliest first.
fn candidates(files: &[CodeFile], target: &Target, text: &str) -> Vec<Candidate> {
    let mut words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    words.sort_by_key(|word| std::cmp::Reverse(word.len()));
    words.truncate(TELLING_WORDS);

    let in_file = |(position, file): (usize, &CodeFile)| {
        let mut found = Vec::new();
        if !words.iter().any(|word| file.code.contains(word)) {
            return found;
        }
        for occurrence in Searchable::new(&file.code, file.language).find(text) {
            if target.field == Field::Name && file.code[occurrence.span()] != *text {
                continue;
            }
            let is_named =
                tool_name(&target.owner).is_some_and(|name| is_in_definition_of(&file.code, occurrence.span(), name));
            found.push(Candidate {
                file: position,
                occurrence,
                is_in_test: is_test(&file.path),
                is_named,
            });
        }
        // A `description=` overrides a docstring that says the same.
        let has_key = |candidate: &Candidate| follows_key(&file.code, candidate.occurrence.span(), target.field.key());
        let best_with_key = found
            .iter()
            .filter(|candidate| has_key(candidate))
            .map(Candidate::rank)
            .min();
        if target.field != Field::Name {
            found.retain(|candidate| has_key(candidate) || Some(candidate.rank()) != best_with_key);
        }
        found
    };

    let mut found: Vec<Candidate> = files.par_iter().enumerate().flat_map_iter(in_file).collect();
    if target.field == Field::Name {
        found.retain(|candidate| candidate.occurrence.fit == Fit::Whole);
    }
    found.sort_by_key(Candidate::rank);
    found
}

impl Candidate {
    /// The likelier candidate has the lower rank.
    fn rank(&self) -> (bool, usize, bool, Fit) {
        (
            self.is_in_test,
            self.occurrence.missing(),
            !self.is_named,
            self.occurrence.fit,
        )
    }

    fn place(&self, files: &[CodeFile]) -> CodePlace {
        files[self.file].place_at(self.occurrence.span().start)
    }
}

impl CodeFile {
    fn place_at(&self, offset: usize) -> CodePlace {
        CodePlace {
            file: self.path.clone(),
            line: self.code[..offset].matches('\n').count() + 1,
        }
    }
}

impl std::fmt::Display for CodePlace {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file.display(), self.line)
    }
}

fn places_of_definition(files: &[CodeFile], owner: &Owner) -> Vec<CodePlace> {
    let Some(name) = tool_name(owner).or(owner.server()) else {
        return Vec::new();
    };
    let mut places = Vec::new();
    for file in files.iter().filter(|file| file.language != Language::Text) {
        for offset in definitions(&file.code, name) {
            places.push(file.place_at(offset));
        }
    }
    places.dedup();
    places.sort_by_key(|place| is_test(&place.file));
    places
}

fn tool_name(owner: &Owner) -> Option<&str> {
    match owner {
        Owner::Entry { name, .. } => Some(name),
        Owner::Server(_) | Owner::Extra(_) => None,
    }
}

/// Tests often repeat a description, but no server takes it from them.
fn is_test(path: &Path) -> bool {
    let path = path.to_string_lossy();
    let mut words = path.split(|c: char| !c.is_alphanumeric());
    words.any(|word| matches!(word, "test" | "tests" | "spec" | "fixtures" | "snapshots"))
}
