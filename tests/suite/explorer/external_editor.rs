//! Text that is typed in `$EDITOR` is never thrown away.

use std::fs;
use std::path::PathBuf;

use anyhow::anyhow;

use super::driver::{Explorer, LARGE};

/// An explorer that has asked for `$EDITOR`, and the file that the editor gets.
fn editing() -> (Explorer, PathBuf) {
    let mut explorer = Explorer::demo(LARGE);
    let request = explorer.keys("frollback<enter>E").editor_request.as_mut().unwrap();
    let file = request.prepare_file().unwrap();
    request.earlier_file = Some(file.clone());
    (explorer, file)
}

fn replace(old: &str, new: &[u8]) -> impl FnOnce(Vec<u8>) -> Vec<u8> {
    move |bytes| {
        let text = String::from_utf8(bytes).unwrap();
        let (before, after) = text.split_once(old).unwrap();
        [before.as_bytes(), new, after.as_bytes()].concat()
    }
}

#[test]
fn a_form_that_does_not_parse_can_be_edited_again() {
    let (mut explorer, file) = editing();
    explorer
        .edit_outside(replace("=== description", b"Zebra"), Ok(()))
        .shows("The edit was not taken")
        .shows(file.to_str().unwrap())
        .keys("e")
        .edit_outside(replace("Zebra", b"=== description\nZebra"), Ok(()))
        .shows("unsaved: 1 edit");

    assert!(explorer.state.unsaved_work().edits[0].after.starts_with("Zebra"));
    assert!(!file.exists());
}

#[test]
fn text_that_is_not_utf_8_stays_in_its_file() {
    let (mut explorer, file) = editing();
    explorer
        .edit_outside(replace("Return a service", b"Caf\xe9"), Ok(()))
        .shows("not UTF-8")
        .lacks("unsaved")
        .keys("u");

    assert!(explorer.state.unsaved_work().edits[0].after.starts_with("Caf\u{fffd}"));
    assert!(fs::read(&file).unwrap().contains(&0xe9));
    fs::remove_file(file).unwrap();
}

#[test]
fn text_from_an_editor_that_failed_is_kept_and_used_only_when_asked() {
    let (mut explorer, file) = editing();
    explorer
        .edit_outside(
            replace("Return a service", b"Zebra"),
            Err(anyhow!("vi exited with status 1")),
        )
        .shows("vi exited with status 1")
        .shows("Zebra")
        .keys("<esc>")
        .lacks("unsaved");

    assert!(fs::read_to_string(&file).unwrap().contains("Zebra"));
    fs::remove_file(file).unwrap();
}

#[test]
fn an_editor_that_failed_without_a_change_leaves_no_file() {
    let (mut explorer, file) = editing();
    let request = explorer.editor_request.take().unwrap();
    assert!(
        request
            .read_back(file.clone(), Err(anyhow!("vi cannot be run")))
            .is_err()
    );
    assert!(!file.exists());
}
