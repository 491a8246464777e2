//! Starts programs: the setup's servers, with the user's consent, and Codex itself.

use super::step::Step;
use crate::engine::input::{Launch, ServerSource, Setup, Transport};
use crate::io::codex::real_home::ASKING_CODEX;
use crate::io::codex::verify::{Stage, VerifyOptions};
use crate::io::mcp;
use crate::io::reload::Command;
use crate::ui::report::{self, Line, Page, Role};
use crate::ui::tui::dialog::{Choice, Dialog};
use crate::ui::tui::event::Effect;
use crate::ui::tui::overlays::ViewerTopic;
use crate::ui::tui::world::Verification;

const FROM_ANOTHER_FILE: &str = "These come from a file that is not your own Codex setup.";

impl Step<'_> {
    /// Asks once for each command. It never asks while the user is typing, when a `y` means something else.
    pub(super) fn ask_about_new_servers(&mut self) {
        let world = &self.state.world;
        if world.scene.awaits_agreement {
            if world.asked_about_project != world.scene.project && !self.state.is_busy() {
                self.ask_to_agree();
            }
            return;
        }
        let waiting = world.servers.waiting.clone();
        let has_new_one = waiting.iter().any(|server| !world.asked_about.contains(server));
        if has_new_one && !self.state.is_busy() {
            self.ask_to_start(waiting, FROM_ANOTHER_FILE);
        }
    }

    pub(super) fn ask_about_servers(&mut self) {
        let waiting = self.state.world.servers.waiting.clone();
        if self.state.world.scene.awaits_agreement {
            self.ask_to_agree();
        } else if let Some(idle) = self.state.world.idle_server() {
            self.ask_to_start(
                vec![idle],
                "Codex would not start this. toolscope can, to learn its tools.",
            );
        } else if waiting.is_empty() {
            self.decline("No server is waiting to start. To start a disabled one, select it in Registry.");
        } else {
            self.ask_to_start(waiting, FROM_ANOTHER_FILE);
        }
    }

    pub(super) fn offer_to_ask_codex(&mut self) {
        if !self.state.world.scene.plan.setup.is_users_own() {
            self.decline("Codex can only be asked about your own setup: open it with --codex.");
            return;
        }
        let mut page = Page::of(ASKING_CODEX);
        page.gap()
            .line("The lists that it gives lack the servers' instructions and any disabled tool.");
        let dialog = Dialog::new("Ask your Codex?", page)
            .answer('y', "ask", Choice::Send(Command::AskCodex))
            .answer('n', "not now", Choice::Close);
        self.open_dialog(dialog);
    }

    /// Restarts the selected server if it is live, and otherwise all live servers.
    pub(super) fn restart(&mut self) {
        let world = &self.state.world;
        let setup = &world.scene.plan.setup;
        if !setup.servers.keys().any(|name| is_live(setup, name)) {
            self.decline("No server is live: these are saved lists.");
            return;
        }
        let selected = world.selected_server().map(|server| server.name().to_owned());
        let only = selected.filter(|name| is_live(setup, name));
        self.effects.push(Effect::Workspace(Command::Restart(only)));
    }

    /// Shows the comparison with Codex, and starts one unless it is running or still valid.
    pub(super) fn verify(&mut self) {
        let world = &mut self.state.world;
        if matches!(world.verification, Verification::None | Verification::Failed(_)) {
            let pins = world.tuning.pins.iter().filter(|pin| !pin.text.is_empty());
            let options = VerifyOptions {
                queries: pins.map(|pin| pin.text.clone()).collect(),
                ..VerifyOptions::default()
            };
            world.verification = Verification::Running(Stage::Finding);
            self.effects.push(Effect::Verify(world.plan.clone(), options));
        }
        self.open_viewer(ViewerTopic::Verify);
    }

    fn ask_to_agree(&mut self) {
        let Some(project) = self.state.world.scene.project.clone() else {
            return;
        };
        let file = project.file.display();
        let mut page = Page::of(format!(
            "{file} names these commands, and you have not agreed to them yet:"
        ));
        page.gap().append(report::project::commands(&project));
        page.gap()
            .line("If you agree, toolscope will not ask again until they change.");

        self.state.world.asked_about_project = Some(project.clone());
        let dialog = Dialog::new("Run this project?", page)
            .answer('y', "agree and start", Choice::Send(Command::Agree(project)))
            .answer('n', "not now", Choice::Close);
        self.open_dialog(dialog);
    }

    fn ask_to_start(&mut self, servers: Vec<(String, Launch)>, reason: &str) {
        let mut page = Page::of(reason);
        page.line("Starting them runs these commands, or calls these URLs:")
            .gap();
        let mut hides_something = false;
        for (name, launch) in &servers {
            let description = mcp::describe(launch);
            hides_something |= description.contains(mcp::MASK);
            page.item(Line::of(Role::Name, name), description);
            if let Some(details) = launch_details(launch) {
                page.indented(|page| page.note(details));
            }
        }
        if hides_something {
            let mask = mcp::MASK;
            page.gap().line(format!(
                "{mask} may be a secret, so it is hidden. Read the file if you do not know it."
            ));
        }

        self.state.world.asked_about.extend(servers.iter().cloned());
        let dialog = Dialog::new("Start servers?", page)
            .answer('y', "start", Choice::Send(Command::Start(servers)))
            .answer('n', "not now", Choice::Close);
        self.open_dialog(dialog);
    }
}

/// The rest of what decides what runs. Another file can change only the folder of a familiar command.
fn launch_details(launch: &Launch) -> Option<String> {
    match &launch.transport {
        Transport::Stdio(stdio) => Some(format!("in the folder {}", stdio.cwd.display())),
        Transport::Http(http) if http.headers.is_empty() => None,
        Transport::Http(http) => {
            let names: Vec<&str> = http.headers.keys().map(String::as_str).collect();
            Some(format!("with the headers {}", names.join(", ")))
        }
    }
}

fn is_live(setup: &Setup, name: &str) -> bool {
    setup
        .servers
        .get(name)
        .is_some_and(|server| matches!(server.source, ServerSource::Live(_)))
}
