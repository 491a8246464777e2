//! The sources and flags that the explorer and the commands share.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Serialize;

use super::Console;
use crate::engine::input::Problem;
use crate::io::file;
use crate::io::load::inputs::{Inputs, Source};
use crate::io::load::own_setup;
use crate::io::reload::{self, Scene};
use crate::ui::report::{Page, Role};

#[derive(clap::Args)]
#[group(skip)]
pub struct Sources {
    /// Saved tool lists, folders, registry files, configs, histories, URLs, or - for standard input
    /// [default: your Codex setup]
    #[arg(value_name = "SOURCE")]
    pub sources: Vec<PathBuf>,
    /// The command of a stdio MCP server
    #[arg(last = true, value_name = "COMMAND")]
    server_command: Vec<String>,
    #[command(flatten)]
    pub flags: Flags,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Print JSON
    #[arg(long)]
    pub json: bool,

    /// Open your own Codex setup, with all its layers, beside any other source
    #[arg(long, help_heading = "Sources")]
    codex: bool,
    /// Open the embedded sample
    #[arg(long, help_heading = "Sources")]
    pub demo: bool,
    /// Name the one server that is given outside a config
    #[arg(long, help_heading = "Sources")]
    name: Option<String>,
    /// Start the servers of files that are not your own Codex setup
    #[arg(long, help_heading = "Sources")]
    pub start_servers: bool,
    /// Leave out Codex's built-in tools
    #[arg(long, help_heading = "Sources")]
    no_builtins: bool,
    /// The version of Codex to follow [default: the installed one, or else the newest known]
    #[arg(long, value_name = "VERSION", help_heading = "Sources")]
    pub release: Option<String>,

    /// The model
    #[arg(short, long, help_heading = CODEX)]
    model: Option<String>,
    /// Add the layer NAME.config.toml of the Codex home
    #[arg(short, long, value_name = "NAME", help_heading = CODEX)]
    profile: Option<String>,
    /// The session's working directory
    #[arg(short = 'C', long, value_name = "DIR", help_heading = CODEX)]
    cd: Option<PathBuf>,
    /// The sandbox mode
    #[arg(short, long, value_name = "MODE", help_heading = CODEX)]
    #[arg(value_parser = ["read-only", "workspace-write", "danger-full-access"])]
    sandbox: Option<String>,
    /// Set a config value, as TOML
    #[arg(short, long, value_name = "KEY=VALUE", help_heading = CODEX)]
    config: Vec<String>,
    /// Turn a feature on
    #[arg(long, value_name = "FEATURE", help_heading = CODEX)]
    enable: Vec<String>,
    /// Turn a feature off
    #[arg(long, value_name = "FEATURE", help_heading = CODEX)]
    disable: Vec<String>,
}

const CODEX: &str = "As in Codex";

impl Sources {
    pub fn are_named(&self) -> bool {
        !self.sources.is_empty() || !self.server_command.is_empty() || self.flags.codex || self.flags.demo
    }

    /// What was named, which may be nothing.
    pub fn named(&self) -> Result<Inputs> {
        let mut inputs = self.flags.inputs(&self.sources)?;
        inputs
            .sources
            .extend((!self.server_command.is_empty()).then(|| Source::Command(self.server_command.clone())));
        Ok(inputs)
    }

    /// What was named, or else the user's Codex setup.
    pub fn inputs(&self) -> Result<Inputs> {
        let mut inputs = self.named()?;
        if inputs.sources.is_empty() {
            if !own_setup::exists(&inputs) {
                bail!("no source was given, and there is no Codex setup here: name a tool list, or try --demo");
            }
            inputs.sources.push(Source::Codex);
        }
        Ok(inputs)
    }

    /// Fails if a source cannot be read, or if Codex would refuse the config.
    pub fn load(&self) -> Result<Scene> {
        load(self.inputs()?)
    }
}

impl Flags {
    pub fn inputs(&self, words: &[PathBuf]) -> Result<Inputs> {
        let flagged = [self.codex.then_some(Source::Codex), self.demo.then_some(Source::Demo)];
        let named = words.iter().map(|word| source(word));
        let text = |key: &str, value: &String| format!("{key}={}", toml::Value::from(value.as_str()));
        let settings = (self.config.iter().cloned())
            .chain(self.enable.iter().map(|feature| format!("features.{feature}=true")))
            .chain(self.disable.iter().map(|feature| format!("features.{feature}=false")))
            .chain(self.model.iter().map(|model| text("model", model)))
            .chain(self.sandbox.iter().map(|mode| text("sandbox_mode", mode)));
        Ok(Inputs {
            sources: flagged
                .into_iter()
                .flatten()
                .map(Ok)
                .chain(named)
                .collect::<Result<_, _>>()?,
            name: self.name.clone(),
            release: self.release.clone(),
            no_builtins: self.no_builtins,
            profile: self.profile.clone(),
            cd: self.cd.clone(),
            settings: settings.collect(),
            start_servers: self.start_servers,
            ..Inputs::default()
        })
    }

    /// Prints a result in the form that was asked for.
    pub fn print<T: Serialize>(&self, json: impl FnOnce() -> T, page: impl FnOnce() -> Page) -> Result<()> {
        Ok(if self.json {
            Console::new().json(&json())
        } else {
            Console::new().page(&page())
        }?)
    }
}

pub fn source(word: &Path) -> Result<Source, Problem> {
    Ok(match word.to_str() {
        Some("-") => Source::Stdin(file::read_stdin()?.into()),
        Some(url) if url.starts_with("http://") || url.starts_with("https://") => Source::Url(url.to_owned()),
        _ => Source::Path(word.to_owned()),
    })
}

/// Fails if a source cannot be read, or if Codex would refuse the config.
pub fn load(inputs: Inputs) -> Result<Scene> {
    let scene = load_despite_refusals(inputs)?;
    fail_on(
        scene
            .plan
            .config
            .refusals
            .iter()
            .map(|problem| format!("Codex refuses this config: {problem}")),
    )?;
    Ok(scene)
}

/// For the commands that explain a config which Codex refuses.
pub fn load_despite_refusals(inputs: Inputs) -> Result<Scene> {
    let scene = reload::settle(inputs)?;
    scene
        .notices
        .iter()
        .for_each(|notice| Console::note(Role::Warning, notice));
    fail_on(scene.failures.iter().chain(&scene.stale).map(Problem::to_string))?;
    Ok(scene)
}

pub fn fail_on(faults: impl Iterator<Item = String>) -> Result<()> {
    let faults: Vec<_> = faults
        .map(|fault| crate::engine::text::printable(&fault).into_owned())
        .collect();
    if faults.is_empty() {
        Ok(())
    } else {
        bail!(faults.join("\n"))
    }
}
