//! `toolscope check`.

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use super::sources::load_despite_refusals;
use super::{Outcome, Sources};
use crate::analysis::diagnose::check::{Finding, FindingKind, kind};
use crate::analysis::fix::summary::check;
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::history::Severity;
use crate::ui::report::check::Detail;
use crate::ui::report::{self, Line, Role};

/// List what a setup loses on its way to the model
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  toolscope check --demo
  toolscope check -- node server.js
  toolscope check lists/ --allow constraint-dropped,tool-renamed

Exit status: 1 if there is an error.")]
pub struct Args {
    /// Leave out the findings of these kinds
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kinds(), hide_possible_values = true)]
    allow: Vec<&'static FindingKind>,
    /// List every finding, instead of grouping them
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    summary: String,
    best_change: Option<Change<'a>>,
    findings: Vec<FindingOutput<'a>>,
}

#[derive(Serialize)]
struct Change<'a> {
    text: &'a str,
    set: Vec<String>,
}

#[derive(Serialize)]
struct FindingOutput<'a> {
    kind: &'static str,
    severity: Severity,
    tool: Option<&'a str>,
    /// The server, or another source of tools.
    source: Option<&'a str>,
    message: String,
    /// The settings that avoid it, as Codex's `-c` takes them.
    set: Vec<String>,
}

fn kinds() -> impl TypedValueParser<Value = &'static FindingKind> {
    let names = PossibleValuesParser::new(kind::ALL.iter().map(|kind| kind.name));
    names.map(|name| FindingKind::named(&name).expect("clap passes only the listed names"))
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let plan = load_despite_refusals(self.sources.inputs()?)?.plan;
        let checked = check(&plan, &self.allow);
        let json = || Output {
            summary: report::check::sentences(&plan, &checked.summary),
            best_change: checked
                .summary
                .best
                .as_ref()
                .map(|best| Change { text: &best.text, set: words(&best.change) }),
            findings: checked.findings.iter().map(FindingOutput::from).collect(),
        };
        let page = || {
            let mut page = report::check::check(&plan, &checked, if self.all { Detail::All } else { Detail::Grouped });
            if !self.all && !checked.findings.is_empty() {
                let hint = "--all lists every finding, and --allow KIND leaves out a kind.";
                page.item(report::plan::mark(Role::Dim), Line::of(Role::Dim, hint));
            }
            page
        };
        self.sources.flags.print(json, page)?;
        Ok(if checked.count(Severity::Error) > 0 {
            Outcome::Found
        } else {
            Outcome::Fine
        })
    }
}

fn words(change: &Option<SettingsChange>) -> Vec<String> {
    change.as_ref().map_or(Vec::new(), SettingsChange::words)
}

impl<'a> From<&'a Finding> for FindingOutput<'a> {
    fn from(Finding { kind, source, tool, message, change, .. }: &'a Finding) -> Self {
        let message = match (tool, source) {
            (None, Some(source)) => format!("{source}: {message}"),
            _ => message.clone(),
        };
        let (tool, source) = (tool.as_deref(), source.as_deref());
        Self {
            kind: kind.name,
            severity: kind.severity,
            tool,
            source,
            message,
            set: words(change),
        }
    }
}
