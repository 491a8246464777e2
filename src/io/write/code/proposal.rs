//! The changes to source files that would make some edits.

use std::path::PathBuf;

use similar::TextDiff;

use super::codebase::Codebase;
use crate::analysis::tune::edit::{Edits, Target};
use crate::analysis::tune::rewrite::{self, CodePlace, LineBreaks, Progress, Uncertainty, Unplaced};

#[derive(Clone)]
pub struct Proposal {
    /// The folder from which the paths of the files start.
    pub root: PathBuf,
    /// The edits that have a place.
    pub edits: Edits,
    pub places: Vec<(Target, CodePlace)>,
    pub unplaced: Vec<Unplaced>,
    pub already_made: Vec<Target>,
    pub changes: Vec<FileChange>,
    /// The same with new line breaks as escapes, for a server that turns out to keep indentation.
    pub(super) fallback: Vec<FileChange>,
}

#[derive(Clone, PartialEq)]
pub struct FileChange {
    pub path: PathBuf,
    pub before: String,
    pub after: String,
}

impl Codebase {
    pub fn propose(&self, edits: &Edits) -> Proposal {
        let mut proposal = self.propose_with(edits, LineBreaks::Indented);
        if proposal.edits.iter().any(|(_, edit)| edit.after.contains('\n')) {
            let escaped = self.propose_with(&proposal.edits, LineBreaks::Escaped);
            if escaped.unplaced.is_empty() && escaped.changes != proposal.changes {
                proposal.fallback = escaped.changes;
            }
        }
        proposal
    }

    /// Like [`Self::propose`], for edits that may no longer be due.
    pub fn propose_pending(&self, edits: &Edits, progress: impl Fn(&Target) -> Progress) -> Proposal {
        let mut pending = Vec::new();
        let mut already_made = Vec::new();
        let mut impossible = Vec::new();
        for (target, edit) in edits.iter() {
            let target = target.clone();
            match progress(&target) {
                Progress::Pending => pending.push((target, edit.clone())),
                Progress::Made => already_made.push(target),
                Progress::Impossible(doubt) => impossible.push(Unplaced { target, doubt, candidates: Vec::new() }),
            }
        }
        let mut proposal = self.propose(&pending.into_iter().collect());
        proposal.already_made = already_made;
        proposal.unplaced.extend(impossible);
        proposal
    }

    /// Judges one of `edits` by the code alone, for a preview that starts nothing.
    pub fn progress_of(&self, edits: &Edits, target: &Target, server: Option<&str>) -> Progress {
        let owner = target.owner.server();
        if owner.is_none() || server.is_some_and(|server| owner != Some(server)) {
            Progress::Impossible(Uncertainty::OtherServer)
        } else if edits
            .get(target)
            .is_some_and(|edit| rewrite::is_made(&self.files, target, edit))
        {
            Progress::Made
        } else {
            Progress::Pending
        }
    }

    fn propose_with(&self, edits: &Edits, line_breaks: LineBreaks) -> Proposal {
        let mut files = self.files.clone();
        let mut places = Vec::new();
        let mut unplaced = Vec::new();
        // A name is edited last, because it helps to find the tool's other texts.
        for (target, edit) in edits.iter() {
            match rewrite::rewrite(&mut files, target, edit, line_breaks) {
                Ok(place) => places.push((target.clone(), place)),
                Err(doubt) => unplaced.push(doubt),
            }
        }

        let mut changes = Vec::new();
        for (old, new) in self.files.iter().zip(files) {
            if old.code != new.code {
                changes.push(FileChange {
                    path: new.path,
                    before: old.code.clone(),
                    after: new.code,
                });
            }
        }
        let mut edits = edits.clone();
        edits.retain(|target, _| places.iter().any(|(placed, _)| placed == target));
        Proposal {
            root: self.root.clone(),
            edits,
            places,
            unplaced,
            already_made: Vec::new(),
            changes,
            fallback: Vec::new(),
        }
    }
}

impl FileChange {
    /// A unified diff without context, since any other line of the file may hold a secret.
    pub fn diff(&self) -> String {
        let name = self.path.display().to_string();
        TextDiff::from_lines(&self.before, &self.after)
            .unified_diff()
            .context_radius(0)
            .missing_newline_hint(false)
            .header(&name, &name)
            .to_string()
    }
}
