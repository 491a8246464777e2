//! `toolscope plan`.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{Outcome, Sources};
use crate::engine::plan::{Doubt, Plan, Unseen};
use crate::engine::registry::Tool;
use crate::engine::release::{Exposure, Reach};
use crate::engine::wire::Spec;
use crate::ui::report;

/// Show the tools of Codex's first request, and where every other tool is
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolscope plan --demo\n  toolscope plan lists/ -m gpt-5.5 --json")]
pub struct Args {
    #[command(flatten)]
    pub sources: Sources,
}

#[derive(Serialize)]
struct Output<'a> {
    model: &'a str,
    release: &'a str,
    frontend: &'static str,
    mode: &'static str,
    tools: Vec<Spec>,
    layout: &'static str,
    sources: Option<&'a str>,
    announcement: Option<&'a str>,
    tool_namespaces_info: Option<Value>,
    nested: Vec<&'a str>,
    all_tools: Vec<Value>,
    declared: Map<String, Value>,
    registry: Vec<RegistryEntry<'a>>,
    /// Why Codex would send no request, what is missing from this one, and what toolscope had to assume.
    notices: Vec<String>,
    /// The places that may hold tools which this plan lacks.
    unseen: Vec<Unseen>,
    unsure: &'a [Doubt],
}

#[derive(Serialize)]
struct RegistryEntry<'a> {
    id: &'a str,
    exposure: Option<Exposure>,
    reach: Reach,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let plan = self.sources.load()?.plan;
        self.sources
            .flags
            .format
            .print(|| Output::new(&plan), || report::plan::plan(&plan))?;
        Ok(Outcome::Fine)
    }
}

impl<'a> Output<'a> {
    fn new(plan: &'a Plan) -> Self {
        let mut nested = Vec::new();
        let mut all_tools = Vec::new();
        for entry in &plan.all_tools().entries {
            nested.push(entry.name());
            let mut fields = json!({"name": entry.name(), "description": entry.description()});
            if let Some(signature) = &entry.signature {
                fields["signature"] = signature.as_str().into();
            }
            all_tools.push(fields);
        }

        let mut declared = Map::new();
        for tool in plan.declared() {
            declared.insert(tool.name.nested(), plan.declarer().block(tool).into());
        }

        Self {
            model: &plan.config.model.name.value,
            release: &plan.setup.release.version,
            frontend: plan.setup.frontend().word(),
            mode: plan.config.mode.value.word(),
            tools: plan.specs(),
            layout: plan.layout(),
            sources: plan.request.sources.as_deref(),
            announcement: plan.request.announcement.as_deref(),
            tool_namespaces_info: plan.tool_namespaces_info(),
            nested,
            all_tools,
            declared,
            registry: report::plan::registry_tools(plan).map(RegistryEntry::from).collect(),
            notices: report::plan::caveats(plan).into_iter().map(|(_, text)| text).collect(),
            unseen: plan.unseen(),
            unsure: plan.doubts(),
        }
    }
}

impl<'a> From<&'a Tool> for RegistryEntry<'a> {
    fn from(tool: &'a Tool) -> Self {
        Self {
            id: &tool.id,
            exposure: tool.exposure(),
            reach: tool.reach(),
        }
    }
}
