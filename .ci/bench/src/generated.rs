//! Made-up tool lists and queries, for running the benchmarks without a data folder.
//!
//! They have about the sizes of the real ones, and a few words are far more common than the rest, as in real text.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde_json::{Map, Value, json};

const VOCABULARY: usize = 20_000;
const QUERIES: usize = 2_000;
const SYLLABLES: [&str; 20] = [
    "ba", "do", "fu", "ga", "hi", "jo", "ku", "la", "mi", "no", "pu", "ra", "so", "tu", "va", "wo", "xi", "yo", "zu",
    "ko",
];

/// The most common words. They are real ones, so that the benchmarks' patterns have something to match.
const COMMON_WORDS: [&str; 12] = [
    "list", "create", "get", "search", "files", "issue", "update", "event", "pull", "delete", "calendar", "dir",
];

/// The number of tools of each server in `servers/`.
const SERVER_SIZES: [usize; 19] = [344, 120, 90, 70, 55, 45, 40, 35, 30, 25, 24, 20, 18, 14, 12, 9, 7, 5, 2];

/// Writes a data folder in the layout that `Corpus::read` expects. It is the same on every run.
pub fn write(folder: &Path) -> Result<()> {
    let mut random = RandomText { state: 1 };
    for subfolder in ["servers", "toucan", "metatool"] {
        fs::create_dir_all(folder.join(subfolder))?;
    }

    for (number, tools) in SERVER_SIZES.into_iter().enumerate() {
        let file = folder.join(format!("servers/large{number}.json"));
        fs::write(file, random.server(tools).to_string())?;
    }
    for number in 0..300 {
        let file = folder.join(format!("toucan/small{number}.json"));
        fs::write(file, random.server(1 + number % 20).to_string())?;
    }

    let mut queries = String::new();
    for _ in 0..QUERIES {
        queries += &format!("{}\n", json!({"query": random.sentence(10)}));
    }
    fs::write(folder.join("metatool/queries.jsonl"), queries)?;
    Ok(())
}

/// A linear congruential generator of words.
struct RandomText {
    state: u64,
}

impl RandomText {
    /// A number from 0 up to 1.
    fn fraction(&mut self) -> f64 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 11) as f64 / (1u64 << 53) as f64
    }

    /// The chance of a word falls in proportion to its rank.
    fn word(&mut self) -> String {
        let mut rank = (VOCABULARY as f64).powf(self.fraction()) as usize - 1;
        if let Some(word) = COMMON_WORDS.get(rank) {
            return (*word).to_owned();
        }
        let mut word = String::new();
        while rank > 0 {
            word += SYLLABLES[rank % SYLLABLES.len()];
            rank /= SYLLABLES.len();
        }
        word
    }

    fn sentence(&mut self, length: usize) -> String {
        let words: Vec<String> = (0..length).map(|_| self.word()).collect();
        words.join(" ")
    }

    fn tool(&mut self, number: usize) -> Value {
        let mut properties = Map::new();
        for _ in 0..2 + number % 9 {
            let property = json!({"type": "string", "description": self.sentence(20)});
            properties.insert(self.word(), property);
        }
        json!({
            "name": format!("{}_{}_{number}", self.word(), self.word()),
            "description": self.sentence(10 + number % 60),
            "inputSchema": {"type": "object", "properties": properties},
        })
    }

    fn server(&mut self, size: usize) -> Value {
        let tools: Vec<Value> = (0..size).map(|number| self.tool(number)).collect();
        json!({"initialize": {"instructions": self.sentence(30)}, "tools": tools})
    }
}
