//! Any keys, clicks and sizes, in any order, never cause a panic. Every run is seeded.

use std::collections::VecDeque;

use crossterm::event::{Event as Input, MouseButton, MouseEventKind};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use toolscope::internals::engine::text::is_invisible;
use toolscope::internals::io::load::inputs::{Inputs, Source};
use toolscope::internals::ui::tui::keys::BINDINGS;
use toolscope::internals::ui::tui::{Effect, Event, ExplorerOptions, Places, update};

use super::driver::{Explorer, WIDE, mouse, parse_keys};
use crate::support::{Sandbox, in_repository};

/// One has `tool_search`, and the other filters `ALL_TOOLS` with a script.
const MODELS: [&str; 2] = ["gpt-5.5", "gpt-6.3-astra"];

/// Sequences that reach deeper states than single keys are likely to.
const PHRASES: [&str; 13] = [
    "<esc>",
    "<esc><esc>",
    "<enter>",
    "<backspace>",
    "jjjj",
    "/issue<esc>",
    "<esc>frun<enter>e",
    "<esc>3]y",
    "<esc>F<enter>",
    "<esc>o<enter>",
    "<esc>5Ww<enter>",
    "(",
    "窯e\u{301}",
];

#[derive(Clone, Debug)]
enum Step {
    Keys(String),
    Paste(String),
    Mouse(MouseEventKind, u16, u16),
    Resize(u16, u16),
    /// The terminal changes its size, and the explorer draws before it gets the event.
    ResizeUnnoticed(u16, u16),
}

fn any_size() -> impl Strategy<Value = (u16, u16)> {
    prop_oneof![(0..200_u16, 0..50_u16), (0..12_u16, 0..10_u16)]
}

/// Every default key, written as the driver reads it.
fn bound_keys() -> Vec<String> {
    let mut keys = Vec::new();
    for key in BINDINGS.iter().flat_map(|binding| binding.keys) {
        if key.chars().count() == 1 {
            keys.push((*key).to_owned());
        } else {
            keys.push(format!("<{key}>"));
        }
    }
    keys
}

fn any_step() -> impl Strategy<Value = Step> {
    let mouse_kinds = vec![
        MouseEventKind::Down(MouseButton::Left),
        MouseEventKind::ScrollDown,
        MouseEventKind::ScrollUp,
    ];
    let mouse = (select(mouse_kinds), 0..130_u16, 0..34_u16);
    prop_oneof![
        8 => select(bound_keys()).prop_map(Step::Keys),
        5 => select(PHRASES.to_vec()).prop_map(|keys| Step::Keys(keys.into())),
        1 => "(?s).{0,12}".prop_map(Step::Paste),
        2 => mouse.prop_map(|(kind, column, row)| Step::Mouse(kind, column, row)),
        2 => any_size().prop_map(|(columns, rows)| Step::Resize(columns, rows)),
        2 => any_size().prop_map(|(columns, rows)| Step::ResizeUnnoticed(columns, rows)),
    ]
}

fn seeded_runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(9),
        max_shrink_iters: 200,
        failure_persistence: None,
        ..Config::default()
    })
}

fn sandbox_with_a_rollout() -> Sandbox {
    let sandbox = Sandbox::new();
    let rollout = std::fs::read(in_repository("samples/blocked-rollout.jsonl")).unwrap();
    sandbox.write("home/.codex/sessions/2026/03/09/rollout-1.jsonl", rollout);
    sandbox
}

/// An explorer whose jobs finish one step late, so that it is also drawn while it waits for them.
struct SlowExplorer {
    explorer: Explorer,
    pending: VecDeque<Effect>,
    sandbox: Sandbox,
}

impl SlowExplorer {
    fn open(model: &str) -> Self {
        let sandbox = sandbox_with_a_rollout();
        let places = Places {
            codex_home: Some(sandbox.path("home/.codex")),
            state_folder: Some(sandbox.path("state")),
            ..Places::default()
        };
        let options = ExplorerOptions { places, ..ExplorerOptions::default() };
        let inputs = Inputs {
            sources: vec![Source::Demo],
            settings: vec![format!("model='{model}'")],
            ..Inputs::default()
        };
        let mut explorer = Explorer::loading_inputs(inputs, options, WIDE);
        explorer.wait_for("Codex 0.").shows(model);
        Self { explorer, pending: VecDeque::new(), sandbox }
    }

    fn take(&mut self, step: Step) {
        let earlier_effects = std::mem::take(&mut self.pending);
        match step {
            Step::Keys(keys) => {
                for key in parse_keys(&keys) {
                    self.input(Input::Key(key));
                }
            }
            Step::Paste(text) => self.input(Input::Paste(text)),
            Step::Mouse(kind, column, row) => self.input(mouse(kind, column, row)),
            Step::Resize(columns, rows) => {
                self.explorer.resize_unnoticed((columns, rows));
                self.input(Input::Resize(columns, rows));
            }
            Step::ResizeUnnoticed(columns, rows) => {
                self.explorer.resize_unnoticed((columns, rows));
            }
        }
        self.check_screen();

        for effect in earlier_effects {
            if let Some(event) = self.explorer.perform(effect) {
                self.explorer.send(event);
            }
        }
        self.answer_for_other_programs();
        self.explorer.take_updates();
        self.check_screen();
    }

    fn input(&mut self, input: Input) {
        if matches!(input, Input::Key(key) if key.code.is_enter()) {
            self.type_a_path_in_the_sandbox();
        }
        let effects = update(&mut self.explorer.state, Event::Terminal(input));
        self.pending.extend(effects);
    }

    /// A prompt for a file would otherwise write wherever the random keys have pointed it.
    fn type_a_path_in_the_sandbox(&mut self) {
        if self.explorer.state.is_asking_for_a_file() {
            let path = self.sandbox.path("output.jsonl").display().to_string();
            self.explorer.keys("<end><ctrl-u>").input(Input::Paste(path));
        }
    }

    fn answer_for_other_programs(&mut self) {
        if self.explorer.editor_request.is_some() {
            let add_a_word = |text: Vec<u8>| [text, b"glaze\n".to_vec()].concat();
            self.explorer.edit_outside(add_a_word, Ok(()));
        }
        if self.explorer.verifications.pop().is_some() {
            self.explorer
                .send(Event::Verified(Err("Codex is not installed".into())));
        }
    }

    fn check_screen(&self) {
        let screen = self.explorer.screen();
        assert!(
            !screen.contains(|character| character != '\n' && is_invisible(character)),
            "{screen}"
        );
    }
}

#[track_caller]
fn check_random_steps(model: &str) {
    let steps = prop::collection::vec(any_step(), 60);
    let result = seeded_runner(12).run(&steps, |steps| {
        let mut explorer = SlowExplorer::open(model);
        for step in steps {
            explorer.take(step);
        }
        Ok(())
    });
    result.unwrap();
}

#[test]
fn any_state_draws_at_any_size_on_a_model_that_searches() {
    check_random_steps(MODELS[0]);
}

#[test]
fn any_state_draws_at_any_size_on_a_model_that_filters() {
    check_random_steps(MODELS[1]);
}

#[cfg(unix)]
mod in_a_terminal {
    use std::time::Instant;

    use nix::sys::signal::Signal;
    use proptest::sample::select;
    use proptest::strategy::{Strategy, ValueTree};

    use super::super::driver::{TIMEOUT, WIDE};
    use super::super::session::Session;
    use super::{MODELS, any_size, bound_keys, sandbox_with_a_rollout, seeded_runner};
    use crate::support::BINARY;

    /// As a terminal sends it. Esc is spelt out, so that the next key is not read as part of it.
    const ESCAPE: &str = "\x1b[27u";

    /// This input changes nothing, but causes a frame.
    const FOCUS_GAINED: &str = "\x1b[I";

    /// The bytes of the keys to press. `q` would end the run. `/` comes only after Esc, and no key types `.` or `~`,
    /// so a file name that is typed at a prompt stays in the sandbox.
    fn key_bytes() -> Vec<String> {
        let mut keys = bound_keys();
        keys.retain(|key| key.len() == 1 && key != "q" && key != "/");
        let special = [
            "\r",
            "\t",
            "\x7f",
            "\x13",
            "\x0f",
            "\x07",
            "\x1b[A",
            "\x1b[B",
            "\x1b[6~",
            "\x1b[<0;20;8M",
            "窯",
        ];
        keys.extend(special.map(str::to_owned));
        for phrase in ["", "/issue", "/create\r", "3]y", "frun\re", "F\r", "o\r", "5n"] {
            let after_escape = ESCAPE.repeat(3) + phrase;
            keys.extend([after_escape.clone(), after_escape]);
        }
        keys
    }

    #[test]
    fn the_binary_survives_random_keys_while_its_window_is_dragged() {
        let burst = (proptest::collection::vec(select(key_bytes()), 4), any_size());
        let mut runner = seeded_runner(1);
        for model in MODELS {
            let sandbox = sandbox_with_a_rollout();
            let words = [BINARY, "--demo", "--release", "0.177.3", "-m", model];
            let mut session = Session::start(&sandbox, &words, &[("EDITOR", "true")]);
            session.wait_for(&[model]);

            for _ in 0..60 {
                let (keys, (columns, rows)) = burst.new_tree(&mut runner).unwrap().current();
                // A new size always causes a frame, so there is output to wait for.
                session
                    .resize(WIDE)
                    .keys(&keys.concat())
                    .resize((columns + 1, rows + 1));
                session.wait_for_output();
            }

            let started = Instant::now();
            session.resize(WIDE).keys(&ESCAPE.repeat(6));
            session.keys("/\x05\x15still here");
            // crossterm can leave input unread until more arrives, if a resize came at the same moment.
            while !session.text().contains("still here") {
                assert!(
                    started.elapsed() < TIMEOUT,
                    "the keys had no effect:\n{}",
                    session.text()
                );
                session.keys(FOCUS_GAINED).wait_for_output();
            }
            assert_eq!(session.signal(Signal::SIGTERM).end(), 143);
        }
    }
}
