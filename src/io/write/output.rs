//! The one place that writes files.
//!
//! - A regular file is replaced in one step, so that a reader or a crash never sees half of it.
//! - A symbolic link stays a link, even if its target does not exist yet.
//! - A FIFO or a device is written to, and never replaced.
//! - A read-only file is refused.
//!
//! There are three kinds of write: to an [`Output`] that the user named, an [`update`] of a file that the caller has
//! just read, and a write to one of toolscope's [own files](write_own).

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::engine::input::Problem;
use crate::io::file::cause;

/// Linux follows no more links than this either.
const MAX_LINKS: usize = 40;

/// Which existing files an [`Output`] may replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overwrite {
    /// Only a file that is empty, or that is an earlier output of the same kind.
    SameKind,
    /// Any file: the user passed `--force`, or confirmed in the explorer.
    Anything,
}

/// Who may read a written file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    /// A new file follows the umask, and a replaced file keeps its permissions.
    Usual,
    OwnerOnly,
}

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    /// The file holds something that would be lost. The write would work with [`Overwrite::Anything`].
    #[error(transparent)]
    Occupied(Problem),
    #[error(transparent)]
    Failed(#[from] Problem),
}

/// A file that the user named as the place for a result.
#[derive(Clone, Debug)]
pub struct Output {
    pub path: PathBuf,
    pub overwrite: Overwrite,
}

impl Output {
    pub fn new(path: impl Into<PathBuf>, overwrite: Overwrite) -> Self {
        Self { path: path.into(), overwrite }
    }

    /// Checks that the file can be written, and that nothing is lost by it.
    ///
    /// `objection` says why the present content has to stay, or returns `None` for an earlier output of the same
    /// kind. It is asked only about a regular file that is not empty.
    pub fn claim(&self, objection: impl FnOnce(&Path) -> Option<String>) -> Result<Destination, OutputError> {
        let destination = Destination::find(&self.path)?;
        if self.overwrite == Overwrite::SameKind
            && has_content(&self.path)
            && let Some(reason) = objection(&self.path)
        {
            return Err(OutputError::Occupied(Problem::in_file(&self.path, reason)));
        }
        Ok(destination)
    }
}

/// Replaces a user's file with a changed version of what the caller has just read from it, or creates it.
pub fn update(path: &Path, bytes: &[u8]) -> Result<(), Problem> {
    Destination::find(path)?.write(bytes)
}

/// Writes a cache, state or recovery file of toolscope's own, and makes its folder. Only the user may read it.
pub fn write_own(path: &Path, bytes: &[u8]) -> Result<(), Problem> {
    make_folder_for(path)?;
    Destination::find(path)?.write_with(Readers::OwnerOnly, |out| out.write_all(bytes))
}

/// Makes the folder that `file` is to be in, along with any missing folders above it.
pub fn make_folder_for(file: &Path) -> Result<(), Problem> {
    let Some(folder) = file.parent() else {
        return Ok(());
    };
    fs::create_dir_all(folder)
        .map_err(|error| Problem::in_file(folder, format!("this folder cannot be made: {}", cause(&error))))
}

/// Whether `path` is a regular file that is not empty. Reading any other kind of file could block, or use it up.
pub fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
}

/// A place that has been found fit for writing.
pub struct Destination {
    /// The path as the user gave it.
    path: PathBuf,
    target: WriteTarget,
}

enum WriteTarget {
    /// The regular file at the end of any links. It may not exist yet.
    File(PathBuf),
    /// A FIFO or a device.
    Stream,
}

impl Destination {
    pub(super) fn find(path: &Path) -> Result<Self, Problem> {
        let target = match path.metadata() {
            Ok(metadata) => existing_target(path, &metadata)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => new_target(path)?,
            Err(error) => return Err(unwritable(path, &error)),
        };
        Ok(Self { path: path.to_owned(), target })
    }

    pub fn is_stream(&self) -> bool {
        matches!(self.target, WriteTarget::Stream)
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), Problem> {
        self.write_with(Readers::Usual, |out| out.write_all(bytes))
    }

    /// Writes content that may be too large for memory. If `fill` fails, a regular file stays as it was.
    pub fn write_with(
        &self,
        readers: Readers,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Problem> {
        let written = match &self.target {
            WriteTarget::File(file) => replace_file(file, readers, fill),
            WriteTarget::Stream => write_stream(&self.path, fill),
        };
        written.map_err(|error| unwritable(&self.path, &error))?;
        log::info!("wrote {}", self.path.display());
        Ok(())
    }
}

fn existing_target(path: &Path, metadata: &fs::Metadata) -> Result<WriteTarget, Problem> {
    if metadata.is_dir() {
        return Err(Problem::in_file(path, "is a folder, not a plain file: name a file"));
    }
    if !metadata.is_file() {
        return Ok(WriteTarget::Stream);
    }

    // Replacing a file needs permission only for its folder, so the file's own permissions have to be checked here.
    let is_denied = File::options()
        .append(true)
        .open(path)
        .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied);
    if is_denied || metadata.permissions().readonly() {
        let message = "is read-only, so it was not changed: make it writable, or choose another file";
        return Err(Problem::in_file(path, message));
    }

    match dunce::canonicalize(path) {
        Ok(file) => Ok(WriteTarget::File(file)),
        // A path such as /dev/fd/3 can lead to an open file that has no name to replace.
        Err(_) => Ok(WriteTarget::Stream),
    }
}

/// Where to create the file for a path that does not exist, or that is a link to nothing.
fn new_target(path: &Path) -> Result<WriteTarget, Problem> {
    let mut file = std::path::absolute(path).map_err(|error| unwritable(path, &error))?;
    for _ in 0..MAX_LINKS {
        let Ok(link_target) = file.read_link() else {
            break;
        };
        file.pop();
        file.push(link_target);
    }

    let names_a_folder = file.to_string_lossy().ends_with(std::path::is_separator);
    if names_a_folder || !file.parent().is_some_and(Path::is_dir) {
        return Err(Problem::in_file(path, "cannot be written: its folder does not exist"));
    }
    Ok(WriteTarget::File(file))
}

fn replace_file(path: &Path, readers: Readers, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    #[cfg_attr(not(unix), expect(unused_mut, reason = "only Unix has modes"))]
    let mut options = atomic_write_file::OpenOptions::new();
    if readers == Readers::OwnerOnly {
        #[cfg(unix)]
        {
            use std::os::unix::fs::OpenOptionsExt as _;

            use atomic_write_file::unix::OpenOptionsExt as _;
            options.preserve_mode(false).mode(0o600);
        }
    }
    let mut file = BufWriter::new(options.open(path)?);
    fill(&mut file)?;
    file.into_inner()?.commit()
}

fn write_stream(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut stream = BufWriter::new(File::options().write(true).truncate(true).open(path)?);
    fill(&mut stream)?;
    stream.flush()
}

fn unwritable(path: &Path, error: &io::Error) -> Problem {
    Problem::in_file(path, format!("cannot be written: {}", cause(error)))
}
