//! Reads `toolscope.toml`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::paths::is_inside;
use crate::analysis::compare::regressions::Budgets;
use crate::engine::config::Config;
use crate::engine::input::{Launch, Layer, LayerKind, Problem, SettingsTable, Setup};
use crate::engine::registry::valid_server_name;
use crate::engine::release::Release;
use crate::engine::text::nearest;
use crate::io::file::{read_text, unreadable};
use crate::io::mcp::Build;

pub(super) const VERSION: u64 = 1;
pub const DEFAULT_QUERIES: &str = "queries.jsonl";
pub(super) const DEFAULT_BASELINE: &str = "toolscope.baseline.json";
/// The entry of `rivals` that stands for the user's own Codex setup.
pub(super) const CODEX_RIVAL: &str = "codex";

const KEYS: [&str; 8] = [
    "version", "build", "watch", "rivals", "queries", "baseline", "server", "budgets",
];
const BUDGET_KEYS: [&str; 3] = ["tool", "server", "look"];

/// One server that the user writes. Its paths can be opened from the current folder, and are short enough to show.
#[derive(Clone, PartialEq)]
pub struct Project {
    pub file: PathBuf,
    /// The real path of the folder that holds the file.
    pub root: PathBuf,
    pub server_name: String,
    /// The server as a `[mcp_servers.NAME]` table of Codex's.
    pub server_table: Value,
    pub launch: Launch,
    pub build: Option<Build>,
    pub watch: Vec<PathBuf>,
    pub rivals: Vec<Rival>,
    pub queries: PathBuf,
    pub baseline: PathBuf,
    pub budgets: Budgets,
}

/// Tools that compete with the project's own for a model's attention.
#[derive(Clone, PartialEq)]
pub enum Rival {
    CodexSetup,
    Saved(PathBuf),
}

impl Project {
    pub fn read(file: &Path) -> Result<Self, Problem> {
        Self::parse(file, &read_text(file)?)
    }

    /// Reads `text` as the content of `file`, which need not exist.
    pub fn parse(file: &Path, text: &str) -> Result<Self, Problem> {
        let name = file.display().to_string();
        let folder = file.parent().unwrap_or(Path::new(""));
        let reader = Reader {
            file,
            folder,
            root: dunce::canonicalize(Path::new(".").join(folder)).map_err(|error| unreadable(&name, &error))?,
            table: SettingsTable::from_toml(&name, text)?,
        };
        reader.project()
    }

    /// A path in the project as the user would name it from the current folder.
    pub fn path_from_here(&self, relative: &Path) -> PathBuf {
        self.file.with_file_name(relative)
    }

    /// Whether `path` is the project file, the query file or the baseline, none of which is the server's code.
    pub fn is_own_file(&self, path: &Path) -> bool {
        let Ok(real) = dunce::canonicalize(path) else {
            return false;
        };
        [&self.file, &self.queries, &self.baseline]
            .iter()
            .any(|own| dunce::canonicalize(own).is_ok_and(|own| own == real))
    }
}

struct Reader<'a> {
    file: &'a Path,
    /// The file's folder, as the user would name it. It is empty for the current folder.
    folder: &'a Path,
    root: PathBuf,
    table: SettingsTable,
}

impl Reader<'_> {
    fn project(self) -> Result<Project, Problem> {
        let version: Option<u64> = self.value(&["version"], "a whole number")?;
        if version.is_some_and(|version| version != VERSION) {
            let message = format!("this toolscope reads only version {VERSION} of the file: update toolscope");
            return Err(self.problem(&["version"], message));
        }
        self.refuse_unknown_keys(&[], &self.table.values, &KEYS)?;

        let server_name = self.server_name()?;
        let server_table = self.server_table()?;
        Ok(Project {
            file: self.file.to_owned(),
            launch: self.launch(&server_name, &server_table)?,
            server_name,
            server_table,
            build: self.build()?,
            watch: self.watched_paths()?,
            rivals: self.rivals()?,
            queries: self.written_file("queries", DEFAULT_QUERIES)?,
            baseline: self.written_file("baseline", DEFAULT_BASELINE)?,
            budgets: self.budgets()?,
            root: self.root,
        })
    }

    fn server_name(&self) -> Result<String, Problem> {
        let key = ["server", "name"];
        let name: String = self.value(&key, "a string")?.unwrap_or_default();
        if name.is_empty() {
            return Err(self.problem(
                &key,
                "`[server]` needs a `name`: the one that its users give it in Codex",
            ));
        }
        Ok(valid_server_name(&name, Release::newest()))
    }

    /// The server runs in the project's folder, wherever toolscope is started.
    fn server_table(&self) -> Result<Value, Problem> {
        let mut server: Map<String, Value> = self.value(&["server"], "a table")?.unwrap_or_default();
        server.shift_remove("name");
        for misplaced in KEYS {
            if server.contains_key(misplaced) {
                let message = format!("`{misplaced}` is not a key of the server: move it above `[server]`");
                return Err(self.problem(&["server", misplaced], message));
            }
        }
        if server.contains_key("command") {
            let folder = match self.value::<PathBuf>(&["server", "cwd"], "a path")? {
                Some(relative) => self.root.join(relative),
                None => self.root.clone(),
            };
            server.insert("cwd".into(), folder.to_string_lossy().into());
        }
        Ok(server.into())
    }

    /// Reads the server's table as Codex would, so that a mistake in it is reported with its line in this file.
    fn launch(&self, name: &str, server_table: &Value) -> Result<Launch, Problem> {
        let mut settings = SettingsTable::default();
        settings.set(&["mcp_servers", name], server_table.clone());
        for (keys, line) in self.table.descend("server").unwrap_or_default().lines {
            let server_keys = vec!["mcp_servers".to_owned(), name.to_owned()];
            settings.lines.insert([server_keys, keys].concat(), line);
        }
        let mut setup = Setup::new(Release::newest());
        setup
            .layers
            .push(Arc::new(Layer::new(LayerKind::File, Some(self.file), settings)));

        let is_stated = server_table.get("command").is_some() || server_table.get("url").is_some();
        let config = Config::resolve(&setup);
        if is_stated && let Some(refusal) = config.refusals.first() {
            return Err(refusal.clone());
        }
        let launch = config.servers.get(name).and_then(|server| server.launch.clone());
        launch.ok_or_else(|| self.problem(&["server"], "`[server]` needs a `command` or a `url`"))
    }

    fn build(&self) -> Result<Option<Build>, Problem> {
        let line: String = self
            .value(&["build"], "a command in one string, such as \"npm run build\"")?
            .unwrap_or_default();
        if line.trim().is_empty() {
            return Ok(None);
        }
        Ok(Some(Build { line, folder: self.root.clone() }))
    }

    fn watched_paths(&self) -> Result<Vec<PathBuf>, Problem> {
        Ok(match self.value::<Vec<PathBuf>>(&["watch"], "a list of paths")? {
            Some(paths) => paths.iter().map(|path| self.root.join(path)).collect(),
            None => vec![self.root.clone()],
        })
    }

    fn rivals(&self) -> Result<Vec<Rival>, Problem> {
        let entries: Vec<String> = self.value(&["rivals"], "a list of paths")?.unwrap_or_default();
        let mut rivals = Vec::new();
        for entry in entries {
            if entry == CODEX_RIVAL {
                rivals.push(Rival::CodexSetup);
            } else {
                rivals.push(Rival::Saved(self.folder.join(entry)));
            }
        }
        Ok(rivals)
    }

    fn written_file(&self, key: &str, default: &str) -> Result<PathBuf, Problem> {
        let path: PathBuf = self.value(&[key], "a path")?.unwrap_or_else(|| default.into());
        if !is_inside(&self.root, &path) {
            let message = format!("`{key}` leads out of the project, and toolscope writes to it: name a file inside");
            return Err(self.problem(&[key], message));
        }
        Ok(self.folder.join(path))
    }

    fn budgets(&self) -> Result<Budgets, Problem> {
        let budgets: Map<String, Value> = self.value(&["budgets"], "a table")?.unwrap_or_default();
        self.refuse_unknown_keys(&["budgets"], &budgets, &BUDGET_KEYS)?;
        let budget = |key| self.value(&["budgets", key], "a whole number of tokens");
        Ok(Budgets {
            tool: budget("tool")?,
            server: budget("server")?,
            look: budget("look")?,
        })
    }

    fn refuse_unknown_keys(&self, path: &[&str], table: &Map<String, Value>, known: &[&str]) -> Result<(), Problem> {
        let Some(unknown) = table.keys().find(|key| !known.contains(&key.as_str())) else {
            return Ok(());
        };
        let advice = match nearest(unknown, known.iter().copied()).first() {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("the keys here are {}", known.join(", ")),
        };
        let keys = [path, &[unknown.as_str()]].concat();
        Err(self.problem(&keys, format!("unknown key `{unknown}`; {advice}")))
    }

    fn value<T: DeserializeOwned>(&self, keys: &[&str], expected: &str) -> Result<Option<T>, Problem> {
        let Some(value) = self.table.get(keys) else {
            return Ok(None);
        };
        match T::deserialize(value) {
            Ok(value) => Ok(Some(value)),
            Err(_) => Err(self.problem(keys, format!("`{}` must be {expected}", keys.join(".")))),
        }
    }

    fn problem(&self, keys: &[&str], message: impl std::fmt::Display) -> Problem {
        Problem::in_file(self.file, message).on_line(self.table.line(keys))
    }
}
