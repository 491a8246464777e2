//! `init`, the project file, and the agreement to run its commands.

use std::fs;

use serde_json::Value;
use toolscope::internals::io::project::{Project, Rival};

use super::{edit_project_file, kiln_project, kiln_tools, tool, write_list};
use crate::support::{Run, Sandbox, in_repository};

fn server_tools(plan: &Value) -> Vec<&str> {
    let registry = plan["registry"].as_array().unwrap();
    let mut ids: Vec<&str> = registry.iter().map(|tool| tool["id"].as_str().unwrap()).collect();
    ids.retain(|id| id.contains('/'));
    ids.sort_unstable();
    ids
}

#[test]
fn init_prints_markdown_too() {
    let sandbox = kiln_project(&[]);
    let markdown = sandbox.run(&["init", "--markdown"]);
    assert_eq!(markdown.status, 0, "{markdown:?}");
    assert_ne!(markdown.stdout, sandbox.run(&["init"]).stdout);
}

#[test]
fn commands_open_the_project_and_its_rivals_unless_a_source_is_named() {
    let sandbox = kiln_project(&["--rival", "rivals"]);
    write_list(&sandbox, "rivals/oven.json", &[tool("bake", "Bake bread.")]);
    write_list(&sandbox, "rivals/kiln.json", &[tool("old", "A released copy.")]);

    assert_eq!(
        server_tools(&sandbox.json(&["plan"])),
        ["kiln/cool", "kiln/fire", "oven/bake"]
    );
    assert_eq!(
        server_tools(&sandbox.json(&["plan", "rivals/oven.json"])),
        ["oven/bake"]
    );
    assert!(server_tools(&sandbox.json(&["plan", "--codex"])).is_empty());
}

#[test]
fn the_project_takes_the_place_of_its_copy_in_the_codex_setup() {
    let sandbox = kiln_project(&["--rival", "codex"]);
    write_list(&sandbox, "oven.json", &[tool("bake", "Bake bread.")]);
    sandbox.write(
        "home/.codex/config.toml",
        "[mcp_servers.kiln]\ncommand = 'false'\nenabled = false\n\
         [mcp_servers.oven]\ncommand = 'toolscope'\nargs = ['serve', 'oven.json']\n",
    );
    assert_eq!(
        server_tools(&sandbox.json(&["plan"])),
        ["kiln/cool", "kiln/fire", "oven/bake"]
    );
}

#[test]
fn a_folder_below_finds_the_project_only_within_a_repository() {
    let sandbox = kiln_project(&[]);
    sandbox.write("src/deep/main.js", "");
    let plan_from_below = || {
        let mut command = sandbox.command(&["plan", "--json"]);
        command.current_dir(sandbox.path("src/deep"));
        Run::of(command, "")
    };
    plan_from_below().failed_with("no source was given");
    fs::create_dir(sandbox.path(".git")).unwrap();
    assert_eq!(server_tools(&plan_from_below().json()), ["kiln/cool", "kiln/fire"]);
}

#[cfg(unix)]
#[test]
fn nothing_runs_until_the_user_agrees_and_again_when_a_command_changes() {
    let sandbox = kiln_project(&["--build", "echo >> built"]);
    let builds = || sandbox.read("built").lines().count();
    assert_eq!(builds(), 1);

    fs::remove_dir_all(sandbox.path("home/.state")).unwrap();
    sandbox.run(&["check"]).failed_with("echo >> built");
    assert_eq!(builds(), 1);
    assert_eq!(sandbox.run(&["check", "--start-servers"]).status, 0);
    sandbox.run(&["check"]).failed_with("have not agreed");
    assert_eq!(builds(), 2);

    assert_eq!(sandbox.run(&["init"]).status, 0);
    edit_project_file(&sandbox, "# tool = 500", "tool = 500");
    assert_eq!(sandbox.run(&["check"]).status, 0);
    assert_eq!(builds(), 3);

    let changes = [
        (">> built", ">> built; true"),
        ("\"tools.json\"", "\"./tools.json\""),
        ("# env_vars", "env_vars"),
        ("[server]\n", "[server]\nenv = { A = 'b' }\n"),
    ];
    for (from, to) in changes {
        edit_project_file(&sandbox, from, to);
        sandbox.run(&["plan"]).failed_with("have not agreed");
        assert_eq!(sandbox.run(&["init"]).status, 0);
    }
    assert_eq!(builds(), 3);
}

#[cfg(unix)]
#[test]
fn a_failed_build_is_reported_with_its_output() {
    let sandbox = Sandbox::new();
    write_list(&sandbox, "tools.json", &kiln_tools());
    let build = "echo 'error: no such type'; exit 3";
    let run = sandbox.run(&["init", "--build", build, "--", "toolscope", "serve", "tools.json"]);
    assert!(run.stdout.contains("`build` command exited with status 3"), "{run:?}");
    assert!(run.stdout.contains("error: no such type"), "{run:?}");
    assert_eq!(sandbox.run(&["check"]).status, 1);
}

#[test]
fn init_replaces_no_file_and_saves_no_secret() {
    let sandbox = kiln_project(&[]);
    let before = sandbox.read("toolscope.toml");
    sandbox.run(&["init", "--", "other"]).failed_with("exists already");
    assert_eq!(sandbox.read("toolscope.toml"), before);

    let empty = Sandbox::new();
    let run = empty.run(&["init", "--", "server", "--api-key", "ghp_abcdefghijklmnop"]);
    run.failed_with("seems to hold a secret");
    assert!(!run.stderr.contains("ghp_") && !empty.path("toolscope.toml").exists());
}

#[test]
fn a_mistake_in_the_file_is_named_with_its_line() {
    let server = "[server]\nname = 'kiln'\ncommand = 'kiln'\n";
    let cases = [
        (
            format!("rival = []\n{server}"),
            "toolscope.toml:1: unknown key `rival`; did you mean `rivals`?",
        ),
        (
            format!("{server}build = 'make'"),
            "toolscope.toml:4: `build` is not a key of the server",
        ),
        (format!("{server}args = 'a b'"), "toolscope.toml:4:"),
        (
            format!("{server}[budgets]\ntool = -1"),
            "toolscope.toml:5: `budgets.tool` must be",
        ),
        (format!("version = 2\n{server}"), "update toolscope"),
        (format!("baseline = '../b.json'\n{server}"), "leads out of the project"),
        (
            format!("baseline = 'new/../../b.json'\n{server}"),
            "leads out of the project",
        ),
        (
            format!("queries = '.git/hooks/q'\n{server}"),
            "leads out of the project",
        ),
        ("[server]\nname = 'kiln'".to_owned(), "needs a `command` or a `url`"),
        (String::new(), "needs a `name`"),
    ];
    let sandbox = Sandbox::new();
    for (text, message) in cases {
        sandbox.write("toolscope.toml", text);
        sandbox.run(&["plan"]).failed_with(message);
    }
}

#[cfg(unix)]
#[test]
fn a_link_cannot_lead_a_written_file_out_of_the_project() {
    let outside = Sandbox::new();
    let sandbox = kiln_project(&[]);
    std::os::unix::fs::symlink(outside.path("new.jsonl"), sandbox.path("queries.jsonl")).unwrap();
    sandbox.run(&["plan"]).failed_with("`queries` leads out of the project");
    outside.write("new.jsonl", "");
    sandbox.run(&["plan"]).failed_with("`queries` leads out of the project");
}

#[test]
fn name_is_for_the_live_server_beside_saved_lists() {
    let sandbox = Sandbox::new();
    write_list(&sandbox, "tools.json", &kiln_tools());
    write_list(&sandbox, "rivals/oven.json", &[tool("bake", "Bake bread.")]);
    let plan = sandbox.json(&[
        "plan",
        "--name",
        "mine",
        "rivals",
        "--",
        "toolscope",
        "serve",
        "tools.json",
    ]);
    assert_eq!(server_tools(&plan), ["mine/cool", "mine/fire", "oven/bake"]);
}

#[test]
fn a_project_file_of_version_1_opens_whole() {
    let project = Project::read(&in_repository("tests/formats/project-1.toml")).unwrap();
    assert_eq!(project.server_name, "kiln");
    assert_eq!(project.server_table["env_vars"][0], "KILN_TOKEN");
    assert_eq!(project.build.unwrap().line, "echo built");
    assert!(project.watch[0].ends_with("formats/src"));
    assert!(matches!(&project.rivals[..], [Rival::Saved(_), Rival::CodexSetup]));
    assert!(project.queries.ends_with("formats/tests/queries.jsonl"));
    assert!(project.baseline.ends_with("formats/tests/baseline.json"));
    let budgets = project.budgets;
    assert_eq!(
        [budgets.tool, budgets.server, budgets.look],
        [500, 8000, 6000].map(Some)
    );
}
