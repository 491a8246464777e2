//! `toolscope why`.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde::Serialize;

use super::sources::load_despite_refusals;
use super::{Outcome, Sources};
use crate::analysis::diagnose::findability::{self, Attempt, Probe};
use crate::analysis::diagnose::why::{Passage, Subject, Unnamed, Why, unknown_cause};
use crate::analysis::fix::whole_setup::promote_one;
use crate::analysis::fix::{Fix, Proof, fixes};
use crate::engine::config::Place;
use crate::engine::plan::{Plan, Way};
use crate::engine::registry::{GateResult, ToolIndex};
use crate::engine::release::Reach;
use crate::engine::text::{printable, some_of};
use crate::io::load::inputs::Inputs;
use crate::ui::report::{self, Line, Page, Role};

/// Explain why a tool is where it is, and what would bring it to the model
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  toolscope why tracker/delete_project --demo
  toolscope why web_search
  toolscope why create_issue --query \"report a bug\" lists/

With --start-servers, a server that is turned off is started too, so that its fixes can be proved.
Exit status: 1 if the tool is unreachable.")]
pub struct Args {
    /// A tool's id, its wire, flat, nested or bare name, or a server's name
    tool: String,
    /// Explain how this query fares: the rank, the cut-off, and the words that do nothing
    #[arg(long, value_name = "QUERY")]
    query: Option<String>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    id: &'a str,
    reach: Reach,
    cause: String,
    steps: Vec<Step<'a>>,
    fixes: Vec<FixOutput<'a>>,
    approval: Option<String>,
    /// How it fares when the model looks for it by name.
    findability: Vec<ProbeOutput<'a>>,
    query: Option<QueryOutput<'a>>,
    /// For a name that no known tool has.
    #[serde(skip_serializing_if = "Option::is_none")]
    nearest: Option<&'a [Arc<str>]>,
}

#[derive(Serialize)]
struct Step<'a> {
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
    /// The other tools whose reach it changes.
    moves: Vec<Moved<'a>>,
    /// The corrected `inputSchema`.
    schema: Option<&'a serde_json::Value>,
}

#[derive(Serialize)]
struct Moved<'a> {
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

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let inputs = self.sources.inputs()?;
        let mut plan = load_despite_refusals(inputs.clone())?.plan;
        let server = Subject::named(&plan, &self.tool)
            .ok()
            .and_then(|subject| subject.server(&plan).cloned());
        if let Some(idle) = server.filter(|own| own.server.is_none() && inputs.start_servers) {
            plan = load_despite_refusals(Inputs {
                start_anyway: Some(idle.name().to_owned()),
                ..inputs
            })?
            .plan;
        }
        match (Subject::named(&plan, &self.tool), unknown_cause(&plan)) {
            (Ok(subject), _) => self.explain(&plan, &subject),
            (Err(Unnamed::Unknown(near)), Some(cause)) => self.report_unknown(&plan, &near, cause),
            (Err(unnamed), _) => Err(unnamed_error(&self.tool, &unnamed)),
        }
    }

    fn explain(&self, plan: &Plan, subject: &Subject) -> Result<Outcome> {
        let (why, fixes) = (Why::of(plan, subject), fixes(plan, subject));
        let tool = if let Subject::Tool(at) = subject {
            Some(*at)
        } else {
            None
        };
        let probes = tool.map_or(Vec::new(), |at| findability::by_own_name(plan, at));
        let attempt = tool
            .zip(self.query.as_deref())
            .map(|(at, query)| (query, findability::attempt(plan, at, query)));
        let json = || Output {
            fixes: fixes.iter().map(FixOutput::from).collect(),
            approval: why.approval.as_ref().map(ToString::to_string),
            findability: probes.iter().map(ProbeOutput::from).collect(),
            query: attempt.as_ref().map(|(_, attempt)| attempt.into()),
            steps: why.gates.iter().map(Step::from).collect(),
            ..Output::new(&why.id, why.reach, why.cause())
        };
        let page = || {
            let mut page = Page::new();
            page.line(report::plan::headline(plan)).gap().append(report::why::gates(
                plan,
                subject,
                &why,
                report::why::Room::Wide,
            ));
            let findability = match &attempt {
                Some((query, attempt)) => report::why::attempt(plan, query, attempt),
                None => report::why::findability(&probes),
            };
            let pin = tool
                .and_then(|at| promote_one(plan, at))
                .map(|pin| report::why::pin(&pin));
            for part in [findability, report::why::fixes(&fixes), pin.unwrap_or_default()]
                .into_iter()
                .filter(|part| !part.is_empty())
            {
                page.gap().append(part);
            }
            plan.assumptions()
                .iter()
                .fold(&mut page, |page, note| page.gap().line(Line::of(Role::Dim, note)));
            page
        };
        self.sources.flags.print(json, page)?;
        Ok(if why.reach == Reach::Unreachable {
            Outcome::Found
        } else {
            Outcome::Fine
        })
    }

    fn report_unknown(&self, plan: &Plan, near: &[Arc<str>], cause: String) -> Result<Outcome> {
        let json = || Output {
            nearest: Some(near),
            ..Output::new(&self.tool, Reach::Unreachable, cause)
        };
        self.sources
            .flags
            .print(json, || report::why::unknown(plan, &self.tool, near))?;
        Ok(Outcome::Found)
    }
}

/// The error of a command that was given a name which picks out no one tool.
pub fn unnamed_error(name: &str, unnamed: &Unnamed) -> anyhow::Error {
    let message = match unnamed {
        Unnamed::Ambiguous(ids) => format!("{name} could be {}: give one of these ids", some_of(ids, 20)),
        Unnamed::Unknown(near) if near.is_empty() => {
            format!("no tool is called {name}: `toolscope plan` lists them all")
        }
        Unnamed::Unknown(near) => format!("no tool is called {name}; the nearest names are {}", some_of(near, 7)),
    };
    anyhow!("{}", printable(&message))
}

/// The position of the one tool that `name` picks out.
pub fn tool_named(plan: &Plan, name: &str) -> Result<ToolIndex> {
    match Subject::named(plan, name).map_err(|unnamed| unnamed_error(name, &unnamed))? {
        Subject::Tool(at) => Ok(at),
        _ => Err(anyhow!(
            "{0} is no known tool: `toolscope why {0}` says more",
            printable(name)
        )),
    }
}

impl<'a> Output<'a> {
    fn new(id: &'a str, reach: Reach, cause: String) -> Self {
        let (steps, fixes, findability) = Default::default();
        Self {
            id,
            reach,
            cause,
            steps,
            fixes,
            approval: None,
            findability,
            query: None,
            nearest: None,
        }
    }
}

impl<'a> From<&'a Passage> for Step<'a> {
    fn from(passage: &'a Passage) -> Self {
        let origin = passage.origin.as_deref();
        let (file, line) = match origin.map(|origin| &origin.place) {
            Some(Place::Layer { file, line, .. }) => (file.as_ref().map(|file| file.display().to_string()), *line),
            _ => (None, None),
        };
        let verdict = match passage.verdict {
            GateResult::Pass => "pass",
            GateResult::Note => "note",
            GateResult::Block => "block",
        };
        let (setting, value) = origin.map(|origin| (origin.key(), &origin.value)).unzip();
        Self {
            gate: passage.gate.name(),
            verdict,
            decides: passage.decides,
            text: &passage.text,
            setting,
            value,
            file,
            line,
        }
    }
}

impl<'a> From<&'a Fix> for FixOutput<'a> {
    fn from(fix: &'a Fix) -> Self {
        let moved = fix.others.iter().filter(|other| other.changes_reach());
        Self {
            text: &fix.text,
            set: fix.set(),
            drop: &fix.flagged,
            reach: fix.reach,
            proved: fix.proof == Proof::Planned,
            toml: fix.change.toml(),
            tokens: fix.tokens,
            moves: moved
                .map(|other| Moved { id: &other.id, reach: other.after.reach })
                .collect(),
            schema: fix.schema_fix.as_ref().map(|correction| &correction.after),
        }
    }
}

impl<'a> From<&'a Probe> for ProbeOutput<'a> {
    fn from(Probe { way, text, outcome }: &'a Probe) -> Self {
        let rank = if let findability::ProbeResult::Ranked(standing) = outcome {
            Some(standing.rank())
        } else {
            None
        };
        Self {
            way: if *way == Way::Search { "search" } else { "filter" },
            text,
            found: outcome.finds(),
            rank,
        }
    }
}

impl<'a> From<&'a Attempt> for QueryOutput<'a> {
    fn from(attempt: &'a Attempt) -> Self {
        let words = attempt.explanation.iter().flat_map(|explanation| &explanation.words);
        let idle = words.filter(|(_, effect)| !effect.counts());
        Self {
            tries: attempt.probes.iter().map(ProbeOutput::from).collect(),
            cut_off: attempt.cut_off.map(|last| last.score),
            idle_words: idle
                .map(|(word, effect)| IdleWord { word: &word.word, reason: effect.to_string() })
                .collect(),
        }
    }
}
