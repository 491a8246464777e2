//! `toolscope snapshot`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::force::{Force, suggest_force};
use super::{Console, Outcome, Sources, sources};
use crate::engine::plan::Plan;
use crate::engine::text::counted;
use crate::io::secrets::mask;
use crate::io::write::output::Destination;
use crate::io::write::snapshot::{self, SnapshotFormat};
use crate::ui::report::{Page, Role};

/// Save the whole setup as one registry file, without secrets or commands
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolscope snapshot setup.json\n  toolscope snapshot tools.json -- node server.js")]
pub struct Args {
    /// The file to write: TOML if it ends in .toml, else JSON; - for standard output
    out: PathBuf,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let output = self.force.output(&self.out);
        let is_for_stdout = self.out == *"-";
        if !is_for_stdout {
            snapshot::check_output(&output).map_err(suggest_force)?;
        }

        let mut inputs = self.sources.inputs()?;
        inputs.output = dunce::canonicalize(&self.out).ok();
        let plan = sources::load(inputs)?.plan;
        for loss in plan.gaps() {
            Console::note(Role::Warning, &loss);
        }

        let real_text = snapshot::text(&plan, SnapshotFormat::of(&self.out));
        let text = mask::file(&self.out, &real_text);
        if text != real_text {
            Console::note(
                Role::Warning,
                "A server repeats a secret from its settings, which is masked as *** in the snapshot. The model gets \
                 the real text, so ranks and token counts from the snapshot may differ.",
            );
        }
        if is_for_stdout {
            Console::new().verbatim(&text)?;
            return Ok(Outcome::Fine);
        }
        let destination = snapshot::claim_output(&output, &plan).map_err(suggest_force)?;
        destination.write(text.as_bytes())?;
        self.print_summary(&plan, &destination)?;
        Ok(Outcome::Fine)
    }

    fn print_summary(&self, plan: &Plan, destination: &Destination) -> Result<()> {
        let file = self.out.display().to_string();
        let servers = plan.servers.len();
        let tools = plan.tools.iter().filter(|tool| !tool.is_builtin()).count();
        let summary = format!(
            "Saved {} and {} to {file}.",
            counted(servers, "server"),
            counted(tools, "tool")
        );

        // The stream may be standard output itself, where a sentence would spoil the snapshot.
        if destination.is_stream() && !self.sources.flags.format.json {
            Console::note(Role::Dim, &summary);
            return Ok(());
        }
        let json = || json!({"file": file, "servers": servers, "tools": tools});
        self.sources
            .flags
            .format
            .print(json, || Page::new().line(summary).clone())
    }
}
