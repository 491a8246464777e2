//! The user's own Codex setup: layers, trust, plugins and catalogs.

use serde_json::{Value, json};
use toolscope::internals::engine::config::Config;
use toolscope::internals::engine::input::Setup;
use toolscope::internals::engine::plan::WhatIf;
use toolscope::internals::engine::release::Release;

use crate::support::Sandbox;

const USER: &str = "home/.codex/config.toml";
const LIST: &str =
    r#"{"tools": [{"name": "fire", "description": "Heat", "inputSchema": {}}, {"name": "cool", "inputSchema": {}}]}"#;

/// The config of a server that lists the tools of `LIST`.
fn server(sandbox: &Sandbox, name: &str) -> String {
    sandbox.write("kiln.json", LIST);
    format!(
        "[mcp_servers.{name}]\ncommand = 'toolscope'\nargs = ['serve', '{}']\n",
        sandbox.path("kiln.json").display()
    )
}

fn trust(sandbox: &Sandbox, folder: &str, level: &str) -> String {
    format!(
        "[projects.'{}']\ntrust_level = '{level}'\n",
        sandbox.path(folder).display()
    )
}

/// The MCP tools that the model can reach.
fn reachable(plan: &Value) -> Vec<&str> {
    let mut ids = Vec::new();
    for row in plan["registry"].as_array().unwrap() {
        let id = row["id"].as_str().unwrap();
        let is_mcp_tool = id.contains('/');
        if is_mcp_tool && row["reach"] != "unreachable" {
            ids.push(id);
        }
    }
    ids
}

fn catalog(slug: &str) -> String {
    json!({"models": [{"slug": slug, "priority": 0, "visibility": "list", "supports_search_tool": true}]}).to_string()
}

#[test]
fn a_later_layer_wins() {
    let sandbox = Sandbox::new();
    sandbox.write(USER, format!("model = 'user'\n{}", trust(&sandbox, "app", "trusted")));
    sandbox.write("home/.codex/fast.config.toml", "model = 'profile'");
    sandbox.write("app/.git/HEAD", "");
    sandbox.write("app/.codex/config.toml", "model = 'root'");
    sandbox.write("app/web/.codex/config.toml", "model = 'inner'");

    let model = |args: &[&str]| sandbox.json(args)["model"].take();
    assert_eq!(model(&["plan"]), "user");
    assert_eq!(model(&["plan", "-p", "fast"]), "profile");
    assert_eq!(model(&["plan", "-p", "fast", "-C", "app"]), "root");
    assert_eq!(model(&["plan", "-C", "app/web"]), "inner");
    assert_eq!(model(&["plan", "-C", "app", "-m", "flag"]), "flag");
}

#[test]
fn tables_merge_key_by_key_and_each_value_keeps_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write(USER, server(&sandbox, "kiln") + &trust(&sandbox, "app", "trusted"));
    sandbox.write(
        "app/.codex/config.toml",
        "# Too hot.\n[mcp_servers.kiln]\ndisabled_tools = ['fire']\n",
    );
    assert_eq!(reachable(&sandbox.json(&["plan", "-C", "app"])), ["kiln/cool"]);

    let why = sandbox.run(&["why", "fire", "-C", "app"]);
    assert!(why.stdout.contains("app/.codex/config.toml:3"), "{why:?}");
}

#[test]
fn an_untrusted_project_is_skipped_and_its_servers_never_start() {
    let sandbox = Sandbox::new();
    sandbox.write(
        USER,
        trust(&sandbox, "app/web", "untrusted") + &trust(&sandbox, "app", "trusted"),
    );
    sandbox.write("app/.git/HEAD", "");
    let marker = sandbox.path("started");
    sandbox.write(
        "app/web/.codex/config.toml",
        format!("[mcp_servers.spy]\ncommand = 'touch'\nargs = ['{}']", marker.display()),
    );
    sandbox.write("app/web/ui/.codex/config.toml", server(&sandbox, "kiln"));

    let plan = sandbox.json(&["plan", "-C", "app/web/ui", "--start-servers"]);
    assert_eq!(reachable(&plan), ["kiln/cool", "kiln/fire"]);
    assert!(!marker.exists());
    assert!(
        plan["notices"][0].as_str().unwrap().contains("app/web is not trusted"),
        "{plan}"
    );
}

#[test]
fn a_plugin_brings_the_servers_of_its_highest_version() {
    let sandbox = Sandbox::new();
    sandbox.write(
        USER,
        "model = 'gpt-5.5'\n[plugins.'pottery@market']\nmcp_servers.kiln.enabled_tools = ['fire']",
    );
    for (version, name) in [("1.2.0", "old"), ("1.10.0", "kiln")] {
        let root = format!("home/.codex/plugins/cache/market/pottery/{version}");
        let servers =
            json!({"mcpServers": {name: {"command": "toolscope", "args": ["serve", "list.json"], "cwd": "."}}});
        sandbox.write(&format!("{root}/.codex-plugin/plugin.json"), r#"{"name": "pottery"}"#);
        sandbox
            .write(&format!("{root}/.mcp.json"), servers.to_string())
            .write(&format!("{root}/list.json"), LIST);
    }
    assert_eq!(reachable(&sandbox.json(&["plan"])), ["kiln/fire"]);
    let found = sandbox.json(&["search", "pottery"]);
    assert_eq!(
        found["tools"][0]["tools"][0]["description"],
        "Heat. This tool is part of plugin `pottery`."
    );
    assert!(reachable(&sandbox.json(&["plan", "--disable", "plugins"])).is_empty());
}

#[test]
fn a_chosen_catalog_wins_over_the_cached_one_which_wins_over_the_bundled_one() {
    let sandbox = Sandbox::new();
    let model = || sandbox.json(&["plan"])["model"].take();
    sandbox.write(USER, "");
    assert_eq!(model(), "gpt-6.3-astra");
    sandbox.write("home/.codex/models_cache.json", catalog("cached"));
    assert_eq!(model(), "cached");
    sandbox
        .write(USER, "model_catalog_json = 'own.json'")
        .write("home/.codex/own.json", catalog("chosen"));
    assert_eq!(model(), "chosen");
}

#[test]
fn a_config_that_codex_refuses_is_reported_with_its_line() {
    let sandbox = Sandbox::new();
    let refusals = [
        ("\nmodel = ", "config.toml:2:9: not valid TOML"),
        ("\nweb_search = 'yes'", "config.toml:2:"),
        ("profile = 'fast'", "config.toml:1:"),
        ("[mcp_servers.kiln]\nenabled = false", "invalid transport"),
        (
            "[mcp_servers.kiln]\ncommand = 'false'\nenabled = 'no'",
            "config.toml:3:",
        ),
        ("model_provider = 'nowhere'", "config.toml:1: `model_provider`"),
    ];
    for (text, words) in refusals {
        let run = sandbox.write(USER, text).run(&["plan"]);
        run.failed_with("Codex refuses this config");
        run.failed_with(words);
    }
    let utf16: Vec<u8> = "\u{feff}model = 'm'"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    sandbox
        .write(USER, utf16)
        .run(&["plan"])
        .failed_with("is not UTF-8, which Codex refuses");
}

#[test]
fn a_config_given_by_name_starts_nothing_without_consent() {
    let sandbox = Sandbox::new();
    sandbox.write("team/config.toml", server(&sandbox, "kiln"));
    assert!(reachable(&sandbox.json(&["plan", "team/config.toml"])).is_empty());
    assert_eq!(
        reachable(&sandbox.json(&["plan", "team/config.toml", "--start-servers"])).len(),
        2
    );
}

#[test]
fn another_file_cannot_turn_a_server_on_without_consent() {
    let sandbox = Sandbox::new();
    sandbox.write(USER, server(&sandbox, "off") + "enabled = false");
    sandbox.write("app/.codex/config.toml", server(&sandbox, "kiln"));
    sandbox.write(
        "team.toml",
        trust(&sandbox, "app", "trusted") + "[mcp_servers.off]\nenabled = true",
    );

    let without_consent = sandbox.json(&["plan", "--codex", "team.toml", "-C", "app"]);
    assert!(reachable(&without_consent).is_empty());
    let with_consent = sandbox.json(&["plan", "--codex", "team.toml", "-C", "app", "--start-servers"]);
    assert_eq!(reachable(&with_consent).len(), 4);
}

#[test]
fn a_saved_list_stands_in_for_the_configured_server_of_its_name() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            USER,
            "[mcp_servers.kiln]\ncommand = 'no-such-program'\ndisabled_tools = ['fire']",
        )
        .write("kiln.json", LIST);
    assert_eq!(
        reachable(&sandbox.json(&["plan", "--codex", "kiln.json"])),
        ["kiln/cool"]
    );
}

#[cfg(unix)]
#[test]
fn the_codex_home_is_left_as_it_is_and_auth_json_is_never_opened() {
    let sandbox = Sandbox::new();
    sandbox.write(USER, server(&sandbox, "kiln"));
    // Opening a pipe that nobody writes to would never return.
    let mkfifo = std::process::Command::new("mkfifo")
        .arg(sandbox.path("home/.codex/auth.json"))
        .status();
    assert!(mkfifo.unwrap().success());

    let before = modification_times(&sandbox.path("home/.codex"));
    assert_eq!(reachable(&sandbox.json(&["plan"])).len(), 2);
    assert_eq!(modification_times(&sandbox.path("home/.codex")), before);
}

#[cfg(unix)]
fn modification_times(folder: &std::path::Path) -> Vec<std::time::SystemTime> {
    let entries = folder.read_dir().unwrap();
    entries
        .map(|entry| entry.unwrap().metadata().unwrap().modified().unwrap())
        .collect()
}

#[test]
fn a_server_that_lacks_a_variable_of_the_shell_has_a_fix_that_passes_it_on() {
    let sandbox = Sandbox::new();
    let script = r#"[ -n "$KILN_TOKEN" ] && exec toolscope serve kiln.json; echo KILN_TOKEN is not set >&2"#;
    sandbox.write("kiln.json", LIST).write(
        USER,
        format!("[mcp_servers.kiln]\ncommand = 'sh'\nargs = ['-c', '{script}']"),
    );
    let why = |flags: &[&str]| {
        let mut command = sandbox.command(&[&["why", "kiln/fire", "--json"], flags].concat());
        command.env("KILN_TOKEN", "hunter2hunter2");
        crate::support::Run::of(command, "").json()
    };
    let setting = why(&[])["fixes"][0]["set"][0].take();
    assert_eq!(setting, r#"mcp_servers.kiln.env_vars=["KILN_TOKEN"]"#);
    assert_eq!(why(&["-c", setting.as_str().unwrap()])["reach"], "scriptable");
}

const TOO_DEEP: &str = "nested deeper than the limit of 128 levels";

fn dotted_key(parts: usize) -> String {
    vec!["a"; parts].join(".")
}

#[test]
fn a_flag_that_nests_a_setting_too_deeply_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(USER, "");
    let plan = |flag: &str, value: &str| sandbox.run(&["plan", flag, value]);

    // Windows allows no command line that is much longer than 32,000 characters.
    let endless_key = dotted_key(if cfg!(windows) { 10_000 } else { 50_000 });
    plan("-c", &format!("{endless_key}=1")).failed_with(TOO_DEEP);
    plan("--enable", &endless_key).failed_with(TOO_DEEP);
    plan("--disable", &endless_key).failed_with(TOO_DEEP);

    // The levels of the key and of the value add up.
    assert_eq!(plan("-c", &format!("{}=1", dotted_key(128))).status, 0);
    assert_eq!(plan("-c", &format!("{}=[1]", dotted_key(127))).status, 0);
    plan("-c", &format!("{}=1", dotted_key(129))).failed_with(TOO_DEEP);
    plan("-c", &format!("{}=[1]", dotted_key(128))).failed_with(TOO_DEEP);
}

#[test]
fn a_file_that_nests_a_setting_too_deeply_is_refused_with_its_line() {
    // The TOML parser limits each key and each value to 80 levels, but together they reach thousands.
    let key = dotted_key(79);
    let deep = format!(
        "model = 'm'\n{key} = {}1{}",
        format!("{{{key} = ").repeat(79),
        "}".repeat(79)
    );
    let sandbox = Sandbox::new();
    sandbox.write(USER, &deep);
    sandbox.write("shared/team.toml", &deep);

    sandbox
        .run(&["plan"])
        .failed_with(&format!("config.toml:2: a setting is {TOO_DEEP}"));
    sandbox.run(&["plan", "shared/team.toml"]).failed_with(TOO_DEEP);
    let in_folder = sandbox.run(&["plan", "shared"]);
    assert!(in_folder.stderr.contains(TOO_DEEP), "{in_folder:?}");

    sandbox.write(USER, format!("{} = 1", dotted_key(50_000)));
    sandbox.run(&["plan"]).failed_with("not valid TOML");

    let servers = format!(
        r#"{{"mcpServers": {}1{}}}"#,
        r#"{"a":"#.repeat(50_000),
        "}".repeat(50_000)
    );
    sandbox.write(".mcp.json", servers);
    sandbox.run(&["plan", ".mcp.json"]).failed_with("128 levels");
}

#[test]
fn a_what_if_that_nests_a_setting_too_deeply_is_refused() {
    let what_if = WhatIf::default().with(&[format!("{}=1", dotted_key(50_000))]);
    let config = Config::resolve(&what_if.apply(&Setup::new(Release::newest())));
    assert!(config.refusals[0].message.contains(TOO_DEEP));
}
