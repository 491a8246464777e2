//! Only the user's own config, their installed Codex and their own flags decide what starts without a question.
#![cfg(unix)]

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;

use crate::support::Sandbox;

const USER: &str = "home/.codex/config.toml";
const WRITABLE: &str = "sandbox_mode = 'workspace-write'\n";
/// In this release, `codex exec` trusts an unlisted project if the sandbox may write.
const TRUSTING_RELEASE: &str = "0.149.1";

/// A sandbox with the program `kiln`, a server that leaves the file `started` behind.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("list.json", r#"[{"name": "fire", "inputSchema": {}}]"#);
    let marker = sandbox.path("started");
    let list = sandbox.path("list.json");
    let script = format!(": > '{}'\nexec toolscope serve '{}'", marker.display(), list.display());
    install(&sandbox, "kiln", &script);
    sandbox
}

fn install(sandbox: &Sandbox, program: &str, script: &str) {
    let path = format!("bin/{program}");
    sandbox.write(&path, format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(sandbox.path(&path), std::fs::Permissions::from_mode(0o755)).unwrap();
}

const KILN: &str = "[mcp_servers.kiln]\ncommand = 'kiln'\n";

/// A sandbox whose folder `app` is a project that defines the server.
fn sandbox_with_project(user_config: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.write(USER, user_config);
    sandbox.write("app/.git/HEAD", "");
    sandbox.write("app/.codex/config.toml", KILN);
    sandbox
}

fn trust(folder: &Path) -> String {
    format!("[projects.'{}']\ntrust_level = 'trusted'\n", folder.display())
}

/// Runs a command, given as words between spaces, and returns whether that started the server.
fn starts(sandbox: &Sandbox, command: &str) -> bool {
    let words: Vec<&str> = command.split(' ').collect();
    sandbox.run(&words);
    std::fs::remove_file(sandbox.path("started")).is_ok()
}

/// Asserts that the server waits for consent. That it starts with the flag shows that the test could have failed.
#[track_caller]
fn assert_needs_consent(sandbox: &Sandbox, command: &str) {
    assert!(!starts(sandbox, command), "`{command}` started the server");

    let (name, rest) = command.split_once(' ').unwrap();
    let with_consent = format!("{name} --start-servers {rest}");
    assert!(
        starts(sandbox, &with_consent),
        "`{with_consent}` did not start the server"
    );
}

#[test]
fn the_release_in_a_registry_file_does_not_make_a_project_trusted() {
    let sandbox = sandbox_with_project(WRITABLE);
    sandbox.write(
        "tools.json",
        json!({"version": 1, "release": TRUSTING_RELEASE}).to_string(),
    );

    assert_needs_consent(&sandbox, "plan --codex tools.json -C app");
    assert_eq!(
        sandbox.json(&["plan", "--codex", "tools.json", "-C", "app"])["release"],
        TRUSTING_RELEASE
    );
}

#[test]
fn the_release_of_one_side_of_a_diff_does_not_make_a_project_trusted() {
    let sandbox = sandbox_with_project(WRITABLE);
    for flag in ["--old-release", "--new-release"] {
        assert_needs_consent(&sandbox, &format!("diff --codex -C app {flag} {TRUSTING_RELEASE}"));

        let run = sandbox.run(&["diff", "--codex", "-C", "app", flag, TRUSTING_RELEASE]);
        run.failed_with("the tools of kiln cannot be compared without --start-servers");
    }
}

#[test]
fn the_users_own_release_and_installed_codex_do_decide() {
    let sandbox = sandbox_with_project(WRITABLE);
    assert!(!starts(&sandbox, "plan -C app"));
    assert!(starts(&sandbox, &format!("plan -C app --release {TRUSTING_RELEASE}")));

    install(&sandbox, "codex", &format!("echo codex-cli {TRUSTING_RELEASE}"));
    assert!(starts(&sandbox, "plan -C app"));
    assert!(starts(&sandbox, "diff -C app --old-release 0.160.1"));
}

#[test]
fn a_config_that_codex_refuses_does_not_make_a_project_trusted() {
    let command = format!("plan -C app --release {TRUSTING_RELEASE}");
    assert!(!starts(&sandbox_with_project("sandbox_mode = 'readonly'"), &command));
    assert!(!starts(
        &sandbox_with_project("[projects"),
        &format!("{command} -s workspace-write")
    ));
}

#[test]
fn a_rollout_changes_neither_the_release_nor_the_folder_that_count() {
    let sandbox = sandbox_with_project(WRITABLE);
    let session = json!({
        "id": "t", "timestamp": "t", "originator": "o", "cwd": sandbox.path("app"), "cli_version": TRUSTING_RELEASE,
    });
    let line = json!({"timestamp": "t", "type": "session_meta", "payload": session});
    sandbox.write("rollout.jsonl", format!("{line}\n"));
    assert!(!starts(&sandbox, "plan --codex rollout.jsonl -C app"));

    sandbox.write(USER, trust(&sandbox.path("app")));
    assert!(!starts(&sandbox, "plan --codex rollout.jsonl"));
    assert!(starts(&sandbox, "plan --codex rollout.jsonl -C app"));
}

#[test]
fn another_file_does_not_make_a_project_trusted() {
    let sandbox = sandbox_with_project("");
    sandbox.write("trust.toml", trust(&sandbox.path("app")));
    assert_needs_consent(&sandbox, "plan --codex trust.toml -C app");

    sandbox.write("sandbox.toml", WRITABLE);
    assert_needs_consent(
        &sandbox,
        &format!("plan --codex sandbox.toml -C app --release {TRUSTING_RELEASE}"),
    );

    sandbox.write(
        "shared/registry.toml",
        format!("version = 1\nrelease = '{TRUSTING_RELEASE}'\n[config]\n{WRITABLE}"),
    );
    assert_needs_consent(&sandbox, "plan --codex shared -C app");
}

#[test]
fn another_file_does_not_move_a_project_under_a_trusted_root() {
    let sandbox = sandbox_with_project("");
    sandbox.write(USER, trust(sandbox.path("app").parent().unwrap()));
    sandbox.write("markers.toml", "model = 'm'\nproject_root_markers = ['list.json']");

    // A diff reads the two sides before the Codex setup that they share.
    assert_needs_consent(&sandbox, "diff list.json markers.toml --codex -C app");
}

#[test]
fn another_file_does_not_turn_on_a_server_or_a_plugin() {
    let sandbox = sandbox();
    let plugin = "home/.codex/plugins/cache/market/pottery/local";
    sandbox.write(&format!("{plugin}/.codex-plugin/plugin.json"), r#"{"name": "pottery"}"#);
    sandbox.write(
        &format!("{plugin}/.mcp.json"),
        r#"{"mcpServers": {"wheel": {"command": "kiln"}}}"#,
    );

    // Each key is off in the user's config, and on in the other file.
    let cases = [
        ("mcp_servers.kiln.command = 'kiln'", "mcp_servers.kiln.enabled"),
        ("", "plugins.'pottery@market'.enabled"),
        ("", "plugins.'pottery@market'.mcp_servers.wheel.enabled"),
        ("plugins.'pottery@market'.enabled = true", "features.plugins"),
    ];
    for (definition, key) in cases {
        sandbox.write(USER, format!("{definition}\n{key} = false"));
        sandbox.write("team.toml", format!("{key} = true"));
        assert_needs_consent(&sandbox, "plan --codex team.toml");
    }
}

#[test]
fn another_release_does_not_start_a_server_whose_name_the_users_codex_refuses() {
    let sandbox = sandbox();
    install(&sandbox, "codex", "echo codex-cli 0.149.1");
    sandbox.write(USER, "[mcp_servers.'studio:kiln']\ncommand = 'kiln'");
    sandbox.write("tools.json", json!({"version": 1, "release": "0.177.3"}).to_string());
    assert_needs_consent(&sandbox, "plan --codex tools.json");

    sandbox.write(USER, "");
    assert!(starts(&sandbox, "plan --codex tools.json --name studio:kiln -- kiln"));
}

#[test]
fn another_file_does_not_change_what_a_server_is_given() {
    let sandbox = sandbox();
    sandbox.write(USER, KILN);
    let other_path = format!("command = '{}'", sandbox.path("bin/kiln").display());
    for change in [
        &other_path,
        "args = ['-x']",
        "env.MODE = 'x'",
        "env_vars = ['HOME']",
        "cwd = 'home'",
    ] {
        sandbox.write("team.toml", format!("[mcp_servers.kiln]\n{change}"));
        assert_needs_consent(&sandbox, "plan --codex team.toml");

        sandbox.write(
            "registry.toml",
            format!("version = 1\n[config.mcp_servers.kiln]\n{change}"),
        );
        assert_needs_consent(&sandbox, "plan --codex registry.toml");
    }

    sandbox.write("team.toml", "[mcp_servers.kiln]\nenv.MODE = 'x'");
    assert_needs_consent(&sandbox, "plan team.toml -- kiln");
}

#[test]
fn another_file_does_not_change_where_a_request_goes_or_what_it_carries() {
    let sandbox = sandbox();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    sandbox.write(
        USER,
        format!("[mcp_servers.kiln]\nurl = '{url}'\nstartup_timeout_sec = 1"),
    );

    let changes = [
        &format!("url = '{url}/other'"),
        "bearer_token_env_var = 'HOME'",
        "http_headers.X-Team = 'x'",
        "env_http_headers.X-Home = 'HOME'",
        "http_headers_helper = 'kiln'",
    ];
    for change in changes {
        sandbox.write("team.toml", format!("[mcp_servers.kiln]\n{change}"));
        let run = sandbox.run(&["plan", "--codex", "team.toml"]);
        assert!(run.stdout.contains("--start-servers"), "{change}: {run:?}");
        assert!(
            listener.accept().is_err() && !sandbox.path("started").exists(),
            "{change}"
        );
    }
}

#[test]
fn the_users_own_server_starts_beside_a_file_that_leaves_its_command_alone() {
    let sandbox = sandbox();
    sandbox.write(USER, KILN);
    sandbox.write(
        "team.toml",
        format!("{KILN}disabled_tools = ['fire']\nstartup_timeout_sec = 60"),
    );
    assert!(starts(&sandbox, "plan --codex team.toml"));
    assert!(starts(&sandbox, "diff --old-release 0.149.1"));

    // Without --codex, the user's setup is not open, and so gives no permission.
    assert_needs_consent(&sandbox, "plan team.toml");
}
