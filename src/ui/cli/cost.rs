//! `toolscope cost`.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Outcome, Sources};
use crate::analysis::costs::{Costs, PluginCost, SourceCost};
use crate::analysis::what_if::settings_change::SettingsChange;
use crate::engine::plan::Plan;
use crate::engine::plan::cost::LEFT_OUT;
use crate::ui::report;

const HELP: &str = "Examples:
  toolscope cost
  toolscope cost --demo -m gpt-5.5
  toolscope check --max-tokens 20000";

/// Show what each server, app and plugin costs in tokens, and how to spend less
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let plan = self.sources.load()?.plan;
        let costs = Costs::of(&plan);
        let page = || {
            let mut page = report::plan::preface(&plan);
            page.paragraph(report::cost::costs(&plan, &costs));
            page
        };
        self.sources.flags.format.print(|| output(&plan, &costs), page)?;
        Ok(Outcome::Fine)
    }
}

fn output(plan: &Plan, costs: &Costs) -> Value {
    json!({
        "model": plan.config.model.name.value,
        "request_tokens": costs.request,
        "other_tokens": costs.others,
        "sources": costs.sources.iter().map(source_output).collect::<Vec<_>>(),
        "plugins": costs.plugins.iter().map(plugin_output).collect::<Vec<_>>(),
        "unseen": plan.unseen(),
        "left_out": LEFT_OUT,
    })
}

fn source_output(source: &SourceCost) -> Value {
    let deferral = source.deferral.as_ref();
    json!({
        "name": source.name,
        "kind": source.kind,
        "plugin": source.plugin,
        "tools": source.tools,
        "up_front": source.up_front,
        "look": source.look,
        "if_listed": source.if_listed,
        "defer": deferral.map(|deferral| json!({"set": deferral.change.words(), "saves": deferral.saving})),
        "remove": removal_output(source.removal.as_ref()),
    })
}

fn plugin_output(plugin: &PluginCost) -> Value {
    json!({
        "name": plugin.name,
        "servers": plugin.servers,
        "up_front": plugin.up_front,
        "remove": removal_output(plugin.removal.as_ref()),
    })
}

fn removal_output(change: Option<&SettingsChange>) -> Option<Value> {
    Some(json!({"set": change?.words()}))
}
