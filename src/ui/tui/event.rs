//! Everything that can happen to the explorer, and everything that it can ask for.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::dialog::Dialog;
use super::external_editor::{EditedText, EditorRequest};
use super::preferences::Preferences;
use crate::analysis::tune::edit::Edits;
use crate::analysis::tune::queries::Query;
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::io::codex::verify::{Stage, Verified, VerifyOptions};
use crate::io::load::queries::LoadedQueries;
use crate::io::reload::{Command, Update};
use crate::io::write::edits::Saved;
use crate::ui::report::Role;

/// How long an [`Effect::Later`] waits.
pub const PAUSE: Duration = Duration::from_millis(120);

pub type Job = Box<dyn FnOnce() -> Option<Event> + Send>;
pub type Effects = Vec<Effect>;

pub enum Event {
    Terminal(crossterm::event::Event),
    Workspace(Box<Update>),
    /// A job has left a value in its mailbox.
    Derived,
    Preferences(Box<Preferences>),
    /// `$EDITOR` has ended.
    Edited(EditedText),
    /// These edits were to be saved, with this result.
    Saved(Edits, Saved),
    Exported(Edits, PathBuf),
    PinsRead(LoadedQueries),
    PinsSaved(Vec<Query>, PathBuf),
    /// A job has made items for the history, and a message about them.
    Played(Vec<serde_json::Value>, String),
    Verifying(Stage),
    Verified(Result<Arc<Verified>, String>),
    /// A job has a message for the status line.
    Said(Role, String),
    /// A job has a dialog to open.
    Asked(Dialog),
}

pub enum Effect {
    /// Runs a job on another thread.
    Job(Job),
    /// Runs a job after [`PAUSE`]. By then, the next key may have made it needless.
    Later(Job),
    /// Runs a job on the user's files. Quitting waits for it.
    FileJob(Job),
    Workspace(Command),
    Copy(String),
    /// Gives a tool's texts to `$EDITOR`.
    Edit(EditorRequest),
    /// Opens a file in `$EDITOR` at a line.
    EditLine(PathBuf, usize),
    /// Compares the plan with the installed Codex, and ends any comparison that is still running.
    Verify(Arc<Plan>, VerifyOptions),
    Suspend,
    /// Ends the explorer. The list is empty unless it ends because sources cannot be read.
    Quit(Vec<Problem>),
}

impl Effect {
    pub fn job(work: impl FnOnce() -> Option<Event> + Send + 'static) -> Self {
        Self::Job(Box::new(work))
    }

    /// A job that reads or writes a file. If it fails, a dialog says why.
    pub fn file_job(work: impl FnOnce() -> Result<Event, Problem> + Send + 'static) -> Self {
        Self::FileJob(Box::new(|| match work() {
            Ok(event) => Some(event),
            Err(problem) => Some(Event::Asked(Dialog::failure(problem))),
        }))
    }
}
