//! `toolscope schema`.

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;

use super::why::tool_named;
use super::{Console, Outcome, Sources};
use crate::analysis::diagnose::schema::{SchemaComparison, compare};
use crate::engine::text::printable;
use crate::engine::wire::schema::Schema;
use crate::ui::report::{self, Role};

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
    losses: Vec<Loss<'a>>,
    rejection: Option<Loss<'a>>,
    corrected: Option<&'a Value>,
}

#[derive(Serialize)]
struct Loss<'a> {
    /// A JSON Pointer into `sent`.
    path: &'a str,
    message: String,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let plan = self.sources.load()?.plan;
        let tool = &plan.tools[tool_named(&plan, &self.tool)?];
        let lack = || {
            format!(
                "{} has no schema to compare: it is built into Codex, or takes text",
                printable(&tool.id)
            )
        };
        let comparison = compare(&plan, tool).with_context(lack)?;
        let page = || {
            let mut page = report::Page::new();
            page.line(report::plan::headline(&plan))
                .gap()
                .line(report::Line::of(Role::Name, &tool.id));
            page.append(report::schema::schema(&comparison, Console::new().width()));
            page
        };
        self.sources.flags.print(|| Output::new(&tool.id, &comparison), page)?;
        Ok(Outcome::Fine)
    }
}

impl<'a> Output<'a> {
    fn new(
        id: &'a str,
        SchemaComparison {
            sent,
            conversion,
            losses,
            budget,
            typescript,
            schema_fix,
            ..
        }: &'a SchemaComparison,
    ) -> Self {
        let converted = conversion.as_ref().ok();
        Self {
            id,
            sent,
            parameters: converted.map(|converted| &converted.schema),
            typescript: typescript.as_deref(),
            bytes: converted.map(|converted| converted.full_size),
            budget: *budget,
            losses: losses
                .iter()
                .map(|loss| Loss {
                    path: &loss.pointer,
                    message: loss.kind.to_string(),
                })
                .collect(),
            rejection: conversion
                .as_ref()
                .err()
                .map(|fault| Loss { path: &fault.pointer, message: fault.to_string() }),
            corrected: schema_fix.as_ref().map(|schema_fix| &schema_fix.after),
        }
    }
}
