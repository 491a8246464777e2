//! Any keys, clicks and sizes, in any order, without a panic.

use crossterm::event::{Event as Input, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use toolscope::internals::engine::text::is_invisible;
use toolscope::internals::ui::tui::Event;
use toolscope::internals::ui::tui::keys::{Action, BINDINGS};

use super::{Explorer, WIDE};

#[derive(Clone, Debug)]
enum Step {
    Keys(String),
    Paste(String),
    Mouse(MouseEventKind, u16, u16),
    Resize(u16, u16),
}

fn step() -> impl Strategy<Value = Step> {
    // These three would reach outside the test: into the Codex home, or into files.
    let stays_inside = |action| ![Action::Rollouts, Action::Save, Action::Repair].contains(&action);
    let bound = BINDINGS
        .iter()
        .filter(|it| stays_inside(it.action))
        .flat_map(|it| it.keys);
    let named = |key: &&str| {
        if key.chars().count() == 1 {
            (*key).to_owned()
        } else {
            format!("<{key}>")
        }
    };
    let phrases = [
        "<esc>",
        "<esc><esc>",
        "<enter>",
        "<backspace>",
        "jjjj",
        "/issue<esc>",
        "<esc>frun<enter>e",
        "(",
        "窯e\u{301}",
    ];
    let mouse = select(vec![
        MouseEventKind::Down(MouseButton::Left),
        MouseEventKind::ScrollDown,
        MouseEventKind::ScrollUp,
    ]);
    prop_oneof![
        8 => select(bound.map(named).collect::<Vec<_>>()).prop_map(Step::Keys),
        5 => select(phrases.to_vec()).prop_map(|keys| Step::Keys(keys.into())),
        1 => "(?s).{0,12}".prop_map(Step::Paste),
        2 => (mouse, 0..130_u16, 0..34_u16).prop_map(|(kind, column, row)| Step::Mouse(kind, column, row)),
        1 => (0..200_u16, 0..50_u16).prop_map(|(columns, rows)| Step::Resize(columns, rows)),
        1 => (0..12_u16, 0..10_u16).prop_map(|(columns, rows)| Step::Resize(columns, rows)),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(9), max_shrink_iters: 200, failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_state_draws_at_any_size(steps in prop::collection::vec(step(), 60)) {
        let mut explorer = Explorer::demo(WIDE);
        for step in steps {
            // A dialog that offers to save would lead to a prompt for a file.
            if explorer.screen().contains("Quit?") {
                explorer.keys("<esc>");
            }
            match step {
                Step::Keys(keys) => explorer.keys(&keys),
                Step::Paste(text) => explorer.send(Event::Terminal(Input::Paste(text))),
                Step::Resize(columns, rows) => explorer.resize((columns, rows)),
                Step::Mouse(kind, column, row) => {
                    explorer.send(Event::Terminal(Input::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })))
                }
            };
            prop_assert!(!explorer.screen().contains(|c| c != '\n' && is_invisible(c)));
        }
    }
}
