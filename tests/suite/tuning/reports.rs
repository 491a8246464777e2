use toolscope::internals::analysis::tune::edit::{Draft, Edits, Field, PlanChange};
use toolscope::internals::ui::report::{Role, explain, pins, tuning};

use super::*;

fn edited() -> Draft {
    let tools = vec![
        tool("mist_ferns", "Spray plants.\nOften."),
        tool("prune", "Cut wet ferns."),
    ];
    let mut draft = Draft::new(plan(tools), Edits::default());
    draft.set("garden/mist_ferns", Field::Description, "Wet wet plants.\nOften.");
    draft
}

#[test]
fn an_edit_is_shown_by_its_words_its_ranks_and_its_filters() {
    let (draft, pinned) = (
        edited(),
        [query("wet", &["garden/mist_ferns"]), query("cut", &["garden/prune"])],
    );
    let (change, pinned) = PlanChange::of_edits(draft.plan(), draft.edits(), &pinned);
    let board = change.score(&pinned, &|| true).unwrap();
    let pages = [
        tuning::diff(draft.edits()),
        tuning::rank_changes(&draft, &pinned[0]),
        pins::filter_and_costs(&board, 0),
        pins::pins(&pinned, &board, None),
    ];
    insta::assert_snapshot!(pages.map(|page| page.to_string()).join("\n"));
}

#[test]
fn an_explanation_fits_a_narrow_pane_and_marks_the_matches() {
    let (draft, query) = (edited(), "the wet ferns often");
    let page = explain::explain(&draft.explain("garden/mist_ferns", query).unwrap());
    insta::assert_snapshot!(page.layout(36).iter().map(|line| format!("{line}\n")).collect::<String>(), @r#"
    Score 0.92, rank 1
    word   stem   rarity  ×  adds
    wet    wet      0.18  2  0.25
    often  often    0.69  1  0.67
    · `the` is a stop word
    ! `ferns` is locked inside
      `mist_ferns`, which Codex reads as
      one word
    Its text has 8 tokens; the mean is
    8. In a longer text, a match adds
    less.
    "#);

    let lines =
        explain::marked_text(draft.tool(draft.plan().position("garden/mist_ferns").unwrap()), query).layout(200);
    let marked = lines
        .iter()
        .flat_map(|line| line.spans())
        .filter(|span| span.role == Role::Match);
    assert_eq!(
        marked.map(|span| span.text.as_str()).collect::<Vec<_>>(),
        ["Wet", "wet", "Often"]
    );
}
