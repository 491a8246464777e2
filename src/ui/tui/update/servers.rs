//! Starting programs: the setup's servers, with the user's consent, and Codex itself.

use super::Step;
use crate::engine::input::{Launch, ServerSource};
use crate::io::codex::verify::{self, Stage};
use crate::io::mcp;
use crate::io::reload::Command;
use crate::ui::report::{Line, Page, Role};
use crate::ui::tui::event::Effect;
use crate::ui::tui::overlays::{Choice, Dialog, Overlay, Topic};
use crate::ui::tui::panes::PaneId;
use crate::ui::tui::world::Verification;

impl Step<'_> {
    /// Asks once for each command, and never while the user is typing, when a `y` means something else.
    pub(super) fn ask_about_new_servers(&mut self) {
        let state = &*self.state;
        let waiting = state.world.waiting_servers();
        let is_busy = !state.overlays.is_empty() || state.typing.is_some() || state.focus == PaneId::Editor;
        if !is_busy && waiting.iter().any(|server| !state.world.asked_about.contains(server)) {
            self.ask_to_start(waiting, "These come from a file that is not your own Codex setup.");
        }
    }

    pub(super) fn ask_about_servers(&mut self) {
        let world = &self.state.world;
        match (world.idle_server(), world.waiting_servers()) {
            (Some(idle), _) => self.ask_to_start(
                vec![idle],
                "Codex would not start this. toolscope can, to learn its tools.",
            ),
            (None, waiting) if waiting.is_empty() => {
                self.decline("No server waits. To start a disabled one, select it in Registry.")
            }
            (None, waiting) => self.ask_to_start(waiting, "These come from a file that is not your own Codex setup."),
        }
    }

    pub(super) fn restart(&mut self) {
        let world = &self.state.world;
        let servers = &world.scene.plan.setup.servers;
        let is_live = |name: &String| {
            servers
                .get(name)
                .is_some_and(|own| matches!(own.source, ServerSource::Live(_)))
        };
        if !servers.keys().any(is_live) {
            return self.decline("No server is live: these are saved lists.");
        }
        self.effects.push(Effect::Workspace(Command::Restart(
            world.selected_server().map(|own| own.name().to_owned()).filter(is_live),
        )));
    }

    pub(super) fn verify(&mut self) {
        let world = &mut self.state.world;
        if matches!(world.verification, Verification::None | Verification::Failed(_)) {
            let queries = world
                .tuning
                .pins
                .iter()
                .map(|pin| pin.text.clone())
                .filter(|text| !text.is_empty())
                .collect();
            world.verification = Verification::Running(Stage::Finding);
            self.effects.push(Effect::Verify(
                world.plan.clone(),
                verify::VerifyOptions { queries, ..Default::default() },
            ));
        }
        self.view(Topic::Verify);
    }

    fn ask_to_start(&mut self, servers: Vec<(String, Launch)>, why: &str) {
        let mut page = Page::new();
        page.line(why)
            .line("Starting them runs these commands, or calls these URLs:")
            .gap();
        for (name, launch) in &servers {
            page.item(Line::of(Role::Name, name), mcp::describe(launch));
        }
        if servers
            .iter()
            .any(|(_, launch)| mcp::describe(launch).contains(mcp::MASK))
        {
            page.gap().line(format!(
                "{} may be a secret, so it is hidden. Read the file if you do not know it.",
                mcp::MASK
            ));
        }
        self.world().asked_about.extend(servers.iter().cloned());
        let dialog = Dialog::new("Start servers?", page).answer('y', "start", Choice::Send(Command::Start(servers)));
        self.open(Overlay::Dialog(dialog.answer('n', "not now", Choice::Close)));
    }
}
