//! What the inspector is showing, and the pages about it.
//!
//! A topic may have a quick page, which is made between two frames, and a full page, which a background job makes.

use super::finding::{finding_page, subject_fixes};
use super::overview::overview;
use super::tab::Tab;
use crate::analysis::diagnose::bearing::findings_about;
use crate::analysis::diagnose::check::Finding;
use crate::analysis::diagnose::why::{Subject, Why};
use crate::analysis::diagnose::{findability, schema};
use crate::analysis::fix::fixes;
use crate::analysis::fix::removal::removal;
use crate::analysis::tune::edit::Draft;
use crate::engine::history::View;
use crate::engine::plan::Plan;
use crate::engine::registry::{ServerPlan, ToolIndex};
use crate::engine::text::head;
use crate::ui::report::why::Room;
use crate::ui::report::{self, Page, Role};
use crate::ui::tui::derived::{Same, Wanted, same};
use crate::ui::tui::world::{Checkup, Selected, Shown, World};

const MAX_INSTRUCTION_BYTES: usize = 16 << 10;

/// Everything that a page depends on, so that equal topics have equal pages.
#[derive(Clone, PartialEq)]
pub enum Topic {
    Tool(ToolTopic),
    HistoryItem {
        shown: Same<Shown>,
        view: View,
        place: usize,
    },
    Overview {
        plan: Same<Plan>,
        checkup: Option<Same<Checkup>>,
    },
    Finding {
        finding: Same<Finding>,
        plan: Same<Plan>,
        checkup: Same<Checkup>,
    },
    Other {
        selected: Selected,
        draft: Same<Draft>,
    },
}

#[derive(Clone, PartialEq)]
pub struct ToolTopic {
    draft: Same<Draft>,
    index: ToolIndex,
    tab: Tab,
    /// Empty unless the tab depends on it, so that typing does not make the other tabs' pages again.
    query: String,
    room: Room,
}

impl Topic {
    pub fn of(world: &World, tab: Tab, room: Room) -> Self {
        let selected = &world.selection.subject;
        let draft = same(&world.tuning.draft);

        if *selected == Selected::Tool
            && let Some(index) = world.selection.position()
        {
            let query = if matches!(tab, Tab::Why | Tab::SearchText) {
                world.query.clone()
            } else {
                String::new()
            };
            return Self::Tool(ToolTopic { draft, index, tab, query, room });
        }

        let view = world.playback.view;
        if let Selected::Item { place, .. } = *selected
            && let Some(shown) = world.playback.shown()
            && place < shown.snapshot.history.len(view)
        {
            return Self::HistoryItem { shown: same(shown), view, place };
        }

        let plan = same(&world.plan);
        match (selected, world.health.checkup().map(same)) {
            (Selected::Finding(finding), Some(checkup)) => Self::Finding { finding: finding.clone(), plan, checkup },
            (Selected::Overview | Selected::Item { .. } | Selected::Finding(_), checkup) => {
                Self::Overview { plan, checkup }
            }
            _ => Self::Other { selected: selected.clone(), draft },
        }
    }

    pub fn quick_page(&self, world: &World, width: usize) -> Option<Page> {
        match self {
            Self::Tool(tool) => Some(tool.quick_page(&world.plan, width)),
            Self::HistoryItem { .. } => None,
            Self::Overview { .. } => Some(overview(world, width)),
            Self::Finding { finding, checkup, .. } => Some(finding_page(finding, checkup)),
            Self::Other { selected, .. } => other_page(selected, world),
        }
    }

    /// Whether the full page says more than the quick one.
    pub fn has_full_page(&self) -> bool {
        match self {
            Self::Tool(tool) => matches!(tool.tab, Tab::Why | Tab::Spec),
            Self::HistoryItem { .. } | Self::Finding { .. } => true,
            Self::Other { selected: Selected::Server(name), draft } => draft.plan().server(name).is_some(),
            Self::Overview { .. } | Self::Other { .. } => false,
        }
    }

    /// The page with its slow parts, such as fixes and token counts.
    pub fn full_page(self, wanted: Wanted) -> Option<Page> {
        match self {
            Self::Tool(tool) => tool.full_page(wanted),
            Self::HistoryItem { shown, view, place } => {
                let details = shown.snapshot.details(view, place, shown.today.as_deref());
                Some(report::history::details(&shown.snapshot.history, &details))
            }
            Self::Other { selected: Selected::Server(name), draft } => {
                let mut page = server_page(draft.plan().server(&name)?);
                let subject = Subject::Server(name);
                let findings = findings_about(draft.plan(), &subject);
                page.paragraph(report::findings::causes(&findings));
                page.paragraph(report::fix::list(&fixes(draft.plan(), &subject)));
                page.paragraph(report::findings::remarks(&findings));
                Some(page)
            }
            Self::Finding { finding, plan, checkup } => {
                let mut page = finding_page(&finding, &checkup);
                if let Some(current) = checkup.current(&finding) {
                    page.paragraph(subject_fixes(&plan, current));
                }
                Some(page)
            }
            Self::Overview { .. } | Self::Other { .. } => None,
        }
    }
}

impl ToolTopic {
    fn quick_page(&self, plan: &Plan, width: usize) -> Page {
        match self.tab {
            Tab::Why => self.gates(plan, &[]),
            Tab::Spec => report::tool::spec(plan, self.draft.tool(self.index), None),
            Tab::Schema => match schema::compare(plan, &plan.tools[self.index]) {
                Some(comparison) => report::schema::schema(&comparison, width),
                None => report::schema::none(),
            },
            Tab::SearchText => {
                let tool = self.draft.tool(self.index);
                let explanation = if tool.placement.indexed {
                    self.draft.explain(&tool.id, &self.query)
                } else {
                    None
                };
                report::tool::indexed(tool, &self.query, explanation.as_ref())
            }
        }
    }

    fn full_page(&self, wanted: Wanted) -> Option<Page> {
        let plan = self.draft.plan();
        match self.tab {
            Tab::Why => self.why(wanted),
            Tab::Spec => {
                let tokens = plan.tool_tokens(self.index);
                Some(report::tool::spec(plan, self.draft.tool(self.index), Some(tokens)))
            }
            Tab::Schema | Tab::SearchText => None,
        }
    }

    /// The query in the search box comes first, since it is the question at hand.
    fn why(&self, wanted: Wanted) -> Option<Page> {
        let plan = self.draft.plan();
        let subject = Subject::Tool(self.index);
        let query = self.query.trim();

        let mut page = Page::new();
        if !query.is_empty() {
            page = report::why::attempt_in_short(query, &findability::attempt(plan, self.index, query));
        }
        let has_attempt = !page.is_empty();
        let findings = findings_about(plan, &subject);
        page.paragraph(self.gates(plan, &findings));
        if !has_attempt {
            page.paragraph(report::why::findability(&findability::by_own_name(plan, self.index)));
        }
        if !wanted() {
            return None;
        }

        page.paragraph(report::fix::list(&fixes(plan, &subject)));
        page.paragraph(report::findings::remarks(&findings));
        if let Some(removal) = removal(plan, &subject) {
            page.paragraph(report::fix::removal(&removal));
        }
        Some(page)
    }

    fn gates(&self, plan: &Plan, findings: &[Finding]) -> Page {
        let subject = Subject::Tool(self.index);
        report::why::gates(plan, &subject, &Why::of(plan, &subject), findings, self.room)
    }
}

/// The page for a server, a note, or a tool that the plan lacks.
fn other_page(selected: &Selected, world: &World) -> Option<Page> {
    let page = match selected {
        Selected::Tool => missing_page(world.selection.tool_id()?),
        Selected::Server(name) => match world.plan.server(name) {
            Some(server) => server_page(server),
            None => missing_page(name),
        },
        Selected::Note(page) => Page::clone(page),
        Selected::Overview | Selected::Item { .. } | Selected::Finding(_) => return None,
    };
    Some(page)
}

fn missing_page(name: &str) -> Page {
    Page::of(format!("{name} is not in the setup at the moment."))
}

fn server_page(server: &ServerPlan) -> Page {
    let mut page = report::setup::server(server);
    let instructions = head(server.instructions(), MAX_INSTRUCTION_BYTES);
    if !instructions.is_empty() {
        page.heading("Its instructions").text(Role::Text, instructions);
    }
    page
}
