//! The sections of a report.

use indexmap::IndexMap;

use crate::analysis::diagnose::why::{Subject, Why};
use crate::analysis::survey::SetupSurvey;
use crate::engine::plan::Plan;
use crate::engine::registry::{Status, ToolIndex};
use crate::engine::release::Reach;
use crate::engine::text::{counted, grouped};
use crate::ui::report::check::{self, Detail};
use crate::ui::report::page::{Line, Page, Role, Table};
use crate::ui::report::{cost, eval};

const MAX_MISSED_QUERIES: usize = 200;
const MAX_DESCRIPTION_WIDTH: usize = 160;

pub struct Section {
    pub title: &'static str,
    pub page: Page,
    /// Long parts that follow the page. A browser can fold them.
    pub parts: Vec<Part>,
}

pub struct Part {
    pub title: Line,
    pub page: Page,
    pub starts_open: bool,
}

impl Section {
    fn new(title: &'static str, page: Page) -> Self {
        Self { title, page, parts: Vec::new() }
    }
}

pub fn sections(survey: &SetupSurvey) -> Vec<Section> {
    let plan = &survey.plan;
    let mut sections = vec![
        Section::new("Verdict", check::check(plan, &survey.checked, Detail::Grouped)),
        Section::new("Cost", cost::costs(plan, &survey.costs)),
    ];
    if let Some((set, evaluation)) = &survey.queries {
        sections.push(Section::new("Queries", eval::eval(set, evaluation, MAX_MISSED_QUERIES)));
    }
    sections.push(tools(plan));
    sections
}

/// Each tool with its reach and the reason for that. Codex's own come last.
fn tools(plan: &Plan) -> Section {
    const FEW_TOOLS: usize = 40;

    let mut by_source = IndexMap::<&str, Vec<ToolIndex>>::new();
    for (position, tool) in ToolIndex::enumerate(&plan.tools) {
        if tool.status != Status::Absent {
            by_source.entry(tool.source()).or_default().push(position);
        }
    }
    by_source.sort_by_cached_key(|_, tools| plan.tools[tools[0]].is_builtin());
    let has_few_tools = plan.tools.iter().filter(|tool| !tool.is_builtin()).count() <= FEW_TOOLS;

    let mut section = Section::new("Tools", Page::new());
    let mut reaches = Vec::new();
    for (source, positions) in by_source {
        let whys: Vec<Why> = positions
            .iter()
            .map(|&position| Why::of(plan, &Subject::Tool(position)))
            .collect();
        reaches.extend(whys.iter().map(|why| why.reach));
        section.parts.push(Part {
            title: source_title(source, &whys),
            page: tool_table(plan, &positions, &whys).into(),
            starts_open: has_few_tools && !plan.tools[positions[0]].is_builtin(),
        });
    }

    reaches.sort();
    reaches.dedup();
    let mut legend = Table::new(&[]);
    for reach in reaches {
        legend.row([Line::of(reach.into(), reach.word()), reach.meaning().into()]);
    }
    section.page.table(legend);
    section
}

fn source_title(source: &str, whys: &[Why]) -> Line {
    let title = Line::of(Role::Name, source).dim(format!(" · {}", counted(whys.len(), "tool")));
    match whys.iter().filter(|why| why.reach == Reach::Unreachable).count() {
        0 => title,
        count => title
            .dim(" · ")
            .with(Role::Unreachable, format!("{} unreachable", grouped(count))),
    }
}

fn tool_table(plan: &Plan, positions: &[ToolIndex], whys: &[Why]) -> Table {
    let mut table = Table::new(&["tool", "reach", "tokens", "why", "description"]).right_aligned(&[2]);
    for (&position, why) in positions.iter().zip(whys) {
        let tool = &plan.tools[position];
        let deciding = why.gates.iter().find(|passage| passage.decides);
        let mut tokens = Line::new();
        if why.reach != Reach::Unreachable {
            tokens = grouped(plan.tool_tokens(position)).into();
        }
        let mut description = Line::new();
        if !tool.is_builtin() {
            let text = tool.description().split_whitespace().collect::<Vec<_>>().join(" ");
            description = Line::of(Role::Dim, text).clipped(MAX_DESCRIPTION_WIDTH);
        }
        table.row([
            Line::of(Role::Name, tool.short_name()),
            Line::of(why.reach.into(), why.reach.word()),
            tokens,
            deciding.map(|passage| Line::from(&passage.text)).unwrap_or_default(),
            description,
        ]);
    }
    table
}
