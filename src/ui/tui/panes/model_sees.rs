//! Model sees: the request's list in order, and whatever else tells the model of tools before it looks.

use std::mem::discriminant;
use std::sync::Arc;

use super::{Pane, PaneId};
use crate::engine::plan::{Plan, RequestEntry};
use crate::engine::registry::{ToolIndex, ToolKind};
use crate::engine::release::Reach;
use crate::engine::text::{counted, grouped};
use crate::ui::report::{self, Line, Page, Role, Syntax};
use crate::ui::tui::derived::{Derived, Memo, Same, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::widgets::{List, Motion, Pager, Sheet, Size};
use crate::ui::tui::world::{Pick, Selected, World};

/// The wire view stops after this many tools.
const MAX_WIRE_TOOLS: usize = 2000;

#[derive(Default)]
pub struct ModelSeesPane {
    pub is_wire: bool,
    /// Whether the user has asked for each of Codex's own tools, which are gathered while the pane is short.
    is_unfolded: bool,
    rows: Memo<(Same<Plan>, Size), Vec<Row>>,
    list: List,
    followed: Option<ToolIndex>,
    costs: Derived<Same<Plan>, Costs>,
    wire: Derived<Same<Plan>, Page>,
    pager: Pager,
}

#[derive(Clone)]
enum Row {
    /// A wire position.
    Entry(usize),
    /// A tool inside a namespace.
    Member(ToolIndex),
    /// A tool in the description of `exec`.
    Declared(ToolIndex),
    /// A line that belongs to a tool.
    Detail(ToolIndex, Line),
    /// A line of the `<tools>` text, or what stands in its place.
    Announced(Line),
    /// Codex's own tools, one after another.
    Gathered(Vec<Row>),
}

struct Costs {
    request: usize,
    entries: Vec<usize>,
}

impl Pane for ModelSeesPane {
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects) {
        if world.is_loading {
            return;
        }
        let plan = &world.plan;
        let room = Size {
            height: if self.is_unfolded { usize::MAX } else { size.height },
            ..size
        };
        self.rows.refresh((same(plan), room), |(plan, _)| {
            gathered(rows(plan, room.width), plan, room.height)
        });
        self.list.fit(self.rows.len(), size.height);
        let selected = world.selection.position();
        if std::mem::replace(&mut self.followed, selected) != selected
            && self.list.cursor().and_then(|at| self.rows[at].tool(plan)) != selected
            && let Some(row) = self
                .rows
                .iter()
                .position(|row| row.tools(plan).any(|at| Some(at) == selected))
        {
            self.list.go(Motion::To(row));
        }
        self.costs.refresh(same(plan), effects, |plan, wanted| {
            let entries = plan
                .request
                .entries
                .iter()
                .map(|entry| wanted().then(|| plan.entry_tokens(entry)));
            let entries: Vec<usize> = entries.collect::<Option<_>>()?;
            Some(Costs {
                request: plan.announcement_tokens() + entries.iter().sum::<usize>(),
                entries,
            })
        });
        if self.is_wire {
            self.wire.refresh(same(plan), effects, |plan, _| Some(wire(&plan)));
            self.pager.show(&self.wire.latest().cloned().unwrap_or_default(), size);
        }
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        let plan = &world.plan;
        if world.is_loading {
            return Sheet::new(PaneId::ModelSees.title(), self.list, |_| Line::new()).or_say("Loading…", size);
        }
        let listed = plan.request.entries.iter().map(|entry| entry.tools().len()).sum();
        let cost = self
            .costs
            .latest()
            .map_or("…".into(), |costs| report::cost::tokens(costs.request));
        let title = PaneId::ModelSees
            .title()
            .dim(format!(" · {} · {cost}", counted(listed, "tool")));
        let sheet = match self.is_wire {
            true => self.pager.sheet(title),
            false => Sheet::new(title, self.list, |at| self.line(&self.rows[at], world, size.width)),
        };
        Sheet {
            footer: Line::of(Role::Dim, format!("in the request's {}", plan.layout())),
            ..sheet
        }
    }

    fn list(&mut self) -> &mut List {
        if self.is_wire {
            &mut self.pager.list
        } else {
            &mut self.list
        }
    }

    fn toggle(&mut self) -> bool {
        let is_gathered = self
            .list
            .cursor()
            .is_some_and(|at| matches!(self.rows[at], Row::Gathered(_)))
            && !self.is_wire;
        self.is_unfolded |= is_gathered;
        is_gathered
    }

    fn pick(&self, world: &World) -> Option<Pick> {
        let (plan, row) = (&world.plan, &self.rows[self.list.cursor().filter(|_| !self.is_wire)?]);
        let mut page = Page::new();
        match (row, row.tool(plan)) {
            (_, Some(tool)) => return Some(Pick::Tool(tool)),
            (Row::Gathered(_), _) => page
                .heading("Codex's own tools")
                .line("Open this row to list each of them."),
            (Row::Entry(position), _) => {
                let namespace = plan.namespace_of(plan.request.entries[*position].tools());
                page.heading(&namespace.name).text(Role::Text, &namespace.description)
            }
            _ => page
                .heading("What announces the deferred tools")
                .text(Role::Text, plan.request.announcement.as_deref()?),
        };
        Some(Pick::Other(Selected::Note(Arc::new(page))))
    }

    fn text(&self, _: &World) -> Option<String> {
        self.is_wire.then(|| self.pager.text())
    }
}

impl ModelSeesPane {
    fn line(&self, row: &Row, world: &World, width: usize) -> Line {
        let plan = &world.plan;
        let moved = |at| Line::of(Role::WhatIf, if world.has_moved(at) { " ~" } else { "" });
        let line = match row {
            Row::Entry(position) => {
                let entry = &plan.request.entries[*position];
                let first = &plan.tools[entry.tools()[0]];
                let (name, summary) = match (entry, &first.kind) {
                    (RequestEntry::Namespace(tools), _) => (
                        &first.name.namespace,
                        format!("namespace, {}", counted(tools.len(), "tool")),
                    ),
                    (_, ToolKind::Hosted) => (&first.name.name, "hosted".into()),
                    _ => (&first.name.name, report::plan::tool_summary(plan, first)),
                };
                let name = Line::of(Role::Dim, format!("{position:>2} "))
                    .with(Role::Name, name)
                    .then(moved(entry.tools()[0]));
                let cost = self
                    .costs
                    .fresh()
                    .map_or(String::new(), |costs| grouped(costs.entries[*position]));
                name.padded((width / 3).min(31))
                    .dim(format!(" {summary}"))
                    .beside(Line::of(Role::Dim, cost), width, 30)
            }
            Row::Member(at) => Line::from("     ").text(&plan.tools[*at].name.name).then(moved(*at)),
            Row::Declared(at) => Line::from("       ")
                .text(plan.tools[*at].name.nested())
                .then(moved(*at)),
            Row::Detail(_, line) | Row::Announced(line) => line.clone(),
            Row::Gathered(rows) => {
                let start = match (rows.first(), rows.last()) {
                    (Some(Row::Entry(first)), Some(Row::Entry(last))) => format!("{first:>2}–{last} ▸ "),
                    (Some(Row::Declared(_)), _) => "     ▸ ".into(),
                    _ => "   ▸ ".into(),
                };
                let names: Vec<&str> = row.tools(plan).map(|at| &*plan.tools[at].name.name).collect();
                let mut line = Line::of(Role::Dim, start).text(names.join(", "));
                let selected = row.tools(plan).find(|&at| Some(at) == world.selection.position());
                line.tool = selected.map(|at| plan.tools[at].id.clone());
                line.beside(Line::of(Role::Dim, format!("{} built in", names.len())), width, 16)
            }
        };
        match (row, row.tool(plan)) {
            (Row::Entry(_) | Row::Member(_) | Row::Declared(_), Some(at)) => line.about(&plan.tools[at].id),
            _ => line,
        }
    }
}

impl Row {
    fn tool(&self, plan: &Plan) -> Option<ToolIndex> {
        match self {
            Self::Entry(position) => match plan.request.entries[*position] {
                RequestEntry::Tool(at) => Some(at),
                RequestEntry::Namespace(_) => None,
            },
            Self::Member(at) | Self::Declared(at) | Self::Detail(at, _) => Some(*at),
            Self::Announced(_) | Self::Gathered(_) => None,
        }
    }

    fn tools(&self, plan: &Plan) -> impl Iterator<Item = ToolIndex> {
        let rows = if let Self::Gathered(rows) = self {
            rows
        } else {
            std::slice::from_ref(self)
        };
        rows.iter().filter_map(|row| row.tool(plan))
    }
}

fn rows(plan: &Plan, width: usize) -> Vec<Row> {
    let mut rows = Vec::new();
    for (position, entry) in plan.request.entries.iter().enumerate() {
        rows.push(Row::Entry(position));
        for &at in entry.tools() {
            rows.extend(matches!(entry, RequestEntry::Namespace(_)).then_some(Row::Member(at)));
            rows.extend(details(plan, at));
        }
    }
    for tool in [plan.search_tool(), plan.hosted_search()]
        .into_iter()
        .filter(|tool| tool.reach() == Reach::Unreachable)
    {
        let why = report::plan::obstacle(tool).unwrap_or_default();
        let mut page = Page::new();
        page.item(
            Line::of(Role::Unreachable, " ✗"),
            Line::of(Role::Unreachable, format!("no {}", tool.id)),
        );
        page.item("    ", Line::of(Role::Dim, why));
        rows.extend(
            page.layout(width)
                .into_iter()
                .filter_map(|line| Some(Row::Detail(plan.position(&tool.id)?, line))),
        );
    }
    let unseen = plan
        .tools
        .iter()
        .filter(|tool| tool.reach() == Reach::Scriptable && !tool.is_builtin())
        .count();
    match &plan.request.announcement {
        Some(text) => rows.extend(text.lines().map(|line| Row::Announced(line.into()))),
        None if unseen > 0 => {
            let silence = format!(" ! nothing announces {}", counted(unseen, "deferred tool"));
            rows.push(Row::Announced(Line::of(Role::Warning, silence)));
        }
        None => {}
    }
    rows
}

/// Makes room for the user's own tools, if the rows do not fit.
fn gathered(rows: Vec<Row>, plan: &Plan, room: usize) -> Vec<Row> {
    let is_plain_builtin = |row: &Row| {
        let tool = row
            .tool(plan)
            .filter(|_| !matches!(row, Row::Detail(..)))
            .map(|at| &plan.tools[at]);
        rows.len() > room
            && tool.is_some_and(|tool| matches!(tool.kind, ToolKind::Builtin { .. }) && !plan.is_exec(tool))
    };
    let runs = rows.chunk_by(|a, b| discriminant(a) == discriminant(b) && is_plain_builtin(a) && is_plain_builtin(b));
    runs.flat_map(|run| {
        if run.len() > 2 {
            vec![Row::Gathered(run.to_vec())]
        } else {
            run.to_vec()
        }
    })
    .collect()
}

/// The sources of `tool_search`, the fields of `web_search`, or what `exec` declares.
fn details(plan: &Plan, at: ToolIndex) -> Vec<Row> {
    let detail = |text: &str| Row::Detail(at, Line::of(Role::Dim, format!("     {text}")));
    match plan.tools[at].kind {
        ToolKind::Hosted => report::plan::web_fields(plan)
            .iter()
            .map(|field| detail(field))
            .collect(),
        ToolKind::Search(_) => plan
            .request
            .sources
            .iter()
            .flat_map(|text| report::plan::list_lines(text))
            .map(detail)
            .collect(),
        _ if plan.is_exec(&plan.tools[at]) => {
            let declared = plan
                .nested
                .iter()
                .copied()
                .filter(|&at| plan.tools[at].placement.declared);
            let (own, others): (Vec<_>, Vec<_>) = declared.partition(|&at| plan.tools[at].is_builtin());
            let heading = if others.is_empty() {
                "declares only Codex's own:"
            } else {
                "declares:"
            };
            [detail(heading)]
                .into_iter()
                .chain(own.into_iter().chain(others).map(Row::Declared))
                .collect()
        }
        _ => Vec::new(),
    }
}

fn wire(plan: &Plan) -> Page {
    let mut room = MAX_WIRE_TOOLS;
    let fits = |entry: &&RequestEntry| {
        let has_room = room > 0;
        room = room.saturating_sub(entry.tools().len());
        has_room
    };
    let specs: Vec<_> = plan
        .request
        .entries
        .iter()
        .take_while(fits)
        .map(|entry| plan.entry_spec(entry))
        .collect();
    let mut page = Page::new();
    page.json(&specs);
    if specs.len() < plan.request.entries.len() {
        page.line(Line::of(
            Role::Dim,
            "The list goes on: `toolscope plan --json` has all of it.",
        ));
    }
    if let Some(text) = &plan.request.announcement {
        page.heading("In a developer message").code(Syntax::Plain, text);
    }
    if let Some(info) = plan.tool_namespaces_info() {
        page.heading("tool_namespaces_info, for the provider").json(&info);
    }
    page
}
