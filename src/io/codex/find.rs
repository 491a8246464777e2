//! Finds the user's Codex, and tells whether its installation is whole.
//!
//! Only the user's flags, settings and own folders are searched. No project and no source can name the program.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use super::installed::Codex;

const PROGRAM: &str = "codex";
/// The program that runs the model's scripts. Codex looks for it beside itself.
const SCRIPT_HOST: &str = "codex-code-mode-host";
/// Codex is far larger than this, and a launcher or a wrapper script is far smaller.
const MIN_BINARY_BYTES: u64 = 20 << 20;

const MACOS_APPS: [&str; 2] = ["ChatGPT.app", "Codex.app"];
const EDITOR_FOLDERS: [&str; 3] = [".vscode", ".vscode-server", ".cursor"];
const EXTENSION_PREFIX: &str = "openai.chatgpt-";

/// The Codex that the user chose, or else the one on `PATH`, or else the desktop app's or the IDE extension's.
///
/// If there is none, the result fails to run with a message that says what to do.
pub fn find(chosen: Option<&Path>) -> Codex {
    let found = match chosen {
        Some(name) if name.components().count() == 1 => on_path(name).unwrap_or_else(|| name.to_owned()),
        Some(path) => std::path::absolute(path).unwrap_or_else(|_| path.to_owned()),
        None => on_path(Path::new(PROGRAM))
            .or_else(in_desktop_app)
            .or_else(in_ide_extension)
            .unwrap_or_else(|| PROGRAM.into()),
    };
    Codex(found.into())
}

fn on_path(name: &Path) -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    // A relative entry would find a project's own file, and the program in WindowsApps opens a window.
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute() && !is_in_windows_apps(folder));
    let safe_path = std::env::join_paths(folders).ok()?;
    which::which_in_global(name, Some(safe_path)).ok()?.next()
}

fn is_in_windows_apps(folder: &Path) -> bool {
    folder.iter().any(|part| part.eq_ignore_ascii_case("WindowsApps"))
}

fn in_desktop_app() -> Option<PathBuf> {
    let mut copies = Vec::new();
    for app in MACOS_APPS {
        copies.push(Path::new("/Applications").join(app).join("Contents/Resources/codex"));
    }
    if let Some(local_data) = std::env::var_os("LOCALAPPDATA") {
        for version in children(&Path::new(&local_data).join("OpenAI/Codex/bin")) {
            copies.push(version.join(program_file(PROGRAM)));
        }
    }
    newest(copies)
}

fn in_ide_extension() -> Option<PathBuf> {
    let home = std::env::home_dir()?;
    let mut copies = Vec::new();
    for editor in EDITOR_FOLDERS {
        for extension in children(&home.join(editor).join("extensions")) {
            if !file_name(&extension).starts_with(EXTENSION_PREFIX) {
                continue;
            }
            for platform in children(&extension.join("bin")) {
                if is_for_this_system(&file_name(&platform)) {
                    copies.push(platform.join(program_file(PROGRAM)));
                }
            }
        }
    }
    newest(copies)
}

/// An extension may hold a folder for each of several systems, with names such as `linux-x86_64`.
fn is_for_this_system(platform: &str) -> bool {
    let other_systems: &[&str] = match std::env::consts::OS {
        "macos" => &["linux", "windows"],
        "windows" => &["linux", "macos", "darwin"],
        _ => &["windows", "macos", "darwin"],
    };
    !other_systems.iter().any(|system| platform.contains(system))
}

/// Of the copies that exist, the one with the highest numbers in its path, where updates leave their versions.
fn newest(copies: Vec<PathBuf>) -> Option<PathBuf> {
    let existing = copies.into_iter().filter(|copy| copy.is_absolute() && copy.is_file());
    existing.max_by_key(|copy| numbers_in(&copy.to_string_lossy()))
}

fn numbers_in(text: &str) -> Vec<u64> {
    let digit_runs = text.split(|c: char| !c.is_ascii_digit());
    digit_runs.filter_map(|digits| digits.parse().ok()).collect()
}

/// Where Codex would look for its script host and not find it.
///
/// This is `None` if the host is there, and also behind a wrapper, where toolscope cannot see Codex's own folder.
pub fn missing_script_host(codex: &Codex) -> Option<PathBuf> {
    let binary = native_binary(Path::new(&codex.0))?;
    let host = binary.with_file_name(program_file(SCRIPT_HOST));
    let packaged_host = binary
        .parent()?
        .with_file_name("codex-resources")
        .join(program_file(SCRIPT_HOST));
    if host.exists() || packaged_host.exists() {
        None
    } else {
        Some(host)
    }
}

/// Codex's own executable, behind any links and behind npm's launcher.
fn native_binary(program: &Path) -> Option<PathBuf> {
    let real = dunce::canonicalize(program).ok()?;
    if is_native_binary(&real) {
        return Some(real);
    }
    let package = match file_name(&real).to_lowercase().as_str() {
        "codex.js" => real.parent()?.parent()?.to_owned(),
        "codex.cmd" => real.with_file_name("node_modules").join("@openai/codex"),
        _ => return None,
    };

    // npm puts the platform's package inside the launcher's package, or beside it.
    let mut packages = children(&package.join("node_modules/@openai"));
    packages.extend(children(package.parent()?));
    for candidate in packages {
        for platform in children(&candidate.join("vendor")) {
            let binary = platform.join("bin").join(program_file(PROGRAM));
            if is_native_binary(&binary) {
                return Some(binary);
            }
        }
    }
    None
}

fn is_native_binary(file: &Path) -> bool {
    let is_large = file.metadata().is_ok_and(|metadata| metadata.len() >= MIN_BINARY_BYTES);
    is_large && file_name(file).starts_with(PROGRAM)
}

fn children(folder: &Path) -> Vec<PathBuf> {
    match fs::read_dir(folder) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(_) => Vec::new(),
    }
}

fn program_file(name: &str) -> String {
    format!("{name}{EXE_SUFFIX}")
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
