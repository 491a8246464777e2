//! One tool as the model gets it, and as the index reads it.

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

/// The tokens of a longer search text are not listed.
const MAX_TOKENISED_BYTES: usize = 8 << 10;

pub fn title(tool: &Tool) -> Line {
    Line::of(Role::Heading, &tool.id)
}

/// `cost` is in tokens, once it is known.
pub fn spec(plan: &Plan, tool: &Tool, cost: Option<usize>) -> Page {
    let runs_scripts = plan.config.mode.value.runs_scripts();
    let mut facts = Table::new(&[]);
    let rows = [
        (
            "wire",
            (!matches!(tool.kind, ToolKind::Search(_) | ToolKind::Hosted)).then(|| tool.name.to_string()),
        ),
        (
            "script",
            tool.placement.nested.then(|| format!("tools.{}", tool.name.nested())),
        ),
        (
            "cost",
            Some(cost.map_or("…".into(), |cost| {
                format!("{}, an estimate", super::cost::tokens(cost))
            })),
        ),
    ];
    for (label, value) in rows.into_iter().filter_map(|(label, value)| Some((label, value?))) {
        facts.row([Line::of(Role::Dim, label), value.into()]);
    }
    let mut page = Page::new();
    page.line(title(tool)).table(facts);

    let mut json = Page::new();
    match tool.reach() {
        Reach::Listed => json.heading("In the request").json(&plan.listed_spec(tool)),
        Reach::Searchable => json.heading("In a search's output").json(&tool.spec().deferred()),
        _ => json.heading("Its spec, which is not sent").json(&tool.spec()),
    };
    if runs_scripts && tool.placement.nested && !tool.is_builtin() {
        let mut declaration = Page::new();
        declaration
            .heading("Its declaration")
            .code(Syntax::TypeScript, &plan.declarer().signature(tool));
        page.gap().columns([declaration, json], 40);
    } else {
        page.gap().append(json);
    }
    page
}

/// The score for the query, the text with its matches, and the text's tokens.
pub fn indexed(tool: &Tool, query: &str, explanation: Option<&Explanation>) -> Page {
    let mut page = Page::new();
    page.line(title(tool));
    match explanation {
        None if matches!(tool.kind, ToolKind::Search(_) | ToolKind::Hosted) => {
            return page.line("It is never indexed.").clone();
        }
        None => page.line(Line::of(Role::Warning, "Not in the index: only deferred tools are.")),
        Some(_) if query.trim().is_empty() => &mut page,
        Some(explanation) => page.append(explain::explain(explanation)),
    };
    page.heading("Search text");
    if tool.is_builtin() {
        page.line(Line::of(
            Role::Dim,
            "Of Codex's own text, only the words are known here.",
        ));
    }
    page.append(explain::marked_text(tool, query));

    let text = search_text(tool);
    let (stems, wanted) = (tokens(head(&text, MAX_TOKENISED_BYTES)), tokens(query));
    let role = |stem: &String| if wanted.contains(stem) { Role::Match } else { Role::Dim };
    let start = if text.len() > MAX_TOKENISED_BYTES {
        "The first "
    } else {
        ""
    };
    page.heading(format!("{start}{}", counted(stems.len(), "token")));
    // Stem by stem, a secret of several words could not be recognised.
    page.line(
        tokens(&mask::text(head(&text, MAX_TOKENISED_BYTES)))
            .iter()
            .fold(Line::new(), |line, stem| line.with(role(stem), stem).dim(" ")),
    );
    page
}
