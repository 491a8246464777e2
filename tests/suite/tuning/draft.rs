use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index as Pick, select};
use proptest::test_runner::RngSeed;
use toolscope::internals::analysis::tune::edit::{Draft, Edits, Field, Piece, PinComparison, PlanChange, WordOffer};
use toolscope::internals::engine::registry::Reason;

use super::*;

fn garden() -> Draft {
    let tools = vec![
        tool("mist_ferns", "Spray plants."),
        tool("prune", "Cut ferns."),
        tool("sow", "Plant seeds."),
    ];
    Draft::new(plan(tools), Edits::default())
}

fn mixed() -> Arc<Plan> {
    let tools = || {
        vec![
            tool("a-b", "water ferns"),
            tool("a_b", "prune"),
            tool("sow", "seeds é\nwater"),
        ]
    };
    let mut setup = setup(&[("tea-room", tools()), ("tea_room", tools()), ("garden", tools())]);
    setup.tools = vec![dynamic("oil", "water").into(), dynamic("dig", "ferns").into()];
    Arc::new(Plan::new(setup))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn a_draft_ranks_as_a_new_plan_does_and_undoes_to_the_source(
        steps in vec((any::<(Pick, Pick)>(), select(&["water", "a.b", "a_b", "ferns é\nseeds", " sow ", "dig", ""][..])), 1..6),
    ) {
        let plan = mixed();
        let ids: Vec<_> = plan.tools.iter().filter(|tool| !tool.is_builtin()).map(|tool| tool.id.clone()).collect();
        let mut draft = Draft::new(plan.clone(), Edits::default());
        for ((tool, field), text) in steps {
            let id = &*ids[tool.index(ids.len())];
            let field = *field.get(Field::of(plan.tool(id).unwrap()));
            draft.set(id, field, text);
            prop_assert_eq!(draft.text(id, field), text);
        }
        let query = "water ferns seeds a_b sow prune dig oil mcp__gardena_b mcp__tea_roomsow";
        let replanned = Plan::new(draft.edits().apply(&plan.setup));
        if ids.iter().all(|id| draft.obstacle(id).is_none()) {
            let ranking = |draft: &Draft| {
                let hits = draft.search(query, 99, 0).hits.into_iter();
                let mut hits: Vec<_> = hits.map(|hit| (draft.tool(hit.tool).name.clone(), hit.score.to_bits())).collect();
                hits.sort();
                hits
            };
            let expected = ranking(&Draft::new(Arc::new(replanned), Edits::default()));
            prop_assert_eq!(&ranking(&draft), &expected);
            prop_assert_eq!(&ranking(&draft.clone().moved_to(mixed())), &expected);
        } else {
            prop_assert!(replanned.corpus.len() < plan.corpus.len());
        }
        while draft.undo().is_some() {}
        prop_assert!(draft.edits().is_empty());
        prop_assert_eq!(draft.search(query, 99, 0).hits, plan.corpus.search(query, 99, 0).hits);
    }
}

#[test]
fn an_edit_shows_who_rises_and_who_loses() {
    let mut draft = garden();
    draft.set("garden/mist_ferns", Field::Title, "Ferns, misted ferns");
    let PinComparison { expected, losers } = draft.compare(&query("ferns", &["garden/mist_ferns"]));
    let moved = &expected[0];
    assert_eq!((moved.before, moved.after.map(|it| it.rank())), (None, Some(1)));
    assert_eq!(
        losers
            .iter()
            .map(|it| (&*it.tool, it.after.unwrap().rank()))
            .collect::<Vec<_>>(),
        [("garden/prune", 2)]
    );
    assert_eq!(
        draft.explain("garden/mist_ferns", "ferns").unwrap().words[0]
            .0
            .frequency,
        2
    );
}

#[test]
fn undo_takes_back_a_word_at_a_time_and_the_diff_is_by_words() {
    let mut draft = garden();
    let typed = "Plant seeds. Or bulbs";
    for end in "Plant seeds. ".len()..=typed.len() {
        draft.set("garden/sow", Field::Description, &typed[..end]);
    }
    let diff = draft.edits().iter().next().unwrap().1.diff();
    assert_eq!(
        diff,
        [Piece::Same("Plant seeds.".into()), Piece::Added(" Or bulbs".into())]
    );
    assert_eq!(draft.undo().unwrap().to_string(), "the description of garden/sow");
    assert_eq!(draft.text("garden/sow", Field::Description), "Plant seeds. Or");
}

#[test]
fn a_name_that_is_taken_is_an_obstacle_until_it_changes_again() {
    let mut draft = garden();
    draft.set("garden/sow", Field::Name, "prune");
    assert!(matches!(draft.obstacle("garden/sow"), Some(Reason::DuplicateName)));
    assert_eq!(draft.search("seeds", 8, 0).hits, []);
    draft.set("garden/sow", Field::Name, "prune2");
    assert!(draft.obstacle("garden/sow").is_none());
    assert_eq!(
        &*draft.edits().new_id(draft.plan().tool("garden/sow").unwrap()),
        "garden/prune2"
    );
}

#[test]
fn offers_come_from_the_pinned_queries_that_are_not_yet_won() {
    let mut draft = garden();
    let pinned = [
        query("spray gently", &["garden/mist_ferns"]),
        query("the humidity", &["garden/mist_ferns"]),
    ];
    let offers = draft.offers("garden/mist_ferns", &pinned, 5);
    assert_eq!(
        offers,
        [WordOffer {
            word: "humidity".into(),
            helps: vec![1],
            harms: vec![]
        }]
    );
    draft.append("garden/mist_ferns", "humidity");
    assert_eq!(
        draft.text("garden/mist_ferns", Field::Description),
        "Spray plants. humidity"
    );
    assert_eq!(draft.offers("garden/mist_ferns", &pinned, 5), []);
}

#[test]
fn more_words_widen_a_filter_and_bring_the_cut_forward() {
    let long = "water ".repeat(2500);
    let plan = plan(vec![tool("a", "dry"), tool("b", &long), tool("c", &long)]);
    let mut draft = Draft::new(plan.clone(), Edits::default());
    draft.set("garden/a", Field::Description, &long);
    draft.set("garden/c", Field::Name, "d");
    let pinned = [
        query("water", &["garden/c"]),
        query("The water, or rain", &["garden/b"]),
    ];
    let (change, pins) = PlanChange::of_edits(&plan, draft.edits(), &pinned);
    let board = change.score(&pins, &|| true).unwrap();
    let [Some(renamed), Some(cut)] = &board.ways[1].scores[..] else {
        panic!("both pins have a pattern")
    };
    assert!(renamed.after.finds_all() && cut.is_lost());
    assert_eq!(
        [&cut.before, &cut.after].map(|look| (look.matched, look.shown.len())),
        [(2, 2), (3, 2)]
    );
    assert_eq!(cut.no_longer_shown, ["garden/b".into()]);
    assert_eq!(cut.now_shown, ["garden/a".into()]);
    assert_eq!((board.lost(), board.worst_first()), (1, vec![1, 0]));
    assert!(change.score(&pins, &|| false).is_none());
}

#[test]
fn a_form_comes_back_with_only_the_fields_that_the_user_changed() {
    let mut draft = Draft::new(
        plan(vec![tool("sow", " Plant seeds.  \r\n=== title\n")]),
        Edits::default(),
    );
    let form = draft.form("garden/sow");
    let as_an_editor_saves: String = form
        .text()
        .lines()
        .map(|line| format!("{}\r\n", line.trim_end()))
        .collect();
    assert_eq!(draft.fill(&form, &as_an_editor_saves), Ok(vec![]));

    let fault = draft
        .fill(&form, &form.text().replace("==== title", "").replace("Plant", "Drop"))
        .unwrap_err();
    assert!(
        fault.contains("`==== title` is gone") && draft.edits().is_empty(),
        "{fault}"
    );

    let edited = as_an_editor_saves.replace("\nsow", "\nseed ") + "Mind\r\nthe frost.";
    assert_eq!(draft.fill(&form, &edited), Ok(vec![Field::Name, Field::Instructions]));
    assert_eq!(
        [Field::Name, Field::Instructions].map(|it| draft.text("garden/sow", it)),
        ["seed", "Mind\nthe frost."]
    );
}

#[test]
fn a_form_outlasts_changes_in_the_source() {
    let draft_of = |name, description| Draft::new(plan(vec![tool(name, description)]), Edits::default());
    let form = draft_of("sow", "Plant seeds.").form("garden/sow");
    let edited = form.text() + "Mind the frost.";
    assert_eq!(
        draft_of("sow", "Scatter seeds.").fill(&form, &edited),
        Ok(vec![Field::Instructions])
    );
    assert!(
        draft_of("reap", "")
            .fill(&form, &edited)
            .unwrap_err()
            .contains("has left its source")
    );
}
