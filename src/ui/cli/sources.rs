//! The sources and flags that the explorer and the commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::ProgressBar;

use super::console::{Console, WaitingLine};
use super::format::Format;
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::engine::release::Frontend;
use crate::engine::text::printable;
use crate::io::codex::find::find;
use crate::io::codex::installed::Codex;
use crate::io::codex::real_home::ASKING_CODEX;
use crate::io::file;
use crate::io::load::inputs::{Inputs, Source, is_url};
use crate::io::load::own_setup;
use crate::io::project::{self, Project};
use crate::io::reload::{self, Scene};
use crate::io::settings::UserSettings;
use crate::ui::report::{self, Role};

#[derive(clap::Args)]
#[group(skip)]
pub struct Sources {
    /// Saved tool lists, folders, registry files, configs, histories, URLs, or - for standard input
    /// [default: the project in this folder, or else your Codex setup]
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
    #[command(flatten)]
    pub format: Format,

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
    /// Run your Codex with its real home, to list the servers that need a sign-in and to refresh your apps
    #[arg(long, help_heading = "Sources")]
    ask_codex: bool,
    /// How Codex is run [default: as your newest rollout shows, or else exec]
    #[arg(long, value_name = "NAME", value_parser = frontend_parser(), help_heading = "Sources")]
    frontend: Option<Frontend>,
    /// Leave out Codex's built-in tools
    #[arg(long, help_heading = "Sources")]
    no_builtins: bool,
    /// The version of Codex to follow [default: the installed one, or else the newest known]
    #[arg(long, value_name = "VERSION", help_heading = "Sources")]
    pub release: Option<String>,
    /// The Codex to ask and to run [default: the one on PATH, or else the desktop app's or the IDE extension's]
    #[arg(long, value_name = "PATH", help_heading = "Sources")]
    codex_bin: Option<PathBuf>,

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

/// The heading in `--help` of the flags that Codex has too.
const CODEX: &str = "As in Codex";

impl Sources {
    /// The sources that were named, which may be none.
    pub fn named(&self) -> Result<Inputs> {
        let mut inputs = self.flags.inputs(&self.sources)?;
        if !self.server_command.is_empty() {
            inputs.sources.push(Source::Command(self.server_command.clone()));
        }
        Ok(inputs)
    }

    /// The sources that were named, or else the project in this folder, or else none.
    pub fn named_or_project(&self) -> Result<Inputs> {
        let mut inputs = self.named()?;
        if inputs.sources.is_empty()
            && let Some(file) = project::find(inputs.working_folder())
        {
            if inputs.name.is_some() {
                bail!(
                    "--name: this project's server is named in {}; change it there",
                    file.display()
                );
            }
            inputs.open_project(Arc::new(Project::read(&file)?));
        }
        Ok(inputs)
    }

    /// The project in this folder, for a command that has no meaning without one.
    pub fn project(&self) -> Result<(Arc<Project>, Inputs)> {
        let inputs = self.named_or_project()?;
        match inputs.project.clone() {
            Some(project) => Ok((project, inputs)),
            None if inputs.sources.is_empty() => bail!(
                "there is no {} here: make one with `toolscope init -- COMMAND`",
                project::FILE_NAME
            ),
            None => bail!(
                "this command takes its server and rivals from {}: name no source",
                project::FILE_NAME
            ),
        }
    }

    /// The sources that were named, or else the project in this folder, or else the user's Codex setup.
    pub fn inputs(&self) -> Result<Inputs> {
        let mut inputs = self.named_or_project()?;
        if inputs.is_empty() {
            if !own_setup::exists(&inputs) {
                bail!("no source was given, and there is no Codex setup here: name a tool list, or try --demo");
            }
            inputs.sources.push(Source::Codex);
        }
        Ok(inputs)
    }

    /// Loads the sources. Fails if one cannot be read, or if Codex would refuse the config.
    pub fn load(&self) -> Result<Scene> {
        load(self.inputs()?)
    }
}

impl Flags {
    /// The inputs that these flags and the positional arguments `words` ask for.
    pub fn inputs(&self, words: &[PathBuf]) -> Result<Inputs> {
        let mut sources = Vec::new();
        if self.codex {
            sources.push(Source::Codex);
        }
        if self.demo {
            sources.push(Source::Demo);
        }
        for word in words {
            sources.push(source(word)?);
        }

        let user_settings = user_settings();
        Ok(Inputs {
            sources,
            name: self.name.clone(),
            release: self.release.clone(),
            codex: find_codex(self.codex_bin.as_ref(), &user_settings)?,
            may_calibrate: user_settings.calibrate != Some(false),
            frontend: self.frontend,
            usual_frontend: user_settings.frontend,
            ask_codex: self.ask_codex,
            no_builtins: self.no_builtins,
            profile: self.profile.clone(),
            cd: self.cd.clone(),
            settings: self.settings(),
            start_servers: self.start_servers,
            ..Inputs::default()
        })
    }

    /// Every flag that sets something in Codex, as `KEY=VALUE`. A later one wins.
    fn settings(&self) -> Vec<String> {
        let mut settings = self.config.clone();
        for feature in &self.enable {
            settings.push(format!("features.{feature}=true"));
        }
        for feature in &self.disable {
            settings.push(format!("features.{feature}=false"));
        }
        if let Some(model) = &self.model {
            settings.push(string_setting("model", model));
        }
        if let Some(mode) = &self.sandbox {
            settings.push(string_setting("sandbox_mode", mode));
        }
        settings
    }
}

/// A Codex that the user chose must exist, because following another in silence would give wrong answers.
pub fn find_codex(flag: Option<&PathBuf>, user_settings: &UserSettings) -> Result<Codex> {
    let (chosen, chosen_by) = match flag {
        Some(path) => (Some(path), "--codex-bin"),
        None => (user_settings.codex_bin.as_ref(), "the setting codex_bin"),
    };
    let codex = find(chosen.map(PathBuf::as_path));
    if let Some(path) = chosen
        && !codex.is_found()
    {
        bail!(
            "`{}` was not found: give {chosen_by} the path of Codex's program",
            path.display()
        );
    }
    Ok(codex)
}

/// Shows that a calibration runs, until the result is dropped.
pub fn announce_calibration(version: &str) -> ProgressBar {
    Console::progress(&format!(
        "Learning how Codex {version} behaves, which is needed only once"
    ))
}

/// toolscope's own settings. If they cannot be read, the user is told and the defaults apply.
pub fn user_settings() -> UserSettings {
    UserSettings::read().unwrap_or_else(|problem| {
        Console::note(Role::Warning, &format!("The settings are not used: {problem}"));
        UserSettings::default()
    })
}

fn frontend_parser() -> impl TypedValueParser<Value = Frontend> {
    let words = PossibleValuesParser::new(Frontend::ALL.iter().map(|frontend| frontend.word()));
    words.try_map(|word| serde_json::from_value(word.into()))
}

/// `KEY=VALUE` with the value in quotes, so that it stays a string whatever it looks like.
pub fn string_setting(key: &str, value: &str) -> String {
    format!("{key}={}", toml::Value::from(value))
}

/// The source that a positional argument names. For `-`, this reads standard input.
pub fn source(word: &Path) -> Result<Source, Problem> {
    Ok(match word.to_str() {
        Some("-") => Source::Stdin(file::read_stdin()?.into()),
        Some(url) if is_url(url) => Source::Url(url.to_owned()),
        _ => Source::Path(word.to_owned()),
    })
}

/// Loads the inputs. Fails if a source cannot be read, or if Codex would refuse the config.
pub fn load(inputs: Inputs) -> Result<Scene> {
    let scene = load_despite_refusals(inputs)?;
    let refusals = &scene.plan.config.refusals;
    fail_on(
        refusals
            .iter()
            .map(|problem| format!("Codex refuses this config: {problem}")),
    )?;
    Ok(scene)
}

/// Like [`load`], for the commands that can explain a config which Codex refuses.
pub fn load_despite_refusals(inputs: Inputs) -> Result<Scene> {
    if let Some(project) = inputs.project_to_agree_to() {
        bail!(request_to_agree(project));
    }
    if inputs.ask_codex && inputs.opens_codex_setup() {
        Console::note(Role::Dim, &format!("--ask-codex: {ASKING_CODEX}"));
    }
    let scene = settle(inputs)?;
    for notice in &scene.notices {
        Console::note(Role::Warning, notice);
    }
    fail_on(scene.failures.iter().chain(&scene.stale).map(Problem::to_string))?;
    Ok(scene)
}

/// Fails if a project is open and its server gives no tools, for a command that could only mislead without them.
pub fn require_project_server(plan: &Plan) -> Result<()> {
    let Some(server) = plan.setup.project_server.as_deref().and_then(|name| plan.server(name)) else {
        return Ok(());
    };
    let Some(obstacle) = server.obstacle() else {
        return Ok(());
    };
    let last_lines = server.server.iter().flat_map(|known| known.stderr.iter().cloned());
    fail_on(std::iter::once(format!("{} gives no tools: {obstacle}", server.name())).chain(last_lines))
}

fn request_to_agree(project: &Project) -> String {
    let file = project.file.display();
    let mut text = format!("{file} names these commands, and you have not agreed to them yet:\n");
    for line in report::project::commands(project).printed(usize::MAX / 2) {
        text += &format!("  {line}\n");
    }
    text + "Run `toolscope init` to agree, or pass --start-servers for this once, or --codex to open your own setup."
}

/// Reads the inputs and waits for their servers, saying which if that takes long.
pub fn settle(inputs: Inputs) -> Result<Scene, Problem> {
    let mut waiting = WaitingLine::default();
    let scene = reload::settle(inputs, announce_calibration, |servers| waiting.show(servers));
    waiting.clear();
    scene
}

/// Fails with one line for each error, if there is any.
pub fn fail_on(errors: impl Iterator<Item = String>) -> Result<()> {
    let lines: Vec<String> = errors.map(|error| printable(&error).into_owned()).collect();
    if !lines.is_empty() {
        bail!(lines.join("\n"));
    }
    Ok(())
}
