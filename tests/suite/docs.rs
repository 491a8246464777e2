//! The manual is true: its commands print what it shows, its links lead somewhere, and what is generated is current.

use std::fs;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use toolscope::internals::ui::cli::Cli;
use toolscope::internals::ui::tui::keys::BINDINGS;

use crate::support::{Run, Sandbox, in_repository};
use crate::verify::stand_in;

const GENERATED_START: &str = "<!-- generated -->";
const GENERATED_END: &str = "<!-- end -->";

struct ManualPage {
    file: PathBuf,
    text: String,
}

fn pages() -> Vec<ManualPage> {
    let mut files = Vec::from(["README.md", "CONTRIBUTING.md", "tests/README.md"].map(in_repository));
    for entry in in_repository("docs").read_dir().unwrap() {
        let file = entry.unwrap().path();
        if file.extension().unwrap() == "md" {
            files.push(file);
        }
    }

    let mut pages = Vec::new();
    for file in files {
        let text = fs::read_to_string(&file).unwrap();
        pages.push(ManualPage { file, text });
    }
    pages
}

/// Fails unless the file has this text, or writes it if `UPDATE_DOCS` is set.
#[track_caller]
pub fn keep_current(name: &str, text: &str) {
    let file = in_repository(name);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&file, text).unwrap();
    }
    let is_current = fs::read_to_string(file).unwrap() == text;
    assert!(is_current, "{name} is out of date: run UPDATE_DOCS=1 cargo test docs");
}

/// The same, for the generated part of a page.
#[track_caller]
pub fn keep_section_current(name: &str, section: &str) {
    let page = fs::read_to_string(in_repository(name)).unwrap();
    let (before, _) = page.split_once(GENERATED_START).unwrap();
    let (_, after) = page.split_once(GENERATED_END).unwrap();
    keep_current(
        name,
        &format!("{before}{GENERATED_START}\n{section}\n{GENERATED_END}{after}"),
    );
}

/// Every part of the text that stands between these two marks.
fn between<'a>(text: &'a str, open: &str, close: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    for rest in text.split(open).skip(1) {
        let (part, _) = rest.split_once(close).unwrap();
        parts.push(part);
    }
    parts
}

/// Whether the lines in the manual match the printed ones. A line `…` stands for any number of lines.
fn matches_output(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["…", rest @ ..] => (0..=printed.len()).any(|skipped| matches_output(rest, &printed[skipped..])),
        [first, rest @ ..] => printed.first() == Some(first) && matches_output(rest, &printed[1..]),
    }
}

#[test]
fn each_documented_command_prints_what_is_shown() {
    let sandbox = Sandbox::new();
    stand_in::install(&sandbox, "0.177.3", "");
    let mut examples = 0;
    let mut failures = String::new();

    for page in pages() {
        for block in between(&page.text, "```console\n", "\n```") {
            for example in block.split("$ toolscope ").skip(1) {
                let lines: Vec<&str> = example.trim_end().lines().collect();
                let (arguments, shown) = lines.split_first().unwrap();

                let mut command = sandbox.command(&[]);
                command.args(shlex::split(arguments).unwrap());
                command.current_dir(in_repository(""));
                let Run { stdout, stderr, .. } = Run::of(command, "");

                let printed: Vec<&str> = stdout.trim_end().lines().collect();
                if !matches_output(shown, &printed) {
                    let file = page.file.display();
                    failures += &format!("{file}: toolscope {arguments} prints\n{stdout}{stderr}\n");
                }
                examples += 1;
            }
        }
    }
    assert!(examples > 10, "the examples were not found");
    assert!(failures.is_empty(), "{failures}");
}

/// The name by which a link points to a heading.
fn anchor_of(heading: &str) -> String {
    let title = heading.trim_start_matches(['#', ' ']).to_lowercase();
    title.replace(' ', "-").replace(['`', ',', '\'', ':'], "")
}

fn has_heading(file: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(file).unwrap();
    text.lines()
        .any(|line| line.starts_with('#') && anchor_of(line) == anchor)
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        for link in between(&page.text, "](", ")") {
            if link.starts_with("https://") {
                continue;
            }
            let (name, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if name.is_empty() {
                page.file.clone()
            } else {
                page.file.parent().unwrap().join(name)
            };
            let is_sound = target.exists() && (anchor.is_empty() || has_heading(&target, anchor));
            assert!(is_sound, "{}: {link}", page.file.display());
        }
    }
}

#[test]
fn the_key_reference_is_current() {
    let mut section = String::new();
    for bindings in BINDINGS.chunk_by(|a, b| a.scope == b.scope) {
        section += &format!("\n### {}\n\n", bindings[0].scope.title());
        section += "| Keys | Action | |\n|---|---|---|\n";
        for binding in bindings {
            let keys = binding.keys.join("` `");
            section += &format!("| `{keys}` | `{}` | {} |\n", binding.action.name(), binding.help);
        }
    }
    keep_section_current("docs/keys.md", &section);
}

/// A command's arguments, without the sources and without those that clap adds.
fn documented_arguments(command: &clap::Command) -> Vec<&clap::Arg> {
    let undocumented = ["sources", "server_command", "help", "version"];
    command
        .get_arguments()
        .filter(|argument| !undocumented.contains(&argument.get_id().as_str()))
        .collect()
}

fn table_of(arguments: &[&clap::Arg]) -> String {
    if arguments.is_empty() {
        return String::new();
    }
    let mut table = String::from("\n| | |\n|---|---|\n");
    for argument in arguments {
        let short = match argument.get_short() {
            Some(letter) => format!("-{letter}, "),
            None => String::new(),
        };
        table += &format!(
            "| `{short}{argument}` | {} |\n",
            argument.get_help().unwrap_or_default()
        );
    }
    table
}

#[test]
fn the_command_reference_is_current() {
    let mut program = Cli::command().disable_help_subcommand(true);
    program.build();
    let (of_explorer, shared): (Vec<_>, Vec<_>) = documented_arguments(&program)
        .into_iter()
        .partition(|argument| argument.get_help_heading() == Some("Explorer"));

    let mut section = format!("\n### Shared flags\n{}", table_of(&shared));
    section += &format!("\n### The explorer\n{}", table_of(&of_explorer));
    for command in program.get_subcommands() {
        let mut own = documented_arguments(command);
        own.retain(|argument| shared.iter().all(|other| other.get_id() != argument.get_id()));
        section += &format!("\n### `{command}`\n\n{}.\n", command.get_about().unwrap());
        section += &table_of(&own);
    }
    keep_section_current("docs/commands.md", &section);
}
