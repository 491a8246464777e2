//! Finding the user's Codex, and letting it judge their config. Codex is a shell script here.

use std::fs;

use crate::support::{Run, Sandbox};
use crate::verify::stand_in::install_script;

const CONFIG: &str = "home/.codex/config.toml";

fn install_version(sandbox: &Sandbox, path: &str, version: &str) {
    install_script(
        sandbox,
        path,
        &format!("[ $1 = --version ] && echo codex-cli {version}"),
    );
}

/// Installs a Codex that refuses every config with these causes, as the real one prints them.
fn refusing_with(causes: &str, config: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let stderr = format!("WARNING: an aside\nError: failed to load configuration\n\nCaused by:\n    {causes}\n");
    sandbox.write("stderr", stderr).write(CONFIG, config);
    let script = format!(
        "[ $1 = --version ] && exec echo codex-cli 0.177.3\ncat '{}' >&2; exit 1",
        sandbox.path("stderr").display()
    );
    install_script(&sandbox, "bin/codex", &script);
    sandbox
}

fn headline(sandbox: &Sandbox, flags: &[&str]) -> String {
    let run = sandbox.run(&[&["plan", "--demo"], flags].concat());
    run.stdout.lines().next().unwrap_or(&run.stderr).to_owned()
}

#[test]
fn the_flag_outranks_the_setting_then_path_then_the_newest_ide_extension() {
    let sandbox = Sandbox::new();
    assert!(headline(&sandbox, &[]).contains("Codex 0.177.3 (assumed)"));
    assert!(!headline(&sandbox, &["--release", "0.177.3"]).contains("assumed"));

    let extensions = "home/.vscode/extensions";
    install_version(
        &sandbox,
        &format!("{extensions}/openai.chatgpt-26.9.1/bin/any/codex"),
        "0.149.1",
    );
    install_version(
        &sandbox,
        &format!("{extensions}/openai.chatgpt-26.10.1/bin/any/codex"),
        "0.160.1",
    );
    install_version(
        &sandbox,
        &format!("{extensions}/other.maker-99.0.0/bin/any/codex"),
        "0.149.1",
    );
    assert!(headline(&sandbox, &[]).contains("Codex 0.160.1 ·"));

    install_version(&sandbox, "bin/codex", "0.177.3");
    assert!(headline(&sandbox, &[]).contains("Codex 0.177.3 ·"));

    install_version(&sandbox, "home/.config/toolscope/own/codex", "0.149.1");
    install_version(&sandbox, "own/codex", "0.160.1");
    sandbox.write("home/.config/toolscope/config.toml", "codex_bin = 'own/codex'");
    assert!(headline(&sandbox, &[]).contains("Codex 0.149.1 ·"));
    assert!(headline(&sandbox, &["--codex-bin", "own/codex"]).contains("Codex 0.160.1 ·"));
}

#[test]
fn a_chosen_codex_that_does_not_exist_is_an_error() {
    let sandbox = Sandbox::new();
    install_version(&sandbox, "bin/codex", "0.177.3");
    sandbox
        .run(&["check", "--demo", "--codex-bin", "old/codex"])
        .failed_with("`old/codex` was not found");
}

#[test]
fn a_relative_entry_of_path_does_not_run_the_codex_of_a_project() {
    let sandbox = Sandbox::new();
    install_version(&sandbox, "codex", "0.149.1");
    let mut command = sandbox.command(&["plan", "--demo"]);
    command.env("PATH", ".::/bin");
    assert!(Run::of(command, "").stdout.contains("(assumed)"));
}

#[test]
fn a_refusal_by_codex_gets_the_file_and_line_of_its_setting() {
    let config = "model = 'gpt-5.5'\nlog_dir = 'gone/logs'\n[projects.'/a.b']\nnew = 1\n[agents]\nmax_depth = 0\n";
    let cases = [
        ("unknown field `new`\n    in `projects./a.b.new`", 4),
        ("agents.max_depth must be at least 1", 6),
        ("cannot use the model folder /home/gone/logs: denied", 2),
        ("0: outer cause\n    1: missing field `x`\n       in `agents`", 5),
    ];
    for (causes, line) in cases {
        let sandbox = refusing_with(causes, config);
        sandbox
            .run(&["plan"])
            .failed_with(&format!("config.toml:{line}: Codex says"));
    }
}

#[test]
fn a_refusal_does_not_quote_the_value() {
    let causes = "invalid type: string \"blue \\\"stoneware\", expected a sequence\n    in `otel.headers`";
    let run = refusing_with(causes, "otel.headers = 'blue \"stoneware'").run(&["check"]);
    assert_eq!(run.status, 1);
    assert!(
        run.stdout.contains("invalid type: string, expected a sequence"),
        "{run:?}"
    );
    assert!(!run.stdout.contains("stoneware"));
}

#[test]
fn a_refused_catalog_is_named_with_its_line() {
    let causes =
        "failed to parse model_catalog_json path `/c.json` as JSON: missing field `priority` at line 7 column 2";
    refusing_with(causes, "")
        .run(&["plan"])
        .failed_with("/c.json:7: Codex says: missing field `priority`");
}

#[test]
fn codex_is_not_asked_about_a_release_that_was_chosen_or_a_config_that_it_cannot_load() {
    let sandbox = refusing_with("anything", "");
    sandbox.write("more.toml", "model = 'gpt-5.5'");
    for arguments in [&["plan", "--release", "0.177.3"], &["plan", "--codex", "more.toml"]] {
        assert_eq!(sandbox.run(arguments).status, 0);
    }
    sandbox.run(&["plan", "more.toml"]).failed_with("Codex says: anything");
}

#[test]
fn a_config_that_codex_accepts_is_not_refused_on_a_guess() {
    let sandbox = Sandbox::new();
    sandbox.write(CONFIG, "model_verbosity = 'terse'");
    sandbox.run(&["plan"]).failed_with("`model_verbosity` must be one of");
    crate::verify::stand_in::install(&sandbox, "0.177.3", "");
    assert_eq!(sandbox.run(&["plan"]).status, 0);
}

#[test]
fn the_commonest_refusals_are_known_without_codex() {
    let catalog = r#"{"models": [{"slug": "potter", "apply_patch_tool_type": "function"}]}"#;
    let cases = [
        (
            "[model_providers.x]\nname = 'x'\nwire_api = 'chat'",
            ":3: `model_providers.x.wire_api` must be \"responses\"",
        ),
        (
            "[model_providers.x]\nbase_url = 'http://x'",
            ":1: `model_providers.x` needs a name",
        ),
        (
            "model_instructions_file = 'rules.md'",
            "names a file that does not exist",
        ),
        ("agents.max_threads = 0", "must be at least 1"),
        ("tools.update_plan = true", "`tools.update_plan` must be a table"),
        ("projects.x = 'trusted'", "`projects.x` must be a table"),
        (
            "mcp_servers.x = { command = 'x', enabled = false, tool_timeout_sec = '9' }",
            "must be a number",
        ),
        (
            "model_catalog_json = 'c.json'",
            "apply_patch_tool_type of potter must be \"freeform\"",
        ),
    ];
    for (config, words) in cases {
        let sandbox = Sandbox::new();
        sandbox.write(CONFIG, config).write("home/.codex/c.json", catalog);
        sandbox.run(&["plan"]).failed_with(words);
    }
}

#[test]
fn a_codex_without_its_script_host_is_an_error_only_for_a_model_that_needs_it() {
    let sandbox = Sandbox::new();
    install_script(&sandbox, "small", "echo codex-cli 0.177.3; exit");
    // Only a file as large as Codex counts as Codex itself, and not as a wrapper.
    let padded = std::process::Command::new("sh")
        .args([
            "-c",
            "cp small bin/codex && dd if=/dev/null of=bin/codex bs=1048576 seek=32",
        ])
        .current_dir(sandbox.path(""))
        .output();
    assert!(padded.unwrap().status.success());
    sandbox.write(CONFIG, "");

    let is_reported = |flags: &[&str]| {
        let run = sandbox.run(&[&["check"], flags].concat());
        run.status == 1 && run.stdout.contains("script-host-missing")
    };
    assert!(is_reported(&[]));
    assert!(!is_reported(&["-m", "gpt-5.5"]));
    sandbox
        .run(&["verify"])
        .failed_with("codex-code-mode-host does not exist");

    let with_code_mode = ["-m", "gpt-5.5", "--enable", "code_mode"];
    assert!(headline(&sandbox, &with_code_mode).contains("direct mode"));
    fs::write(sandbox.path("bin/codex-code-mode-host"), "").unwrap();
    assert!(!is_reported(&[]));
    assert!(!headline(&sandbox, &with_code_mode).contains("direct mode"));
}
