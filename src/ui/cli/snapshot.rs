//! `toolscope snapshot`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::json;

use super::{Console, Outcome, Sources, sources};
use crate::engine::registry::{Reason, ServerPlan};
use crate::engine::text::counted;
use crate::io::file;
use crate::io::load::inputs::Inputs;
use crate::io::write::snapshot::{self, Occupant, SnapshotFormat};
use crate::ui::report::{Page, Role};

/// Save the whole setup as one registry file, without secrets or commands
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolscope snapshot setup.json\n  toolscope snapshot tools.json -- node server.js")]
pub struct Args {
    /// The file to write: TOML if it ends in .toml, else JSON; - for standard output
    out: PathBuf,
    #[command(flatten)]
    sources: Sources,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let out = self.out.display();
        // Whoever forgets OUT names a source in its place.
        let may_replace = match snapshot::occupant(&self.out) {
            Occupant::Replaceable => true,
            Occupant::Source => false,
            Occupant::Unknown => self.sources.are_named(),
        };
        ensure!(
            may_replace,
            "{out} is no snapshot, so it is not replaced. The order is: toolscope snapshot OUT [SOURCE]..."
        );
        let plan = sources::load(Inputs {
            output: self.out.canonicalize().ok(),
            ..self.sources.inputs()?
        })?
        .plan;
        plan.losses().iter().for_each(|loss| Console::note(Role::Warning, loss));
        let has_failed = |server: &ServerPlan| matches!(server.obstacle(), Some(Reason::Failed(_)));
        let is_in_vain = !plan.servers.is_empty() && plan.servers.iter().all(|server| has_failed(server));
        ensure!(
            !(is_in_vain && self.out.is_file()),
            "no server gave its list, so {out} stays as it is"
        );
        let text = snapshot::text(&plan, SnapshotFormat::of(&self.out));
        if self.out == Path::new("-") {
            Console::new().verbatim(&text)?;
            return Ok(Outcome::Fine);
        }
        file::write_atomically(&self.out, text.as_bytes())?;
        let (servers, tools) = (
            plan.servers.len(),
            plan.tools.iter().filter(|tool| !tool.is_builtin()).count(),
        );
        let saved = format!(
            "Saved {} and {} to {out}.",
            counted(servers, "server"),
            counted(tools, "tool")
        );
        let json = || json!({"file": out.to_string(), "servers": servers, "tools": tools});
        self.sources.flags.print(json, || Page::new().line(saved).clone())?;
        Ok(Outcome::Fine)
    }
}
