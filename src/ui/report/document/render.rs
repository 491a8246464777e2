//! Writes a report's sections as Markdown, or as one HTML file that needs nothing else.

use std::path::{Path, PathBuf};

use super::content::{Section, sections};
use super::home_paths::HomePaths;
use crate::analysis::survey::SetupSurvey;
use crate::io::write::report::MARK;

const TITLE: &str = "Which tools Codex gives its model";
const CREDIT: &str = concat!(
    "Made by toolscope ",
    env!("CARGO_PKG_VERSION"),
    ", which asked no model."
);
/// Even if some text got past the escaping, the browser would run nothing and fetch nothing.
const CONTENT_POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DocumentFormat {
    Html,
    Markdown,
}

impl DocumentFormat {
    pub fn of(file: &Path) -> Self {
        let extension = file.extension().unwrap_or_default();
        if extension.eq_ignore_ascii_case("md") || extension.eq_ignore_ascii_case("markdown") {
            Self::Markdown
        } else {
            Self::Html
        }
    }
}

/// `home` has the paths of the user's home folder, which the report does not show.
pub fn document(survey: &SetupSurvey, format: DocumentFormat, home: &[PathBuf]) -> String {
    let home_paths = HomePaths::new(home);
    let shorten = |text: &str| home_paths.shorten(text);
    let mut sections = sections(survey);
    for section in &mut sections {
        section.page.rewrite_text(&shorten);
        for part in &mut section.parts {
            part.title.rewrite_text(&shorten);
            part.page.rewrite_text(&shorten);
        }
    }
    match format {
        DocumentFormat::Html => html(&sections),
        DocumentFormat::Markdown => markdown(&sections),
    }
}

fn markdown(sections: &[Section]) -> String {
    let mut text = format!("{MARK}\n# {TITLE}\n\n");
    for section in sections {
        text += &format!("## {}\n\n{}\n", section.title, section.page.markdown());
        for part in &section.parts {
            text += &format!("### {}\n\n{}\n", part.title.markdown(), part.page.markdown());
        }
    }
    format!("{text}{CREDIT}\n")
}

fn html(sections: &[Section]) -> String {
    let mut links = String::new();
    let mut body = String::new();
    for Section { title, page, parts } in sections {
        let id = title.to_lowercase();
        links += &format!("<a href=\"#{id}\">{title}</a>\n");
        body += &format!("<section id=\"{id}\">\n<h2>{title}</h2>\n{}", page.html());
        for part in parts {
            let open = if part.starts_open { " open" } else { "" };
            let (title, content) = (part.title.html(), part.page.html());
            body += &format!("<details{open}>\n<summary>{title}</summary>\n{content}</details>\n");
        }
        body += "</section>\n";
    }

    let style = include_str!("style.css");
    format!(
        r#"<!doctype html>
{MARK}
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{CONTENT_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{TITLE}</title>
<link rel="icon" href="data:,">
<style>
{style}</style>
</head>
<body>
<header>
<h1>{TITLE}</h1>
<nav>
{links}</nav>
</header>
<main>
{body}</main>
<footer>{CREDIT}</footer>
</body>
</html>
"#
    )
}
