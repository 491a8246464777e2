//! Writes a proposal, and keeps it only if the restarted server lists what was intended.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::proposal::Proposal;
use super::unproved;
use crate::analysis::tune::rewrite::{Surprise, surprises};
use crate::engine::input::{Listing, Problem, Server, ServerState};

type Servers = BTreeMap<String, Arc<Server>>;

/// A proposal that has been written, and that waits for its servers to restart.
pub struct RestartTrial {
    proposal: Proposal,
    /// The list that each server should give.
    intended: BTreeMap<String, Arc<Listing>>,
}

pub enum Judged {
    /// The edits were written in another way, so the servers have to restart once more.
    Again(RestartTrial),
    Done(TrialResult),
}

pub struct TrialResult {
    /// Its changes are those that were written last.
    pub proposal: Proposal,
    /// Why the write was undone, if it was.
    pub disproof: Option<Disproof>,
    /// Why some file could not be put back.
    pub not_undone: Vec<Problem>,
}

pub enum Disproof {
    /// The server gave no list.
    Failed(Box<Server>),
    Surprises(Vec<Surprise>),
    /// toolscope had to stop before the server answered.
    Interrupted,
    NotWritten(Problem),
}

impl RestartTrial {
    /// Writes every file or none. `servers` have the lists that they gave before the edits.
    pub fn begin(proposal: Proposal, servers: &Servers) -> Result<Self, Problem> {
        let mut intended = BTreeMap::new();
        for name in proposal.edits.iter().filter_map(|(target, _)| target.owner.server()) {
            let edited = servers.get(name).map(|server| proposal.edits.server(server));
            let Some(listing) = edited.as_ref().and_then(Server::listing) else {
                return Err(Problem::new(
                    name,
                    "gives no list, so an edit could not be proved: get it to start first",
                ));
            };
            intended.insert(name.to_owned(), listing.clone());
        }
        unproved::write(&proposal.root, &proposal.changes)?;
        Ok(Self { proposal, intended })
    }

    /// The names of the servers that have to restart.
    pub fn servers(&self) -> Vec<String> {
        self.intended.keys().cloned().collect()
    }

    /// `servers` are as they are after a restart.
    pub fn judge(mut self, servers: &Servers) -> Judged {
        let Some(disproof) = self.disproof(servers) else {
            unproved::keep(&self.proposal.root);
            return Judged::Done(TrialResult {
                proposal: self.proposal,
                disproof: None,
                not_undone: Vec::new(),
            });
        };

        let is_about_indentation =
            matches!(&disproof, Disproof::Surprises(all) if all.iter().all(Surprise::is_only_white_space));
        let fallback = std::mem::take(&mut self.proposal.fallback);
        let intended = std::mem::take(&mut self.intended);
        let mut result = self.undo(disproof);
        if !is_about_indentation || fallback.is_empty() || !result.not_undone.is_empty() {
            return Judged::Done(result);
        }

        if let Err(problem) = unproved::write(&result.proposal.root, &fallback) {
            result.disproof = Some(Disproof::NotWritten(problem));
            return Judged::Done(result);
        }
        let proposal = Proposal { changes: fallback, ..result.proposal };
        Judged::Again(Self { proposal, intended })
    }

    /// Undoes the write without waiting for the servers.
    pub fn give_up(self) -> TrialResult {
        self.undo(Disproof::Interrupted)
    }

    fn undo(self, disproof: Disproof) -> TrialResult {
        TrialResult {
            not_undone: unproved::undo(&self.proposal.root),
            proposal: self.proposal,
            disproof: Some(disproof),
        }
    }

    fn disproof(&self, servers: &Servers) -> Option<Disproof> {
        let mut found = Vec::new();
        for (name, intended) in &self.intended {
            let Some(server) = servers.get(name) else {
                return Some(Disproof::Interrupted);
            };
            match &server.state {
                ServerState::Ready(listed) => found.extend(surprises(name, &self.proposal.edits, intended, listed)),
                ServerState::Failed(_) => return Some(Disproof::Failed(Box::new(Server::clone(server)))),
                _ => return Some(Disproof::Interrupted),
            }
        }
        if found.is_empty() {
            None
        } else {
            Some(Disproof::Surprises(found))
        }
    }
}
