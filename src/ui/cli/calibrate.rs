//! `toolscope calibrate`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use tokio::runtime::Handle;

use super::force::{Force, suggest_force};
use super::format::Format;
use super::sources::{find_codex, user_settings};
use super::{Console, Outcome};
use crate::analysis::learn::{ProfileChange, changes};
use crate::engine::release::Release;
use crate::io::codex::calibrate::{Calibrated, INHERITED, Store, calibrate};
use crate::io::codex::installed::Codex;
use crate::io::codex::profile_file::ProfileFile;
use crate::io::file;
use crate::io::write::output;
use crate::ui::report::{self, Role};

/// Learn how the installed Codex behaves, by running it offline
///
/// This happens by itself the first time toolscope meets a Codex that is not a known release.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolscope calibrate\n  toolscope calibrate --codex-bin next/codex -o next.toml")]
pub struct Args {
    /// The Codex to run [default: the one on PATH, or else the desktop app's or the IDE extension's]
    #[arg(long, value_name = "PATH")]
    codex_bin: Option<PathBuf>,
    /// Also write the profile to this file, as a shipped one is written
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    force: Force,
}

#[derive(Serialize)]
struct Output<'a> {
    codex: &'a str,
    /// The shipped profile that behaves most like this Codex.
    base: &'a str,
    seconds: f64,
    changes: &'a [ProfileChange],
    /// The keys that no run shows, each with the reason.
    inherited: BTreeMap<&'a str, &'a str>,
    unmeasured: &'a [String],
    unexplained: &'a [String],
    /// Where the profile is kept for later commands.
    file: Option<&'a Path>,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let runtime = Handle::current();
        let codex = find_codex(self.codex_bin.as_ref(), &user_settings())?;
        let version = runtime.block_on(codex.version())?;
        let progress = Console::progress(&format!("Learning how Codex {version} behaves"));
        let calibrated = runtime.block_on(calibrate(&codex, &version))?;
        drop(progress);

        if let Some(path) = &self.output {
            self.write(path, &calibrated)?;
        }
        let kept = keep(&codex, calibrated.release);
        let Calibrated { release, base, calibration, duration, .. } = &calibrated;
        let changes = changes(base, release);
        let json = || Output {
            codex: &version,
            base: &base.version,
            seconds: duration.as_secs_f64(),
            changes: &changes,
            inherited: INHERITED.iter().copied().collect(),
            unmeasured: &calibration.unmeasured,
            unexplained: &calibration.unexplained,
            file: kept.as_deref(),
        };
        let page = || report::calibrate::page(&calibrated, &changes, kept.as_deref());
        self.format.print(json, page)?;
        Ok(if calibration.is_complete() {
            Outcome::Fine
        } else {
            Outcome::Found
        })
    }

    fn write(&self, path: &Path, calibrated: &Calibrated) -> Result<()> {
        let claimed = self.force.output(path).claim(|old_file| {
            let is_profile = file::read_text(old_file).is_ok_and(|text| ProfileFile::parse(&text).is_ok());
            if output::has_content(old_file) && !is_profile {
                return Some("exists and is no release profile".to_owned());
            }
            None
        });
        claimed
            .map_err(suggest_force)?
            .write(calibrated.plain_text.as_bytes())?;
        Ok(())
    }
}

/// Puts the profile into the cache and returns its file. A known release follows its shipped profile, and needs none.
fn keep(codex: &Codex, release: &Release) -> Option<PathBuf> {
    if Release::shipped(&release.version).is_some() {
        return None;
    }
    let store = Store::of(codex, &release.version);
    if let Err(problem) = store.keep(release) {
        Console::note(Role::Warning, &format!("The profile cannot be kept: {problem}"));
        return None;
    }
    store.file
}
