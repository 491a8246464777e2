//! toolscope's own settings file, which the commands and the explorer share.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::engine::input::{Problem, SettingsTable};
use crate::engine::release::Frontend;
use crate::io::file::read_text;

const VERSION: u64 = 1;
/// The name of the settings file in its folder.
pub const FILE_NAME: &str = "config.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    version: Option<u64>,
    /// The Codex to run, as a path or as a name on `PATH`.
    pub codex_bin: Option<PathBuf>,
    /// Whether to learn an unknown release of Codex from its binary.
    pub calibrate: Option<bool>,
    /// The front end to plan for, unless a flag or a registry file names one.
    pub frontend: Option<Frontend>,
    pub theme: Option<String>,
    pub ascii: bool,
    pub mouse: Option<bool>,
    pub remember_queries: Option<bool>,
    /// The explorer reads these from `table`, which has their line numbers.
    #[serde(rename = "keys")]
    _keys: HashMap<String, IgnoredAny>,
    /// The whole file, with the line of each key.
    #[serde(skip)]
    pub table: SettingsTable,
}

/// The platform's usual folder for toolscope's settings and themes.
pub fn folder() -> Option<PathBuf> {
    let base = etcetera::choose_base_strategy().ok()?;
    Some(base.config_dir().join("toolscope"))
}

impl UserSettings {
    /// Reads the settings in the usual folder.
    pub fn read() -> Result<Self, Problem> {
        match folder() {
            Some(folder) => Self::read_from(&folder),
            None => Ok(Self::default()),
        }
    }

    /// Reads the settings in this folder. Without a settings file, all have their defaults.
    pub fn read_from(folder: &Path) -> Result<Self, Problem> {
        let file = folder.join(FILE_NAME);
        if !file.exists() {
            return Ok(Self::default());
        }
        let source = file.display().to_string();
        let text = read_text(&file)?;

        let table = SettingsTable::from_toml(&source, &text)?;
        let mut settings: Self = toml::from_str(&text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            Problem::new(&source, error.message()).at_offset(&text, offset)
        })?;
        if settings.version.is_some_and(|version| version != VERSION) {
            let message = format!("this toolscope reads settings of version {VERSION}");
            return Err(Problem::new(source, message).on_line(table.line(&["version"])));
        }

        settings.table = table;
        settings.codex_bin = settings.codex_bin.map(|program| anchored(program, folder));
        Ok(settings)
    }
}

/// A relative path starts from the settings' folder. If it started from the current one, a project could supply the
/// program.
fn anchored(program: PathBuf, folder: &Path) -> PathBuf {
    if let Ok(inside_home) = program.strip_prefix("~")
        && let Some(home) = std::env::home_dir()
    {
        return home.join(inside_home);
    }
    if program.components().count() == 1 {
        return program;
    }
    folder.join(program)
}
