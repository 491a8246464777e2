//! Timing, holding figures against their targets, and printing them as Markdown.

use std::hint::black_box;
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

/// Remembers whether any figure missed its target.
#[derive(Default)]
pub struct Targets {
    missed: usize,
}

impl Targets {
    /// The cell for a figure that must reach `least`.
    pub fn at_least(&mut self, figure: f64, least: f64) -> String {
        self.cell(number(figure), figure >= least, format!("≥ {}", grouped_target(least)))
    }

    /// The cell for a figure that must not pass `most`.
    pub fn at_most(&mut self, figure: f64, most: f64) -> String {
        self.cell(number(figure), figure <= most, format!("≤ {}", grouped_target(most)))
    }

    /// The cell for a time that must not pass `most`.
    pub fn within(&mut self, time: Duration, most: Duration) -> String {
        self.cell(duration(time), time <= most, format!("≤ {most:?}").replace("ms", " ms"))
    }

    pub fn all_met(&self) -> bool {
        self.missed == 0
    }

    fn cell(&mut self, figure: String, is_met: bool, target: String) -> String {
        self.missed += usize::from(!is_met);
        format!("**{figure}** ({}{target})", if is_met { "" } else { "MISSED: " })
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

/// With a decimal only below 100.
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

fn grouped_target(target: f64) -> String {
    number(target).trim_end_matches(".0").to_owned()
}
