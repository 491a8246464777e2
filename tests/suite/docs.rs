//! The manual is true: its commands print what it shows, its links lead somewhere, and what is generated is current.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use toolscope::internals::ui::cli::Cli;
use toolscope::internals::ui::tui::keys::BINDINGS;

use crate::support::{Run, Sandbox, in_repository};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = in_repository("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = docs
        .filter(|file| file.extension().unwrap() == "md")
        .chain(["README.md", "tests/README.md"].map(in_repository));
    files
        .map(|file| (file.clone(), fs::read_to_string(file).unwrap()))
        .collect()
}

/// Fails unless the file has this text, or writes it if `UPDATE_DOCS` is set.
#[track_caller]
pub fn keep_current(name: &str, text: &str) {
    let file = in_repository(name);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&file, text).unwrap();
    }
    assert!(
        fs::read_to_string(file).unwrap() == text,
        "{name} is out of date: run UPDATE_DOCS=1 cargo test docs"
    );
}

#[track_caller]
fn keep_section_current(name: &str, section: &str) {
    let page = fs::read_to_string(in_repository(name)).unwrap();
    let (before, after) = (
        page.split_once("<!-- generated -->").unwrap().0,
        page.split_once("<!-- end -->").unwrap().1,
    );
    keep_current(
        name,
        &format!("{before}<!-- generated -->\n{section}<!-- end -->{after}"),
    );
}

/// A line `…` stands for any lines.
fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["…", rest @ ..] => (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..])),
        [first, rest @ ..] => printed.first() == Some(first) && fits(rest, &printed[1..]),
    }
}

#[test]
fn each_documented_command_prints_what_is_shown() {
    let (sandbox, mut commands, mut failures) = (Sandbox::new(), 0, String::new());
    for (file, page) in pages() {
        let blocks = page
            .split("```console\n")
            .skip(1)
            .map(|rest| rest.split_once("\n```").unwrap().0);
        for example in blocks.flat_map(|block| block.split("$ toolscope ").skip(1)) {
            let lines: Vec<&str> = example.trim_end().lines().collect();
            let words = shlex::split(lines[0]).unwrap();
            let mut command = sandbox.command(&words.iter().map(String::as_str).collect::<Vec<_>>());
            command.current_dir(in_repository(""));
            let Run { stdout, stderr, .. } = Run::of(command, "");
            if !fits(&lines[1..], &stdout.trim_end().lines().collect::<Vec<_>>()) {
                writeln!(
                    failures,
                    "{}: toolscope {} prints\n{stdout}{stderr}",
                    file.display(),
                    lines[0]
                )
                .unwrap();
            }
            commands += 1;
        }
    }
    assert!(commands > 10 && failures.is_empty(), "{failures}");
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches(['#', ' '])
            .to_lowercase()
            .replace(' ', "-")
            .replace(['`', ',', '\''], "")
    };
    for (file, page) in pages() {
        for link in page.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0) {
            let (name, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if name.is_empty() {
                file.clone()
            } else {
                file.parent().unwrap_or(Path::new("")).join(name)
            };
            let has_heading = || {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(
                target.exists() && (heading.is_empty() || has_heading()),
                "{}: {link}",
                file.display()
            );
        }
    }
}

#[test]
fn the_key_reference_is_current() {
    let mut section = String::new();
    for bindings in BINDINGS.chunk_by(|a, b| a.scope == b.scope) {
        writeln!(
            section,
            "\n### {}\n\n| Keys | Action | |\n|---|---|---|",
            bindings[0].scope.title()
        )
        .unwrap();
        for binding in bindings {
            writeln!(
                section,
                "| `{}` | `{}` | {} |",
                binding.keys.join("` `"),
                binding.action.name(),
                binding.help
            )
            .unwrap();
        }
    }
    keep_section_current("docs/keys.md", &(section + "\n"));
}

#[test]
fn the_command_reference_is_current() {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let is_own =
        |argument: &&clap::Arg| !["sources", "server_command", "help", "version"].contains(&argument.get_id().as_str());
    let row = |argument: &clap::Arg| {
        let short = argument
            .get_short()
            .map_or(String::new(), |short| format!("-{short}, "));
        format!(
            "| `{short}{argument}` | {} |\n",
            argument.get_help().unwrap_or_default()
        )
    };
    let table = |rows: String| {
        if rows.is_empty() {
            rows
        } else {
            format!("\n| | |\n|---|---|\n{rows}")
        }
    };
    let shared: Vec<_> = root.get_arguments().filter(is_own).collect();
    let (explorers, others): (Vec<_>, Vec<_>) = shared
        .iter()
        .copied()
        .partition(|it| it.get_help_heading() == Some("Explorer"));
    let mut section = format!("\n### Shared flags\n{}", table(others.into_iter().map(row).collect()));
    section += &format!(
        "\n### The explorer\n{}",
        table(explorers.into_iter().map(row).collect())
    );
    for command in root.get_subcommands() {
        let own = command
            .get_arguments()
            .filter(is_own)
            .filter(|it| shared.iter().all(|other| other.get_id() != it.get_id()));
        section += &format!(
            "\n### `{command}`\n\n{}.\n{}",
            command.get_about().unwrap(),
            table(own.map(row).collect())
        );
    }
    keep_section_current("docs/commands.md", &(section + "\n"));
}
