//! Each pane and view of the demo, at both sizes.

use super::driver::{Explorer, NARROW, WIDE};

#[track_caller]
fn check(name: &str, keys: &str) {
    for (columns, rows) in [WIDE, NARROW] {
        let screen = Explorer::demo((columns, rows)).keys(keys).screen();
        let mut settings = insta::Settings::clone_current();
        settings.add_filter(r"\d+ ms *", "N ms ");
        settings.set_omit_expression(true);
        settings.set_prepend_module_to_snapshot(false);
        settings.bind(|| insta::assert_snapshot!(format!("{name}-{columns}x{rows}"), screen));
    }
}

#[test]
fn opening() {
    check("opening", "");
}

#[test]
fn registry() {
    check("registry", "fdelete<enter><esc>");
}

#[test]
fn search() {
    check("search", "/roll back the release<esc>-----");
}

#[test]
fn filter() {
    check("filter", "m/issue<esc>");
}

#[test]
fn model_sees() {
    check("model-sees", "4Gkkkkkkkkkkkkk");
}

#[test]
fn history() {
    check("history", "5n");
}

#[test]
fn inspector() {
    check("inspector", "/sql query<esc>3]]]");
}

#[test]
fn editor() {
    check("editor", "frollback<enter>/undo a bad release<esc>e Undo a bad one.");
}

#[test]
fn findings() {
    check("findings", "!");
}
