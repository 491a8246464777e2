//! Timing, and holding figures against their targets.

use std::hint::black_box;
use std::time::{Duration, Instant};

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
    /// Notes one result, and returns the word to print beside it.
    pub fn verdict(&mut self, met: bool) -> &'static str {
        self.missed += usize::from(!met);
        if met { "met" } else { "MISSED" }
    }

    pub fn all_met(&self) -> bool {
        self.missed == 0
    }
}
