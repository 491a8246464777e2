//! Goes from the verdict to a finding, and from a finding to its fix.

use std::sync::Arc;

use super::step::Step;
use crate::analysis::diagnose::check::Finding;
use crate::ui::report::{Page, Syntax};
use crate::ui::tui::derived::Same;
use crate::ui::tui::overlays::{MenuKind, fix_dialog};
use crate::ui::tui::panes::PaneId;
use crate::ui::tui::widgets::TextField;
use crate::ui::tui::world::{Pick, Selected};

impl Step<'_> {
    /// Shows the leading finding at this position in the inspector, and selects its tool.
    pub(super) fn open_finding(&mut self, position: usize) {
        let Some(lead) = self.state.world.health.lead(position) else {
            self.decline("The verdict has no such finding.");
            return;
        };
        let finding = Arc::new(lead.finding.clone());

        self.state.panes.registry.find_box = TextField::default();
        self.focus(PaneId::Registry);
        let world = &mut self.state.world;
        if let Some(index) = finding.tool.as_ref().and_then(|id| world.plan.position(id)) {
            world.selection.pick(Pick::Tool(index), &world.plan);
            // Registry goes to a tool only while that tool is the subject.
            self.refresh();
        } else {
            world.selection.forget_tool();
        }
        self.state.world.selection.subject = Selected::Finding(Same(finding));
        self.focus(PaneId::Inspector);
    }

    pub(super) fn offer_fix_for(&mut self, finding: &Finding) {
        if let Some(change) = &finding.change {
            let mut details = Page::new();
            details.code(Syntax::Toml, &change.toml());
            self.open_dialog(fix_dialog(&finding.message, details, &change.what_if(), change));
        } else if let Some(subject) = finding.subject() {
            self.open_menu(MenuKind::Fixes(subject.into()));
        } else {
            self.decline(format!("toolscope has no setting to offer. {}", finding.kind.advice));
        }
    }
}
