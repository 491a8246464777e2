//! Writing a fix into the right file, and nothing else.

use std::fs;
use std::sync::Arc;

use serde_json::{Value, json};
use toolscope::internals::analysis::fix::whole_setup::setup_fixes;
use toolscope::internals::analysis::what_if::settings_change::SettingsChange;
use toolscope::internals::engine::input::{Layer, LayerKind, Setup};
use toolscope::internals::engine::plan::Plan;
use toolscope::internals::io::load::codex_home::read_layer;
use toolscope::internals::io::write::config::ConfigEdit;

use super::{NEW, setup, tool};
use crate::support::Sandbox;

const USER_CONFIG: &str = "home/.codex/config.toml";
const PROJECT_CONFIG: &str = "shop/.codex/config.toml";

/// A setup with the saved server `kiln`, and with the user's config as it is in the sandbox.
fn user_setup(sandbox: &Sandbox) -> Setup {
    let user = read_layer(LayerKind::User, &sandbox.path(USER_CONFIG));
    Setup {
        layers: vec![Arc::new(user)],
        ..setup(NEW, "", &[tool("fire"), tool("glaze")])
    }
}

fn prepare(setup: Setup, key: &str, value: Value) -> Result<ConfigEdit, String> {
    let plan = Plan::new(setup);
    let change = SettingsChange::set(&plan.config, &key.split('.').collect::<Vec<_>>(), value);
    ConfigEdit::prepare(&plan, &change).map_err(|problem| problem.to_string())
}

/// The message with which setting a value is refused.
#[track_caller]
fn refusal(setup: Setup, key: &str, value: Value) -> String {
    prepare(setup, key, value).err().unwrap()
}

/// Sets a value in a user's config that holds `before`, and expects `after` there.
#[track_caller]
fn check(before: &str, key: &str, value: Value, after: &str) {
    let sandbox = Sandbox::new();
    sandbox.write(USER_CONFIG, before);
    let edit = prepare(user_setup(&sandbox), key, value).unwrap();
    edit.write().unwrap();
    assert_eq!(sandbox.read(USER_CONFIG), after);
}

#[test]
fn comments_layout_and_line_endings_stay() {
    let off = "[mcp_servers.kiln] # hot\ncommand='k'\nenabled  = false # for now\n";
    let enabled = "mcp_servers.kiln.enabled";
    check(off, enabled, json!(true), &off.replace("false", "true"));
    let windows = format!("\u{feff}# mine\n{}", off.replace('\n', "\r\n"));
    check(
        &windows,
        "mcp_servers.kiln.required",
        json!(true),
        &format!("{windows}required = true\r\n"),
    );
    check(off, "model", json!("m"), &format!("model = \"m\"\n{off}"));
    check(
        "model = 'm'",
        "features.goals",
        json!(false),
        "model = 'm'\n\n[features]\ngoals = false\n",
    );
    let inline = "mcp_servers = { kiln = { command = 'k', enabled = false } }\n";
    check(inline, enabled, json!(true), &inline.replace("false", "true"));
    let dotted = "mcp_servers.kiln.command = 'k'\n";
    check(
        dotted,
        enabled,
        json!(true),
        &format!("{dotted}mcp_servers.kiln.enabled = true\n"),
    );
}

#[test]
fn a_list_is_changed_in_place() {
    let key = "mcp_servers.kiln.disabled_tools";
    let config = |list: &str| format!("[mcp_servers.kiln]\ncommand = 'k'\ndisabled_tools = {list}\n");
    check(
        &config("['a', 'b'] # two"),
        key,
        json!(["b", "c"]),
        &config("['b', \"c\"] # two"),
    );
    let tall = config("[\n  'a', # first\n  'b', # second\n  'c', # third\n]");
    check(
        &tall,
        key,
        json!(["a", "c"]),
        &config("[\n  'a', # first\n  'c', # third\n]"),
    );
    check(
        &tall,
        key,
        json!(["a", "b"]),
        &config("[\n  'a', # first\n  'b', # second\n]"),
    );
    check(
        &tall,
        key,
        json!(["a", "b", "c", "d"]),
        &tall.replace("third\n", "third\n  \"d\",\n"),
    );
}

#[test]
fn a_switch_that_gains_an_option_stays_on() {
    let key = "features.code_mode.excluded_tool_namespaces";
    let after = "[features]\ncode_mode = { enabled = true, excluded_tool_namespaces = [] } # on\n";
    check("[features]\ncode_mode = true # on\n", key, json!([]), after);
}

#[test]
fn a_setting_goes_to_the_layer_that_has_the_last_word() {
    let sandbox = Sandbox::new();
    let trust = format!(
        "projects.{:?}.trust_level = 'trusted'\nmcp_servers.kiln.command = 'k'",
        sandbox.path("shop")
    );
    sandbox.write(USER_CONFIG, trust);
    sandbox.write(
        PROJECT_CONFIG,
        "web_search = 'disabled'\nmcp_servers.wheel.command = 'w'",
    );
    let mut setup = user_setup(&sandbox);
    setup
        .layers
        .push(Arc::new(read_layer(LayerKind::Project, &sandbox.path(PROJECT_CONFIG))));

    let cases = [
        ("web_search", json!("live"), PROJECT_CONFIG),
        ("mcp_servers.wheel.required", json!(true), PROJECT_CONFIG),
        ("mcp_servers.kiln.required", json!(true), USER_CONFIG),
        ("model", json!("m"), USER_CONFIG),
    ];
    for (key, value, file) in cases {
        let edit = prepare(setup.clone(), key, value).unwrap();
        assert_eq!(edit.files().collect::<Vec<_>>(), [sandbox.path(file)], "{key}");
    }
}

#[test]
fn a_setting_that_no_file_can_take_is_refused() {
    let sandbox = Sandbox::new();
    let mut setup = user_setup(&sandbox);
    let message = refusal(setup.clone(), "mcp_servers.kiln.required", json!(true));
    assert!(message.contains("copy the TOML"), "{message}");

    let command_line = Layer::from_settings(LayerKind::CommandLine, &["model=m"]).unwrap();
    setup.layers.push(Arc::new(command_line));
    let message = refusal(setup, "model", json!("n"));
    assert!(message.starts_with("command line: has the last word"), "{message}");
}

#[test]
fn a_missing_file_is_made_and_a_changed_one_is_left_alone() {
    let sandbox = Sandbox::new();
    let setup = user_setup(&sandbox);
    let edit = prepare(setup.clone(), "model", json!("m")).unwrap();
    edit.write().unwrap();
    assert_eq!(sandbox.read(USER_CONFIG), "model = \"m\"\n");

    sandbox.write(USER_CONFIG, "# typed meanwhile\n");
    assert!(edit.write().unwrap_err().message.contains("has changed"));
    assert!(refusal(setup, "model", json!("m")).contains("has changed"));
    assert_eq!(sandbox.read(USER_CONFIG), "# typed meanwhile\n");
}

#[test]
fn a_read_only_config_is_refused() {
    let sandbox = Sandbox::new();
    let path = sandbox.write(USER_CONFIG, "# managed\n").path(USER_CONFIG);
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();

    let edit = prepare(user_setup(&sandbox), "model", json!("m")).unwrap();
    assert!(edit.write().unwrap_err().message.contains("is read-only"));
    assert_eq!(sandbox.read(USER_CONFIG), "# managed\n");
}

const CONFIG_WITH_SECRETS: &str =
    "[mcp_servers]\nkiln = { command = 'k', args = ['hunter2'], env = { A = 'hunter2' } } # hunter2\n";

#[test]
fn the_diff_shows_the_setting_and_not_the_line_that_it_is_on() {
    let sandbox = Sandbox::new();
    sandbox.write(USER_CONFIG, CONFIG_WITH_SECRETS);
    let diff = prepare(user_setup(&sandbox), "mcp_servers.kiln.enabled", json!(true))
        .unwrap()
        .diff();
    assert!(
        diff.ends_with("@@ line 2 @@\n [mcp_servers.kiln]\n+enabled = true\n"),
        "{diff}"
    );
}

#[test]
fn promoting_a_tool_copies_the_secrets_and_the_diff_shows_none() {
    let sandbox = Sandbox::new();
    sandbox.write(USER_CONFIG, CONFIG_WITH_SECRETS);
    let plan = Plan::new(user_setup(&sandbox));
    let fixes = setup_fixes(&plan, &[plan.position("kiln/fire").unwrap()]);
    let promotion = fixes.iter().find(|fix| fix.change.twin.is_some()).unwrap();

    let edit = ConfigEdit::prepare(&plan, &promotion.change).unwrap();
    let diff = edit.diff();
    assert!(diff.contains("+env = …") && !diff.contains("hunter2"), "{diff}");

    edit.write().unwrap();
    let servers = Plan::new(user_setup(&sandbox)).config.servers;
    assert!(servers["kiln_hot"].launch == servers["kiln"].launch);
    assert_eq!(servers["kiln_hot"].enabled_tools.as_ref().unwrap().value, ["fire"]);
}
