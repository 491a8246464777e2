//! Trust, which depends on how each system spells a path.

use crate::support::Sandbox;
use crate::{CONFIG, LIST, reaches_kiln};

const PROJECT: &str = "My Project";

fn sandbox_with_project(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let list = sandbox.path("kiln.json");
    let config = format!(
        "[mcp_servers.kiln]\ncommand = 'toolscope'\nargs = ['serve', '{}']",
        list.display()
    );
    sandbox.write("kiln.json", LIST).write(CONFIG, "");
    sandbox.write(&format!("{folder}/.codex/config.toml"), config);
    sandbox
}

fn trust(sandbox: &Sandbox, folder: &str) {
    let folder = sandbox.path(folder);
    sandbox.write(
        CONFIG,
        format!("[projects.'{}']\ntrust_level = 'trusted'", folder.display()),
    );
}

fn loads_project(sandbox: &Sandbox, folder: &str) -> bool {
    reaches_kiln(&sandbox.json(&["plan", "-C", folder]))
}

#[test]
fn a_project_with_a_space_in_its_path_is_trusted_by_its_entry() {
    let sandbox = sandbox_with_project(PROJECT);
    assert!(!loads_project(&sandbox, PROJECT));
    trust(&sandbox, PROJECT);
    assert!(loads_project(&sandbox, PROJECT));
}

#[test]
fn only_windows_ignores_the_case_of_an_entry() {
    let sandbox = sandbox_with_project(PROJECT);
    trust(&sandbox, "MY PROJECT");
    assert_eq!(loads_project(&sandbox, PROJECT), cfg!(windows));
}

#[test]
fn a_worktree_is_trusted_by_the_entry_of_its_repository() {
    let sandbox = sandbox_with_project("tree");
    // git writes forward slashes on every system.
    let as_git_writes = |name: &str| sandbox.path(name).display().to_string().replace('\\', "/");
    sandbox
        .write("main/.git/HEAD", "ref: refs/heads/main")
        .write("main/.git/worktrees/tree/gitdir", as_git_writes("tree/.git"))
        .write(
            "tree/.git",
            format!("gitdir: {}", as_git_writes("main/.git/worktrees/tree")),
        );
    trust(&sandbox, "main");
    assert!(loads_project(&sandbox, "tree"));
}

#[test]
fn the_offered_entry_spells_the_path_as_the_user_does() {
    let sandbox = sandbox_with_project(PROJECT);
    let run = sandbox.run(&["check", "-C", PROJECT, "--json"]);
    assert!(run.stdout.contains("trust_level"), "{run:?}");
    assert!(!run.stdout.contains(r"\\?\\"), "{run:?}");
}

#[cfg(windows)]
#[test]
fn the_administrators_config_is_read_from_program_data() {
    let sandbox = sandbox_with_project(PROJECT);
    sandbox.write("home/OpenAI/Codex/config.toml", "model = 'potter'");
    assert!(sandbox.run(&["plan"]).stdout.starts_with("potter"));
}
