//! `toolscope schema`.

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::Value;

use super::why::tool_name::tool_named;
use super::{Outcome, Sources};
use crate::analysis::diagnose::schema::{SchemaComparison, compare};
use crate::engine::text::printable;
use crate::engine::wire::schema::Schema;
use crate::ui::report::{self, Line, Page, Role};

/// Show a tool's schema as the server sent it and as the model gets it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscope schema run_query --demo")]
pub struct Args {
    /// A tool's id, or its wire, flat, nested or bare name
    tool: String,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    id: &'a str,
    sent: &'a Value,
    /// Null if Codex rejects the schema.
    parameters: Option<&'a Schema>,
    typescript: Option<&'a str>,
    bytes: Option<usize>,
    budget: usize,
    losses: Vec<LossOutput<'a>>,
    rejection: Option<LossOutput<'a>>,
    corrected: Option<&'a Value>,
}

#[derive(Serialize)]
struct LossOutput<'a> {
    /// A JSON Pointer into `sent`.
    path: &'a str,
    message: String,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let plan = self.sources.load()?.plan;
        let tool = &plan.tools[tool_named(&plan, &self.tool)?];
        let Some(comparison) = compare(&plan, tool) else {
            bail!(
                "{} has no schema to compare: it is built into Codex, or takes text",
                printable(&tool.id)
            );
        };

        let page = || {
            let mut page = Page::of(report::plan::headline(&plan));
            page.gap().line(Line::of(Role::Name, &tool.id));
            page.append(report::schema::schema(
                &comparison,
                self.sources.flags.format.console().width(),
            ));
            page
        };
        self.sources
            .flags
            .format
            .print(|| Output::new(&tool.id, &comparison), page)?;
        Ok(Outcome::Fine)
    }
}

impl<'a> Output<'a> {
    fn new(id: &'a str, comparison: &'a SchemaComparison) -> Self {
        let converted = comparison.conversion.as_ref().ok();
        let rejection = comparison.conversion.as_ref().err();
        let losses = comparison.losses.iter().map(|loss| LossOutput {
            path: &loss.pointer,
            message: loss.kind.to_string(),
        });
        Self {
            id,
            sent: &comparison.sent,
            parameters: converted.map(|converted| &converted.schema),
            typescript: comparison.typescript.as_deref(),
            bytes: converted.map(|converted| converted.full_size),
            budget: comparison.budget,
            losses: losses.collect(),
            rejection: rejection.map(|rejection| LossOutput {
                path: &rejection.pointer,
                message: rejection.to_string(),
            }),
            corrected: comparison.schema_fix.as_ref().map(|fix| &fix.after),
        }
    }
}
