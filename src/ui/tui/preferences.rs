//! The user's settings and themes, from the platform's usual place. A fault in one file leaves the others in force.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::keys::Keymap;
use crate::engine::input::{Problem, SettingsTable};
use crate::io::file::read_text;
use crate::ui::report::page::theme::{BUILT_IN, Theme, colour_is_unwanted};

const VERSION: u64 = 1;

/// Where the preferences come from.
#[derive(Clone, Default)]
pub struct Places {
    /// Holds `config.toml` and `themes/`.
    pub folder: Option<PathBuf>,
    /// Holds the remembered queries.
    pub state_folder: Option<PathBuf>,
    /// `--theme`: a name or a file.
    pub theme: Option<String>,
    pub ascii: bool,
}

#[derive(Clone)]
pub struct Preferences {
    pub keys: Keymap,
    pub ascii: bool,
    pub mouse: bool,
    /// Where queries are remembered, if they are.
    pub queries_file: Option<PathBuf>,
    pub problems: Vec<Problem>,
    themes: Vec<Theme>,
    /// The theme that the settings ask for, and the one on the screen.
    configured: String,
    shown: usize,
    is_switched: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Stored {
    version: Option<u64>,
    theme: Option<String>,
    ascii: bool,
    mouse: Option<bool>,
    remember_queries: Option<bool>,
    #[serde(rename = "keys")]
    _keys: std::collections::HashMap<String, IgnoredAny>,
}

impl Places {
    pub fn usual() -> Self {
        let base = etcetera::choose_base_strategy().ok();
        let folder = base.as_ref().map(|base| base.config_dir().join("toolscope"));
        let state_folder = base.map(|base| base.state_dir().unwrap_or_else(|| base.data_dir()).join("toolscope"));
        Self { folder, state_folder, ..Self::default() }
    }

    /// The files and folders whose change calls for reading them again.
    pub fn watched(&self) -> Vec<PathBuf> {
        let inside = self
            .folder
            .iter()
            .flat_map(|folder| [folder.join("config.toml"), folder.join("themes")]);
        inside.chain(self.theme_file()).collect()
    }

    fn theme_file(&self) -> Option<PathBuf> {
        self.theme.as_ref().map(PathBuf::from).filter(|path| is_toml(path))
    }
}

impl Preferences {
    pub fn read(places: &Places) -> Self {
        let mut problems = Vec::new();
        let file = places
            .folder
            .as_ref()
            .map(|folder| folder.join("config.toml"))
            .filter(|file| file.exists());
        let settings = file.and_then(|file| read_settings(&file).map_err(|problem| problems.push(problem)).ok());
        let (stored, keys) = settings.unwrap_or_default();
        let themes = read_themes(places, &mut problems);

        let flagged = places.theme_file().map(|file| stem(&file)).or(places.theme.clone());
        let fallback = if colour_is_unwanted() { "mono" } else { BUILT_IN[0].0 };
        let configured = flagged.or(stored.theme).unwrap_or_else(|| fallback.into());
        let shown = themes
            .iter()
            .position(|theme| theme.name == configured)
            .unwrap_or_else(|| {
                let names: Vec<_> = themes.iter().map(|theme| theme.name.as_str()).collect();
                problems.push(Problem::new(
                    format!("theme {configured}"),
                    format!("not found: try {}", names.join(", ")),
                ));
                names.iter().position(|name| *name == fallback).unwrap_or(0)
            });
        let state_folder = places
            .state_folder
            .as_ref()
            .filter(|_| stored.remember_queries != Some(false));
        let queries_file = state_folder.map(|folder| folder.join("queries"));
        let (ascii, mouse) = (places.ascii || stored.ascii, stored.mouse != Some(false));
        Self {
            keys,
            ascii,
            mouse,
            queries_file,
            problems,
            themes,
            configured,
            shown,
            is_switched: false,
        }
    }

    /// Takes what was read again. A theme that was chosen with the key stays, unless the settings now name another.
    pub fn replace(&mut self, newer: Self) {
        let kept = newer.themes.iter().position(|theme| theme.name == self.theme().name);
        let kept = kept.filter(|_| self.is_switched && newer.configured == self.configured);
        *self = Self {
            shown: kept.unwrap_or(newer.shown),
            is_switched: kept.is_some(),
            ..newer
        };
    }

    pub fn theme(&self) -> &Theme {
        &self.themes[self.shown]
    }

    pub fn next_theme(&mut self) -> &Theme {
        (self.shown, self.is_switched) = ((self.shown + 1) % self.themes.len(), true);
        self.theme()
    }
}

fn read_settings(file: &Path) -> Result<(Stored, Keymap), Problem> {
    let (source, text) = (file.display().to_string(), read_text(file)?);
    let table = SettingsTable::from_toml(&source, &text)?;
    let stored: Stored = toml::from_str(&text).map_err(|error| {
        Problem::new(&source, error.message()).at_offset(&text, error.span().map_or(0, |span| span.start))
    })?;
    if stored.version.is_some_and(|version| version != VERSION) {
        let message = format!("this toolscope reads settings of version {VERSION}");
        return Err(Problem::new(source, message).on_line(table.line(&["version"])));
    }
    Ok((
        stored,
        Keymap::parse(&source, &table.descend("keys").unwrap_or_default())?,
    ))
}

/// The built-in themes and then the user's. One with the name of an earlier one takes its place.
fn read_themes(places: &Places, problems: &mut Vec<Problem>) -> Vec<Theme> {
    let mut themes: Vec<_> = BUILT_IN.iter().filter_map(|(name, _)| Theme::built_in(name)).collect();
    let entries = places
        .folder
        .iter()
        .flat_map(|folder| folder.join("themes").read_dir())
        .flatten()
        .flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).filter(|path| is_toml(path)).collect();
    files.sort();
    for file in files.into_iter().chain(places.theme_file()) {
        match read_text(&file).and_then(|text| Theme::parse(&stem(&file), &file.display().to_string(), &text)) {
            Ok(theme) => match themes.iter_mut().find(|known| known.name == theme.name) {
                Some(known) => *known = theme,
                None => themes.push(theme),
            },
            Err(problem) => problems.push(problem),
        }
    }
    themes
}

fn is_toml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
