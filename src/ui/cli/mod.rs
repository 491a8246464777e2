//! The command line. Each command has a file with its arguments, its JSON and its exit status.

mod apply;
mod calibrate;
mod check;
mod console;
mod cost;
mod diff;
mod eval;
mod exit;
mod explore;
mod filter;
mod force;
mod format;
mod history;
mod init;
mod manual;
mod matrix;
mod plan;
mod queries;
mod remedies;
mod replay;
mod report;
mod schema;
mod search;
mod serve;
mod snapshot;
mod sources;
mod suggest;
mod test;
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
    Cost(cost::Args),
    Report(report::Args),
    Schema(schema::Args),
    Remedies(remedies::Args),
    Matrix(matrix::Args),
    Search(search::Args),
    Filter(filter::Args),
    Replay(replay::Args),
    Snapshot(snapshot::Args),
    Diff(diff::Args),
    Verify(verify::Args),
    Calibrate(calibrate::Args),
    Serve(serve::Args),
    History(history::Args),
    Eval(eval::Args),
    Suggest(suggest::Args),
    Apply(apply::Args),
    Init(init::Args),
    Queries(queries::Args),
    Test(test::Args),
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
    let cli = match parse(std::env::args_os().collect()) {
        Ok(cli) => cli,
        Err(error) => return report_usage(&error),
    };
    let outcome = run_with_threads(cli);
    crate::io::mcp::kill_all();

    match outcome {
        Ok(Outcome::Fine) => ExitCode::SUCCESS,
        Ok(Outcome::Found) => ExitCode::from(1),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            for line in format!("{error:#}").lines() {
                Console::note(Role::Error, line);
            }
            ExitCode::from(2)
        }
    }
}

/// Flags may stand before the command, as they may with Codex. The command is moved to the front before parsing.
fn parse(mut words: Vec<OsString>) -> Result<Cli, clap::Error> {
    if let Some(position) = position_of_command(&words) {
        words[1..=position].rotate_right(1);
    }
    Cli::try_parse_from(words)
}

/// After a flag, clap takes a command's name for the first source of the explorer.
fn position_of_command(words: &[OsString]) -> Option<usize> {
    let matches = Cli::command().ignore_errors(true).try_get_matches_from(words).ok()?;
    let first_source = matches.get_raw("sources")?.next()?;
    Cli::command().find_subcommand(first_source)?;
    words.iter().position(|word| word == first_source)
}

/// Prints the help, the version or a usage error, all of which clap returns as errors.
fn report_usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        error.print().ok();
        return ExitCode::SUCCESS;
    }
    // The message quotes what was typed, which may hold control codes.
    for line in error.to_string().split_terminator('\n') {
        writeln!(io::stderr(), "{}", printable(line)).ok();
    }
    ExitCode::from(2)
}

fn run_with_threads(cli: Cli) -> Result<Outcome> {
    crate::io::log_file::start()?;
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global()?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(STACK_BYTES)
        .build()?;

    let entered = runtime.enter();
    exit::clean_up_on_signals()?;
    let outcome = cli.run();
    drop(entered);

    runtime.shutdown_background();
    outcome
}

impl Cli {
    fn run(self) -> Result<Outcome> {
        match self.command {
            None => self.explorer.run(),
            Some(Command::Plan(args)) => args.run(),
            Some(Command::Why(args)) => args.run(),
            Some(Command::Check(args)) => args.run(),
            Some(Command::Cost(args)) => args.run(),
            Some(Command::Report(args)) => args.run(),
            Some(Command::Schema(args)) => args.run(),
            Some(Command::Remedies(args)) => args.run(),
            Some(Command::Matrix(args)) => args.run(),
            Some(Command::Search(args)) => args.run(),
            Some(Command::Filter(args)) => args.run(),
            Some(Command::Replay(args)) => args.run(),
            Some(Command::Snapshot(args)) => args.run(),
            Some(Command::Diff(args)) => args.run(),
            Some(Command::Verify(args)) => args.run(),
            Some(Command::Calibrate(args)) => args.run(),
            Some(Command::Serve(args)) => args.run(),
            Some(Command::History(args)) => args.run(),
            Some(Command::Eval(args)) => args.run(),
            Some(Command::Suggest(args)) => args.run(),
            Some(Command::Init(args)) => args.run(),
            Some(Command::Apply(args)) => args.run(),
            Some(Command::Queries(args)) => args.run(),
            Some(Command::Test(args)) => args.run(),
            Some(Command::Completions(args)) => args.run(),
            Some(Command::Man(args)) => args.run(),
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
