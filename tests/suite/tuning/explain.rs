use toolscope::internals::analysis::tune::explain::{WordEffect, explain};

use super::*;

#[track_caller]
fn check(plan: &Plan, id: &str, query: &str, expected: WordEffect) {
    let explanation = explain(plan, plan.position(id).unwrap(), query).unwrap();
    assert_eq!(
        explanation.words.iter().map(|(_, effect)| effect).collect::<Vec<_>>(),
        [&expected],
        "{query}"
    );
    assert_eq!(explanation.standing.is_some(), expected.counts());
}

#[test]
fn each_idle_word_has_its_reason() {
    let plan = plan(vec![json!({
        "name": "mist_ferns",
        "description": "Spray a module in the café\nnozzle first.",
        "annotations": {"title": "Drizzle"},
        "inputSchema": {"properties": {
            "bedNumber": {"description": "Where the orchids are."},
            "mode": {"anyOf": [{"enum": ["light_fog"]}, {"properties": {"litres": {}}}]},
        }},
    })]);
    let check = |query, expected| check(&plan, "garden/mist_ferns", query, expected);
    check("spraying", WordEffect::Counts);
    check("moderate", WordEffect::Collides("module".into()));
    check("the", WordEffect::StopWord);
    check("fern", WordEffect::LockedInName("mist_ferns".into()));
    check("bed", WordEffect::LockedInName("bedNumber".into()));
    check("nozzle", WordEffect::JoinedAcrossLines("cafénozzle".into()));
    check("garden.mist_ferns", WordEffect::WrittenAsName);
    check("orchid", WordEffect::OnlyInParameter("bedNumber".into()));
    check("fog", WordEffect::NotIndexed("an enum of its schema"));
    check("litres", WordEffect::NotIndexed("a nested name of its schema"));
    check("drizzle", WordEffect::NotIndexed("annotations.title"));
    check("cactus", WordEffect::Absent);
}

#[test]
fn a_dynamic_tool_is_found_by_the_parts_of_its_name_unless_it_has_its_own_text() {
    let mut setup = setup(&[]);
    let own_text = ExtraTool {
        search_text: Some("spade".into()),
        ..dynamic("dig_hole", "Turn soil.")
    };
    setup.tools = vec![dynamic("oil_shears", "").into(), own_text.into()];
    let plan = Plan::new(setup);
    check(&plan, "shed.oil_shears", "shears", WordEffect::Counts);
    check(&plan, "shed.dig_hole", "hole", WordEffect::Absent);
    check(
        &plan,
        "shed.dig_hole",
        "soil",
        WordEffect::NotIndexed("the description of a tool with a search_text"),
    );
}

#[test]
fn the_contributions_add_up_to_the_score_of_the_search() {
    let plan = plan(vec![
        tool("a", "water the ferns with rain water"),
        tool("b", "water"),
        tool("c", "prune"),
    ]);
    let query = "Water ferns, and water moss";
    let hit = plan.corpus.search(query, 8, 0).hits[0];
    let words = explain(&plan, hit.tool, query).unwrap().words;
    assert_eq!(
        words.iter().fold(0.0, |sum, (word, _)| sum + word.contribution),
        hit.score
    );
    let counts: Vec<_> = words
        .iter()
        .map(|(word, _)| (word.word.as_str(), word.documents, word.frequency))
        .collect();
    assert_eq!(
        counts,
        [
            ("water", 2, 2),
            ("ferns", 1, 1),
            ("and", 0, 0),
            ("water", 2, 2),
            ("moss", 0, 0)
        ]
    );
    assert!(explain(&plan, plan.position("tool_search").unwrap(), query).is_none());
}

#[test]
fn a_word_that_only_the_instructions_have_says_so() {
    let listing = Listing {
        instructions: Some("Spray the greenhouse.".into()),
        pages: vec![vec![Arc::new(ToolEntry::from_value(&tool("mist", "Spray ferns.")))]],
        ..Listing::default()
    };
    let mut setup = setup(&[]);
    setup.add_server(Server::new(
        "garden",
        ServerSource::Saved(None),
        ServerState::Ready(listing.into()),
    ));
    let plan = Plan::new(setup);
    check(&plan, "garden/mist", "greenhouse", WordEffect::FromInstructions);
    check(&plan, "garden/mist", "spray", WordEffect::Counts);
}
