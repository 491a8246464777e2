use toolscope::internals::analysis::tune::eval::{Evaluation, MissCause, evaluate};
use toolscope::internals::analysis::tune::queries::QuerySet;
use toolscope::internals::engine::code_mode::{Pattern, PlainWords};
use toolscope::internals::engine::plan::Way;
use toolscope::internals::engine::release::Reach;

use super::*;

fn set(queries: Vec<Query>) -> QuerySet {
    let queries = queries
        .into_iter()
        .zip(1..)
        .map(|(query, line)| Query { line, ..query })
        .collect();
    QuerySet { source: "q.jsonl".into(), queries }
}

fn run(plan: &Arc<Plan>, queries: Vec<Query>) -> Evaluation {
    evaluate(plan, &set(queries), || ()).unwrap()
}

#[track_caller]
fn assert_close(evaluation: &Evaluation, recall: [f64; 3], reciprocal_rank: f64) {
    let scores = evaluation.as_written.scores;
    let mut pairs = scores
        .recall
        .into_iter()
        .zip(recall)
        .chain([(scores.reciprocal_rank, reciprocal_rank)]);
    assert!(pairs.all(|(got, wanted)| (got - wanted).abs() < 1e-9), "{scores:?}");
}

#[test]
fn a_tie_counts_by_its_chance() {
    let plan = plan((0..10).map(|n| tool(&format!("t{n}"), "water")).collect());
    let one = run(&plan, vec![query("water", &["garden/t9"])]);
    assert_close(&one, [0.1, 0.5, 0.8], (1..=10).map(|rank| 0.1 / f64::from(rank)).sum());
    assert!(matches!(one.as_written.misses[0].cause, MissCause::Outranked(standing) if standing.tied == 9));

    // Of the 45 ways to place two tools, 10 - rank have the first of them at that rank.
    let two = run(&plan, vec![query("water", &["garden/t0", "garden/t9"])]);
    assert_close(
        &two,
        [0.1, 0.5, 0.8],
        (1..=9).map(|rank| f64::from(10 - rank) / 45.0 / f64::from(rank)).sum(),
    );
}

#[test]
fn recall_is_the_mean_share_of_expected_tools_and_misses_name_their_cause() {
    let tools = vec![
        tool("a1", "water water"),
        tool("b1", "water ferns"),
        tool("c1", "prune"),
        tool("d1", "water"),
    ];
    let setup = setup(&[("garden", tools)])
        .with_settings(&["mcp_servers.garden.disabled_tools=['d1']"])
        .unwrap();
    let queries = vec![
        query("water", &["garden/b1", "garden/c1", "garden/d1"]),
        query("prune", &["garden/c1"]),
    ];
    let evaluation = run(&Arc::new(Plan::new(setup)), queries);
    assert_close(&evaluation, [0.5, 2.0 / 3.0, 2.0 / 3.0], 0.75);
    let causes: Vec<_> = evaluation
        .as_written
        .misses
        .iter()
        .map(|miss| (&*miss.tool, miss.cause))
        .collect();
    assert_eq!(
        causes,
        [
            ("garden/c1", MissCause::NoSharedWord),
            ("garden/d1", MissCause::Elsewhere(Reach::Unreachable))
        ]
    );
    assert_eq!(evaluation.ways[0].rivals(), [("garden/a1", 1)]);
    assert!(!evaluation.as_written.is_what_if);
}

#[test]
fn a_pattern_scores_when_its_tool_survives_the_cut() {
    let tools = (0..9).map(|n| tool(&format!("t{n}"), &"water ".repeat(1500))).collect();
    let searching = plan(tools);
    let (filtering, _) = searching.for_way(Way::Filter);
    let line = |text, pattern: &str, id| Query {
        pattern: Some(pattern.into()),
        ..query(text, &[id])
    };

    let lines = vec![
        line("x", "water", "garden/t0"),
        line("x", "water", "garden/t4"),
        line("x", "moss", "garden/t4"),
    ];
    let evaluation = run(&filtering, lines);
    assert_close(&evaluation, [1.0 / 3.0; 3], 1.0 / 3.0);
    assert_eq!(
        evaluation
            .as_written
            .misses
            .iter()
            .map(|miss| miss.cause)
            .collect::<Vec<_>>(),
        [MissCause::Cut, MissCause::NotMatched]
    );
    assert!(!evaluation.as_written.is_what_if);

    let ways = |plan, line| {
        let ways = run(plan, vec![line]).ways;
        ways.iter()
            .map(|figures| (figures.way, figures.is_what_if))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        ways(&filtering, query("water", &["garden/t0"])),
        [(Way::Filter, false), (Way::Search, true)]
    );
    assert_eq!(ways(&searching, line("", "water", "garden/t0")), [(Way::Filter, true)]);
    assert_eq!(
        run(&searching, vec![line("water", "water", "garden/t0")])
            .as_written
            .filters,
        0
    );

    let problem = evaluate(&filtering, &set(vec![line("", "(", "garden/t0")]), || ())
        .err()
        .unwrap();
    assert_eq!(problem.line, Some(1));
}

#[test]
fn names_become_ids_and_an_unknown_one_is_a_problem_at_its_line() {
    let plan = Plan::new(setup(&[
        ("a", vec![tool("prune", ""), tool("sow", "")]),
        ("b", vec![tool("sow", "")]),
    ]));
    let names = [
        &["prune", "mcp__a__prune", "mcp__b.sow"][..],
        &["a/prone"],
        &["sow"],
        &["a/prone"],
    ];
    let mut set = set(names.iter().map(|names| query("q", names)).collect());
    let problems: Vec<_> = set.resolve(&plan).iter().map(ToString::to_string).collect();
    assert_eq!(set.queries, [Query { line: 1, ..query("q", &["a/prune", "b/sow"]) }]);
    let expected = [
        "q.jsonl:2: the expected tool `a/prone` does not exist: did you mean `a/prune`?",
        "q.jsonl:3: the expected tool `sow` may be a/sow, b/sow: give its id",
    ];
    assert_eq!(problems, expected);
}

#[test]
fn plain_words_filter_as_their_regular_expression_does() {
    let (plan, _) = open(&crate::support::in_repository("samples/demo/registry.toml")).for_way(Way::Filter);
    for source in [
        "ISSUE|roll",
        "a",
        "tail-logs|the next",
        "_id|string",
        "zyzzyva",
        "query|",
        "",
    ] {
        let by_words = plan
            .all_tools()
            .filter_by_words(&PlainWords::of(source).unwrap(), plan.output_limits());
        let by_pattern = plan.filter(&Pattern::new(source).unwrap());
        assert_eq!(format!("{by_words:?}"), format!("{by_pattern:?}"), "{source}");
    }
    assert!(PlainWords::of("issues?").is_none() && PlainWords::of("café").is_none());
}
