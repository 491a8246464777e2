//! The settings of one app of an account: `[apps.ID]`, over `[apps._default]`.

use std::collections::BTreeMap;

use crate::engine::config::origin::{Origin, Place, Setting};
use crate::engine::config::reader::SettingsReader;
use crate::engine::config::settings::Settings;
use crate::engine::input::{Layer, ToolEntry};
use crate::engine::release::Feature;
use crate::engine::release::limits::APPS_SERVER;

const DEFAULTS: &str = "_default";
const SWITCH: &str = "true or false";

/// Decides which of an app's tools are on.
#[derive(Clone)]
pub struct AppConfig {
    /// Each table under `tools`, by a tool's name or title, with its `enabled` if it has one.
    tools: BTreeMap<String, Option<Setting<bool>>>,
    default_tools_enabled: Option<Setting<bool>>,
    destructive_enabled: Option<Setting<bool>>,
    open_world_enabled: Option<Setting<bool>>,
}

impl AppConfig {
    pub(super) fn read(id: &str, reader: &mut SettingsReader) -> Self {
        let mut tools = BTreeMap::new();
        for name in reader.settings.keys(&["apps", id, "tools"]) {
            let enabled = reader.read(&["apps", id, "tools", &name, "enabled"], SWITCH);
            tools.insert(name, enabled);
        }
        Self {
            tools,
            default_tools_enabled: reader.read(&["apps", id, "default_tools_enabled"], SWITCH),
            destructive_enabled: own_or_default(id, "destructive_enabled", reader),
            open_world_enabled: own_or_default(id, "open_world_enabled", reader),
        }
    }

    /// The setting that turns this tool off, if one does. A missing annotation counts as destructive or open-world.
    pub fn turning_off(&self, tool: &ToolEntry) -> Option<&Origin> {
        let own_table = self.tools.get(&tool.name).or_else(|| self.tools.get(&tool.title));
        let stated = own_table.and_then(Option::as_ref);
        if let Some(switch) = stated.or(self.default_tools_enabled.as_ref()) {
            return if switch.value { None } else { Some(&switch.origin) };
        }

        for (switch, hint) in [
            (&self.destructive_enabled, tool.hints.destructive),
            (&self.open_world_enabled, tool.hints.open_world),
        ] {
            if let Some(Setting { value: false, origin }) = switch
                && hint != Some(false)
            {
                return Some(origin);
            }
        }
        None
    }
}

fn own_or_default(id: &str, key: &str, reader: &mut SettingsReader) -> Option<Setting<bool>> {
    let own = reader.read(&["apps", id, key], SWITCH);
    own.or_else(|| reader.settings.get(&["apps", DEFAULTS, key]))
}

/// Whether the app is on. An app with a table of its own is on unless that says otherwise, whatever `_default` says.
pub(super) fn read_enabled(id: &str, settings: &Settings) -> Setting<bool> {
    let all_apps = settings.feature(Feature::Apps);
    if !all_apps.value {
        return all_apps;
    }
    if let Some(server @ Setting { value: false, .. }) = settings.get(&["mcp_servers", APPS_SERVER, "enabled"]) {
        return server;
    }

    let path = ["apps", id, "enabled"];
    let stated = if settings.is_set(&["apps", id]) {
        settings.get(&path)
    } else {
        settings.get(&["apps", DEFAULTS, "enabled"])
    };
    stated.unwrap_or_else(|| Setting::by_default(&path, true))
}

/// The administrator's setting that turns the app off, if there is one.
pub(super) fn forbidding(id: &str, requirements: Option<&Layer>) -> Option<Origin> {
    let layer = requirements?;
    let path = ["apps", id, "enabled"];
    if *layer.table()?.get(&path)? != false {
        return None;
    }
    Some(Origin::new(&path, false, Place::in_layer(layer, &path)))
}
