//! Finds the tool that a name on the command line means.

use anyhow::{Result, anyhow, bail};

use crate::analysis::diagnose::why::{Subject, Unnamed};
use crate::engine::plan::Plan;
use crate::engine::registry::ToolIndex;
use crate::engine::text::{printable, some_of};

const MAX_AMBIGUOUS_IDS: usize = 20;
const MAX_NEAREST_NAMES: usize = 7;

/// The one tool that has this name. The name of a server is an error.
pub fn tool_named(plan: &Plan, name: &str) -> Result<ToolIndex> {
    match Subject::named(plan, name) {
        Ok(Subject::Tool(index)) => Ok(index),
        Ok(_) => {
            let name = printable(name);
            bail!("{name} is no known tool: `toolscope why {name}` says more")
        }
        Err(error) => Err(name_error(name, &error)),
    }
}

/// The error for a name that fits no tool, or several.
pub fn name_error(name: &str, error: &Unnamed) -> anyhow::Error {
    let message = match error {
        Unnamed::Ambiguous(ids) => {
            format!(
                "{name} could be {}: give one of these ids",
                some_of(ids, MAX_AMBIGUOUS_IDS)
            )
        }
        Unnamed::Unknown(nearest) if nearest.is_empty() => {
            format!("no tool is called {name}: `toolscope plan` lists them all")
        }
        Unnamed::Unknown(nearest) => {
            format!(
                "no tool is called {name}; the nearest names are {}",
                some_of(nearest, MAX_NEAREST_NAMES)
            )
        }
    };
    anyhow!("{}", printable(&message))
}
