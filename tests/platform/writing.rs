//! The rules for writing a file, which are the same for every kind of output.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Sandbox, in_repository};

const LIST: &str = r#"[{"name": "fire", "description": "Fire a pot.", "inputSchema": {}}]"#;

/// The commands that name an output, each of which writes to the file `out`.
const COMMANDS: [&[&str]; 2] = [
    &["snapshot", "out", "kiln.json"],
    &["history", "rollout.jsonl", "--repair", "out"],
];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("kiln.json", LIST);
    sandbox.write("rollout.jsonl", read_from_repository("samples/blocked-rollout.jsonl"));
    sandbox
}

fn read_from_repository(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

fn forced<'a>(command: &[&'a str]) -> Vec<&'a str> {
    [command, &["--force"]].concat()
}

/// Runs a command that has to do its job. `history` exits with 1 for the faults that it repairs.
#[track_caller]
fn run(sandbox: &Sandbox, command: &[&str]) {
    let run = sandbox.run(command);
    assert!(matches!(run.status, 0 | 1), "{command:?}: {run:?}");
}

/// What a command writes to a new file.
fn output_of(command: &[&str]) -> String {
    let sandbox = sandbox();
    run(&sandbox, command);
    sandbox.read("out")
}

/// Asserts that a command leaves `file` alone and names `--force`, and that it replaces the file with that flag.
#[track_caller]
fn assert_needs_force(sandbox: &Sandbox, command: &[&str], file: &str) {
    let before = fs::read(sandbox.path(file)).unwrap();
    sandbox.run(command).failed_with("--force");
    assert_eq!(fs::read(sandbox.path(file)).unwrap(), before);

    run(sandbox, &forced(command));
    assert_ne!(fs::read(sandbox.path(file)).unwrap(), before);
}

#[test]
fn a_file_of_another_kind_is_replaced_only_by_force() {
    let others: [&[u8]; 4] = [
        b"# My notes\n",
        LIST.as_bytes(),
        br#"[{"name": "typo",]"#,
        b"\x00\xff binary",
    ];
    for command in COMMANDS {
        for other in others {
            assert_needs_force(sandbox().write("out", other), command, "out");
        }
    }
}

#[test]
fn an_empty_file_and_an_earlier_output_are_replaced() {
    for command in COMMANDS {
        let sandbox = sandbox();
        sandbox.write("out", "");
        run(&sandbox, command);
        run(&sandbox, command);
        assert_eq!(sandbox.read("out"), output_of(command));
    }
}

#[test]
fn one_kind_of_output_does_not_replace_another() {
    let [snapshot, repair] = COMMANDS;
    assert_needs_force(sandbox().write("out", output_of(snapshot)), repair, "out");
    assert_needs_force(sandbox().write("out", output_of(repair)), snapshot, "out");
}

#[test]
fn a_snapshot_of_the_first_release_is_replaced() {
    for name in ["snapshot-1.json", "snapshot-1.toml"] {
        let sandbox = sandbox();
        sandbox.write(name, read_from_repository(&format!("tests/formats/{name}")));
        run(&sandbox, &["snapshot", name, "kiln.json"]);
        assert!(sandbox.read(name).contains("Fire a pot."));
    }
}

#[test]
fn a_hand_written_registry_file_is_not_taken_for_a_snapshot() {
    let head = "version = 1\nrelease = '0.149.1'\n";
    let model = "config.model = 'gpt-5.5'\n";
    let registries = [
        format!("{head}{model}"),
        format!("{head}servers = []"),
        format!("{head}{model}servers = [{{ name = 'kiln', tools = 'kiln.json' }}]"),
        format!("{head}{model}servers = [{{ name = 'kiln', tools = [{{ name = 'a' }}] }}]"),
        format!("{head}{model}servers = []\nhistory = 'rollout.jsonl'"),
    ];
    for registry in registries {
        let command = ["snapshot", "mine.toml", "kiln.json"];
        assert_needs_force(sandbox().write("mine.toml", registry), &command, "mine.toml");
    }
}

#[test]
fn a_snapshot_without_a_servers_tools_does_not_replace_one_that_has_them() {
    let servers = json!({"mcpServers": {"kiln": {"command": "toolscope", "args": ["serve", "kiln.json"]}}});
    for file in ["saved.json", "saved.toml"] {
        let sandbox = sandbox();
        sandbox.write(".mcp.json", servers.to_string());
        let without_starting = ["snapshot", file, ".mcp.json"];
        run(&sandbox, &without_starting);
        run(&sandbox, &without_starting);

        run(&sandbox, &["snapshot", file, ".mcp.json", "--start-servers"]);
        sandbox
            .run(&without_starting)
            .failed_with("not started this time (kiln)");
        assert_needs_force(&sandbox, &without_starting, file);
    }
}

#[test]
fn a_snapshot_escapes_invisible_characters_and_reads_back_the_same() {
    let hidden = ['\u{7f}', '\u{9b}', '\u{200b}', '\u{202e}', '\u{e0041}'];
    let hidden_text = String::from_iter(hidden);
    let texts = [
        format!("plain {hidden_text}"),
        format!("\"quoted\" back\\slash {hidden_text}"),
        "two\nlines ''' \"\"\" \u{202e}\"".to_owned(),
        "literal \\ \u{e0041}\n''".to_owned(),
    ];
    for text in texts {
        let registry = json!({
            "version": 1,
            "config": {"mcp_servers": {&text: {"required": true}}},
            "tools": [{"name": "dig", "description": text, "parameters": {"type": "object", "title": text}}],
            "servers": [
                {"name": "kiln", "instructions": text, "tools": [{"name": "a", "description": text, "inputSchema": {}}]},
                {"name": text, "tools": []},
            ],
        });
        let sandbox = Sandbox::new();
        sandbox.write("registry.json", registry.to_string());
        let printed = sandbox.run(&["snapshot", "-", "registry.json"]).stdout;
        let saved: Value = serde_json::from_str(&printed).unwrap();
        assert_eq!(saved["tools"][0]["description"], text);

        for file in ["saved.json", "saved.toml"] {
            run(&sandbox, &["snapshot", file, "registry.json"]);
            assert!(!sandbox.read(file).contains(hidden), "{}", sandbox.read(file));
            assert_eq!(sandbox.run(&["snapshot", "-", file]).stdout, printed);
        }
        assert_eq!(sandbox.read("saved.json"), printed);
    }
}

#[test]
fn a_repair_replaces_only_a_copy_of_the_same_thread_outside_the_codex_home() {
    let sandbox = sandbox();
    let rollout = sandbox.read("rollout.jsonl");
    let header: Value = serde_json::from_str(rollout.lines().next().unwrap()).unwrap();
    let thread = header["payload"]["id"].as_str().unwrap();
    let repair_to = |file| ["history", "rollout.jsonl", "--repair", file];

    sandbox.write("older.jsonl", format!("{header}\n"));
    run(&sandbox, &repair_to("older.jsonl"));
    run(&sandbox, &repair_to("copy.jsonl.zst"));
    run(&sandbox, &repair_to("copy.jsonl.zst"));

    sandbox.write(
        "other.jsonl",
        rollout.replace(thread, "00000000-0000-7000-8000-000000000001"),
    );
    assert_needs_force(&sandbox, &repair_to("other.jsonl"), "other.jsonl");
    for file in ["home/.codex/copy.jsonl", "home/.codex/sessions/copy.jsonl"] {
        assert_needs_force(sandbox.write(file, &rollout), &repair_to(file), file);
    }
    let config = "home/.codex/config.toml";
    assert_needs_force(sandbox.write(config, "model = 'gpt-5.5'"), &repair_to(config), config);
}

#[test]
fn a_repair_never_replaces_its_original_even_by_force() {
    let command = ["history", "rollout.jsonl", "--repair", "rollout.jsonl", "--force"];
    sandbox().run(&command).failed_with("never touches the original");
}

#[test]
fn a_history_without_a_thread_replaces_only_its_own_copy() {
    let items = |id| json!([{"type": "function_call", "call_id": id, "name": "run it", "arguments": "{}"}]).to_string();
    let sandbox = Sandbox::new();
    sandbox.write("a.json", items("a")).write("b.json", items("b"));

    run(&sandbox, &["history", "a.json", "--repair", "out"]);
    run(&sandbox, &["history", "a.json", "--repair", "out", "--strict"]);
    assert_needs_force(&sandbox, &["history", "b.json", "--repair", "out"], "out");
}

#[test]
fn a_read_only_file_is_refused_even_by_force() {
    for command in COMMANDS {
        let sandbox = sandbox();
        let path = sandbox.write("out", "").path("out");
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&path, permissions).unwrap();

        sandbox.run(&forced(command)).failed_with("out: is read-only");
        assert_eq!(sandbox.read("out"), "");
    }
}

#[test]
fn a_folder_and_a_missing_folder_are_named() {
    let sandbox = sandbox();
    sandbox
        .run(&["snapshot", "home", "kiln.json", "--force"])
        .failed_with("home: is a folder");
    for out in ["nowhere/out", "nowhere/"] {
        sandbox
            .run(&["snapshot", out, "kiln.json"])
            .failed_with("its folder does not exist");
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    use std::process::Command;

    use toolscope::internals::io::write::output::write_own;

    use super::{COMMANDS, output_of, run, sandbox};
    use crate::support::Sandbox;

    fn mode(sandbox: &Sandbox, file: &str) -> u32 {
        sandbox.path(file).metadata().unwrap().permissions().mode() & 0o777
    }

    #[test]
    fn a_link_stays_a_link_whether_or_not_its_target_exists() {
        for command in COMMANDS {
            let sandbox = sandbox();
            symlink("home/link", sandbox.path("out")).unwrap();
            symlink("target", sandbox.path("home/link")).unwrap();

            // The first run makes the target, and the second replaces it.
            for _ in 0..2 {
                run(&sandbox, command);
                assert!(sandbox.path("out").is_symlink() && sandbox.path("home/link").is_symlink());
                assert_eq!(sandbox.read("home/target"), output_of(command));
                assert_eq!(mode(&sandbox, "home/target") & 0o111, 0);
            }
        }
    }

    #[test]
    fn a_link_to_itself_is_refused() {
        let sandbox = sandbox();
        symlink("out", sandbox.path("out")).unwrap();
        sandbox.run(COMMANDS[0]).failed_with("out: cannot be written");
        assert!(sandbox.path("out").is_symlink());
    }

    #[test]
    fn a_fifo_is_written_to() {
        for command in COMMANDS {
            let sandbox = sandbox();
            let fifo = sandbox.path("out");
            assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());

            let reader = std::thread::spawn(move || fs::read_to_string(fifo).unwrap());
            run(&sandbox, command);
            assert!(sandbox.path("out").metadata().unwrap().file_type().is_fifo());
            assert_eq!(reader.join().unwrap(), output_of(command));
        }
    }

    #[test]
    fn a_snapshot_to_the_device_of_standard_output_is_only_the_snapshot() {
        let sandbox = sandbox();
        let printed = sandbox.run(&["snapshot", "/dev/fd/1", "kiln.json"]).stdout;
        assert_eq!(printed, output_of(COMMANDS[0]));
    }

    #[test]
    fn a_snapshot_keeps_the_files_permissions_and_a_repaired_copy_is_private() {
        let [snapshot, repair] = COMMANDS;
        for (command, expected) in [(snapshot, 0o640), (repair, 0o600)] {
            let sandbox = sandbox();
            fs::set_permissions(sandbox.write("out", "").path("out"), Permissions::from_mode(0o640)).unwrap();
            run(&sandbox, command);
            assert_eq!(mode(&sandbox, "out"), expected);
        }
    }

    #[test]
    fn toolscopes_own_file_is_private_and_gets_its_folder() {
        let sandbox = Sandbox::new();
        write_own(&sandbox.path("state/toolscope/queries"), b"fire\n").unwrap();
        assert_eq!(sandbox.read("state/toolscope/queries"), "fire\n");
        assert_eq!(mode(&sandbox, "state/toolscope/queries"), 0o600);
    }
}
