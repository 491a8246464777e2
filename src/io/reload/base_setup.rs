//! Chooses the release of Codex to follow, before any source is read.

use std::sync::Arc;

use tokio::runtime::Handle;

use crate::engine::input::{CalibrationState, Problem, Setup, SignIn};
use crate::engine::release::{Frontend, Release};
use crate::io::codex::calibrate::{Remembered, Store, calibrate};
use crate::io::codex::find::missing_script_host;
use crate::io::codex::installed::Codex;
use crate::io::load::codex_home::codex_home;
use crate::io::load::inputs::Inputs;
use crate::io::rollout::last_run;

/// An empty setup with the release that was asked for, or else the installed one, or else the newest known.
///
/// This never calibrates. If that is still to be done, the setup says so and has the nearest known release.
pub(super) fn base_setup(inputs: &Inputs) -> Result<Setup, Problem> {
    let mut setup = empty_setup(inputs.requested_release(), inputs)?;
    setup.chosen_frontend = inputs.frontend.or(inputs.usual_frontend);
    if inputs.opens_codex_setup() {
        learn_how_codex_is_run(inputs, &mut setup);
    } else if inputs.ask_codex {
        return Err(Problem::new(
            "--ask-codex",
            "works on your own Codex setup: add --codex",
        ));
    }
    Ok(setup)
}

/// Adds the user's sign-in and their last session. Neither is looked up again when the sources are.
fn learn_how_codex_is_run(inputs: &Inputs, setup: &mut Setup) {
    let home = codex_home();
    // Codex would create a home that does not exist.
    if home.is_dir() {
        setup.sign_in = Handle::current().block_on(inputs.codex.sign_in());
        setup.past_session = last_run(&home, setup.chosen_frontend, setup.release).map(Arc::new);
    }
    // `codex exec` prefers this key to an account, and `codex login status` does not show it.
    let has_api_key = std::env::var("CODEX_API_KEY").is_ok_and(|key| !key.trim().is_empty());
    if has_api_key && setup.frontend() == Frontend::Exec {
        setup.sign_in = SignIn::NoAccount;
    }
}

/// Like [`base_setup`], but waits for a calibration. `announce` is as for [`super::settle`].
pub fn settled_base<T>(inputs: &Inputs, announce: impl FnOnce(&str) -> T) -> Result<Setup, Problem> {
    let base = base_setup(inputs)?;
    if base.installation.calibration != CalibrationState::Pending {
        return Ok(base);
    }
    let _announcement = announce(base.version());
    Ok(Handle::current().block_on(calibrated_base(inputs.codex.clone(), base)))
}

/// The base of the setup that decides what may start. It differs from `base` only on one side of a diff.
pub(super) fn own_base_setup(inputs: &Inputs, base: &Setup) -> Result<Setup, Problem> {
    // Without the Codex setup, the only servers of the user's own are those that their command line spells out.
    if inputs.compared_release.is_none() || !inputs.opens_codex_setup() {
        return Ok(base.clone());
    }
    Ok(Setup {
        chosen_frontend: Some(base.frontend()),
        ..empty_setup(inputs.release.as_deref(), inputs)?
    })
}

/// Calibrates the Codex that `base` waits for, and keeps the result for later runs.
pub(super) async fn calibrated_base(codex: Codex, mut base: Setup) -> Setup {
    let version = base.version().to_owned();
    let store = Store::of(&codex, &version);
    match calibrate(&codex, &version).await {
        Ok(calibrated) => {
            base.follow_calibrated(calibrated.release);
            if let Err(problem) = store.keep(calibrated.release) {
                base.installation.calibration = CalibrationState::NotKept(problem.to_string());
            }
        }
        Err(error) => {
            let reason = format!("{error:#}");
            log::info!("calibration failed: {reason}");
            // If even this cannot be kept, the next run only tries again.
            store.keep_failure(&reason).ok();
            stand_in(&codex, &mut base, CalibrationState::Failed(reason)).await;
        }
    }
    base
}

fn empty_setup(requested: Option<&str>, inputs: &Inputs) -> Result<Setup, Problem> {
    let mut setup = Setup::new(Release::newest());
    match requested {
        Some(version) if Release::nearest(version).is_none() => {
            let message = format!("expected a version of Codex, such as {}", setup.version());
            return Err(Problem::new("--release", message));
        }
        Some(version) => setup.follow_version(version),
        None => Handle::current().block_on(follow_installed_codex(inputs, &mut setup)),
    }
    log::info!(
        "following Codex {} with the profile of {}",
        setup.version(),
        setup.release.version
    );
    Ok(setup)
}

async fn follow_installed_codex(inputs: &Inputs, setup: &mut Setup) {
    let codex = &inputs.codex;
    let Ok(version) = codex.version().await else {
        setup.installation.is_assumed = true;
        return;
    };
    setup.follow_version(&version);
    setup.installation.is_followed = true;
    setup.installation.missing_script_host = missing_script_host(codex);
    if Release::shipped(&version).is_some() {
        return;
    }

    // A build of one's own may have a version that is near no release.
    setup.stands_in_for = Some(version.clone());
    match Store::of(codex, &version).recall() {
        Remembered::Profile(release) => setup.follow_calibrated(release),
        _ if !inputs.may_calibrate => stand_in(codex, setup, CalibrationState::Off).await,
        Remembered::Failure(reason) => stand_in(codex, setup, CalibrationState::Failed(reason)).await,
        Remembered::Nothing => setup.installation.calibration = CalibrationState::Pending,
    }
}

/// Keeps the nearest known release, with the models and the feature defaults of the installed Codex.
async fn stand_in(codex: &Codex, setup: &mut Setup, why: CalibrationState) {
    let (features, catalog) = tokio::join!(codex.features(), codex.catalog());
    setup.features = features;
    setup.catalogs.bundled = catalog;
    setup.installation.calibration = why;
}
