//! The token counter against the `tiktoken-rs` crate, and the table of tokens that is made from that crate.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tiktoken_rs::o200k_base_singleton as reference;
use toolscope::internals::engine::tokenizer::Counter;

use crate::support::in_repository;

const TOKENS: u32 = 199_998;
const MAX_LENGTH: usize = 128;

/// Letters of each class, marks, digits, the letters of contractions, signs and white space.
const TRICKY_TEXT: &str = "[aAbZéÉǅʰ日本\u{301}\u{93e}12٣½'sSſtrevmLldK_/\"{:.👩 \t\r\n\u{a0}\u{85}\u{1c}]{0,24}";

#[track_caller]
fn check(text: &str) {
    assert_eq!(
        Counter::default().count(text),
        reference().encode_ordinary(text).len(),
        "{text:?}"
    );
}

/// The layout is described in `src/engine/tokenizer/vocabulary.rs`.
fn table() -> Vec<u8> {
    let mut records_by_length = vec![Vec::new(); MAX_LENGTH];
    for rank in 0..TOKENS {
        let token = reference().decode_bytes(&[rank]).unwrap();
        records_by_length[token.len() - 1].push([&token, &rank.to_le_bytes()[..3]].concat());
    }

    let header_length = 4 * (MAX_LENGTH + 1);
    let mut header = Vec::new();
    let mut body = Vec::new();
    for mut records in records_by_length.into_iter().chain([Vec::new()]) {
        header.extend(u32::try_from(header_length + body.len()).unwrap().to_le_bytes());
        records.sort();
        body.extend(records.concat());
    }
    [header, body].concat()
}

#[test]
fn the_table_has_the_tokens_of_the_crate() {
    assert!(
        reference().decode_bytes(&[TOKENS]).is_err(),
        "the crate has more tokens"
    );
    let file = in_repository("src/engine/tokenizer/o200k.bin");
    if std::env::var_os("UPDATE_TOKENS").is_some() {
        fs::write(&file, table()).unwrap();
    }
    let is_current = fs::read(file).unwrap() == table();
    assert!(is_current, "run UPDATE_TOKENS=1 cargo test tokenizer");
}

#[test]
fn prose_json_and_long_runs_count_as_in_the_crate() {
    for name in ["README.md", "samples/demo/tracker.json", "samples/demo/history.jsonl"] {
        check(&fs::read_to_string(in_repository(name)).unwrap());
    }
    for repeated in ["a", "ab", " ", "=", "7", "日", "\n"] {
        check(&repeated.repeat(1001));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(200), ..ProptestConfig::default() })]

    #[test]
    fn any_text_counts_as_in_the_crate(tricky in TRICKY_TEXT, any in ".{0,12}") {
        check(&tricky);
        check(&any);
    }
}
