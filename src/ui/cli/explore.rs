//! `toolscope` without a command.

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
        if self.sources.flags.json || !io::stdout().is_terminal() {
            return plan::Args { sources: self.sources }.run();
        }
        for path in &self.watch {
            path.metadata()
                .map_err(|error| file::unreadable(&path.display().to_string(), &error))?;
        }
        let mut inputs = self.sources.named()?;
        inputs.restart_on = self.watch;
        inputs.poll = self.poll;
        let has_nothing = inputs.sources.is_empty() && !own_setup::exists(&inputs);
        if inputs.sources.is_empty() {
            inputs
                .sources
                .push(if has_nothing { Source::Demo } else { Source::Codex });
        }
        let greeting = has_nothing.then(|| "No Codex setup was found, so this is the sample.".to_owned());
        let places = Places {
            theme: self.theme,
            ascii: self.ascii,
            ..Places::usual()
        };
        let failures = tui::run(inputs, ExplorerOptions { places, pins_file: self.queries, greeting })?;
        sources::fail_on(failures.iter().map(ToString::to_string))?;
        Ok(Outcome::Fine)
    }

    fn refuse_misspelt_command(&self) -> Result<()> {
        let first = self
            .sources
            .sources
            .first()
            .filter(|word| !word.exists() && word.extension().is_none());
        let (word, cli) = (
            first.map(|word| word.to_string_lossy()).unwrap_or_default(),
            Cli::command(),
        );
        match nearest(&word, cli.get_subcommands().map(|command| command.get_name())).first() {
            Some(near) => bail!("{word} is no file and no command; did you mean `toolscope {near}`?"),
            None => Ok(()),
        }
    }
}
