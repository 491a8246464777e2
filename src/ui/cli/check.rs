//! `toolscope check`.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use super::console::Console;
use super::sources::load_despite_refusals;
use super::{Outcome, Sources};
use crate::analysis::diagnose::check::{Actor, Finding, FindingKind, Harm, kind};
use crate::analysis::fix::summary::{Checked, check};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::history::{History, HistoryFinding, Severity};
use crate::engine::plan::{Plan, Unseen};
use crate::io::reload::Scene;
use crate::ui::report::check::Detail;
use crate::ui::report::{self, Page};

/// List what a setup loses on its way to the model
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  toolscope check --demo
  toolscope check -- node server.js
  toolscope check lists/ --allow constraint-dropped,tool-renamed

Exit status: 1 if there is an error, or if the tools cost more than --max-tokens.")]
pub struct Args {
    /// Leave out the findings of these kinds
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kind_parser(), hide_possible_values = true)]
    allow: Vec<&'static FindingKind>,
    /// List every finding, instead of grouping them and folding the least serious
    #[arg(long)]
    all: bool,
    /// Fail if the tools of a request cost more tokens than this
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    summary: String,
    best_change: Option<BestChange<'a>>,
    findings: Vec<FindingOutput<'a>>,
    unseen: Vec<Unseen>,
    request_tokens: usize,
    /// This is false without `--max-tokens`.
    over_budget: bool,
}

#[derive(Serialize)]
struct BestChange<'a> {
    text: &'a str,
    set: Vec<String>,
}

#[derive(Serialize)]
pub(super) struct FindingOutput<'a> {
    kind: &'static str,
    severity: Severity,
    harm: Harm,
    actor: Actor,
    tool: Option<&'a str>,
    /// The server, or another source of tools.
    source: Option<&'a str>,
    message: String,
    /// The settings that avoid it, as Codex's `-c` takes them.
    set: Vec<String>,
    /// What else those settings do.
    catch: Option<&'a str>,
    advice: String,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let Scene { plan, history, .. } = load_despite_refusals(self.sources.inputs()?)?;
        let checked = check(&plan, &self.allow).with_history(history.map(|loaded| loaded.history));
        self.sources.flags.format.print(
            || Output::new(&plan, &checked, self.is_over_budget(&checked)),
            || self.page(&plan, &checked),
        )?;

        if checked.count(Severity::Error) > 0 || self.is_over_budget(&checked) {
            return Ok(Outcome::Found);
        }
        Ok(Outcome::Fine)
    }

    fn is_over_budget(&self, checked: &Checked) -> bool {
        self.max_tokens.is_some_and(|max| checked.summary.request_tokens > max)
    }

    fn page(&self, plan: &Plan, checked: &Checked) -> Page {
        let detail = if self.all {
            Detail::All
        } else {
            Detail::Short { width: Console::new().width() }
        };
        let mut page = Page::new();
        if let Some(max_tokens) = self.max_tokens {
            page = report::cost::budget(plan, checked.summary.request_tokens, max_tokens);
        }
        page.paragraph(report::check::check(plan, checked, detail));
        page
    }
}

impl<'a> Output<'a> {
    fn new(plan: &Plan, checked: &'a Checked, over_budget: bool) -> Self {
        let best_change = checked.summary.best.as_ref().map(|best| BestChange {
            text: &best.text,
            set: assignments(best.change.as_ref()),
        });
        let in_request = checked
            .request
            .iter()
            .flat_map(History::findings)
            .map(FindingOutput::from);
        Self {
            summary: report::check::summary(plan, &checked.summary),
            best_change,
            request_tokens: checked.summary.request_tokens,
            over_budget,
            findings: in_request
                .chain(checked.findings.iter().map(FindingOutput::from))
                .collect(),
            unseen: plan.unseen(),
        }
    }
}

impl<'a> From<&'a Finding> for FindingOutput<'a> {
    fn from(finding: &'a Finding) -> Self {
        let tool = finding.tool.as_deref();
        let source = finding.source.as_deref();
        // A finding about a whole server names that server in its message too.
        let message = match (tool, source) {
            (None, Some(source)) => format!("{source}: {}", finding.message),
            _ => finding.message.clone(),
        };
        Self {
            kind: finding.kind.name,
            severity: finding.kind.severity,
            harm: finding.kind.harm,
            actor: finding.kind.actor,
            tool,
            source,
            message,
            set: assignments(finding.change.as_ref()),
            catch: finding.catch.as_deref(),
            advice: finding.kind.advice.to_owned(),
        }
    }
}

impl From<HistoryFinding> for FindingOutput<'_> {
    fn from(finding: HistoryFinding) -> Self {
        let place = finding.index.map_or("tools".into(), |index| format!("input[{index}]"));
        Self {
            kind: finding.kind,
            severity: finding.severity,
            harm: if finding.severity == Severity::Error {
                Harm::Broken
            } else {
                Harm::Notable
            },
            actor: Actor::User,
            tool: None,
            source: None,
            message: format!("{place}: {}", finding.message),
            advice: finding.suggestion,
            set: Vec::new(),
            catch: None,
        }
    }
}

fn kind_parser() -> impl TypedValueParser<Value = &'static FindingKind> {
    let names = PossibleValuesParser::new(kind::ALL.iter().map(|kind| kind.name));
    names.map(|name| FindingKind::named(&name).expect("clap passes only the listed names"))
}

/// The settings as `KEY=VALUE`, the form that Codex's `-c` takes.
fn assignments(change: Option<&SettingsChange>) -> Vec<String> {
    change.map(SettingsChange::words).unwrap_or_default()
}
