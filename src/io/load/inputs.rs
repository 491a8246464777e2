//! What the user asked to open.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::engine::release::Frontend;
use crate::io::codex::installed::Codex;
use crate::io::project::{Project, Rival, agreement};

#[derive(Clone, Default)]
pub struct Inputs {
    pub sources: Vec<Source>,
    /// The project whose server is opened beside the sources, which are then its rivals.
    pub project: Option<Arc<Project>>,
    /// Permission to run the project's commands though the user has not agreed to them, as `test` has.
    pub runs_project: bool,
    /// The name of the one server that is given outside a config.
    pub name: Option<String>,
    /// The user's own `--release`, which takes the place of the installed Codex.
    pub release: Option<String>,
    /// The version for one side of a diff. It changes the plan, but never what may start.
    pub compared_release: Option<String>,
    /// The program that counts as the installed Codex.
    pub codex: Codex,
    /// The user's own `--frontend`, which outranks a registry file's.
    pub frontend: Option<Frontend>,
    /// The front end in toolscope's settings, which a registry file outranks.
    pub usual_frontend: Option<Frontend>,
    /// Permission to run the user's Codex with their real home, for the lists that only it can get.
    pub ask_codex: bool,
    /// Whether an installed Codex that is not a known release may be run, to learn its profile.
    pub may_calibrate: bool,
    /// Whether the installed Codex outranks the release that a registry file names.
    pub ignores_saved_release: bool,
    pub no_builtins: bool,
    /// The config profile, as Codex's `-p` takes it.
    pub profile: Option<String>,
    /// The session's working directory, if not the current one.
    pub cd: Option<PathBuf>,
    /// Settings of the form `KEY=VALUE`, as Codex's `-c` takes them.
    pub settings: Vec<String>,
    /// Permission to start servers that the user's own setup would not start.
    pub start_servers: bool,
    /// A server to start even if Codex would not, to learn its tools.
    pub start_anyway: Option<String>,
    /// A change under one of these paths restarts the live servers.
    pub restart_on: Vec<PathBuf>,
    /// Whether to look for changes by polling, for file systems that send no events.
    pub poll: bool,
    /// The real path of what the command writes, which is not a source even if it lies in a named folder.
    pub output: Option<PathBuf>,
}

impl Inputs {
    /// Whether there is nothing to open.
    pub fn is_empty(&self) -> bool {
        self.sources.is_empty() && self.project.is_none()
    }

    /// Opens a project, with its rivals in place of any sources.
    pub fn open_project(&mut self, project: Arc<Project>) {
        self.sources.clear();
        for rival in &project.rivals {
            self.sources.push(match rival {
                Rival::CodexSetup => Source::Codex,
                Rival::Saved(path) => Source::Path(path.clone()),
            });
        }
        self.project = Some(project);
    }

    /// The project, if its commands may not run until the user agrees to them.
    pub fn project_to_agree_to(&self) -> Option<&Project> {
        let project = self.project.as_deref()?;
        if self.runs_project || self.start_servers || agreement::exists(project) {
            return None;
        }
        Some(project)
    }

    /// The paths under which a change restarts the live servers.
    pub fn code_paths(&self) -> Vec<PathBuf> {
        let of_project = self.project.iter().flat_map(|project| &project.watch);
        self.restart_on.iter().chain(of_project).cloned().collect()
    }

    /// The version that a flag asks to plan for. It outranks the one in a registry file.
    pub fn requested_release(&self) -> Option<&str> {
        self.compared_release.as_deref().or(self.release.as_deref())
    }

    pub fn opens_codex_setup(&self) -> bool {
        self.sources.contains(&Source::Codex)
    }

    pub fn working_folder(&self) -> &Path {
        self.cd.as_deref().unwrap_or(Path::new("."))
    }
}

#[derive(Clone, PartialEq)]
pub enum Source {
    /// A file or a folder.
    Path(PathBuf),
    /// What standard input held.
    Stdin(Arc<str>),
    Demo,
    /// The user's Codex setup, with all its layers.
    Codex,
    /// The command of a stdio server, with its arguments.
    Command(Vec<String>),
    /// The address of an HTTP server.
    Url(String),
}

pub fn is_url(word: &str) -> bool {
    word.starts_with("http://") || word.starts_with("https://")
}

impl Source {
    /// Whether this is one server that is started or called.
    pub fn is_live(&self) -> bool {
        matches!(self, Self::Command(_) | Self::Url(_))
    }
}
