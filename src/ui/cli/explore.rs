//! `toolscope` without a command opens the explorer. If the output is not a terminal, it prints the plan instead.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::CommandFactory;

use super::{Cli, Outcome, Sources, plan, sources};
use crate::engine::text::nearest;
use crate::io::file;
use crate::io::load::inputs::Source;
use crate::io::load::own_setup;
use crate::ui::tui::{self, ExplorerOptions, Places};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    sources: Sources,
    /// Restart the live servers when a file under this path changes, unless git ignores it
    #[arg(long, value_name = "PATH", help_heading = "Explorer")]
    watch: Vec<PathBuf>,
    /// Look for changed files twice a second, for mounts that send no events
    #[arg(long, help_heading = "Explorer")]
    poll: bool,
    /// The query file that holds the pinned queries
    #[arg(long, value_name = "FILE", help_heading = "Explorer")]
    queries: Option<PathBuf>,
    /// dark, light, high-contrast, terminal, mono, the name of one of your own, or a .toml file
    #[arg(long, value_name = "NAME", help_heading = "Explorer")]
    theme: Option<String>,
    /// Draw with ASCII characters only
    #[arg(long, help_heading = "Explorer")]
    ascii: bool,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        self.refuse_misspelt_command()?;
        if self.sources.flags.format.json || self.sources.flags.format.markdown || !io::stdout().is_terminal() {
            return plan::Args { sources: self.sources }.run();
        }
        for path in &self.watch {
            path.metadata()
                .map_err(|error| file::unreadable(&path.display().to_string(), &error))?;
        }

        let mut inputs = self.sources.named_or_project()?;
        inputs.restart_on = self.watch;
        inputs.poll = self.poll;
        let mut greeting = None;
        if inputs.is_empty() {
            if own_setup::exists(&inputs) {
                inputs.sources.push(Source::Codex);
            } else {
                inputs.sources.push(Source::Demo);
                greeting = Some("No Codex setup was found, so this is the sample.".to_owned());
            }
        }

        let places = Places {
            theme: self.theme,
            ascii: self.ascii,
            ..Places::usual()
        };
        let of_project = inputs.project.as_ref().map(|project| project.queries.clone());
        let pins_file = self.queries.or(of_project);
        let failures = tui::run(inputs, ExplorerOptions { places, pins_file, greeting })?;
        sources::fail_on(failures.iter().map(ToString::to_string))?;
        Ok(Outcome::Fine)
    }

    fn refuse_misspelt_command(&self) -> Result<()> {
        let Some(first) = self.sources.sources.first() else {
            return Ok(());
        };
        if first.exists() || first.extension().is_some() {
            return Ok(());
        }

        let word = first.to_string_lossy();
        let cli = Cli::command();
        let commands = cli.get_subcommands().map(|command| command.get_name());
        if let Some(near) = nearest(&word, commands).first() {
            bail!("{word} is neither a file nor a command; did you mean `toolscope {near}`?");
        }
        Ok(())
    }
}
