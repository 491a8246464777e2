//! The index against its reference, the `bm25` crate: the same hits and score bits, after any edits.

use bm25::{Document, Language, SearchEngineBuilder};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index as Pick, select};
use proptest::test_runner::RngSeed;
use toolscope::internals::engine::search::index::{
    DocId, DocSource, Hit, Index, Standing, matches, terms, tokens, words,
};

fn build(texts: &[impl AsRef<str> + Sync]) -> Index {
    Index::build(texts.len(), |doc| texts[doc.get()].as_ref().to_owned())
}

/// All hits of a fresh engine of the crate, by score and then by position.
fn reference(texts: &[String], query: &str) -> Vec<Hit> {
    let documents = texts.iter().enumerate().map(|(doc, text)| Document::new(doc, text));
    let engine = SearchEngineBuilder::<usize>::with_documents(Language::English, documents).build();
    let results = engine.search(query, None).into_iter();
    let mut hits: Vec<_> = results
        .map(|result| Hit {
            doc: DocId::new(result.document.id),
            score: result.score,
        })
        .collect();
    hits.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.doc.cmp(&b.doc)));
    hits
}

/// Scores are positive and finite, so equal floats have equal bits.
#[track_caller]
fn check(index: &Index, texts: &[String], query: &str, limit: usize) {
    let all = reference(texts, query);
    assert_eq!(index.top(query, usize::MAX), all);

    let floor = all.get(limit - 1).map_or(0.0, |hit| hit.score);
    let best_with_ties: Vec<Hit> = all.iter().copied().filter(|hit| hit.score >= floor).collect();
    assert_eq!(index.top(query, limit), best_with_ties);

    let sample: Vec<DocId> = (0..texts.len()).step_by(texts.len() / 20 + 1).map(DocId::new).collect();
    let standings = index.standings(query, sample.iter().copied().map(Some));
    for (position, &doc) in sample.iter().enumerate() {
        let expected = standing_among(&all, doc);
        assert_eq!(index.standing(query, doc), expected);
        assert_eq!(standings[position], expected);

        let explained: f32 = index.explain(query, doc).iter().map(|word| word.contribution).sum();
        assert_eq!(explained, expected.map_or(0.0, |standing| standing.score));
        assert_eq!(index.length(doc) as usize, tokens(&texts[doc.get()]).len());
    }
}

fn standing_among(hits: &[Hit], doc: DocId) -> Option<Standing> {
    let score = hits.iter().find(|hit| hit.doc == doc)?.score;
    Some(Standing {
        score,
        better: hits.iter().filter(|hit| hit.score > score).count(),
        tied: hits.iter().filter(|hit| hit.score == score).count() - 1,
    })
}

/// Texts from few enough parts that they share words, with every kind of character that the tokenizer treats specially.
fn text() -> impl Strategy<Value = String> {
    const PARTS: &[&str] = &[
        "fern", "Ferns", "mist", "the", "don't", "moderate", "module", "3", "14", "é", "北", "🦀", "½", "\u{378}", " ",
        " ", " ", " ", "\n", "\r\n", "\t", "\0", "\x7f", "\u{a0}", "_", ".", ",", ";", ":", "'", "\"", "-", "/", "’",
    ];
    let part = prop_oneof![9 => select(PARTS).prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    vec(part, 0..24).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(25), ..ProptestConfig::default() })]

    #[test]
    fn ranks_as_the_crate_does(texts in vec(text(), 0..12), query in text(), limit in 1..6usize) {
        check(&build(&texts), &texts, &query, limit);
    }

    #[test]
    fn ranks_as_a_fresh_engine_after_edits_and_leaves_its_original_alone(
        original in vec(text(), 1..8),
        rounds in vec(vec((any::<Pick>(), text()), 1..3), 1..4),
        query in text(),
    ) {
        let first = build(&original);
        let mut index = first.clone();
        let mut texts = original.clone();
        for round in rounds {
            let edits: Vec<_> = round.into_iter().map(|(pick, text)| (pick.index(texts.len()), text)).collect();
            index.set_all(edits.iter().map(|(doc, text)| (DocId::new(*doc), text)));
            for (doc, text) in edits {
                texts[doc] = text;
            }
            check(&index, &texts, &query, 3);
        }
        check(&first, &original, &query, 3);
    }

    #[test]
    fn ranks_as_a_fresh_engine_after_documents_move_leave_and_join(
        mut earlier_texts in vec(text(), 1..8),
        edit in text(),
        documents in vec((any::<Pick>(), proptest::option::of(text())), 0..10),
        query in text(),
    ) {
        let mut earlier = build(&earlier_texts);
        earlier.set(DocId::new(0), &edit);
        earlier_texts[0] = edit;

        let mut texts = Vec::new();
        for (pick, new_text) in &documents {
            texts.push(new_text.as_ref().unwrap_or(pick.get(&earlier_texts)).clone());
        }
        let index = earlier.updated(documents.len(), |doc| match &documents[doc.get()] {
            (_, Some(new_text)) => DocSource::Text(new_text.clone()),
            (pick, None) => DocSource::Kept(DocId::new(pick.index(earlier_texts.len()))),
        });
        check(&index, &texts, &query, 3);
    }

    #[test]
    fn words_are_the_tokens_with_their_places(text in text()) {
        let words = words(&text);
        prop_assert!(words.iter().all(|word| text.get(word.span.clone()).is_some_and(|source| !source.is_empty())));
        prop_assert_eq!(words.into_iter().filter_map(|word| word.stem).collect::<Vec<_>>(), tokens(&text));
    }
}

#[test]
fn ranks_as_the_crate_does_across_batches_and_windows() {
    let text = |doc: usize| match doc {
        4000..8300 => String::new(),
        _ => format!("w{} w{} {}", doc % 7, doc % 501, "x ".repeat(doc % 4)),
    };
    let mut texts: Vec<_> = (0..8500).map(text).collect();
    let mut index = build(&texts);
    check(&index, &texts, "w3 x w250 w3", 8);
    texts[4096] = "w250 w250 new".to_owned();
    index.set(DocId::new(4096), &texts[4096]);
    check(&index, &texts, "new w250 x", 8);
}

/// A comparison with the crate cannot see one of its dependencies drift, because both sides would move.
#[test]
fn tokens_are_those_of_codex() {
    let examples: &[(&str, &[&str])] = &[
        ("Creating the pull-requests", &["creat", "pull", "request"]),
        (
            "mist_ferns openVent a.b and/or 3.14",
            &["mist_fern", "openv", "a.b", "3.14"],
        ),
        ("will wills", &["will"]),
        ("would he'd", &["would", "he'd"]),
        ("foo\nbar é", &["foo", "bar", "e"]),
        ("é foo\nbar", &["e", "foobar"]),
        ("北京 🦀 x\u{378}z", &["bei", "jing", "crab", "x", "z"]),
    ];
    for (text, expected) in examples {
        assert_eq!(tokens(text), *expected, "{text:?}");
    }
}

#[test]
fn terms_are_the_hashes_of_codex() {
    assert_eq!(terms("fern search"), [419_693_491, 2_700_201_610]);
    assert_eq!(terms("moderate period"), terms("module permutation"));
}

#[test]
fn matches_are_ranges_of_the_original_text() {
    let text = "Misting ferns, mist_ferns; café\nferns 🦀";
    let found: Vec<_> = matches(text, "the mist fern crabs cafeferns")
        .into_iter()
        .map(|span| &text[span])
        .collect();
    assert_eq!(found, ["Misting", "ferns", "café\nferns", "🦀"]);
}

#[test]
fn a_tie_across_the_limit_counts_by_its_chance() {
    let index = build(&["fern fern", "fern", "fern", "fern", "moss"]);
    let standing = index.standing("fern", DocId::new(2)).unwrap();
    assert_eq!((standing.rank(), standing.tied), (2, 2));
    assert_eq!(
        [1, 2, 3, 4, 9].map(|limit| standing.chance(limit)),
        [0.0, 1.0 / 3.0, 2.0 / 3.0, 1.0, 1.0]
    );
    assert_eq!(index.top("fern", 2).len(), 4);
    assert_eq!(index.top("fern", 0), []);
}
