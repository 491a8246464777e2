//! Editing a tool's texts in `$EDITOR`, through a temporary file.
//!
//! The file is deleted only once its text is in the draft, or if the user changed nothing. So no failure of the
//! editor, of the encoding or of the form loses what was typed.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::analysis::tune::edit::Form;
use crate::io::file::{decode, read_bytes};
use crate::io::process;
use crate::io::secrets::mask;

const DEFAULT_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };

#[derive(Clone)]
pub struct EditorRequest {
    pub form: Arc<Form>,
    /// The file of an earlier attempt, which the user wants to go on with.
    pub earlier_file: Option<PathBuf>,
}

/// What the editor left in the file.
#[derive(Clone)]
pub struct EditedText {
    pub form: Arc<Form>,
    pub file: PathBuf,
    /// Bytes that are not valid UTF-8 are replacement characters here, and unchanged in the file.
    pub text: String,
    /// Why the text is not used without asking.
    pub problem: Option<String>,
}

impl EditorRequest {
    /// Returns the file to give to the editor, after creating it if this is the first attempt.
    pub fn prepare_file(&self) -> Result<PathBuf> {
        if let Some(file) = &self.earlier_file {
            return Ok(file.clone());
        }
        let mut file = tempfile::Builder::new().prefix("toolscope-").suffix(".md").tempfile()?;
        file.write_all(self.masked_form().as_bytes())?;
        Ok(file.into_temp_path().keep()?)
    }

    /// Reads the file once the editor has ended. `ending` is the result of [`run`].
    pub fn read_back(self, file: PathBuf, ending: Result<()>) -> Result<EditedText> {
        let bytes = read_bytes(&file)?;

        let mut problem = None;
        if let Err(error) = ending {
            if bytes == self.masked_form().as_bytes() {
                std::fs::remove_file(&file).ok();
                return Err(error.context("nothing changed"));
            }
            problem = Some(format!("{error:#}"));
        }

        let text = match decode("the text", &bytes) {
            // A mask over a secret is not an edit of the user's.
            Ok(text) if text == self.masked_form() => self.form.text(),
            Ok(text) => text,
            Err(_) => {
                problem = Some("the text is not UTF-8: save it as UTF-8, or its other characters become �".to_owned());
                String::from_utf8_lossy(&bytes).into_owned()
            }
        };
        Ok(EditedText { form: self.form, file, text, problem })
    }

    fn masked_form(&self) -> String {
        mask::text(&self.form.text()).into_owned()
    }
}

/// Runs the user's editor on the file, and waits for it.
pub fn run(file: &Path) -> Result<()> {
    run_with(|_| vec![file.into()])
}

/// Like [`run`], with the cursor on this line.
pub fn run_at_line(file: &Path, line: usize) -> Result<()> {
    let mut place = OsString::from(file);
    place.push(format!(":{line}"));
    run_with(|program| match program {
        "code" | "code-insiders" | "codium" | "cursor" | "windsurf" => vec!["--goto".into(), place],
        "subl" | "zed" | "hx" | "helix" => vec![place],
        "idea" | "pycharm" | "webstorm" | "rustrover" => vec!["--line".into(), line.to_string().into(), file.into()],
        "notepad" => vec![file.into()],
        _ => vec![format!("+{line}").into(), file.into()],
    })
}

/// `file_arguments` gets the name of the editor's program.
fn run_with(file_arguments: impl FnOnce(&str) -> Vec<OsString>) -> Result<()> {
    let editor = chosen_editor();
    let words = words_of(&editor, cfg!(windows));
    let (program, arguments) = words.split_first().context("$EDITOR is not a command")?;
    let name = Path::new(program).file_stem().unwrap_or_default().to_string_lossy();

    let program = process::program_file(Path::new(program), std::env::var_os("PATH").as_ref(), Path::new("."));
    let status = Command::new(program)
        .args(arguments)
        .args(file_arguments(&name))
        .status()
        .with_context(|| format!("{editor} cannot be run; set $EDITOR"))?;
    ensure!(status.success(), "{editor} {}", process::ending(status));
    Ok(())
}

/// Splits a command as a shell does. On Windows a backslash is part of a path, and escapes nothing.
fn words_of(command: &str, is_windows: bool) -> Vec<String> {
    let escaped = if is_windows {
        command.replace('\\', r"\\")
    } else {
        command.to_owned()
    };
    shlex::split(&escaped).unwrap_or_default()
}

fn chosen_editor() -> String {
    for variable in ["VISUAL", "EDITOR"] {
        if let Ok(editor) = std::env::var(variable)
            && !editor.trim().is_empty()
        {
            return editor;
        }
    }
    DEFAULT_EDITOR.to_owned()
}

#[cfg(test)]
mod tests {
    use super::words_of;

    #[test]
    fn backslashes_stay_in_a_windows_command() {
        let words = words_of(r#""C:\Program Files\ed.exe" -u C:\rc"#, true);
        assert_eq!(words, [r"C:\Program Files\ed.exe", "-u", r"C:\rc"]);
        assert_eq!(words_of(r"my\ ed -w", false), ["my ed", "-w"]);
    }
}
