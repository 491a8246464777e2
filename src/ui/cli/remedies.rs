//! `toolscope remedies`.

use anyhow::{Result, bail};
use serde::Serialize;

use super::why::tool_name::tool_named;
use super::{Outcome, Sources};
use crate::analysis::fix::whole_setup::{SetupFix, can_be_promoted, setup_fixes};
use crate::engine::plan::Plan;
use crate::engine::registry::ToolIndex;
use crate::engine::release::Reach;
use crate::engine::text::printable;
use crate::ui::report;

/// List the fixes that put whole servers, or a few tools, up front, and what each costs
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  toolscope remedies --demo\n  toolscope remedies --pin create_issue,search_issues --demo"
)]
pub struct Args {
    /// The tools to list up front through a second entry for their server [default: five, as an example]
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    pin: Vec<String>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    remedies: Vec<FixOutput<'a>>,
}

#[derive(Serialize)]
struct FixOutput<'a> {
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
        let fixes = setup_fixes(&plan, &self.tools_to_promote(&plan)?);

        let json = || Output {
            remedies: fixes.iter().map(FixOutput::from).collect(),
        };
        let page = || {
            let mut page = report::plan::preface(&plan);
            page.paragraph(report::remedies::remedies(&plan, &fixes));
            page
        };
        self.sources.flags.format.print(json, page)?;
        Ok(Outcome::Fine)
    }

    fn tools_to_promote(&self, plan: &Plan) -> Result<Vec<ToolIndex>> {
        let mut tools = Vec::new();
        for name in &self.pin {
            let index = tool_named(plan, name)?;
            let tool = &plan.tools[index];
            if !can_be_promoted(tool) {
                let id = printable(&tool.id);
                bail!("--pin: {id} does not belong to a server that can have a second entry in the config");
            }
            tools.push(index);
        }
        Ok(tools)
    }
}

impl<'a> From<&'a SetupFix> for FixOutput<'a> {
    fn from(fix: &'a SetupFix) -> Self {
        Self {
            text: &fix.title,
            tools: fix.tools,
            reach: fix.reach,
            tokens: fix.tokens,
            set: fix.change.words(),
            toml: fix.change.toml(),
        }
    }
}
