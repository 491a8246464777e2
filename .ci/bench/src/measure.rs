//! Timing, checking figures against their targets, and printing them as Markdown.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use toolscope::internals::engine::text::grouped;

/// The times that one job took.
#[derive(Default)]
pub struct Samples(Vec<Duration>);

impl Samples {
    /// Times `job`. Dropping its result is not counted.
    pub fn time<T>(&mut self, job: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = black_box(job());
        self.0.push(start.elapsed());
        result
    }

    pub fn median(&self) -> Duration {
        self.percentile(50)
    }

    pub fn percentile(&self, percent: usize) -> Duration {
        let mut sorted = self.0.clone();
        sorted.sort_unstable();
        sorted[(sorted.len() * percent).div_ceil(100).max(1) - 1]
    }
}

/// The figures that missed their targets.
#[derive(Default)]
pub struct Targets {
    misses: Vec<String>,
}

impl Targets {
    /// Notes a miss if the figure is below `min`, and returns the figure as a table cell.
    pub fn at_least(&mut self, what: &str, figure: f64, min: f64) -> String {
        let cell = number(figure);
        if figure < min {
            self.misses
                .push(format!("{what} is {cell}, and should be at least {min}"));
        }
        cell
    }

    /// Notes a miss if the figure is above `max`, and returns the figure as a table cell.
    pub fn at_most(&mut self, what: &str, figure: f64, max: f64) -> String {
        let cell = number(figure);
        if figure > max {
            self.misses
                .push(format!("{what} is {cell}, and should be at most {max}"));
        }
        cell
    }

    /// Notes a miss if the time is over `max`, and returns the time as a table cell.
    pub fn within(&mut self, what: &str, time: Duration, max: Duration) -> String {
        let cell = duration(time);
        if time > max {
            self.misses
                .push(format!("{what} takes {cell}, and should take at most {max:?}"));
        }
        cell
    }

    /// Prints the misses, and fails if there are any.
    pub fn report(&self) -> ExitCode {
        for miss in &self.misses {
            eprintln!("Missed: {miss}");
        }
        if self.misses.is_empty() {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    }
}

/// A Markdown table, printed row by row as the figures come.
pub struct Table {
    columns: usize,
}

impl Table {
    pub fn start(headers: &[&str]) -> Table {
        println!("| {} |\n{}|", headers.join(" | "), "|---".repeat(headers.len()));
        Table { columns: headers.len() }
    }

    pub fn row(&self, cells: impl IntoIterator<Item = String>) {
        let mut cells = Vec::from_iter(cells);
        cells.resize(self.columns, String::new());
        println!("| {} |", cells.join(" | "));
    }
}

/// The most memory that this process has held so far, in bytes. Needs Linux.
pub fn peak_memory() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .context("no VmHWM")?;
    Ok(peak.trim_end_matches("kB").trim().parse::<f64>()? * 1024.0)
}

/// Writes a figure with one decimal, or with none from 100 up.
pub fn number(figure: f64) -> String {
    if figure < 100.0 {
        format!("{figure:.1}")
    } else {
        grouped(figure.round() as usize)
    }
}

pub fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds @ 1e-3.. => format!("{} ms", number(seconds * 1e3)),
        seconds => format!("{} µs", number(seconds * 1e6)),
    }
}
