//! The inspector: whatever is selected, in full.
//!
//! What is quick to make shows at once. A job then makes the whole page, with fixes and token counts.

use std::sync::Arc;

use super::overview::overview;
use super::{Pane, PaneId, tab_line};
use crate::analysis::diagnose::{findability, schema, why};
use crate::analysis::fix::fixes;
use crate::analysis::tune::edit::Draft;
use crate::engine::history::View;
use crate::engine::plan::Plan;
use crate::engine::registry::{ServerPlan, ToolIndex};
use crate::ui::report::why::Room;
use crate::ui::report::{self, Line, Page, Role};
use crate::ui::tui::derived::{Derived, Memo, Same, Wanted, same};
use crate::ui::tui::event::Effects;
use crate::ui::tui::widgets::{List, Motion, Pager, Sheet, Size};
use crate::ui::tui::world::{Selected, Shown, World};

const NARROW: usize = 60;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Why,
    Spec,
    Schema,
    SearchText,
}

#[derive(Default)]
pub struct InspectorPane {
    pub tab: Tab,
    quick: Memo<(Topic, usize), Option<Arc<Page>>>,
    whole: Derived<Topic, Page>,
    /// What the page is of. It keeps its scroll while this stays.
    place: Memo<(Selected, Option<Arc<str>>, Tab), ()>,
    pager: Pager,
}

/// All that a page depends on.
#[derive(Clone, PartialEq)]
enum Topic {
    Tool {
        draft: Same<Draft>,
        at: ToolIndex,
        tab: Tab,
        query: String,
        room: Room,
    },
    Item {
        shown: Same<Shown>,
        view: View,
        place: usize,
    },
    Other(Selected, Same<Draft>),
}

impl Tab {
    pub const ALL: [Self; 4] = [Self::Why, Self::Spec, Self::Schema, Self::SearchText];

    fn name(self) -> &'static str {
        match self {
            Self::Why => "Why",
            Self::Spec => "Spec",
            Self::Schema => "Schema",
            Self::SearchText => "Search text",
        }
    }

    /// The tab in this column of the title.
    pub fn at(column: usize) -> Option<Self> {
        let mut end = 0;
        Self::ALL.into_iter().find(|tab| {
            end += tab.name().len() + 2;
            column < end
        })
    }
}

impl Pane for InspectorPane {
    fn refresh(&mut self, world: &mut World, size: Size, effects: &mut Effects) {
        if world.is_loading {
            return;
        }
        let topic = Topic::of(
            world,
            self.tab,
            if size.width < NARROW { Room::Narrow } else { Room::Wide },
        );
        self.quick.refresh((topic.clone(), size.width), |(topic, width)| {
            topic.quick_page(world, *width).map(Arc::new)
        });
        if matches!(topic, Topic::Item { .. }) {
            self.whole.refresh(topic, effects, Topic::whole_page);
        } else if topic.has_more() {
            self.whole.refresh_later(topic, effects, Topic::whole_page);
        } else {
            self.whole.clear();
        }
        let is_new = self.place.refresh(
            (
                world.selection.subject.clone(),
                world.selection.tool_id().cloned(),
                self.tab,
            ),
            |_| (),
        );
        if is_new {
            self.pager.list.go(Motion::To(0));
        }
        let page = self.whole.fresh().or(self.quick.as_ref()).or(self.whole.latest());
        self.pager.show(&page.cloned().unwrap_or_default(), size);
    }

    fn sheet(&self, world: &World, size: Size) -> Sheet {
        let title = match world.selection.subject {
            Selected::Tool => tab_line(Tab::ALL.iter().map(|&tab| (tab.name(), tab == self.tab))),
            _ => PaneId::Inspector.title(),
        };
        let footer = Line::of(Role::Dim, if self.whole.is_working() { "working…" } else { "" });
        Sheet { footer, ..self.pager.sheet(title) }.or_say("Loading…", size)
    }

    fn list(&mut self) -> &mut List {
        &mut self.pager.list
    }

    fn text(&self, _: &World) -> Option<String> {
        Some(self.pager.text())
    }
}

impl Topic {
    fn of(world: &World, tab: Tab, room: Room) -> Self {
        let (draft, view) = (same(&world.tuning.draft), world.playback.view);
        match (
            &world.selection.subject,
            world.selection.position(),
            world.playback.shown(),
        ) {
            (Selected::Tool, Some(at), _) => {
                let query = if tab == Tab::SearchText {
                    world.query.clone()
                } else {
                    String::new()
                };
                Self::Tool { draft, at, tab, query, room }
            }
            (&Selected::Item { place, .. }, _, Some(shown)) if place < shown.snapshot.history.len(view) => {
                Self::Item { shown: same(shown), view, place }
            }
            (subject, ..) => Self::Other(subject.clone(), draft),
        }
    }

    fn has_more(&self) -> bool {
        match self {
            Self::Tool { tab, .. } => matches!(tab, Tab::Why | Tab::Spec),
            Self::Item { .. } => true,
            Self::Other(Selected::Server(name), draft) => {
                draft.plan().server(name).is_some_and(|it| it.obstacle().is_some())
            }
            Self::Other(..) => false,
        }
    }

    fn quick_page(&self, world: &World, width: usize) -> Option<Page> {
        let plan = &world.plan;
        let gone = |name: &str| {
            Page::new()
                .line(format!("{name} is not in the setup at the moment."))
                .clone()
        };
        Some(match self {
            Self::Tool { draft, at, tab, query, room } => match tab {
                Tab::Why => gates(plan, &why::Subject::Tool(*at), *room),
                Tab::Spec => report::tool::spec(plan, draft.tool(*at), None),
                Tab::Schema => schema::compare(plan, &plan.tools[*at])
                    .map_or_else(report::schema::none, |it| report::schema::schema(&it, width)),
                Tab::SearchText => {
                    let tool = draft.tool(*at);
                    let explanation = draft.explain(&tool.id, query).filter(|_| tool.placement.indexed);
                    report::tool::indexed(tool, query, explanation.as_ref())
                }
            },
            Self::Item { .. } => return None,
            Self::Other(Selected::Tool, _) => gone(world.selection.tool_id()?),
            Self::Other(Selected::Server(name), _) => plan.server(name).map_or_else(|| gone(name), |own| server(own)),
            Self::Other(Selected::Note(page), _) => Page::clone(page),
            Self::Other(Selected::Overview | Selected::Item { .. }, _) => overview(world),
        })
    }

    fn whole_page(self, wanted: Wanted) -> Option<Page> {
        match self {
            Self::Tool { draft, at, tab: Tab::Why, room, .. } => {
                let (plan, subject) = (draft.plan(), why::Subject::Tool(at));
                let findability = report::why::findability(&findability::by_own_name(plan, at));
                let fixes = wanted().then(|| report::why::fixes(&fixes(plan, &subject)))?;
                let more = [findability, fixes].into_iter().filter(|part| !part.is_empty());
                Some(more.fold(gates(plan, &subject, room), |mut page, part| {
                    page.gap().append(part).clone()
                }))
            }
            Self::Tool { draft, at, .. } => Some(report::tool::spec(
                draft.plan(),
                draft.tool(at),
                Some(draft.plan().tool_tokens(at)),
            )),
            Self::Item { shown, view, place } => {
                let details = shown.snapshot.details(view, place, shown.today.as_deref());
                Some(report::history::details(&shown.snapshot.history, &details))
            }
            Self::Other(Selected::Server(name), draft) => {
                let mut page = server(draft.plan().server(&name)?);
                page.gap()
                    .append(report::why::fixes(&fixes(draft.plan(), &why::Subject::Server(name))));
                Some(page)
            }
            Self::Other(..) => None,
        }
    }
}

fn gates(plan: &Plan, subject: &why::Subject, room: Room) -> Page {
    report::why::gates(plan, subject, &why::Why::of(plan, subject), room)
}

fn server(server: &ServerPlan) -> Page {
    let mut page = report::setup::server(server);
    if !server.instructions().is_empty() {
        page.heading("Its instructions")
            .text(Role::Text, crate::engine::text::head(server.instructions(), 16 << 10));
    }
    page
}
