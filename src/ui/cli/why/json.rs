//! The output of `toolscope why --json`.

use std::sync::Arc;

use serde::Serialize;

use crate::analysis::diagnose::check::Finding;
use crate::analysis::diagnose::findability::{Attempt, Probe, ProbeResult};
use crate::analysis::diagnose::why::Passage;
use crate::analysis::fix::answer::Answer;
use crate::analysis::fix::removal::Removal;
use crate::analysis::fix::{Fix, Proof};
use crate::engine::config::Place;
use crate::engine::plan::{Doubt, Unseen, Way};
use crate::engine::registry::GateResult;
use crate::engine::release::Reach;
use crate::ui::cli::check::FindingOutput;

#[derive(Serialize)]
pub struct WhyOutput<'a> {
    id: &'a str,
    reach: Reach,
    cause: String,
    steps: Vec<StepOutput<'a>>,
    fixes: Vec<FixOutput<'a>>,
    /// What `check` finds that bears on it, and that the steps do not show.
    findings: Vec<FindingOutput<'a>>,
    removal: Option<RemovalOutput<'a>>,
    approval: Option<String>,
    /// The switches that the answer hangs on, and that were not measured for this Codex.
    unsure: &'a [Doubt],
    /// How it fares when the model looks for it by name.
    findability: Vec<ProbeOutput<'a>>,
    query: Option<QueryOutput<'a>>,
    /// The most similar names. It is present only if no known tool has the name that was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    nearest: Option<&'a [Arc<str>]>,
    /// The places that might hold it. This too is present only for an unknown name.
    #[serde(skip_serializing_if = "Option::is_none")]
    unseen: Option<Vec<Unseen>>,
}

#[derive(Serialize)]
struct StepOutput<'a> {
    gate: &'static str,
    verdict: &'static str,
    decides: bool,
    text: &'a str,
    setting: Option<String>,
    value: Option<&'a serde_json::Value>,
    file: Option<String>,
    line: Option<usize>,
}

#[derive(Serialize)]
struct FixOutput<'a> {
    text: &'a str,
    set: Vec<String>,
    /// The keys that a flag sets now, which would outrank the fix.
    drop: &'a [String],
    reach: Reach,
    proved: bool,
    toml: String,
    tokens: Option<isize>,
    /// What else the user should know before choosing it.
    catch: Option<&'a str>,
    /// The other tools whose reach it changes.
    moves: Vec<OtherTool<'a>>,
    /// The `inputSchema` with the fix applied.
    schema: Option<&'a serde_json::Value>,
}

#[derive(Serialize)]
struct RemovalOutput<'a> {
    set: Vec<String>,
    toml: String,
    tokens: isize,
    also_removed: &'a [Arc<str>],
}

#[derive(Serialize)]
struct OtherTool<'a> {
    id: &'a str,
    reach: Reach,
}

#[derive(Serialize)]
struct ProbeOutput<'a> {
    way: &'static str,
    text: &'a str,
    found: bool,
    rank: Option<usize>,
}

#[derive(Serialize)]
struct QueryOutput<'a> {
    tries: Vec<ProbeOutput<'a>>,
    cut_off: Option<f32>,
    idle_words: Vec<IdleWord<'a>>,
}

#[derive(Serialize)]
struct IdleWord<'a> {
    word: &'a str,
    reason: String,
}

impl<'a> WhyOutput<'a> {
    pub fn new(answer: &'a Answer) -> Self {
        let Answer {
            why,
            findings,
            fixes,
            removal,
            probes,
            attempt,
            doubts,
        } = answer;
        Self {
            id: &why.id,
            reach: why.reach,
            cause: why.cause(),
            steps: why.gates.iter().map(StepOutput::from).collect(),
            fixes: fixes.iter().map(FixOutput::from).collect(),
            findings: findings.iter().map(FindingOutput::from).collect(),
            removal: removal.as_ref().map(RemovalOutput::from),
            approval: why.approval.as_ref().map(ToString::to_string),
            unsure: doubts,
            findability: probes.iter().map(ProbeOutput::from).collect(),
            query: attempt.as_ref().map(QueryOutput::from),
            nearest: None,
            unseen: None,
        }
    }

    /// The output for a name that no known tool has.
    pub fn unknown(
        name: &'a str,
        nearest: &'a [Arc<str>],
        cause: String,
        findings: &'a [Finding],
        unseen: Vec<Unseen>,
    ) -> Self {
        Self {
            id: name,
            reach: Reach::Unreachable,
            cause,
            steps: Vec::new(),
            fixes: Vec::new(),
            findings: findings.iter().map(FindingOutput::from).collect(),
            removal: None,
            approval: None,
            unsure: &[],
            findability: Vec::new(),
            query: None,
            nearest: Some(nearest),
            unseen: Some(unseen),
        }
    }
}

impl<'a> From<&'a Passage> for StepOutput<'a> {
    fn from(passage: &'a Passage) -> Self {
        let verdict = match passage.verdict {
            GateResult::Pass => "pass",
            GateResult::Note => "note",
            GateResult::Block => "block",
        };
        let mut step = Self {
            gate: passage.gate.name(),
            verdict,
            decides: passage.decides,
            text: &passage.text,
            setting: None,
            value: None,
            file: None,
            line: None,
        };

        if let Some(origin) = &passage.origin {
            step.setting = Some(origin.key());
            step.value = Some(&origin.value);
            if let Place::Layer { file, line, .. } = &origin.place {
                step.file = file.as_ref().map(|file| file.display().to_string());
                step.line = *line;
            }
        }
        step
    }
}

impl<'a> From<&'a Fix> for FixOutput<'a> {
    fn from(fix: &'a Fix) -> Self {
        let moves = fix
            .others
            .iter()
            .filter(|other| other.changes_reach())
            .map(|other| OtherTool { id: &other.id, reach: other.after.reach })
            .collect();
        Self {
            text: &fix.text,
            set: fix.set(),
            drop: &fix.flagged,
            reach: fix.reach,
            proved: fix.proof == Proof::Planned,
            toml: fix.change.toml(),
            tokens: fix.tokens,
            catch: fix.catch.as_deref(),
            moves,
            schema: fix.schema_fix.as_ref().map(|schema_fix| &schema_fix.after),
        }
    }
}

impl<'a> From<&'a Removal> for RemovalOutput<'a> {
    fn from(removal: &'a Removal) -> Self {
        Self {
            set: removal.change.words(),
            toml: removal.change.toml(),
            tokens: removal.tokens,
            also_removed: &removal.also_removed,
        }
    }
}

impl<'a> From<&'a Probe> for ProbeOutput<'a> {
    fn from(probe: &'a Probe) -> Self {
        let way = match probe.way {
            Way::Search => "search",
            Way::Filter => "filter",
        };
        let rank = match probe.outcome {
            ProbeResult::Ranked(standing) => Some(standing.rank()),
            ProbeResult::Unmatched | ProbeResult::Shown(_) | ProbeResult::Cut(_) => None,
        };
        Self {
            way,
            text: &probe.text,
            found: probe.outcome.finds(),
            rank,
        }
    }
}

impl<'a> From<&'a Attempt> for QueryOutput<'a> {
    fn from(attempt: &'a Attempt) -> Self {
        let mut idle_words = Vec::new();
        if let Some(explanation) = &attempt.explanation {
            for (word, effect) in &explanation.words {
                if !effect.counts() {
                    idle_words.push(IdleWord { word: &word.word, reason: effect.to_string() });
                }
            }
        }
        Self {
            tries: attempt.probes.iter().map(ProbeOutput::from).collect(),
            cut_off: attempt.cut_off.map(|last_hit| last_hit.score),
            idle_words,
        }
    }
}
