//! Where Codex keeps its configs and catalogs on disk, and how it reads them.
//!
//! Nothing here writes, and `auth.json` is never opened.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::engine::input::{Layer, LayerContent, LayerKind, Problem, SettingsTable};
use crate::engine::release::Catalog;
use crate::io::file::read_bytes;
use crate::io::json::Json;

/// The file in the Codex home that holds a signed-in user's models.
pub const CACHED_CATALOG: &str = "models_cache.json";
const MANAGED_PREFERENCES: &str = "/Library/Managed Preferences";

/// `CODEX_HOME`, or else `~/.codex`. It may not exist.
pub fn codex_home() -> PathBuf {
    let home = chosen_home().unwrap_or_else(|| std::env::home_dir().unwrap_or_default().join(".codex"));
    std::path::absolute(&home).unwrap_or(home)
}

/// The value of `CODEX_HOME`. An empty value counts as unset.
pub(super) fn chosen_home() -> Option<PathBuf> {
    let home = std::env::var_os("CODEX_HOME")?;
    if home.is_empty() { None } else { Some(home.into()) }
}

/// The files of the layers outside the project.
pub fn layer_files(home: &Path, profile: Option<&str>) -> Vec<(LayerKind, PathBuf)> {
    let mut files = vec![(LayerKind::User, home.join("config.toml"))];
    if let Some(name) = profile {
        files.push((LayerKind::Profile, home.join(format!("{name}.config.toml"))));
    }
    let system = system_folder();
    files.push((LayerKind::System, system.join("config.toml")));
    if cfg!(unix) {
        files.push((LayerKind::Managed, system.join("managed_config.toml")));
    }
    files.push((LayerKind::Requirements, system.join("requirements.toml")));
    files
}

/// The folder of the settings that an administrator gives to all users.
fn system_folder() -> PathBuf {
    if !cfg!(windows) {
        return "/etc/codex".into();
    }
    let program_data = std::env::var_os("ProgramData").unwrap_or_else(|| r"C:\ProgramData".into());
    Path::new(&program_data).join("OpenAI").join("Codex")
}

/// The preferences that an administrator has pushed to this Mac for Codex, if there are any.
pub(super) fn managed_preferences() -> Option<PathBuf> {
    let for_all_users = Path::new(MANAGED_PREFERENCES);
    let for_this_user = for_all_users.join(std::env::var_os("USER").unwrap_or_default());
    let files = [&for_this_user, for_all_users].map(|folder| folder.join("com.openai.codex.plist"));
    files
        .into_iter()
        .find(|file| cfg!(target_os = "macos") && file.exists())
}

/// Reads a config file. The layer itself says if the file is missing or broken.
pub fn read_layer(kind: LayerKind, file: &Path) -> Layer {
    read_layer_with(kind, file, read_config)
}

pub(super) fn read_layer_with(
    kind: LayerKind,
    file: &Path,
    read: fn(&Path) -> Result<SettingsTable, Problem>,
) -> Layer {
    let (content, status) = if file.exists() {
        match read(file) {
            Ok(table) => (LayerContent::Read(table), "read"),
            Err(problem) => (LayerContent::Broken(problem), "unreadable"),
        }
    } else {
        (LayerContent::Missing, "missing")
    };
    log::info!("{} layer {}: {status}", kind.name(), file.display());
    Layer { kind, file: Some(file.to_owned()), content }
}

fn read_config(file: &Path) -> Result<SettingsTable, Problem> {
    SettingsTable::from_toml(&file.display().to_string(), &read_as_codex(file)?)
}

/// Codex reads only UTF-8, so a file in another encoding is refused rather than decoded.
pub fn read_as_codex(file: &Path) -> Result<String, Problem> {
    String::from_utf8(read_bytes(file)?)
        .map_err(|_| Problem::in_file(file, "is not UTF-8, which Codex refuses: save it as UTF-8"))
}

pub fn read_catalog(file: &Path) -> Result<Arc<Catalog>, Problem> {
    let name = file.display().to_string();
    let json = Json { name: &name, text: read_as_codex(file)? };
    let catalog: Catalog = json.parse("a model catalog")?;
    log::info!("read {name}: a catalog of {} models", catalog.models.len());
    Ok(Arc::new(catalog))
}
