//! A ChatGPT account, and servers that need a sign-in, with a script in the place of Codex.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{CONFIG, assert_has, home, reachable, server, server_table, unseen_sources};
use crate::explorer::Session;
use crate::support::{Run, Sandbox};

const ACCOUNT: &str = "Logged in using ChatGPT";
const APPS_CACHE: &str = "home/.codex/cache/codex_apps_tools/1.json";

/// A Codex that prints `status` for `login status`, and whose app-server lists these servers.
fn install_codex(sandbox: &Sandbox, status: &str, servers: &Value) {
    let script = format!(
        r#"#!/bin/sh
case "$*" in
--version) echo 'codex-cli 0.177.3' ;;
'login status') echo '{status}' >&2 ;;
*app-server)
    read -r line; echo '{{"id": 1, "result": {{}}}}'
    read -r line; read -r line; echo "$line" > "$CODEX_HOME/asked"; echo '{{"method": "news"}}'; echo '{{"id": 2, "result": {{"thread": {{"id": "t"}}}}}}'
    read -r line; echo '{{"id": 3, "result": {{"data": {servers}}}}}' ;;
esac"#
    );
    sandbox.write("bin/codex", script);
    std::fs::set_permissions(sandbox.path("bin/codex"), PermissionsExt::from_mode(0o755)).unwrap();
}

fn cached_tool(app: &str, name: &str, annotations: &Value) -> Value {
    let tool = json!({"name": format!("{app}_{name}"), "inputSchema": {"type": "object"}, "annotations": annotations});
    json!({
        "tool": tool,
        "tool_name": format!("_{name}"),
        "tool_namespace": format!("codex_apps__{app}"),
        "namespace_description": format!("The {app} app."),
        "connector_id": format!("id_{app}"),
        "connector_name": app,
    })
}

/// A home with both caches of an account, whose only model is gpt-5.5 under another name.
fn with_caches(status: &str, config: &str) -> Sandbox {
    let sandbox = home("");
    sandbox.write(CONFIG, config);
    install_codex(&sandbox, status, &json!([]));
    let tools = [
        cached_tool(
            "shop",
            "refund",
            &json!({"destructiveHint": true, "openWorldHint": false}),
        ),
        cached_tool("shop", "find", &json!({"destructiveHint": false})),
        cached_tool("diary", "book", &Value::Null),
    ];
    sandbox.write(APPS_CACHE, json!({"schema_version": 4, "tools": tools}).to_string());
    let models = json!({"models": [{"slug": "of-account", "supports_search_tool": true}]});
    sandbox.write("home/.codex/models_cache.json", models.to_string());
    sandbox
}

#[track_caller]
fn check_apps(config: &str, expected: &[&str]) {
    let plan = with_caches(ACCOUNT, config).json(&["plan"]);
    let ids = reachable(&plan, "codex_apps");
    let names: Vec<&str> = ids.iter().map(|id| id.rsplit('/').next().unwrap()).collect();
    assert_eq!(names, expected, "{config}");
}

#[track_caller]
fn check_images(status: &str, config: &str, is_expected: bool) {
    let plan = with_caches(status, config).json(&["plan"]);
    assert_eq!(
        reachable(&plan, "image_gen").len(),
        usize::from(is_expected),
        "{status}: {config}"
    );
}

#[test]
fn each_app_has_a_cost_and_a_setting_that_removes_it() {
    let sandbox = with_caches(ACCOUNT, "");
    let cost = sandbox.json(&["cost"]);
    let apps = cost["sources"].as_array().unwrap();
    assert_eq!(apps.len(), 2, "{cost:#}");
    for app in apps {
        assert_eq!(app["kind"], "app");
        assert!(
            app["up_front"].as_u64() > Some(0) && app["look"].as_u64() > Some(0),
            "{app:#}"
        );

        let without = sandbox.json(&["cost", "-c", app["remove"]["set"][0].as_str().unwrap()]);
        let left = without["sources"].as_array().unwrap();
        assert!(left.len() == 1 && left[0]["name"] != app["name"], "{without:#}");
        assert!(without["request_tokens"].as_u64() < cost["request_tokens"].as_u64());
    }
}

/// The URL of a server that answers every request with 401.
fn locked_server() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(stream.try_clone().unwrap());
            reader.fill_buf().ok();
            stream
                .write_all(b"HTTP/1.1 401 Unauthorized\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")
                .ok();
            std::io::copy(&mut reader, &mut std::io::sink()).ok();
        }
    });
    url
}

#[test]
fn an_accounts_apps_follow_the_servers_under_the_names_that_codex_cached() {
    let sandbox = with_caches(ACCOUNT, "");
    sandbox.write(CONFIG, server_table(&sandbox, "zz"));
    let plan = sandbox.json(&["plan"]);
    assert_eq!(plan["model"], "of-account");
    assert_has(
        plan["announcement"].as_str().unwrap(),
        "- mcp__codex_apps__shop: The shop app.\n",
    );
    assert_eq!(reachable(&plan, "/")[..2], ["zz/weigh", "codex_apps__diary/diary_book"]);
    assert_has(&plan["notices"], "as Codex cached them under a minute ago");
    for name in ["mcp__codex_apps__shop._find", "codex_apps/shop_find"] {
        assert_eq!(sandbox.json(&["why", name])["id"], "codex_apps__shop/shop_find");
    }
}

#[test]
fn both_caches_are_ignored_without_an_account() {
    for status in [
        "Not logged in",
        "Logged in using an API key - sk-***",
        "API key configured - ***",
    ] {
        let plan = with_caches(status, "").json(&["plan"]);
        assert_ne!(plan["model"], "of-account");
        assert!(reachable(&plan, "codex_apps").is_empty() && unseen_sources(&plan).is_empty());
    }
}

#[test]
fn a_sign_in_that_cannot_be_learnt_is_stated_as_assumed() {
    let plan = with_caches("Error: no such command", "").json(&["plan"]);
    assert_eq!(reachable(&plan, "codex_apps").len(), 3);
    assert_has(&plan["notices"], "taken to mean that you are signed in");
}

#[test]
fn an_account_without_a_readable_cache_has_unseen_apps() {
    let sandbox = with_caches(ACCOUNT, "");
    sandbox.write(APPS_CACHE, "{\"tools\": [");
    assert_eq!(unseen_sources(&sandbox.json(&["plan"])), ["codex_apps"]);
    assert!(unseen_sources(&sandbox.json(&["plan", "--disable", "apps"])).is_empty());
}

#[test]
fn settings_filter_apps_and_their_tools() {
    check_apps("features.apps = false", &[]);
    check_apps("features.connectors = false", &[]);
    check_apps("apps._default.enabled = false\napps.id_diary = {}", &["diary_book"]);
    check_apps(
        "[apps.id_shop]\nenabled = false\ntools.shop_find.enabled = true",
        &["diary_book"],
    );
    check_apps(
        "[apps.id_shop]\ndefault_tools_enabled = false\ntools.shop_find.enabled = true",
        &["diary_book", "shop_find"],
    );
    check_apps("apps._default.destructive_enabled = false", &["shop_find"]);
    check_apps(
        "apps._default.open_world_enabled = false\napps.id_diary.open_world_enabled = true",
        &["diary_book", "shop_refund"],
    );
}

#[test]
fn an_apps_tool_gets_a_proved_fix() {
    for (config, fix) in [
        ("features.apps = false", "features.apps=true"),
        ("apps._default.enabled = false", "apps.id_shop.enabled=true"),
        (
            "apps.id_shop.destructive_enabled = false",
            "apps.id_shop.tools.shop_refund.enabled=true",
        ),
    ] {
        let why = with_caches(ACCOUNT, config).json(&["why", "shop_refund"]);
        assert_eq!(why["fixes"][0]["set"], json!([fix]));
        assert_eq!(why["fixes"][0]["proved"], true);
    }
}

#[test]
fn a_snapshot_keeps_the_account() {
    let sandbox = with_caches(ACCOUNT, "apps.id_shop.tools.shop_find.enabled = false");
    let own = sandbox.json(&["plan"]);
    for file in ["saved.json", "saved.toml"] {
        assert_eq!(sandbox.run(&["snapshot", file]).status, 0);
        let saved = sandbox.json(&["plan", file]);
        assert_eq!([&saved["registry"], &saved["tools"]], [&own["registry"], &own["tools"]]);
    }
}

#[test]
fn making_images_needs_an_account_that_the_provider_takes_or_a_header() {
    let relay = "model_provider = 'relay'\n[model_providers.relay]\nname = 'Relay'";
    let header = "http_headers.X-OpenAI-Actor-Authorization = 'made-up'";
    check_images(ACCOUNT, "", true);
    check_images(ACCOUNT, "features.image_generation = false", false);
    check_images(ACCOUNT, relay, false);
    check_images(ACCOUNT, &format!("{relay}\nrequires_openai_auth = true"), true);
    check_images("Not logged in", "", false);
    check_images("Not logged in", &format!("{relay}\n{header}"), true);
    check_images(
        "Not logged in",
        &format!("{relay}\n{header}\nrequires_openai_auth = true"),
        false,
    );
}

#[test]
fn a_server_that_needs_a_sign_in_fails_a_check_only_if_it_is_all_that_was_given() {
    let url = locked_server();
    let sandbox = home(&format!("[mcp_servers.kiln]\nurl = '{url}'\nrequired = true"));
    let own = sandbox.run(&["check", "--json"]);
    assert_eq!((own.status, unseen_sources(&own.json())), (0, vec!["kiln"]));
    assert_eq!(sandbox.run(&["check", &url]).status, 1);
    assert_eq!(sandbox.run(&["check", &url, "--codex"]).status, 1);
    assert_eq!(sandbox.run(&["check", &url, "scale.json"]).status, 0);

    let wrong_token = sandbox.run(&[
        "check",
        "-c",
        "mcp_servers.kiln.http_headers.authorization='Bearer old'",
    ]);
    assert_eq!(wrong_token.status, 1);
}

#[test]
fn codex_is_asked_for_such_a_server_only_with_the_flag() {
    let url = locked_server();
    let sandbox = home(&format!(
        "mcp_servers.kiln.url = '{url}'\nmcp_servers.shut.url = '{url}'"
    ));
    let fire = json!({"name": "fire", "inputSchema": {"type": "object"}});
    let servers = json!([
        {"name": "kiln", "authStatus": "oAuth", "tools": {"fire": fire}, "toolsError": null},
        {"name": "shut", "authStatus": "notLoggedIn", "tools": {}},
    ]);
    install_codex(&sandbox, "Not logged in", &servers);
    assert_eq!(unseen_sources(&sandbox.json(&["plan"])), ["kiln", "shut"]);
    assert!(!sandbox.path("home/.codex/asked").exists());

    let run = sandbox.run(&["plan", "--json", "--ask-codex"]);
    assert_has(&run.stderr, "runs your Codex with its real home");
    assert_eq!(reachable(&run.json(), "/"), ["kiln/fire"]);
    assert_has(&run.json()["notices"], "leaves out the server's instructions");
    assert_has(&run.json()["notices"], "codex mcp login shut");
    let check = sandbox.run(&["check", "--ask-codex", "-c", "mcp_servers.kiln.disabled_tools=['cool']"]);
    assert!(
        !check.stdout.contains("no instructions") && !check.stdout.contains("cool"),
        "{check:?}"
    );
    sandbox
        .run(&["plan", "scale.json", "--ask-codex"])
        .failed_with("add --codex");
}

#[test]
fn codex_is_told_the_servers_of_a_profile() {
    let sandbox = with_caches("Not logged in", "");
    sandbox.write("home/.codex/shop.config.toml", server_table(&sandbox, "till"));
    sandbox.json(&["plan", "--ask-codex", "-p", "shop"]);
    let thread: Value = serde_json::from_str(&sandbox.read("home/.codex/asked")).unwrap();
    assert_eq!(thread["params"]["config"]["mcp_servers"]["till"], server(&sandbox));
    assert_eq!(thread["params"]["ephemeral"], true);
}

#[test]
fn a_key_in_the_environment_replaces_the_account_of_exec_alone() {
    let sandbox = with_caches(ACCOUNT, "");
    for (frontend, tools) in [("exec", 0), ("tui", 3)] {
        let mut command = sandbox.command(&["plan", "--json", "--frontend", frontend]);
        command.env("CODEX_API_KEY", "made-up");
        assert_eq!(reachable(&Run::of(command, "").json(), "codex_apps").len(), tools);
    }
}

#[test]
fn a_plugins_app_replaces_its_server_and_takes_its_name() {
    let with_plugin = |status| {
        let sandbox = with_caches(status, "[plugins.'till@shop']");
        for (file, content) in [
            (".codex-plugin/plugin.json", json!({"name": "register"})),
            (".app.json", json!({"apps": {"sales": {"id": "id_shop"}}})),
            (".mcp.json", json!({"sales": server(&sandbox)})),
        ] {
            sandbox.write(
                &format!("home/.codex/plugins/cache/shop/till/local/{file}"),
                content.to_string(),
            );
        }
        sandbox
    };
    assert_eq!(
        reachable(&with_plugin("Not logged in").json(&["plan"]), "/"),
        ["sales/weigh"]
    );

    let signed_in = with_plugin(ACCOUNT);
    assert!(reachable(&signed_in.json(&["plan"]), "sales").is_empty());
    assert_has(
        &signed_in.json(&["search", "register"])["hits"][0]["id"],
        "codex_apps__shop/",
    );
}

#[test]
fn why_explains_the_image_tool_by_its_namespace() {
    assert_has(&home("").json(&["why", "image_gen"])["cause"], "signed in with ChatGPT");
}

#[test]
fn the_explorer_asks_codex_only_after_a_yes() {
    let sandbox = home(&format!("mcp_servers.kiln.url = '{}'", locked_server()));
    let tools = json!({"stoke": {"name": "stoke", "inputSchema": {"type": "object"}}});
    install_codex(&sandbox, "Not logged in", &json!([{"name": "kiln", "tools": tools}]));

    let mut session = Session::start(&sandbox, &["toolscope"], &[]);
    session
        .wait_for(&["K ask Codex"])
        .keys("K")
        .wait_for(&["with its real home"]);
    assert!(!sandbox.path("home/.codex/asked").exists());
    session.keys("y").wait_for(&["stoke"]);
}

#[test]
fn a_tool_that_an_apps_settings_turn_off_is_no_error() {
    let sandbox = with_caches(ACCOUNT, "apps._default.destructive_enabled = false");
    assert_eq!(sandbox.run(&["check"]).status, 0);
}

#[test]
fn the_model_gives_an_app_a_file_by_its_path() {
    let sandbox = with_caches(ACCOUNT, "model = 'unknown'");
    let mut cached = cached_tool("box", "upload", &Value::Null);
    cached["tool"]["_meta"] = json!({"openai/fileParams": ["one", "many", "absent"]});
    cached["tool"]["inputSchema"]["properties"] =
        json!({"one": {"type": "object"}, "many": {"items": {"type": "object"}}});
    sandbox.write(APPS_CACHE, json!({"tools": [cached]}).to_string());

    let plan = sandbox.json(&["plan"]);
    let specs = plan["tools"].as_array().unwrap();
    let app = specs
        .iter()
        .find(|spec| spec["name"] == "mcp__codex_apps__box")
        .unwrap();
    let parameters = &app["tools"][0]["parameters"]["properties"];
    assert_eq!(
        [&parameters["one"]["type"], &parameters["many"]["items"]["type"]],
        ["string", "string"]
    );
}
