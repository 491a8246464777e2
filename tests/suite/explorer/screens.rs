//! Each pane and view of the demo, at both sizes.

use super::{Explorer, NARROW, WIDE};

#[track_caller]
fn check(name: &str, keys: &str) {
    for size in [WIDE, NARROW] {
        let screen = Explorer::demo(size).keys(keys).screen();
        insta::with_settings!({filters => vec![(r"\d+ ms *", "N ms ")], omit_expression => true, prepend_module_to_snapshot => false}, {
            insta::assert_snapshot!(format!("{name}-{}x{}", size.0, size.1), screen);
        });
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
