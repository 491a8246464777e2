//! The steps of a calibration, from the probes to the checked profile.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::task::spawn_blocking;

use super::keys::Readings;
use super::lab::Lab;
use super::survey::{Survey, survey};
use super::{behaviour, builtins, history, providers, self_check};
use crate::engine::release::{Calibration, Features, Release};
use crate::io::codex::installed::Codex;
use crate::io::codex::profile_file::ProfileFile;
use crate::io::codex::verify::{Given, measure_harness, refuse_if_machine_overrules};

/// The result of a calibration.
pub struct Calibrated {
    pub release: &'static Release,
    /// The shipped profile that behaves most like this Codex.
    pub base: &'static Release,
    pub calibration: Calibration,
    /// The profile without its `[calibration]` table, as a shipped one is written.
    pub plain_text: String,
    pub duration: Duration,
}

/// Works out the profile of this Codex. Dropping the future ends its processes and removes their folders.
pub async fn calibrate(codex: &Codex, version: &str) -> Result<Calibrated> {
    let started = Instant::now();
    refuse_if_machine_overrules()?;
    let lab = Lab::open(codex, version).await?;
    let (survey, mut readings, of_exec, of_history, providers) = tokio::try_join!(
        survey(&lab),
        behaviour::probe(&lab),
        behaviour::probe_exec(&lab),
        history::probe(&lab),
        providers::probe(&lab),
    )?;
    readings.0.extend(of_exec.0);
    readings.0.extend(of_history.0);
    readings.add(
        "behaviour.unmodelled_features",
        Some(survey.unmodelled_features.clone()),
    );

    let base = most_alike(&readings, &lab.features);
    let mut file = ProfileFile::parse(&base.text)?;
    file.set_version(version);
    file.set("assumed_model", &lab.assumed_model.slug.as_str().into());
    for (key, value) in &readings.0 {
        file.set(key, value);
    }
    file.set_features(&lab.features);
    file.set_models(&lab.catalog.models);
    file.set_providers(&providers);
    let with_tools = spawn_blocking(move || add_tools(file, &survey)).await?;
    let (mut file, mut unexplained) = with_tools?;

    let plain_text = file.text();
    unexplained.extend(self_check::unexplained(&lab, read(&file)?).await?);
    let calibration = Calibration {
        base: base.version.clone(),
        unmeasured: readings.unmeasured(),
        unexplained,
    };
    file.set_calibration(&calibration);
    Ok(Calibrated {
        release: read(&file)?,
        base,
        calibration,
        plain_text,
        duration: started.elapsed(),
    })
}

/// The shipped profile that agrees with most readings, and of two such, the one with more of the same features.
fn most_alike(readings: &Readings, features: &Features) -> &'static Release {
    let distance = |release: &&Release| {
        let other_defaults = release.features.on.symmetric_difference(&features.on).count();
        (readings.distance_from(release), other_defaults)
    };
    Release::known()
        .iter()
        .rev()
        .min_by_key(distance)
        .unwrap_or(Release::newest())
}

/// Adds Codex's own tools to the profile. Also returns one line for each that no rules explain.
fn add_tools(mut file: ProfileFile, survey: &Survey) -> Result<(ProfileFile, Vec<String>)> {
    for (key, is_on) in &survey.defaults {
        // A switch without an entry is off.
        if *is_on
            || Release::known()
                .iter()
                .any(|release| release.defaults.contains_key(key))
        {
            file.set(&format!("defaults.{key}"), &(*is_on).into());
        }
    }
    let draft = read(&file)?;
    let (groups, unexplained) = builtins::learn(survey, draft);
    file.set_builtins(&groups);

    let other_runs = survey.observations.iter().map(|seen| &seen.given);
    let runs: Vec<&Given> = survey.harness_runs.iter().chain(other_runs).collect();
    measure_harness(&mut file, draft, &runs);
    Ok((file, unexplained))
}

fn read(file: &ProfileFile) -> Result<&'static Release> {
    Release::read(&file.text())
        .map_err(anyhow::Error::msg)
        .context("the measured profile is not valid")
}
