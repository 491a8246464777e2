//! Chooses the release of Codex to follow, before any source is read.

use std::sync::Arc;

use crate::engine::input::{Problem, Setup, SignIn};
use crate::engine::release::{Frontend, Release};
use crate::io::codex::find::missing_script_host;
use crate::io::codex::installed::Codex;
use crate::io::load::codex_home::codex_home;
use crate::io::load::inputs::Inputs;
use crate::io::rollout::last_run;

/// An empty setup with the release that was asked for, or else the installed one, or else the newest known.
pub fn base_setup(inputs: &Inputs) -> Result<Setup, Problem> {
    let mut setup = empty_setup(inputs.requested_release(), &inputs.codex)?;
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
        setup.sign_in = tokio::runtime::Handle::current().block_on(inputs.codex.sign_in());
        setup.past_session = last_run(&home, setup.chosen_frontend, setup.release).map(Arc::new);
    }
    // `codex exec` prefers this key to an account, and `codex login status` does not show it.
    let has_api_key = std::env::var("CODEX_API_KEY").is_ok_and(|key| !key.trim().is_empty());
    if has_api_key && setup.frontend() == Frontend::Exec {
        setup.sign_in = SignIn::NoAccount;
    }
}

/// The base of the setup that decides what may start. It differs from `base` only on one side of a diff.
pub(super) fn own_base_setup(inputs: &Inputs, base: &Setup) -> Result<Setup, Problem> {
    // Without the Codex setup, the only servers of the user's own are those that their command line spells out.
    if inputs.compared_release.is_none() || !inputs.opens_codex_setup() {
        return Ok(base.clone());
    }
    Ok(Setup {
        chosen_frontend: Some(base.frontend()),
        ..empty_setup(inputs.release.as_deref(), &inputs.codex)?
    })
}

fn empty_setup(requested: Option<&str>, codex: &Codex) -> Result<Setup, Problem> {
    let mut setup = Setup::new(Release::newest());
    if let Some(version) = requested {
        if Release::nearest(version).is_none() {
            let message = format!("expected a version of Codex, such as {}", setup.version());
            return Err(Problem::new("--release", message));
        }
        setup.follow_version(version);
    }

    let is_known_release = requested.is_some() && setup.stands_in_for.is_none();
    if !is_known_release {
        tokio::runtime::Handle::current().block_on(ask_installed_codex(codex, requested, &mut setup));
    }
    log::info!(
        "following Codex {} with the profile of {}",
        setup.version(),
        setup.release.version
    );
    Ok(setup)
}

/// Follows the installed Codex if no version was requested. One that is not a known release is asked for its
/// models and feature defaults.
async fn ask_installed_codex(codex: &Codex, requested: Option<&str>, setup: &mut Setup) {
    let Ok(installed) = codex.version().await else {
        setup.installation.is_assumed = requested.is_none();
        return;
    };
    if requested.is_none() {
        setup.follow_version(&installed);
    }
    if setup.version() == installed {
        setup.installation.is_followed = true;
        setup.installation.missing_script_host = missing_script_host(codex);
    }
    if setup.stands_in_for == Some(installed) {
        let (features, catalog) = tokio::join!(codex.features(), codex.catalog());
        setup.features = features;
        setup.catalogs.bundled = catalog;
    }
}
