//! The command line. Each command has a file with its arguments, its JSON and its exit status.

mod check;
mod console;
mod diff;
mod eval;
mod exit;
mod explore;
mod filter;
mod force;
mod history;
mod manual;
mod matrix;
mod plan;
mod remedies;
mod replay;
mod schema;
mod search;
mod serve;
mod snapshot;
mod sources;
mod suggest;
mod verify;
mod why;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::engine::text::printable;
use crate::ui::report::Role;
use console::Console;
use sources::Sources;

/// Deeply nested schemas are walked by recursion.
const STACK_BYTES: usize = 16 << 20;

const EXAMPLES: &str = "\
Examples:
  toolscope                              explore your own Codex setup
  toolscope --demo                       explore a sample
  toolscope lists/                       explore a folder of saved tool lists
  toolscope --watch src -- node main.js  run one server, and restart it when its code changes
  toolscope why create_issue             learn why a tool is hidden, and what fixes that
  toolscope search \"open a bug\" lists/   rank as tool_search does
  toolscope check --json                 list what a setup loses

Exit status: 0 if all is well, 1 if the command found what it looks for, 2 if it could not do its job.";

/// See which tools Codex gives its model, and why.
///
/// Without a command, toolscope opens the explorer; without a terminal, it prints the plan.
#[derive(Parser)]
#[command(name = "toolscope", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explorer: explore::Args,
}

#[derive(Subcommand)]
enum Command {
    Plan(plan::Args),
    Why(why::Args),
    Check(check::Args),
    Schema(schema::Args),
    Remedies(remedies::Args),
    Matrix(matrix::Args),
    Search(search::Args),
    Filter(filter::Args),
    Replay(replay::Args),
    Snapshot(snapshot::Args),
    Diff(diff::Args),
    Verify(verify::Args),
    Serve(serve::Args),
    History(history::Args),
    Eval(eval::Args),
    Suggest(suggest::Args),
    Completions(manual::Completions),
    Man(manual::Man),
}

/// How a command that did its job ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Fine,
    /// It found an unreachable tool, an error, a difference or too low a recall.
    Found,
}

pub fn run() -> ExitCode {
    let cli = parse(std::env::args_os().collect());
    let outcome = dispatch(cli);
    crate::io::mcp::kill_all();
    match outcome {
        Ok(Outcome::Fine) => ExitCode::SUCCESS,
        Ok(Outcome::Found) => ExitCode::from(1),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            format!("{error:#}")
                .lines()
                .for_each(|line| Console::note(Role::Error, line));
            ExitCode::from(2)
        }
    }
}

/// Flags may stand before the command, as they may with Codex.
fn parse(mut words: Vec<OsString>) -> Cli {
    let leading = Cli::command().ignore_errors(true).try_get_matches_from(&words).ok();
    let first_source = leading.as_ref().and_then(|matches| matches.get_raw("sources")?.next());
    if let Some(name) = first_source.filter(|name| Cli::command().find_subcommand(name).is_some())
        && let Some(at) = words.iter().position(|word| word == name)
    {
        words[1..=at].rotate_right(1);
    }
    Cli::try_parse_from(words).unwrap_or_else(|error| {
        if !error.use_stderr() {
            error.exit();
        }
        // The message quotes what was typed.
        let lines: String = error
            .to_string()
            .split_terminator('\n')
            .map(|line| format!("{}\n", printable(line)))
            .collect();
        io::stderr().write_all(lines.as_bytes()).ok();
        std::process::exit(2)
    })
}

fn dispatch(cli: Cli) -> Result<Outcome> {
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global()?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(STACK_BYTES)
        .build()?;
    let outcome = {
        let _entered = runtime.enter();
        exit::clean_up_on_signals()?;
        match cli.command {
            None => cli.explorer.run(),
            Some(Command::Plan(args)) => args.run(),
            Some(Command::Why(args)) => args.run(),
            Some(Command::Check(args)) => args.run(),
            Some(Command::Schema(args)) => args.run(),
            Some(Command::Remedies(args)) => args.run(),
            Some(Command::Matrix(args)) => args.run(),
            Some(Command::Search(args)) => args.run(),
            Some(Command::Filter(args)) => args.run(),
            Some(Command::Replay(args)) => args.run(),
            Some(Command::Snapshot(args)) => args.run(),
            Some(Command::Diff(args)) => args.run(),
            Some(Command::Verify(args)) => args.run(),
            Some(Command::Serve(args)) => args.run(),
            Some(Command::History(args)) => args.run(),
            Some(Command::Eval(args)) => args.run(),
            Some(Command::Suggest(args)) => args.run(),
            Some(Command::Completions(args)) => args.run(),
            Some(Command::Man(args)) => args.run(),
        }
    };
    runtime.shutdown_background();
    outcome
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
