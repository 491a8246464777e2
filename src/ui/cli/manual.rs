//! `toolscope completions` and `toolscope man`.

use std::io::{self, Write};

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man as ManPage;

use super::{Cli, Outcome};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscope completions bash > ~/.local/share/bash-completion/completions/toolscope")]
pub struct Completions {
    /// bash, elvish, fish, powershell or zsh
    #[arg(hide_possible_values = true)]
    shell: Shell,
}

/// Print the man page
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolscope man | man -l -\n  toolscope man why > toolscope-why.1")]
pub struct Man {
    /// The command whose own page to print
    command: Option<String>,
}

impl Completions {
    pub fn run(self) -> Result<Outcome> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "toolscope", &mut script);
        io::stdout().write_all(&script)?;
        Ok(Outcome::Fine)
    }
}

impl Man {
    pub fn run(self) -> Result<Outcome> {
        let mut root = Cli::command().disable_help_subcommand(true);
        root.build();

        let command = match &self.command {
            Some(name) => root
                .find_subcommand(name)
                .with_context(|| format!("there is no command {name}: `toolscope --help` lists them"))?,
            None => &root,
        };
        ManPage::new(command.clone()).render(&mut io::stdout())?;
        Ok(Outcome::Fine)
    }
}
