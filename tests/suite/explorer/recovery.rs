//! Unsaved work survives a signal and a panic, and the next start on the same sources offers it.

use crossterm::event::{Event as Input, KeyCode};
use toolscope::internals::io::load::inputs::{Inputs, Source};
use toolscope::internals::io::recovery::RecoveryFolder;
use toolscope::internals::ui::tui::{Event, update};

use super::driver::{Explorer, KILN, list};
use crate::support::Sandbox;

const OFFER: &str = "Unsaved work from an earlier run";

fn kiln_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("kiln.json", list(&KILN));
    sandbox
}

fn inputs(sandbox: &Sandbox, name: &str) -> Inputs {
    Inputs {
        sources: vec![Source::Path(sandbox.path(name))],
        ..Inputs::default()
    }
}

fn folder(sandbox: &Sandbox, name: &str) -> RecoveryFolder {
    RecoveryFolder::new(&sandbox.path("state"), &inputs(sandbox, name))
}

fn start(sandbox: &Sandbox) -> Explorer {
    let mut explorer = Explorer::on(sandbox, &["kiln.json"]);
    explorer.state.load_recovery_files(&folder(sandbox, "kiln.json"));
    explorer.send(Event::Derived);
    explorer
}

/// Leaves the recovery file that a signal would.
fn interrupt(explorer: &Explorer, sandbox: &Sandbox) {
    folder(sandbox, "kiln.json")
        .add(&explorer.state.unsaved_work())
        .unwrap();
}

#[test]
fn edits_and_pins_are_restored_once() {
    let sandbox = kiln_sandbox();
    interrupt(start(&sandbox).keys("fcool<enter>/quench<esc>pe Quench."), &sandbox);

    start(&sandbox)
        .shows(OFFER)
        .shows("rest. Quench.")
        .keys("r")
        .shows("unsaved: 1 edit and pins")
        .keys("<ctrl-s>");
    assert_eq!(sandbox.read("kiln.json"), list(&KILN).replace("rest.", "rest. Quench."));
    start(&sandbox).lacks(OFFER);
}

#[test]
fn declining_keeps_the_work_until_it_is_discarded() {
    let sandbox = kiln_sandbox();
    interrupt(start(&sandbox).keys("fcool<enter>e Quench."), &sandbox);

    start(&sandbox).keys("n").lacks(OFFER).lacks("unsaved");
    start(&sandbox).shows(OFFER).keys("<esc>").lacks(OFFER);
    start(&sandbox)
        .shows(OFFER)
        .keys("D")
        .shows("Discarded")
        .lacks("unsaved:");
    start(&sandbox).lacks(OFFER);
}

#[test]
fn the_work_of_two_explorers_is_offered_in_turn() {
    let sandbox = kiln_sandbox();
    let mut first = start(&sandbox);
    let mut second = start(&sandbox);
    interrupt(first.keys("fcool<enter>e Quench."), &sandbox);
    interrupt(second.keys("ffire<enter>e Bake."), &sandbox);

    start(&sandbox)
        .shows("Bake.")
        .keys("r")
        .shows("Quench.")
        .keys("r")
        .shows("unsaved: 2 edits");
}

#[test]
fn other_sources_have_no_offer_and_another_spelling_has() {
    let sandbox = kiln_sandbox();
    interrupt(start(&sandbox).keys("fcool<enter>e Quench."), &sandbox);
    assert_eq!(folder(&sandbox, "wheel.json").read().len(), 0);
    assert_eq!(folder(&sandbox, "bin/../kiln.json").read().len(), 1);
}

#[test]
fn a_changed_text_is_pointed_out_and_the_edit_of_a_missing_tool_is_kept() {
    let sandbox = kiln_sandbox();
    interrupt(
        start(&sandbox).keys("fcool<enter>e Quench.<esc><esc>ffire<enter>e Bake."),
        &sandbox,
    );
    sandbox.write("kiln.json", list(&[("cool", "Theirs.")]));

    start(&sandbox)
        .shows("Its text has changed since")
        .shows("It is not among the loaded tools")
        .keys("r")
        .shows("unsaved: 1 edit");
    assert!(sandbox.read("kiln.json").contains("Theirs."));

    sandbox.write("kiln.json", list(&KILN));
    start(&sandbox).shows("Bake.").lacks("Quench.");
}

#[test]
fn text_that_has_not_reached_the_draft_is_part_of_the_work() {
    let sandbox = kiln_sandbox();
    let mut explorer = start(&sandbox);
    explorer.keys("fcool<enter>e<tab>Quenc");
    // A server's instructions reach the draft through a job, which does not get to run here.
    update(
        &mut explorer.state,
        Event::Terminal(Input::Key(KeyCode::Char('h').into())),
    );
    interrupt(&explorer, &sandbox);

    start(&sandbox).shows("The instructions of kiln").keys("r<ctrl-s>");
    assert!(sandbox.read("kiln.json").contains(r#""instructions": "Quench""#));
}

#[test]
fn a_damaged_file_is_named_and_left_alone() {
    let sandbox = kiln_sandbox();
    interrupt(start(&sandbox).keys("fcool<enter>e Quench."), &sandbox);
    let file = folder(&sandbox, "kiln.json").read().remove(0).unwrap().path;
    std::fs::write(&file, "{").unwrap();

    start(&sandbox).shows(OFFER).shows("delete").keys("<esc>");
    assert!(file.exists());
}

#[cfg(unix)]
mod in_a_terminal {
    use nix::sys::signal::Signal;
    use tokio::signal::unix::{SignalKind, signal};
    use toolscope::internals::io::load::inputs::{Inputs, Source};
    use toolscope::internals::ui::tui::{self, ExplorerOptions, Places};

    use super::super::session::Session;
    use super::{OFFER, kiln_sandbox};
    use crate::support::{BINARY, Sandbox};

    const CHILD_MARK: &str = "TOOLSCOPE_TEST_PANICS";

    fn start(sandbox: &Sandbox) -> Session {
        Session::start(sandbox, &[BINARY, "kiln.json"], &[("EDITOR", "sh edit.sh")])
    }

    fn type_an_edit(session: &mut Session) -> &mut Session {
        session
            .wait_for(&["Deferred"])
            .keys("fcool\re Quench.")
            .wait_for(&["rest. Quench."])
    }

    #[track_caller]
    fn assert_edit_comes_back(sandbox: &Sandbox) {
        let mut session = start(sandbox);
        session.wait_for(&[OFFER]).keys("r\x13").wait_for(&["Saved 1 edit"]);
        assert!(sandbox.read("kiln.json").contains("rest. Quench."));
    }

    #[test]
    fn an_edit_survives_sigterm_and_sighup() {
        for signal in [Signal::SIGTERM, Signal::SIGHUP] {
            let sandbox = kiln_sandbox();
            let mut session = start(&sandbox);
            type_an_edit(&mut session)
                .signal(signal)
                .wait_for(&["Your unsaved work is kept"]);
            assert_eq!(session.end(), 128 + signal as u32);
            assert_edit_comes_back(&sandbox);
        }
    }

    #[test]
    fn work_that_is_discarded_on_quitting_leaves_no_file() {
        let sandbox = kiln_sandbox();
        assert_eq!(type_an_edit(&mut start(&sandbox)).keys("\x03d").end(), 0);
        assert!(!sandbox.path("home/.state/toolscope/unsaved").exists());
    }

    #[test]
    fn the_file_that_was_open_in_the_editor_is_named() {
        let sandbox = kiln_sandbox();
        sandbox.write(
            "edit.sh",
            "echo Zebra >> \"$1\"; echo \"$1\" > opened; echo editing; read line",
        );
        let mut session = start(&sandbox);
        session.wait_for(&["Deferred"]).keys("fcool\rE").wait_for(&["editing"]);
        session.signal(Signal::SIGTERM).end();

        let opened = sandbox.read("opened");
        start(&sandbox).wait_for(&[opened.trim()]);
        assert!(std::fs::read_to_string(opened.trim()).unwrap().contains("Zebra"));
    }

    /// The binary has no way to be made to panic, so this test runs itself in a terminal. There it is an explorer
    /// with a thread that panics on SIGUSR1.
    #[test]
    fn an_edit_survives_a_panic() {
        if std::env::var_os(CHILD_MARK).is_some() {
            explore_until_a_panic();
        }
        let sandbox = kiln_sandbox();
        let tests = std::env::current_exe().unwrap();
        let words = [tests.to_str().unwrap(), "--nocapture", "an_edit_survives_a_panic"];
        let mut session = Session::start(&sandbox, &words, &[(CHILD_MARK, "1")]);
        assert_eq!(type_an_edit(&mut session).signal(Signal::SIGUSR1).end(), 101);
        assert_edit_comes_back(&sandbox);
    }

    fn explore_until_a_panic() -> ! {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let _entered = runtime.enter();
        let mut signals = signal(SignalKind::user_defined1()).unwrap();
        runtime.spawn(async move {
            signals.recv().await;
            panic!("the test asked for this");
        });

        let inputs = Inputs {
            sources: vec![Source::Path("kiln.json".into())],
            ..Inputs::default()
        };
        let options = ExplorerOptions {
            places: Places::usual(),
            ..ExplorerOptions::default()
        };
        tui::run(inputs, options).unwrap();
        std::process::exit(0);
    }
}
