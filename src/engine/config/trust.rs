//! Decides which of a project's folders Codex trusts.

use std::path::Path;

use super::origin::{Origin, Setting};
use super::settings::Settings;
use crate::engine::input::Setup;
use crate::engine::release::Frontend;

/// The values of `sandbox_mode` that let Codex write to the project.
const WRITABLE_SANDBOXES: [&str; 2] = ["workspace-write", "danger-full-access"];

pub(super) struct Trust<'a> {
    setup: &'a Setup,
    /// The settings from outside the project.
    settings: Settings,
    /// The sandbox setting under which `codex exec` trusts an unlisted project, in the releases that do so.
    trusting_sandbox: Option<Origin>,
}

pub(super) enum TrustLevel {
    Trusted,
    /// No entry has the folder, and this sandbox setting makes `codex exec` trust it.
    BySandbox(Origin),
    Untrusted(Origin),
    Unlisted,
}

impl<'a> Trust<'a> {
    /// `is_complete` is false if a config could not be read, which may well list the project as untrusted.
    pub fn new(setup: &'a Setup, settings: Settings, is_complete: bool) -> Self {
        let mut trusting_sandbox = None;
        if setup.release.behaviour.trusts_writable_projects
            && setup.frontend() == Frontend::Exec
            && is_complete
            && let Some(sandbox) = settings.get::<String, _>(&["sandbox_mode"])
            && WRITABLE_SANDBOXES.contains(&sandbox.value.as_str())
        {
            trusting_sandbox = Some(sandbox.origin);
        }
        Self { setup, settings, trusting_sandbox }
    }

    /// The first entry counts: that of the folder, of the project's root, or of the repository's main checkout.
    pub fn level_of(&self, folder: &Path) -> TrustLevel {
        let mut folders = vec![folder, &self.setup.project_root];
        folders.extend(self.setup.repository.as_deref());
        let entry = folders.into_iter().find_map(|folder| self.entry_for(folder));
        match (entry, &self.trusting_sandbox) {
            (Some(level), _) if level.value == "trusted" => TrustLevel::Trusted,
            (Some(level), _) => TrustLevel::Untrusted(level.origin),
            (None, Some(sandbox)) => TrustLevel::BySandbox(sandbox.clone()),
            (None, None) => TrustLevel::Unlisted,
        }
    }

    /// An entry for the real path outranks one for a path through a symbolic link.
    fn entry_for(&self, folder: &Path) -> Option<Setting<String>> {
        let for_real_path = self
            .setup
            .real_paths
            .get(folder)
            .and_then(|real| self.entry_named(real));
        for_real_path.or_else(|| self.entry_named(folder))
    }

    /// On Windows, Codex compares the paths without regard to case. Of several such entries, it takes the one in lower
    /// case, or else the first in alphabetical order.
    fn entry_named(&self, path: &Path) -> Option<Setting<String>> {
        let entry = |key: &str| self.settings.get(&["projects", key, "trust_level"]);
        let path = path.to_string_lossy();
        if !cfg!(windows) {
            return entry(&path);
        }

        let lower_case = path.to_ascii_lowercase();
        let mut keys = self.settings.keys(&["projects"]);
        keys.retain(|key| key.eq_ignore_ascii_case(&path));
        keys.sort_by_key(|key| (*key != lower_case, key.clone()));
        keys.iter().find_map(|key| entry(key))
    }
}
