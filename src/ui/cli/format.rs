//! The flags that choose the form of a command's result.

use anyhow::Result;
use serde::Serialize;

use super::Console;
use crate::ui::report::Page;

#[derive(clap::Args)]
#[group(skip)]
pub struct Format {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Print Markdown, for an issue or a pull request
    #[arg(long, conflicts_with = "json")]
    pub markdown: bool,
}

impl Format {
    /// Prints a result in the form that was asked for.
    pub fn print<T: Serialize>(&self, json: impl FnOnce() -> T, page: impl FnOnce() -> Page) -> Result<()> {
        if self.json {
            Console::new().json(&json())?;
        } else {
            self.console().page(&page())?;
        }
        Ok(())
    }

    /// A console that prints pages in the form that was asked for.
    pub fn console(&self) -> Console {
        if self.markdown {
            Console::for_markdown()
        } else {
            Console::new()
        }
    }
}
