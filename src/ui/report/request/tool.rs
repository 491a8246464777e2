//! One tool as the model gets it, and as the search index reads it.

use super::cost;
use crate::analysis::tune::explain::Explanation;
use crate::engine::plan::Plan;
use crate::engine::registry::{Tool, ToolKind};
use crate::engine::release::Reach;
use crate::engine::search::index::tokens;
use crate::engine::search::search_text;
use crate::engine::text::{counted, head};
use crate::io::secrets::mask;
use crate::ui::report::explain;
use crate::ui::report::page::{Line, Page, Role, Syntax, Table};

/// Only this much of a search text is listed as tokens.
const MAX_TOKENISED_BYTES: usize = 8 << 10;
/// The declaration and the JSON stand side by side if each gets this many columns.
const MIN_COLUMN_WIDTH: usize = 40;

/// The tool's names, its cost and its spec. `token_cost` is `None` while it is still being counted.
pub fn spec(plan: &Plan, tool: &Tool, token_cost: Option<usize>) -> Page {
    let mut page = Page::of(title(tool));
    page.table(names_and_cost(tool, token_cost)).gap();

    let json = json_spec(plan, tool);
    let runs_scripts = plan.config.mode.value.runs_scripts();
    if runs_scripts && tool.placement.nested && !tool.is_builtin() {
        let mut declaration = Page::new();
        declaration.heading("Its declaration");
        declaration.code(Syntax::TypeScript, &plan.declarer().signature(tool));
        page.columns([declaration, json], MIN_COLUMN_WIDTH);
    } else {
        page.append(json);
    }
    page
}

/// The tool's score for the query, its search text with the matches marked, and the tokens of that text.
/// `explanation` is `None` if the tool is not in the index.
pub fn indexed(tool: &Tool, query: &str, explanation: Option<&Explanation>) -> Page {
    let mut page = Page::of(title(tool));
    if let Some(explanation) = explanation {
        if !query.trim().is_empty() {
            page.append(explain::explain(explanation));
        }
    } else if is_nameless(tool) {
        page.line("It is never indexed.");
        return page;
    } else {
        page.line(Line::of(Role::Warning, "Not in the index: only deferred tools are."));
    }

    page.heading("Search text");
    if tool.is_builtin() {
        page.note("For Codex's own tools, toolscope knows the words but not the full text.");
    }
    page.append(explain::marked_text(tool, query));
    page.paragraph(token_list(tool, query));
    page
}

fn title(tool: &Tool) -> Line {
    Line::of(Role::Heading, &tool.id)
}

/// Whether the tool's spec has only a type, as those of `tool_search` and the hosted `web_search` do.
fn is_nameless(tool: &Tool) -> bool {
    matches!(tool.kind, ToolKind::Search(_) | ToolKind::Hosted)
}

fn names_and_cost(tool: &Tool, token_cost: Option<usize>) -> Table {
    let label = |text| Line::of(Role::Dim, text);

    let mut table = Table::new(&[]);
    if !is_nameless(tool) {
        table.row([label("wire"), tool.name.to_string().into()]);
    }
    if tool.placement.nested {
        table.row([label("script"), format!("tools.{}", tool.name.nested()).into()]);
    }
    let cost = match token_cost {
        Some(count) => format!("{}, an estimate", cost::tokens(count)),
        None => "…".to_owned(),
    };
    table.row([label("cost"), cost.into()]);
    table
}

fn json_spec(plan: &Plan, tool: &Tool) -> Page {
    let mut page = Page::new();
    match tool.reach() {
        Reach::Listed => page.heading("In the request").json(&plan.listed_spec(tool)),
        Reach::Searchable => page.heading("In a search's output").json(&tool.spec().deferred()),
        Reach::Declared | Reach::Scriptable | Reach::Unreachable => {
            page.heading("Its spec, which is not sent").json(&tool.spec())
        }
    };
    page
}

/// The tokens of the tool's search text, with those that the query also has marked.
fn token_list(tool: &Tool, query: &str) -> Page {
    let text = search_text(tool);
    // The text is masked first, because a secret of several words cannot be recognised token by token.
    let text_tokens = tokens(&mask::text(head(&text, MAX_TOKENISED_BYTES)));
    let query_tokens = tokens(query);

    let mut line = Line::new();
    for token in &text_tokens {
        let role = if query_tokens.contains(token) {
            Role::Match
        } else {
            Role::Dim
        };
        line = line.with(role, token).dim(" ");
    }

    let mut title = counted(text_tokens.len(), "token");
    if text.len() > MAX_TOKENISED_BYTES {
        title = format!("The first {title}");
    }

    let mut page = Page::new();
    page.heading(title).line(line);
    page
}
