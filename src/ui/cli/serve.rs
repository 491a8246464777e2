//! `toolscope serve`.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;

use super::Outcome;
use crate::io::load::formats::document::read_list;
use crate::io::mcp::serve::serve;

/// Replay a saved tool list as a stdio MCP server
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscope plan -- toolscope serve tools.json --page-size 2")]
pub struct Args {
    /// A saved tools/list
    file: PathBuf,
    /// Give the list in pages of N tools [default: the pages that were saved]
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    page_size: Option<NonZeroUsize>,
    /// Send each page with this many spaces. Calibration finds Codex's limit on messages with it
    #[arg(long, hide = true, default_value_t = 0)]
    padding: u32,
}

impl Args {
    pub fn run(self) -> Result<Outcome> {
        let listing = read_list(&self.file)?;
        serve(
            &listing,
            self.page_size,
            self.padding as usize,
            io::stdin().lock(),
            io::stdout().lock(),
        )?;
        Ok(Outcome::Fine)
    }
}

fn at_least_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a number of tools, 1 or more")
}
