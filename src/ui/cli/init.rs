//! `toolscope init`.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::json;

use super::format::Format;
use super::sources::settle;
use super::{Console, Outcome};
use crate::engine::input::{Server, ServerState};
use crate::io::load::inputs::{Inputs, is_url};
use crate::io::project::template::{NewProject, ServerAddress};
use crate::io::project::{self, Project, agreement};
use crate::io::secrets::Secrets;
use crate::io::write::output::{Output, Overwrite};
use crate::ui::report::{self, Role};

const HELP: &str = "Without a server, this agrees to the commands of the toolscope.toml that is already here.

Examples:
  toolscope init -- python server.py
  toolscope init --name tracker --build \"npm run build\" -- node dist/index.js
  toolscope init http://localhost:3000/mcp";

/// Make this folder a project, in which commands open your own server
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// The address of an HTTP server
    #[arg(conflicts_with = "command")]
    url: Option<String>,
    /// The command of a stdio server
    #[arg(last = true)]
    command: Vec<String>,
    /// The name that users give the server in Codex [default: the one that it gives for itself]
    #[arg(long)]
    name: Option<String>,
    /// A shell command to run before each start
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,
    /// A saved tool list or a folder of them to compete with, or `codex` for your own Codex setup
    #[arg(long = "rival", value_name = "SOURCE")]
    rivals: Vec<String>,
    /// Replace an existing toolscope.toml, or save a command that looks as if it held a secret
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        match self.address()? {
            Some(address) => self.create(address),
            None => self.agree(),
        }
    }

    fn address(&self) -> Result<Option<ServerAddress<'_>>> {
        if let Some((program, args)) = self.command.split_first() {
            return Ok(Some(ServerAddress::Command { program, args }));
        }
        match &self.url {
            Some(url) if is_url(url) => Ok(Some(ServerAddress::Url(url))),
            Some(_) => bail!("a URL starts with http:// or https://, and a command comes after `--`"),
            None => Ok(None),
        }
    }

    fn create(&self, address: ServerAddress) -> Result<Outcome> {
        let file = Path::new(project::FILE_NAME);
        let overwrite = if self.force {
            Overwrite::Anything
        } else {
            Overwrite::SameKind
        };
        let objection = |_: &Path| Some("exists already: edit it, or pass --force to replace it".to_owned());
        let destination = Output::new(file, overwrite).claim(objection)?;

        let text_with = |name: &str| {
            let build = self.build.as_deref();
            NewProject { name, address, build, rivals: &self.rivals }.text()
        };
        let first_name = self.name.clone().unwrap_or_else(folder_name);
        let trial = Project::parse(file, &text_with(&first_name))?;
        if Secrets::of(&trial.launch).has_credentials() && !self.force {
            bail!(
                "the server's command or URL seems to hold a secret, and {} is meant to be committed. Leave it out, \
                 and name its variable there in `env_vars` or `bearer_token_env_var`. If it is no secret, pass --force",
                file.display()
            );
        }

        let server = try_server(trial)?;
        let own_name = server.listing().and_then(|listing| listing.own_name());
        let text = text_with(self.name.as_deref().or(own_name).unwrap_or(&first_name));
        let project = Project::parse(file, &text)?;
        destination.write(text.as_bytes())?;
        if let Err(problem) = agreement::record(&project) {
            Console::note(Role::Warning, &problem.to_string());
        }

        let failure = match &server.state {
            ServerState::Failed(reason) => Some(reason),
            _ => None,
        };
        let tools = server.listing().map(|listing| listing.entries().count());
        let json = || json!({"file": project.file, "name": project.server_name, "tools": tools, "failure": failure});
        self.format
            .print(json, || report::project::created(&project, &server))?;
        Ok(Outcome::Fine)
    }

    fn agree(&self) -> Result<Outcome> {
        let has_options = self.name.is_some() || self.build.is_some() || !self.rivals.is_empty();
        let file = match project::find(Path::new(".")) {
            Some(file) if !has_options => file,
            _ => bail!("name the server, as in `toolscope init -- node server.js` or `toolscope init URL`"),
        };
        let project = Project::read(&file)?;
        agreement::record(&project)?;

        let json = || json!({"file": project.file, "name": project.server_name});
        self.format.print(json, || report::project::agreed(&project))?;
        Ok(Outcome::Fine)
    }
}

/// Starts the server once, without its rivals, to learn its name and whether it works.
fn try_server(mut project: Project) -> Result<Arc<Server>> {
    project.rivals.clear();
    let name = project.server_name.clone();
    let mut inputs = Inputs { runs_project: true, ..Inputs::default() };
    inputs.open_project(Arc::new(project));

    let plan = settle(inputs)?.plan;
    match plan.setup.servers.get(&name) {
        Some(server) => Ok(server.clone()),
        None => bail!("Codex would not start a server called {name}: choose another with --name"),
    }
}

fn folder_name() -> String {
    let folder = std::env::current_dir().unwrap_or_default();
    match folder.file_name() {
        Some(name) => name.to_string_lossy().into_owned(),
        None => "server".to_owned(),
    }
}
