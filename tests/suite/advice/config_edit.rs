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

const USER: (LayerKind, &str) = (LayerKind::User, "home/.codex/config.toml");
const PROJECT: (LayerKind, &str) = (LayerKind::Project, "shop/.codex/config.toml");

fn read(sandbox: &Sandbox, layers: &[(LayerKind, &str)]) -> Setup {
    let layers = layers
        .iter()
        .map(|(kind, file)| Arc::new(read_layer(*kind, &sandbox.path(file))))
        .collect();
    Setup {
        layers,
        ..setup(NEW, "", &[tool("fire"), tool("glaze")])
    }
}

fn prepare(setup: Setup, key: &str, value: Value) -> Result<ConfigEdit, String> {
    let plan = Plan::new(setup);
    let change = SettingsChange::set(&plan.config, &key.split('.').collect::<Vec<_>>(), value);
    ConfigEdit::prepare(&plan, &change).map_err(|problem| problem.to_string())
}

#[track_caller]
fn check(before: &str, key: &str, value: Value, after: &str) {
    let sandbox = Sandbox::new();
    prepare(read(sandbox.write(USER.1, before), &[USER]), key, value)
        .unwrap()
        .write()
        .unwrap();
    assert_eq!(fs::read_to_string(sandbox.path(USER.1)).unwrap(), after);
}

#[test]
fn comments_layout_and_line_endings_stay() {
    let (off, on) = (
        "[mcp_servers.kiln] # hot\ncommand='k'\nenabled  = false # for now\n",
        "mcp_servers.kiln.enabled",
    );
    check(off, on, json!(true), &off.replace("false", "true"));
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
    check(inline, on, json!(true), &inline.replace("false", "true"));
    let dotted = "mcp_servers.kiln.command = 'k'\n";
    check(
        dotted,
        on,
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
    sandbox
        .write(USER.1, trust)
        .write(PROJECT.1, "web_search = 'disabled'\nmcp_servers.wheel.command = 'w'");
    let home = |key, value| {
        prepare(read(&sandbox, &[USER, PROJECT]), key, value)
            .unwrap()
            .files()
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(home("web_search", json!("live")), sandbox.path(PROJECT.1));
    assert_eq!(home("mcp_servers.wheel.required", json!(true)), sandbox.path(PROJECT.1));
    assert_eq!(home("mcp_servers.kiln.required", json!(true)), sandbox.path(USER.1));
    assert_eq!(home("model", json!("m")), sandbox.path(USER.1));
}

#[test]
fn what_no_file_can_carry_is_refused() {
    let sandbox = Sandbox::new();
    let mut setup = read(&sandbox, &[USER]);
    let refusal = prepare(setup.clone(), "mcp_servers.kiln.required", json!(true))
        .err()
        .unwrap();
    assert!(refusal.contains("copy the TOML"), "{refusal}");
    setup.layers.push(Arc::new(
        Layer::from_settings(LayerKind::CommandLine, &["model=m"]).unwrap(),
    ));
    assert!(
        prepare(setup, "model", json!("n"))
            .err()
            .unwrap()
            .starts_with("command line: has the last word")
    );
}

#[test]
fn a_missing_file_is_made_and_a_changed_one_is_left_alone() {
    let sandbox = Sandbox::new();
    let setup = read(&sandbox, &[USER]);
    let edit = prepare(setup.clone(), "model", json!("m")).unwrap();
    edit.write().unwrap();
    assert_eq!(fs::read_to_string(sandbox.path(USER.1)).unwrap(), "model = \"m\"\n");
    sandbox.write(USER.1, "# typed meanwhile\n");
    assert!(edit.write().unwrap_err().message.contains("has changed"));
    assert!(
        prepare(setup, "model", json!("m"))
            .err()
            .unwrap()
            .contains("has changed")
    );
    assert_eq!(fs::read_to_string(sandbox.path(USER.1)).unwrap(), "# typed meanwhile\n");
}

#[test]
fn a_pin_copies_the_secrets_and_the_diff_shows_none() {
    let sandbox = Sandbox::new();
    sandbox.write(
        USER.1,
        "[mcp_servers]\nkiln = { command = 'k', args = ['hunter2'], env = { A = 'hunter2' } } # hunter2\n",
    );
    let plan = Plan::new(read(&sandbox, &[USER]));
    let pin = setup_fixes(&plan, &[plan.position("kiln/fire").unwrap()])
        .into_iter()
        .find(|remedy| remedy.change.twin.is_some());
    let edit = ConfigEdit::prepare(&plan, &pin.unwrap().change).unwrap();
    let beside = prepare(plan.setup.clone(), "mcp_servers.kiln.enabled", json!(true)).unwrap();
    assert!(
        beside
            .diff()
            .ends_with("@@ line 2 @@\n [mcp_servers.kiln]\n+enabled = true\n"),
        "{}",
        beside.diff()
    );
    assert!(
        edit.diff().contains("+env = …") && !edit.diff().contains("hunter2"),
        "{}",
        edit.diff()
    );

    edit.write().unwrap();
    let servers = Plan::new(read(&sandbox, &[USER])).config.servers;
    assert!(servers["kiln_hot"].launch == servers["kiln"].launch);
    assert_eq!(servers["kiln_hot"].enabled_tools.as_ref().unwrap().value, ["fire"]);
}
