//! Reads the user's settings and themes. An error in one file does not stop the others from being used.

use std::path::{Path, PathBuf};

use super::keys::Keymap;
use crate::engine::input::Problem;
use crate::io::file::{read_text, state_folder};
use crate::io::load::codex_home::codex_home;
use crate::io::settings::{self, UserSettings};
use crate::ui::colour::colour_is_unwanted;
use crate::ui::report::theme::{BUILT_IN, Theme};

/// The folders that the explorer uses, and the flags that outrank the settings in them.
#[derive(Clone, Default)]
pub struct Places {
    /// The folder with `config.toml` and `themes/`.
    pub folder: Option<PathBuf>,
    /// The folder with the remembered queries and the recovery files.
    pub state_folder: Option<PathBuf>,
    /// The Codex home whose rollouts can be opened.
    pub codex_home: Option<PathBuf>,
    /// The value of `--theme`, which is a name or a file.
    pub theme: Option<String>,
    pub ascii: bool,
}

#[derive(Clone)]
pub struct Preferences {
    pub keys: Keymap,
    pub ascii: bool,
    pub mouse: bool,
    /// The file in which queries are remembered, unless the user has turned that off.
    pub queries_file: Option<PathBuf>,
    pub problems: Vec<Problem>,
    themes: Vec<Theme>,
    /// The name of the theme that the flag or the settings ask for.
    configured_theme: String,
    /// The index of the theme on the screen.
    shown_theme: usize,
    /// Whether the user chose that theme with the key.
    is_theme_switched: bool,
}

impl Places {
    /// The platform's usual folders.
    pub fn usual() -> Self {
        Self {
            folder: settings::folder(),
            state_folder: state_folder(),
            codex_home: Some(codex_home()),
            ..Self::default()
        }
    }

    /// The files and folders to watch. When one changes, the preferences are read again.
    pub fn watched(&self) -> Vec<PathBuf> {
        let paths = [self.settings_file(), self.themes_folder(), self.theme_file()];
        paths.into_iter().flatten().collect()
    }

    fn settings_file(&self) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(settings::FILE_NAME))
    }

    fn themes_folder(&self) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join("themes"))
    }

    /// The file that `--theme` names, if it names one.
    fn theme_file(&self) -> Option<PathBuf> {
        self.theme.as_ref().map(PathBuf::from).filter(|path| is_toml(path))
    }

    /// The name of the theme that `--theme` asks for.
    fn theme_name(&self) -> Option<String> {
        match self.theme_file() {
            Some(file) => Some(stem(&file)),
            None => self.theme.clone(),
        }
    }
}

impl Preferences {
    pub fn read(places: &Places) -> Self {
        let mut problems = Vec::new();
        let (settings, keys) = match read_settings(places) {
            Ok(read) => read,
            Err(problem) => {
                problems.push(problem);
                (UserSettings::default(), Keymap::default())
            }
        };

        let themes = read_themes(places, &mut problems);
        let default_theme = if colour_is_unwanted() { "mono" } else { "dark" };
        let wanted_theme = places.theme_name().or(settings.theme);
        let configured_theme = wanted_theme.unwrap_or_else(|| default_theme.to_owned());
        let shown_theme = match find_theme(&themes, &configured_theme) {
            Some(index) => index,
            None => {
                problems.push(unknown_theme(&themes, &configured_theme));
                find_theme(&themes, default_theme).unwrap_or(0)
            }
        };

        let queries_file = if settings.remember_queries.unwrap_or(true) {
            places.state_folder.as_ref().map(|folder| folder.join("queries"))
        } else {
            None
        };
        Self {
            keys,
            ascii: places.ascii || settings.ascii,
            mouse: settings.mouse.unwrap_or(true),
            queries_file,
            problems,
            themes,
            configured_theme,
            shown_theme,
            is_theme_switched: false,
        }
    }

    /// Takes what was read again. A theme that was chosen with the key stays, unless the settings name a new one.
    pub fn replace(&mut self, mut newer: Self) {
        if self.is_theme_switched
            && newer.configured_theme == self.configured_theme
            && let Some(index) = find_theme(&newer.themes, &self.theme().name)
        {
            newer.shown_theme = index;
            newer.is_theme_switched = true;
        }
        *self = newer;
    }

    pub fn theme(&self) -> &Theme {
        &self.themes[self.shown_theme]
    }

    pub fn next_theme(&mut self) -> &Theme {
        self.shown_theme = (self.shown_theme + 1) % self.themes.len();
        self.is_theme_switched = true;
        self.theme()
    }
}

fn read_settings(places: &Places) -> Result<(UserSettings, Keymap), Problem> {
    let Some(folder) = &places.folder else {
        return Ok((UserSettings::default(), Keymap::default()));
    };
    let settings = UserSettings::read_from(folder)?;
    let source = folder.join(settings::FILE_NAME).display().to_string();
    let keys = Keymap::parse(&source, &settings.table.descend("keys").unwrap_or_default())?;
    Ok((settings, keys))
}

/// Reads the built-in themes and then the user's. A theme with the name of an earlier one takes its place.
fn read_themes(places: &Places, problems: &mut Vec<Problem>) -> Vec<Theme> {
    let mut themes: Vec<Theme> = BUILT_IN.iter().filter_map(|(name, _)| Theme::built_in(name)).collect();
    for file in theme_files(places) {
        match read_theme(&file) {
            Ok(theme) => match find_theme(&themes, &theme.name) {
                Some(index) => themes[index] = theme,
                None => themes.push(theme),
            },
            Err(problem) => problems.push(problem),
        }
    }
    themes
}

fn theme_files(places: &Places) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if let Some(folder) = places.themes_folder()
        && let Ok(entries) = folder.read_dir()
    {
        files = entries.flatten().map(|entry| entry.path()).collect();
        files.retain(|file| is_toml(file));
        files.sort();
    }
    if let Some(file) = places.theme_file() {
        files.push(file);
    }
    files
}

fn read_theme(file: &Path) -> Result<Theme, Problem> {
    Theme::parse(&stem(file), &file.display().to_string(), &read_text(file)?)
}

fn find_theme(themes: &[Theme], name: &str) -> Option<usize> {
    themes.iter().position(|theme| theme.name == name)
}

fn unknown_theme(themes: &[Theme], name: &str) -> Problem {
    let known: Vec<&str> = themes.iter().map(|theme| theme.name.as_str()).collect();
    Problem::new(format!("theme {name}"), format!("not found: try {}", known.join(", ")))
}

fn is_toml(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
