//! `toolscope remedies`.

use anyhow::{Result, bail};
use serde::Serialize;

use super::why::tool_named;
use super::{Outcome, Sources};
use crate::analysis::fix::whole_setup::{SetupFix, can_be_promoted, setup_fixes};
use crate::engine::release::Reach;
use crate::engine::text::printable;
use crate::ui::report;

/// Price the ways to put whole servers, or a few tools, in front of the model
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  toolscope remedies --demo\n  toolscope remedies --pin create_issue,search_issues --demo"
)]
pub struct Args {
    /// The tools to pin through a second entry for their server [default: five, as an example]
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    pin: Vec<String>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    remedies: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    text: &'a str,
    tools: usize,
    reach: Reach,
    tokens: isize,
    set: Vec<String>,
    toml: String,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let plan = self.sources.load()?.plan;
        let pins = self
            .pin
            .iter()
            .map(|name| tool_named(&plan, name))
            .collect::<Result<Vec<_>>>()?;
        if let Some(tool) = pins
            .iter()
            .map(|&at| &plan.tools[at])
            .find(|tool| !can_be_promoted(tool))
        {
            bail!(
                "--pin: {} is not a tool of a server that a config can name twice",
                printable(&tool.id)
            );
        }
        let remedies = setup_fixes(&plan, &pins);
        let page = || {
            let mut page = report::plan::preface(&plan);
            page.gap().append(report::remedies::remedies(&plan, &remedies));
            page
        };
        self.sources
            .flags
            .print(|| Output { remedies: remedies.iter().map(Row::from).collect() }, page)?;
        Ok(Outcome::Fine)
    }
}

impl<'a> From<&'a SetupFix> for Row<'a> {
    fn from(SetupFix { title, change, tools, reach, tokens, .. }: &'a SetupFix) -> Self {
        Self {
            text: title,
            tools: *tools,
            reach: *reach,
            tokens: *tokens,
            set: change.words(),
            toml: change.toml(),
        }
    }
}
