//! `toolscope test` for a server among many rivals, beside `eval` on the same tools.
//!
//! Each command is a new process: this program again, which [`AS_TOOLSCOPE`] turns into toolscope.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use toolscope::internals::engine::code_mode::pattern_from_words;
use toolscope::internals::engine::text::grouped;

use crate::corpus::{Corpus, FILTERING_MODEL};
use crate::measure::{Samples, Table, Targets, duration};

/// With this variable set, this program is toolscope's command line.
pub const AS_TOOLSCOPE: &str = "BENCH_AS_TOOLSCOPE";
/// This variable may name an earlier toolscope, whose `eval` is then the one that `test` is held to.
const EARLIER_TOOLSCOPE: &str = "BENCH_EARLIER_TOOLSCOPE";

const OWN_TOOLS: usize = 30;
const QUERIES: usize = 200;
const RUNS: usize = 5;
/// Without an earlier toolscope, this is the target: what `eval` took in 0.1.0 on the machine of the manual's figures.
const MAX_TIME: Duration = Duration::from_millis(2500);

pub fn run(corpus: &Corpus, targets: &mut Targets) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let this_program = std::env::current_exe()?;
    let earlier = std::env::var_os(EARLIER_TOOLSCOPE).map(std::path::PathBuf::from);
    write_project(corpus, folder, &this_program)?;

    let rivals = std::path::absolute(&corpus.setup_folder)?;
    let rivals = rivals.to_str().context("the data folder's path is not text")?;
    let eval = [
        "eval",
        "patterns.jsonl",
        "mine.json",
        rivals,
        "-m",
        FILTERING_MODEL,
        "--json",
    ];
    let mut test_times = Samples::default();
    let mut eval_times = Samples::default();
    for _ in 0..RUNS {
        test_times.time(|| toolscope(&this_program, folder, &["test", "--json"], 1))?;
        eval_times.time(|| toolscope(earlier.as_ref().unwrap_or(&this_program), folder, &eval, 0))?;
    }

    let max_time = if earlier.is_some() {
        eval_times.median()
    } else {
        MAX_TIME
    };
    let eval_title = if earlier.is_some() {
        "The earlier `eval`"
    } else {
        "`eval`"
    };
    let table = Table::start(&[
        "Own tools",
        "Rival tools",
        "Queries",
        "`test`",
        eval_title,
        "Times as long",
    ]);
    table.row([
        grouped(OWN_TOOLS),
        grouped(corpus.setup_tools),
        grouped(QUERIES),
        targets.within("test", test_times.median(), max_time),
        duration(eval_times.median()),
        format!("{:.2}", test_times.median().div_duration_f64(eval_times.median())),
    ]);
    Ok(())
}

/// Writes a project with every budget set, accepts it, and then changes its server so that `test` has to fail.
fn write_project(corpus: &Corpus, folder: &Path, this_program: &Path) -> Result<()> {
    let servers = corpus.servers(corpus.distinct_tools());
    let mut tools: Vec<Value> = servers
        .into_iter()
        .rev()
        .flat_map(|server| server.tools)
        .take(OWN_TOOLS)
        .collect();
    for (number, tool) in tools.iter_mut().enumerate() {
        tool["name"] = json!(format!("tool_{number}"));
    }
    fs::write(folder.join("mine.json"), json!({"tools": tools}).to_string())?;

    let mut queries = String::new();
    let mut patterns = String::new();
    for (number, text) in corpus.queries(QUERIES).into_iter().enumerate() {
        // A model searches with a few words, where MetaTool has whole sentences.
        let pattern = pattern_from_words(text);
        let words: Vec<&str> = pattern.split('|').take(4).collect();
        let expect = [format!("mine/tool_{}", number % OWN_TOOLS)];
        queries += &format!("{}\n", json!({"query": words.join(" "), "expect": expect}));
        patterns += &format!("{}\n", json!({"pattern": words.join("|"), "expect": expect}));
    }
    fs::write(folder.join("queries.jsonl"), queries)?;
    fs::write(folder.join("patterns.jsonl"), patterns)?;

    let rivals = json!(std::path::absolute(&corpus.setup_folder)?);
    let command = json!(this_program);
    let project = format!(
        "rivals = [{rivals}]\n\
         budgets = {{ tool = 100000, server = 100000, look = 100000 }}\n\
         server = {{ name = 'mine', command = {command}, args = ['serve', 'mine.json'], env_vars = ['{AS_TOOLSCOPE}'] }}\n"
    );
    fs::write(folder.join("toolscope.toml"), project)?;
    toolscope(this_program, folder, &["test", "--accept"], 0)?;

    tools[0]["description"] = json!("Reworded.");
    tools[1]["inputSchema"]["required"] = json!(["newly_required"]);
    Ok(fs::write(
        folder.join("mine.json"),
        json!({"tools": tools}).to_string(),
    )?)
}

fn toolscope(program: &Path, folder: &Path, arguments: &[&str], status: i32) -> Result<()> {
    let output = Command::new(program)
        .args(arguments)
        .args(["--release", "0.177.3"])
        .current_dir(folder)
        .env(AS_TOOLSCOPE, "1")
        .output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.code() == Some(status),
        "{arguments:?} gave {}: {complaint}",
        output.status
    );
    Ok(())
}
