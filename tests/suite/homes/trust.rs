//! Which folders a trusted project covers.

use super::{CONFIG, home, reachable, server_table};
use crate::support::Sandbox;

/// A git repository `work` with a server of that name, and these `[projects]` entries.
fn project(entries: &[(&str, &str)]) -> Sandbox {
    let sandbox = home("");
    let mut config = String::new();
    for (folder, level) in entries {
        config += &format!(
            "[projects.'{}']\ntrust_level = '{level}'\n",
            sandbox.path(folder).display()
        );
    }
    sandbox.write(CONFIG, config);
    sandbox.write("work/.git/HEAD", "ref: refs/heads/main");
    add_server(&sandbox, "work");
    sandbox
}

fn add_server(sandbox: &Sandbox, folder: &str) {
    sandbox.write(&format!("{folder}/.codex/config.toml"), server_table(sandbox, folder));
}

#[track_caller]
fn check_servers(sandbox: &Sandbox, folder: &str, expected: &[&str]) {
    assert_eq!(reachable(&sandbox.json(&["plan", "-C", folder]), "/"), expected);
}

/// Adds a folder whose `.git` names the records of the worktree `branch`.
fn add_worktree(sandbox: &Sandbox, folder: &str) {
    let records = sandbox.path("work/.git/worktrees/branch");
    sandbox.write(&format!("{folder}/.git"), format!("gitdir: {}\n", records.display()));
    let back_link = format!("{}\n", sandbox.path("branch/.git").display());
    sandbox.write("work/.git/worktrees/branch/gitdir", back_link);
    add_server(sandbox, folder);
}

#[test]
fn a_worktree_is_trusted_with_its_repository_and_loads_its_own_files() {
    let sandbox = project(&[("work", "trusted")]);
    add_worktree(&sandbox, "branch");
    add_worktree(&sandbox, "forged");
    check_servers(&sandbox, "branch", &["branch/weigh"]);
    check_servers(&sandbox, "forged", &[]);

    let sandbox = project(&[("work", "trusted"), ("branch", "untrusted")]);
    add_worktree(&sandbox, "branch");
    check_servers(&sandbox, "branch", &[]);
}

#[test]
fn an_empty_git_folder_marks_no_root() {
    let sandbox = project(&[("work", "trusted")]);
    std::fs::create_dir_all(sandbox.path("work/vendor/.git")).unwrap();
    check_servers(&sandbox, "work/vendor", &["work/weigh"]);
}

#[test]
#[cfg(unix)]
fn a_link_is_trusted_by_either_path_and_the_real_one_wins() {
    let check = |entries: &[(&str, &str)], folder, expected: &[&str]| {
        let sandbox = project(entries);
        std::os::unix::fs::symlink("work", sandbox.path("link")).unwrap();
        check_servers(&sandbox, folder, expected);
    };
    check(&[("link", "trusted")], "link", &["work/weigh"]);
    check(&[("work", "trusted")], "link", &["work/weigh"]);
    check(&[("link", "trusted")], "work", &[]);
    check(&[("link", "trusted"), ("work", "untrusted")], "link", &[]);
}

#[test]
fn the_folder_around_a_bare_repository_does_not_trust_its_worktrees() {
    let sandbox = project(&[("work", "trusted")]);
    let records = "work/bare.git/worktrees/branch";
    sandbox.write("branch/.git", format!("gitdir: ../{records}\n"));
    sandbox.write(&format!("{records}/gitdir"), "../../../../branch/.git\n");
    add_server(&sandbox, "branch");
    check_servers(&sandbox, "branch", &[]);

    std::fs::remove_dir_all(sandbox.path("work/.git")).unwrap();
    sandbox.write("work/.git", "gitdir: bare.git\n");
    check_servers(&sandbox, "branch", &["branch/weigh"]);
}
