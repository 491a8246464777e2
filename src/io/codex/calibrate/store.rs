//! Keeps calibrations in toolscope's cache folder, one file for each binary.
//!
//! Files are replaced atomically, and one that cannot be read counts as absent. Two toolscopes that calibrate at once
//! therefore only do the same work twice.

use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;

use crate::engine::input::Problem;
use crate::engine::release::Release;
use crate::io::codex::installed::Codex;
use crate::io::codex::profile_file::read_stored;
use crate::io::file;
use crate::io::write::output;

/// A failure is remembered for this long, so that a broken Codex does not slow down every command.
const RETRY_AFTER: Duration = Duration::from_secs(60 * 60);
const FAILURE_EXTENSION: &str = "failed";

/// The place of one binary's calibration.
pub struct Store {
    /// This is `None` if the user has no cache folder.
    pub file: Option<PathBuf>,
    version: String,
}

pub enum Remembered {
    Profile(&'static Release),
    /// Why the last attempt failed.
    Failure(String),
    Nothing,
}

impl Store {
    pub fn of(codex: &Codex, version: &str) -> Self {
        let folder = etcetera::choose_base_strategy()
            .ok()
            .map(|base| base.cache_dir().join("toolscope/profiles"));
        let file = folder.map(|folder| folder.join(Self::file_name(&codex.resolved(), version)));
        Self { file, version: version.to_owned() }
    }

    /// The name stands for the binary, its version, and the toolscope that measured it.
    fn file_name(program: &Path, version: &str) -> String {
        let size_and_time = program.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        let identity = format!("{program:?} {size_and_time:?} {}", env!("CARGO_PKG_VERSION"));
        let mut digest = sha1_smol::Sha1::from(identity);
        for release in Release::known() {
            digest.update(release.text.as_bytes());
        }
        format!("{version}-{:.12}.toml", digest.digest().to_string())
    }

    pub fn recall(&self) -> Remembered {
        let Some(profile_file) = &self.file else {
            return Remembered::Nothing;
        };
        // The table `[calibration]` is last and is required, so a file that was cut short cannot be read.
        if let Ok(text) = file::read_text(profile_file)
            && let Ok(release) = read_stored(&text)
            && release.version == self.version
        {
            return Remembered::Profile(release);
        }

        let failure_file = profile_file.with_extension(FAILURE_EXTENSION);
        match file::read_text(&failure_file) {
            Ok(reason) if is_recent(&failure_file) => Remembered::Failure(reason),
            _ => Remembered::Nothing,
        }
    }

    pub fn keep(&self, release: &Release) -> Result<(), Problem> {
        output::write_own(self.path()?, release.text.as_bytes())
    }

    pub fn keep_failure(&self, reason: &str) -> Result<(), Problem> {
        output::write_own(&self.path()?.with_extension(FAILURE_EXTENSION), reason.as_bytes())
    }

    fn path(&self) -> Result<&Path, Problem> {
        self.file
            .as_deref()
            .ok_or_else(|| Problem::new("the cache", "there is no home folder to hold it"))
    }
}

fn is_recent(file: &Path) -> bool {
    let written = file.metadata().and_then(|metadata| metadata.modified());
    written.is_ok_and(|written| written.elapsed().is_ok_and(|age| age < RETRY_AFTER))
}
