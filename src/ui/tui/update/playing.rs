//! Plays the model's part in History, and repairs a history.

use serde_json::Value;

use super::step::Step;
use crate::engine::code_mode::{Pattern, filter_script};
use crate::engine::history::RepairScope;
use crate::engine::history::answer::{answer, call_to, script_and_output, search_call, search_output};
use crate::engine::plan::Way;
use crate::engine::search::coalesce;
use crate::engine::text::counted;
use crate::io::write::output::Output;
use crate::ui::report::{self, Role};
use crate::ui::tui::dialog::{Choice, Dialog, Purpose};
use crate::ui::tui::event::{Effect, Event};
use crate::ui::tui::keys::Action;
use crate::ui::tui::panes::PaneId;

impl Step<'_> {
    /// Plays what is in the search box, in the way that the model looks for tools.
    pub(super) fn play_query(&mut self) {
        let world = &self.state.world;
        if !world.plan.has(world.way) {
            self.decline("This model has no way to search.");
            return;
        }
        match world.way {
            Way::Search => self.play_search(),
            Way::Filter => self.play_filter(),
        }
    }

    fn play_search(&mut self) {
        let world = &mut self.state.world;
        let call_id = world.playback.next_call_id();
        let draft = &world.tuning.draft;
        let hits = draft.answer_search(&world.query, world.limit, 0).hits;
        let specs = coalesce(hits.iter().map(|hit| draft.tool(hit.tool)));

        let items = vec![
            search_call(&call_id, &world.query, world.limit),
            search_output(&call_id, &specs),
        ];
        let loaded = counted(hits.len(), "tool");
        self.play(
            items,
            format!("Played in History: {loaded} loaded, and the request's list is unchanged"),
        );
    }

    fn play_filter(&mut self) {
        let world = &mut self.state.world;
        let source = world.pattern();
        let Ok(pattern) = Pattern::new(&source) else {
            self.decline("The pattern is not finished.");
            return;
        };
        let call_id = world.playback.next_call_id();
        let plan = world.plan.clone();
        let script = filter_script(&source);

        self.effects.push(Effect::job(move || {
            let filtered = plan.filter(&pattern);
            let items = script_and_output(&call_id, &script, &filtered.output);
            let message = format!("Played the script in History: {}", report::filter::tally(&filtered));
            Some(Event::Played(items.into(), message))
        }));
    }

    pub(super) fn play_cancelled_search(&mut self) {
        let world = &mut self.state.world;
        let call_id = world.playback.next_call_id();
        let items = vec![
            search_call(&call_id, &world.query, world.limit),
            search_output(&call_id, &[]),
        ];
        self.play(
            items,
            "Played a cancelled search: the call still has an output, but with no tools".into(),
        );
    }

    pub(super) fn play_call(&mut self) {
        let world = &mut self.state.world;
        let call_id = world.playback.next_call_id();
        let Some(tool) = world.selected() else {
            self.decline("Select the tool to call first.");
            return;
        };

        let message = format!("Played a call to {}. No tool was run.", tool.id);
        let call = call_to(&call_id, tool);
        let items = match answer(&world.plan, &call) {
            Some(output) => vec![call, output],
            None => vec![call],
        };
        self.play(items, message);
    }

    pub(super) fn play(&mut self, items: Vec<Value>, message: String) {
        self.state.world.playback.change(|play| play.append(items));
        self.state.panes.history.wants_end = true;
        self.say(Role::Good, message);
    }

    pub(super) fn remove_item(&mut self) {
        let world = &mut self.state.world;
        if let Some(row) = self.state.panes.history.row(world)
            && let Some(shown) = world.playback.shown().cloned()
        {
            world
                .playback
                .change(|play| play.remove(shown.snapshot.history.row_id(row)));
        } else {
            self.decline("Select an item in History first.");
        }
    }

    pub(super) fn go_to_finding(&mut self, action: Action) {
        self.focus(PaneId::History);
        let forwards = action == Action::NextFinding;
        let has_findings = self.state.panes.history.go_to_finding(&mut self.state.world, forwards);
        if !has_findings {
            self.say(Role::Good, "This history has no findings.");
        }
    }

    pub(super) fn ask_about_repair(&mut self) {
        let source = &self.state.world.playback.source;
        if source.progress.is_some() {
            self.decline("The history is still being read.");
            return;
        }
        if source.require_content().is_err() {
            let key = self.state.world.preferences.keys.key(Action::Rollouts);
            self.decline(format!("No history is open: {key} opens a rollout."));
            return;
        }

        let repair = |scope| Choice::Prompt(Purpose::Repair(scope));
        let text = "toolscope writes a copy with the smallest change that removes each fault, and lists the changes.";
        let dialog = Dialog::with_text("Repair", text)
            .answer('w', "faults that block any request", repair(RepairScope::BLOCKING))
            .answer('s', "also what strict providers refuse", repair(RepairScope::STRICT))
            .answer(
                'l',
                "also by dropping images and foreign compactions",
                repair(RepairScope::EVERYTHING),
            );
        self.open_dialog(dialog);
    }

    pub(super) fn repair(&mut self, output: Output, scope: RepairScope) {
        let source = self.state.world.playback.source.clone();
        self.say(Role::Dim, format!("Writing {}…", output.path.display()));
        self.start_writing(Purpose::Repair(scope), output, move |output| {
            let repaired = source.repair(output, scope)?;
            let page = report::history::repaired(&repaired);
            Ok(Event::Asked(Dialog::new("Repaired", page)))
        });
    }
}
