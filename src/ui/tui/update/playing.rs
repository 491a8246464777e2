//! Playing the model's part in History, and repairing a history.

use serde_json::Value;

use super::Step;
use crate::engine::code_mode::Pattern;
use crate::engine::history::answer::{answer, call_to, script_and_output, search_call, search_output};
use crate::engine::history::{SearchArguments, Strictness};
use crate::engine::plan::Way;
use crate::engine::search::coalesce;
use crate::engine::text::counted;
use crate::io::write::output::Output;
use crate::ui::report::{self, Role};
use crate::ui::tui::event::{Effect, Event};
use crate::ui::tui::keys::Action;
use crate::ui::tui::overlays::{Choice, Dialog, Overlay, Purpose};
use crate::ui::tui::panes::PaneId;

impl Step<'_> {
    pub(super) fn play_search(&mut self) {
        let world = &mut self.state.world;
        if !world.plan.has(world.way) {
            return self.decline("This model has no way to search.");
        }
        let (call_id, draft) = (world.playback.next_call_id(), world.tuning.draft.clone());
        if world.way == Way::Filter {
            let Ok(pattern) = Pattern::new(&world.query) else {
                return self.decline("The pattern is not finished.");
            };
            let (plan, script) = (world.plan.clone(), report::filter::script(&world.query));
            return self.effects.push(Effect::job(move || {
                let filtered = plan.filter(&pattern);
                let said = format!("Played the script in History: {}", report::filter::tally(&filtered));
                Some(Event::Played(
                    script_and_output(&call_id, &script, &filtered.output).into(),
                    said,
                ))
            }));
        }
        let arguments = SearchArguments::new(&world.query, world.limit);
        let hits = arguments
            .map(|it| draft.search(&it.query, it.limit, 0).hits)
            .unwrap_or_default();
        let output = search_output(&call_id, &coalesce(hits.iter().map(|hit| draft.tool(hit.tool))));
        let said = format!(
            "Played in History: {} loaded, and the request's list is unchanged",
            counted(hits.len(), "tool")
        );
        self.play(
            vec![
                search_call(&call_id, &self.state.world.query, self.state.world.limit),
                output,
            ],
            said,
        );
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
            "Played a cancelled search: its output has no tools, so the pair stays whole".into(),
        );
    }

    pub(super) fn play_call(&mut self) {
        let call_id = self.world().playback.next_call_id();
        let world = &self.state.world;
        let Some(tool) = world.selected() else {
            return self.decline("Select the tool to call first.");
        };
        let call = call_to(&call_id, tool);
        let said = format!("Played a call to {}. No tool was run.", tool.id);
        let output = answer(&world.plan, &call);
        self.play([call].into_iter().chain(output).collect(), said);
    }

    pub(super) fn play(&mut self, items: Vec<Value>, said: String) {
        self.world().playback.change(|play| play.append(items));
        self.world().say(Role::Good, said);
        self.state.panes.history.wants_end = true;
    }

    pub(super) fn remove_item(&mut self) {
        let world = &mut self.state.world;
        let (Some(row), Some(shown)) = (self.state.panes.history.row(world), world.playback.shown().cloned()) else {
            return self.decline("Select an item in History first.");
        };
        world.playback.change(|play| play.remove(&shown.snapshot.history, row));
    }

    pub(super) fn go_to_finding(&mut self, forwards: bool) {
        self.focus(PaneId::History);
        if !self.state.panes.history.go_to_finding(&mut self.state.world, forwards) {
            self.world().say(Role::Good, "This history has no findings.");
        }
    }

    pub(super) fn ask_about_repair(&mut self) {
        let source = &self.state.world.playback.source;
        if source.progress.is_some() {
            return self.decline("The history is still being read.");
        }
        if source.require_content().is_err() {
            let key = self.state.world.preferences.keys.key(Action::Rollouts);
            return self.decline(format!("No history is open: {key} opens a rollout."));
        }
        let text = "toolscope writes a copy with the smallest change that removes each fault, and lists the changes.";
        let dialog = Dialog::saying("Repair", text)
            .answer(
                'w',
                "faults that block any request",
                Choice::Prompt(Purpose::Repair(Strictness::Blocking)),
            )
            .answer(
                's',
                "also what strict providers refuse",
                Choice::Prompt(Purpose::Repair(Strictness::Strict)),
            );
        self.open(Overlay::Dialog(dialog));
    }

    pub(super) fn repair(&mut self, output: Output, strictness: Strictness) {
        let source = self.state.world.playback.source.clone();
        self.world()
            .say(Role::Dim, format!("Writing {}…", output.path.display()));
        self.start_writing(Purpose::Repair(strictness), output, move |output| {
            let repaired = source.repair(output, strictness)?;
            Ok(Event::Asked(Dialog::new(
                "Repaired",
                report::history::repaired(&repaired),
            )))
        });
    }
}
