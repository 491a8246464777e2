//! Themes, keys and the other settings.

use std::fs;

use ratatui::style::{Color, Modifier};
use toolscope::internals::io::load::inputs::Source;
use toolscope::internals::ui::tui::{ExplorerOptions, Places};

use super::driver::{Explorer, WIDE};
use crate::support::{Sandbox, in_repository};

fn with_settings(sandbox: &Sandbox, theme: Option<&str>) -> Explorer {
    let places = Places {
        folder: Some(sandbox.path("settings")),
        state_folder: Some(sandbox.path("state")),
        theme: theme.map(Into::into),
        ..Places::default()
    };
    Explorer::open(
        vec![Source::Demo],
        ExplorerOptions { places, ..ExplorerOptions::default() },
        WIDE,
    )
}

#[test]
fn settings_and_a_theme_of_version_1_open_whole() {
    let sandbox = Sandbox::new();
    let sample = |name| fs::read(in_repository("tests/formats").join(name)).unwrap();
    sandbox
        .write("settings/config.toml", sample("settings-1.toml"))
        .write("settings/themes/theme-1.toml", sample("theme-1.toml"));
    let mut explorer = with_settings(&sandbox, None);
    let cell = explorer.lacks("notice").shows("H help").buffer()[(119, 28)].clone();
    assert_eq!(
        (cell.fg, cell.bg, cell.modifier),
        (Color::Rgb(16, 32, 48), Color::White, Modifier::ITALIC)
    );
    for keys in ["<ctrl-g>issue<esc>", "m", "5n", "e", "<esc>!", "<esc>$", "<esc>H"] {
        assert!(explorer.keys(keys).screen().is_ascii(), "{}", explorer.screen());
    }
    assert!(!sandbox.path("state").exists());
}

#[test]
fn a_key_goes_through_the_themes_and_mono_has_no_colour() {
    let mut explorer = with_settings(&Sandbox::new(), Some("light"));
    let background = |explorer: &Explorer| explorer.buffer()[(2, 16)].bg;
    assert_eq!(background(&explorer), Color::Indexed(231));
    assert_eq!(
        background(explorer.keys("t").shows("high-contrast")),
        Color::Indexed(16)
    );
    let buffer = explorer.keys("/issue<esc>tt").shows("mono").buffer();
    assert!(
        buffer
            .content
            .iter()
            .all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset))
    );
}

#[test]
fn an_error_in_the_settings_is_named_and_the_defaults_hold() {
    let sandbox = Sandbox::new();
    sandbox.write("settings/config.toml", "[keys]\nwhy = 'w'\nzoom = 'w'");
    let mut explorer = with_settings(&sandbox, None);
    explorer
        .resize((200, 40))
        .shows("config.toml:3: `why` and `zoom` are both on w")
        .keys("?")
        .shows("Help");
}

#[test]
fn a_users_key_outranks_a_default_on_the_same_key() {
    let sandbox = Sandbox::new();
    sandbox.write("settings/config.toml", "[keys]\ncost = 'w'");
    with_settings(&sandbox, None)
        .lacks("config.toml:")
        .shows("(no key) why")
        .keys("w")
        .shows("Token cost");
}

#[test]
fn queries_are_remembered_between_runs() {
    let sandbox = Sandbox::new();
    with_settings(&sandbox, None).keys("/roll back<esc>");
    with_settings(&sandbox, None).keys("/<ctrl-p>").shows("/ roll back");
}
