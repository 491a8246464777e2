use toolscope::internals::analysis::tune::edit::Field;
use toolscope::internals::analysis::tune::suggest::{Suggestions, suggest};

use super::*;

fn garden() -> Arc<Plan> {
    plan(vec![
        tool("mist", "Spray plants."),
        tool("prune", "Cut plants."),
        tool("sow", "Plant seeds."),
    ])
}

fn run(plan: &Plan, queries: &[Query], max_words: usize) -> Suggestions {
    suggest(plan, queries, max_words, |done, total| assert!(done <= total))
}

fn words(suggestions: &Suggestions) -> Vec<(&str, String)> {
    suggestions
        .tools
        .iter()
        .map(|it| (&*it.tool, it.words.join(" ")))
        .collect()
}

#[test]
fn the_words_that_tell_tools_apart_come_first_and_help_unseen_queries() {
    let things = ["ferns", "roses", "tulips", "moss", "ivy", "oaks"];
    let both = |thing| {
        [
            query(&format!("please water {thing}"), &["garden/mist"]),
            query(&format!("please trim {thing}"), &["garden/prune"]),
        ]
    };
    let suggestions = run(&garden(), &things.map(both).concat(), 1);
    assert_eq!(
        words(&suggestions),
        [("garden/mist", "water".into()), ("garden/prune", "trim".into())]
    );
    let held_out = suggestions.held_out.unwrap();
    assert_eq!(
        (held_out.queries, held_out.before.recall[0], held_out.after.recall[0]),
        (12, 0.0, 1.0)
    );
}

#[test]
fn words_that_only_fit_their_own_query_show_no_gain() {
    let queries = ["alpha", "bravo", "Bravo!", "delta", "echo", "golf"].map(|word| query(word, &["garden/mist"]));
    let suggestions = run(&garden(), &queries, 10);
    assert_eq!(suggestions.tools[0].words.len(), 5);
    assert_eq!(suggestions.held_out.unwrap().after.recall, [0.0; 3]);
}

#[test]
fn only_plain_words_are_suggested_and_one_query_is_too_few_to_measure() {
    let suggestions = run(
        &garden(),
        &[query("the s3 2026 ab12cd34 ann.example.org", &["garden/sow"])],
        10,
    );
    assert_eq!(words(&suggestions), [("garden/sow", "s3".into())]);
    assert!(suggestions.held_out.is_none());
}

#[test]
fn words_go_into_a_search_text_that_replaces_the_description() {
    let mut setup = setup(&[]);
    setup.tools = vec![
        ExtraTool {
            search_text: Some("spade".into()),
            ..dynamic("dig", "")
        }
        .into(),
    ];
    assert_eq!(
        run(&Plan::new(setup), &[query("shovel", &["shed.dig"])], 3).tools[0].field,
        Field::SearchText
    );
}
