//! An input schema: its conversion, and its TypeScript type.
#![no_main]

use serde_json::Value;
use toolscope::internals::engine::code_mode::render_type;
use toolscope::internals::engine::wire::schema::{Conversion, Rules, convert, convert_with_losses};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(schema) = serde_json::from_slice::<Value>(bytes) else {
        return;
    };
    for (budget, is_new) in [(5000, true), (5000, false), (120, true)] {
        let rules = Rules {
            budget,
            drops_encrypted: is_new,
            keeps_min_items: is_new,
        };
        let sent = |conversion: Conversion| conversion.ok().map(|converted| converted.schema.parse());
        let converted = sent(convert(schema.clone(), rules));
        assert_eq!(
            converted,
            sent(convert_with_losses(schema.clone(), rules).0),
            "explaining changes the result"
        );
        for schema in converted.iter().chain([&schema]) {
            assert!(render_type(schema, budget).len() <= budget);
        }
    }
});
