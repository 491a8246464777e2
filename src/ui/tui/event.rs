//! Everything that can happen to the explorer, and everything that it can ask for.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::overlays::Dialog;
use super::preferences::Preferences;
use crate::analysis::tune::edit::{Edits, Form};
use crate::analysis::tune::queries::Query;
use crate::engine::input::Problem;
use crate::engine::plan::Plan;
use crate::io::codex::verify::{self, Stage, Verified};
use crate::io::load::queries;
use crate::io::reload::{Command, Update};
use crate::io::write::edits;
use crate::ui::report::Role;

pub enum Event {
    Terminal(crossterm::event::Event),
    Workspace(Box<Update>),
    /// A job has left a value in its mailbox.
    Derived,
    Preferences(Box<Preferences>),
    /// A form, and its text as `$EDITOR` left it.
    Edited(Form, String),
    /// The edits that were to be saved, and what came of that.
    Saved(Edits, edits::Saved),
    Exported(Edits, PathBuf),
    PinsRead(queries::LoadedQueries),
    PinsSaved(Vec<Query>, PathBuf),
    /// Items for the history, and what to say of them.
    Played(Vec<serde_json::Value>, String),
    Verifying(Stage),
    Verified(Result<Arc<Verified>, String>),
    /// For the status line.
    Said(Role, String),
    Asked(Dialog),
}

pub enum Effect {
    /// Work for another thread.
    Job(Job),
    /// The same after [`PAUSE`], by when the next key may have made it needless.
    Later(Job),
    /// Work on the user's files, for which quitting waits.
    FileJob(Job),
    Workspace(Command),
    Copy(String),
    /// Gives a tool's texts to `$EDITOR`.
    Edit(Form),
    /// Ends any run that is under way.
    Verify(Arc<Plan>, verify::VerifyOptions),
    Suspend,
    /// With the sources that could not be read, if that is why.
    Quit(Vec<Problem>),
}

pub const PAUSE: Duration = Duration::from_millis(120);

pub type Job = Box<dyn FnOnce() -> Option<Event> + Send>;
pub type Effects = Vec<Effect>;

impl Effect {
    pub fn job(work: impl FnOnce() -> Option<Event> + Send + 'static) -> Self {
        Self::Job(Box::new(work))
    }

    /// A job that reads or writes a file. If it fails, a dialog says why.
    pub fn file_job(work: impl FnOnce() -> Result<Event, Problem> + Send + 'static) -> Self {
        Self::FileJob(Box::new(|| {
            Some(work().unwrap_or_else(|problem| Event::Asked(Dialog::failure(problem))))
        }))
    }
}
