//! The rows of the table. An item's breaches are reported and repaired in their order.
//!
//! To add a rule about one item, add a row with a function that finds the breach and one that mends it. Then
//! `UPDATE_DOCS=1 cargo test docs` puts it in the manual.

use std::ops::Deref;
use std::sync::OnceLock;

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::rule::{Find, ItemTest, Mend, ProviderRule, Refuser, Remedy};
use super::{find, mend, schema};
use crate::engine::history::item::kind::RowKind;

const TOO_LONG: Option<&str> = Some("string_above_max_length");
const INVALID_VALUE: Option<&str> = Some("invalid_value");
const UNDECRYPTABLE: Option<&str> = Some("invalid_encrypted_content");
const UNDECRYPTABLE_PHRASES: &[&str] = &["encrypted content", "encrypted_content", "could not be decrypted"];
const IMAGE_PHRASES: &[&str] = &["valid url", "data url", "invalid image", "invalid_image", "image_url"];
const STRICT_PROVIDERS: Refuser = Refuser::Some("strict providers");

const PAIRED_BY_CODEX: &str = "Codex pairs calls and outputs before it sends them, so look at any proxy or client in \
    between, and at `toolscope history` for the session. Put the missing item back, or remove this one";

/// What a row has unless it says otherwise.
const ROW: ProviderRule = ProviderRule {
    name: "",
    kind: "invalid-field",
    wants: "",
    refuser: Refuser::Api,
    code: None,
    fields: &[],
    phrases: &[],
    reports: &[],
    remedy: Remedy::Manual(""),
    test: None,
};

pub const RULES: &[ProviderRule] = &[
    ProviderRule {
        name: "long-id",
        kind: "oversized-field",
        wants: "An item's `id` has at most 64 characters",
        code: TOO_LONG,
        fields: &["id"],
        phrases: &["too long"],
        remedy: Remedy::Repair("removes the id, which is optional"),
        test: test(RowKind::is_item, find::long_id, mend::remove_id),
        ..ROW
    },
    ProviderRule {
        name: "foreign-id",
        wants: "The `id` of a message, reasoning, function call or custom call starts with `msg`, `rs`, `fc` or `ctc`",
        code: INVALID_VALUE,
        fields: &["id"],
        phrases: &["id that begins with"],
        remedy: Remedy::Repair("removes the id, which is optional"),
        test: test(RowKind::is_item, find::foreign_id, mend::remove_id),
        ..ROW
    },
    ProviderRule {
        name: "odd-id",
        wants: "An item's `id` has only letters, digits, `_` and `-`",
        refuser: Refuser::OpenAi,
        code: INVALID_VALUE,
        fields: &["id"],
        phrases: &["id that contains letters"],
        remedy: Remedy::Repair("removes the id, which is optional"),
        test: test(RowKind::is_item, find::odd_id, mend::remove_id),
        ..ROW
    },
    ProviderRule {
        name: "unprefixed-id",
        wants: "An `id` without the form `PREFIX_REST` keeps the rules for ids too",
        refuser: Refuser::ApiUnlessCodex("leaves it out of the request, since it has no prefix"),
        code: INVALID_VALUE,
        fields: &["id"],
        phrases: &["expected an id", "too long", "empty string"],
        remedy: Remedy::Repair("removes the id, which is optional"),
        test: test(RowKind::is_item, find::unprefixed_id, mend::remove_id),
        ..ROW
    },
    ProviderRule {
        name: "long-call-id",
        kind: "oversized-field",
        wants: "A `call_id` has at most 64 characters",
        code: TOO_LONG,
        fields: &["call_id"],
        phrases: &["too long"],
        remedy: Remedy::Repair("shortens it on the call and its output"),
        test: test(is_call_or_output, find::long_call_id, mend::shorten_call_id),
        ..ROW
    },
    ProviderRule {
        name: "empty-call-id",
        wants: "A `call_id` has at least one character",
        code: Some("empty_string"),
        fields: &["call_id"],
        phrases: &["empty string", "minimum length 1"],
        remedy: Remedy::Repair("gives the call and its output the same new id"),
        test: test_only(is_call_or_output, find::empty_call_id),
        ..ROW
    },
    ProviderRule {
        name: "bad-name",
        wants: "A call's `name` is not empty, and has only letters, digits, `_` and `-`",
        code: INVALID_VALUE,
        fields: &["name"],
        phrases: &["match pattern", "matches the pattern", "empty string"],
        remedy: Remedy::Repair("puts a dotted name into `namespace` and `name`, and `_` for other characters"),
        test: test(RowKind::is_named_call, find::bad_name, mend::replace_name),
        ..ROW
    },
    ProviderRule {
        name: "long-name",
        kind: "oversized-field",
        wants: "A call's `name` has at most 128 characters",
        code: TOO_LONG,
        fields: &["name"],
        phrases: &["too long"],
        remedy: Remedy::Repair("keeps the start of the name"),
        test: test(RowKind::is_named_call, find::long_name, mend::shorten_name),
        ..ROW
    },
    ProviderRule {
        name: "bad-namespace",
        wants: "A call's `namespace` is not empty, and has only letters, digits, `_` and `-`",
        code: INVALID_VALUE,
        fields: &["namespace"],
        phrases: &["match pattern", "matches the pattern", "empty string"],
        remedy: Remedy::Repair("puts `_` for other characters, and removes an empty namespace"),
        test: test(RowKind::is_named_call, find::bad_namespace, mend::replace_namespace),
        ..ROW
    },
    ProviderRule {
        name: "long-namespace",
        kind: "oversized-field",
        wants: "A call's `namespace` has at most 64 characters",
        code: TOO_LONG,
        fields: &["namespace"],
        phrases: &["too long"],
        remedy: Remedy::Repair("keeps the start of the namespace"),
        test: test(RowKind::is_named_call, find::long_namespace, mend::shorten_namespace),
        ..ROW
    },
    ProviderRule {
        name: "long-arguments",
        kind: "oversized-field",
        wants: "A call's `arguments` or `input` has at most 1,048,576 characters",
        code: TOO_LONG,
        fields: &["arguments", "input"],
        phrases: &["string too long"],
        remedy: Remedy::Repair("shortens only the long text in it"),
        test: test(RowKind::is_named_call, find::long_input, mend::shorten_input),
        ..ROW
    },
    ProviderRule {
        name: "arguments-not-json",
        wants: "A function call's `arguments` are JSON in a string",
        fields: &["arguments"],
        phrases: &["valid json", "arguments json", "parse tool call arguments"],
        remedy: Remedy::Repair("wraps them in an object"),
        test: test(
            |kind| kind == RowKind::FunctionCall,
            find::arguments_not_json,
            mend::wrap_arguments,
        ),
        ..ROW
    },
    ProviderRule {
        name: "long-key",
        kind: "oversized-field",
        wants: "A key in a search's `arguments` has at most 256 characters",
        code: Some("property_name_above_max_length"),
        fields: &["arguments"],
        phrases: &["property name"],
        remedy: Remedy::Repair("shortens the key"),
        test: test(is_search, find::long_key, mend::shorten_keys),
        ..ROW
    },
    ProviderRule {
        name: "search-not-object",
        kind: "malformed-search",
        wants: "A search's `arguments` are an object",
        code: Some("invalid_type"),
        fields: &["arguments"],
        phrases: &["expected an object"],
        remedy: Remedy::Repair("rewrites them as the object that the model most likely meant"),
        test: test(is_search, find::search_not_object, mend::make_search_an_object),
        ..ROW
    },
    ProviderRule {
        name: "reasoning-content",
        wants: "A reasoning item has no parts in `content`",
        refuser: Refuser::OnlyOpenAi,
        code: Some("array_above_max_length"),
        fields: &["content"],
        phrases: &["array too long"],
        reports: &["openai/codex#36551"],
        remedy: Remedy::Repair("removes the `content`, and keeps the summary"),
        test: test(is_reasoning, find::reasoning_content, mend::remove_reasoning_content),
        ..ROW
    },
    ProviderRule {
        name: "foreign-reasoning",
        wants: "OpenAI wrote the `encrypted_content` of a reasoning item, so it starts with `gAAAAA`",
        refuser: Refuser::ShownByError,
        code: UNDECRYPTABLE,
        fields: &["encrypted_content"],
        phrases: UNDECRYPTABLE_PHRASES,
        remedy: Remedy::Repair("removes the `encrypted_content`, and keeps the summary"),
        test: test(is_reasoning, find::foreign_encryption, mend::remove_encryption),
        ..ROW
    },
    ProviderRule {
        name: "unknown-web-action",
        wants: "The `action` of a web search is `search`, `open_page` or `find_in_page`",
        refuser: Refuser::OpenAi,
        code: INVALID_VALUE,
        fields: &["action"],
        phrases: &["open_page", "find_in_page"],
        reports: &["openai/codex#7073"],
        remedy: Remedy::Repair("makes it a search without a query"),
        test: test(
            |kind| kind == RowKind::WebSearchCall,
            find::unknown_web_action,
            mend::replace_web_action,
        ),
        ..ROW
    },
    ProviderRule {
        name: "bad-image-url",
        wants: "An `image_url` in a message or an output is a `data:`, `http:` or `https:` URL",
        refuser: Refuser::OpenAi,
        code: INVALID_VALUE,
        fields: &["image_url"],
        phrases: IMAGE_PHRASES,
        reports: &["openai/codex#33011"],
        remedy: Remedy::Repair("puts a note in place of that part, and keeps the rest"),
        test: test(RowKind::has_parts, find::bad_image_url, mend::replace_bad_images),
        ..ROW
    },
    ProviderRule {
        name: "empty-image",
        wants: "A `data:` URL in an `image_url` holds an image in base64",
        refuser: Refuser::ApiUnlessCodex("sends a note in its place"),
        code: INVALID_VALUE,
        fields: &["image_url"],
        phrases: IMAGE_PHRASES,
        remedy: Remedy::Repair("puts a note in place of that part, and keeps the rest"),
        test: test(RowKind::has_parts, find::empty_image, mend::replace_bad_images),
        ..ROW
    },
    ProviderRule {
        name: "schema-root",
        kind: "schema-root",
        wants: "The root of a declared tool's schema has the type `object`, and is no union",
        refuser: Refuser::Some("some providers"),
        code: Some("invalid_function_parameters"),
        fields: &["parameters", "input_schema"],
        phrases: &["invalid schema for function", "at the top level", "input_schema"],
        reports: &["cc-switch#5357", "openai/codex#27642"],
        remedy: Remedy::StrictRepair(
            "makes it one object with the properties of all branches. Mend it in the tool's server too",
        ),
        test: test(RowKind::declares_tools, schema::find_bad_roots, schema::mend_bad_roots),
    },
    ProviderRule {
        name: "foreign-compaction",
        kind: "foreign-compaction",
        wants: "OpenAI wrote the `encrypted_content` of a compaction, so it starts with `gAAAAA`",
        refuser: Refuser::OnlyOpenAi,
        code: UNDECRYPTABLE,
        fields: &["encrypted_content"],
        phrases: UNDECRYPTABLE_PHRASES,
        reports: &["opencodex#3916", "openai/codex#36704"],
        remedy: Remedy::LossyRepair("drops the compaction, and goes back to the items before it"),
        test: test_only(is_compaction, find::foreign_encryption),
    },
    ProviderRule {
        name: "openai-compaction",
        kind: "foreign-compaction",
        wants: "A compaction that OpenAI encrypted goes only to OpenAI",
        refuser: Refuser::AnotherProvider,
        code: UNDECRYPTABLE,
        fields: &["encrypted_content", "type"],
        phrases: &[
            "encrypted content",
            "encrypted_content",
            "`compaction`",
            "'compaction'",
            "\"compaction\"",
        ],
        reports: &["openai/codex#45401"],
        remedy: Remedy::LossyRepair("drops the compaction, and goes back to the items before it"),
        test: test_only(is_compaction, find::openai_encryption),
    },
    ProviderRule {
        name: "huge-images",
        kind: "huge-request",
        wants: "Inline images do not make the request huge. Limits differ, and toolscope warns above 10 MB",
        refuser: Refuser::Some("providers and proxies with a size limit"),
        fields: &["image_url"],
        phrases: &[
            "too large",
            "too_large",
            "too big",
            "length limit exceeded",
            "stream disconnected",
        ],
        reports: &["openai/codex#37719"],
        remedy: Remedy::LossyRepair("drops the oldest images until 10 MB are left, and keeps all text"),
        ..ROW
    },
    ProviderRule {
        name: "missing-call-id",
        kind: "missing-call-id",
        wants: "An output has a `call_id`",
        refuser: STRICT_PROVIDERS,
        code: Some("missing_required_parameter"),
        fields: &["call_id"],
        phrases: &[
            "missing field `call_id`",
            "missing required",
            "requires call_id",
            "field required",
        ],
        reports: &["openai/codex#42088"],
        remedy: Remedy::StrictRepair("gives it an id, and a call to go with it"),
        ..ROW
    },
    ProviderRule {
        name: "repeated-namespace",
        kind: "repeated-namespace",
        wants: "A namespace is declared once, also across two searches",
        refuser: STRICT_PROVIDERS,
        fields: &["tools"],
        phrases: &["duplicate namespace"],
        reports: &["CodexPlusPlus#2156"],
        remedy: Remedy::StrictRepair("moves its tools to the first declaration"),
        ..ROW
    },
    ProviderRule {
        name: "dynamic-namespace",
        kind: "repeated-namespace",
        wants: "A search's result does not declare a namespace that `dynamic_tools` put in the request",
        refuser: Refuser::NotOpenAi("strict providers"),
        fields: &["tools"],
        phrases: &["duplicate namespace"],
        reports: &["openai/codex#44378"],
        remedy: Remedy::StrictRepair("takes it out of the result, and has the session list all its tools up front"),
        ..ROW
    },
    ProviderRule {
        name: "custom-call-namespace",
        kind: "call-namespace",
        wants: "A custom call has no `namespace` that nothing declares",
        refuser: Refuser::Some("some endpoints"),
        code: Some("unknown_parameter"),
        fields: &["namespace"],
        phrases: &["unknown parameter", "unknown field `namespace`"],
        reports: &["openai/codex#31754"],
        remedy: Remedy::StrictRepair("removes the field"),
        ..ROW
    },
    ProviderRule {
        name: "missing-namespace",
        kind: "call-namespace",
        wants: "The call of a tool that a search loaded has that tool's `namespace`",
        refuser: Refuser::Some("some self-hosted backends"),
        fields: &["namespace", "name"],
        phrases: &["missing namespace", "default namespace"],
        reports: &["openai/codex#23839"],
        remedy: Remedy::StrictRepair("adds the namespace"),
        ..ROW
    },
    ProviderRule {
        name: "split-call",
        kind: "split-call",
        wants: "No message stands between a call and its output",
        refuser: Refuser::NotOpenAi("strict providers such as DeepSeek"),
        phrases: &[
            "no tool output found for tool call",
            "followed by tool messages",
            "insufficient tool messages",
        ],
        reports: &["deepseek-ai/DeepSeek-V3#1588"],
        remedy: Remedy::StrictRepair("puts the output before the message"),
        ..ROW
    },
    ProviderRule {
        name: "orphan-output",
        kind: "orphan-output",
        wants: "Each output in a captured request has its call, unless the request continues a response",
        phrases: &["no tool call found", "no tool search call found"],
        reports: &["openai/codex#17630"],
        remedy: Remedy::Manual(PAIRED_BY_CODEX),
        ..ROW
    },
    ProviderRule {
        name: "missing-output",
        kind: "missing-output",
        wants: "Each call in a captured request has its output",
        phrases: &["output found for", "followed by tool messages"],
        reports: &["openai/codex#31579"],
        remedy: Remedy::Manual(PAIRED_BY_CODEX),
        ..ROW
    },
    ProviderRule {
        name: "deferred-without-search",
        kind: "deferred-without-search",
        wants: "A captured request that has tools with `defer_loading` also has `tool_search`",
        fields: &["defer_loading", "tools"],
        phrases: &["deferred tools require", "defer_loading"],
        remedy: Remedy::Manual(
            "Send `tool_search` with them, or remove `defer_loading`. Check that no proxy strips the search tool",
        ),
        ..ROW
    },
    ProviderRule {
        name: "repeated-ordinal",
        kind: "repeated-ordinal",
        wants: "Each line of a paginated rollout has a higher `ordinal` than the one above it",
        refuser: Refuser::Codex,
        phrases: &["expected ordinal"],
        reports: &["openai/codex#44432"],
        remedy: Remedy::StrictRepair("numbers the lines anew from there on"),
        ..ROW
    },
];

const fn test(applies_to: fn(RowKind) -> bool, find: Find, mend: Mend) -> Option<ItemTest> {
    Some(ItemTest { applies_to, find, mend: Some(mend) })
}

const fn test_only(applies_to: fn(RowKind) -> bool, find: Find) -> Option<ItemTest> {
    Some(ItemTest { applies_to, find, mend: None })
}

fn is_call_or_output(kind: RowKind) -> bool {
    kind.family().is_some()
}

fn is_search(kind: RowKind) -> bool {
    kind == RowKind::SearchCall
}

fn is_reasoning(kind: RowKind) -> bool {
    kind == RowKind::Reasoning
}

fn is_compaction(kind: RowKind) -> bool {
    matches!(kind, RowKind::Compaction | RowKind::ContextCompaction)
}

/// A row of [`RULES`], in one byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RuleId(u8);

/// The rules that code outside the table finds or repairs, because they concern several items.
impl RuleId {
    pub const EMPTY_CALL_ID: Self = Self::named("empty-call-id");
    pub const FOREIGN_COMPACTION: Self = Self::named("foreign-compaction");
    pub const OPENAI_COMPACTION: Self = Self::named("openai-compaction");
    pub const HUGE_IMAGES: Self = Self::named("huge-images");
    pub const MISSING_CALL_ID: Self = Self::named("missing-call-id");
    pub const REPEATED_NAMESPACE: Self = Self::named("repeated-namespace");
    pub const DYNAMIC_NAMESPACE: Self = Self::named("dynamic-namespace");
    pub const CUSTOM_CALL_NAMESPACE: Self = Self::named("custom-call-namespace");
    pub const MISSING_NAMESPACE: Self = Self::named("missing-namespace");
    pub const SPLIT_CALL: Self = Self::named("split-call");
    pub const ORPHAN_OUTPUT: Self = Self::named("orphan-output");
    pub const MISSING_OUTPUT: Self = Self::named("missing-output");
    pub const DEFERRED_WITHOUT_SEARCH: Self = Self::named("deferred-without-search");
    pub const REPEATED_ORDINAL: Self = Self::named("repeated-ordinal");
}

impl RuleId {
    /// A constant with a name that no row has does not compile.
    pub const fn named(name: &str) -> Self {
        let mut index = 0;
        while !RULES[index].name.eq_ignore_ascii_case(name) {
            index += 1;
        }
        Self(index as u8)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..RULES.len() as u8).map(Self)
    }

    pub fn row(self) -> &'static ProviderRule {
        &RULES[usize::from(self.0)]
    }

    /// The rules that an item breaks by itself, each with what is wrong.
    pub(crate) fn broken_by(kind: RowKind, item: &Value) -> impl Iterator<Item = (Self, String)> {
        let tests = Self::tests_for(kind).iter();
        tests.filter_map(move |&(rule, find)| Some((rule, find(kind, item)?)))
    }

    /// The tests that apply to a kind of item. They are chosen once, since every line of a rollout goes through them.
    fn tests_for(kind: RowKind) -> &'static [(Self, Find)] {
        static BY_KIND: [OnceLock<Vec<(RuleId, Find)>>; 1 << u8::BITS] = [const { OnceLock::new() }; _];
        BY_KIND[usize::from(kind as u8)].get_or_init(|| {
            let mut tests = Vec::new();
            for rule in Self::all() {
                if let Some(test) = rule.test
                    && (test.applies_to)(kind)
                {
                    tests.push((rule, test.find));
                }
            }
            tests
        })
    }

    /// Mends an item if it breaks this rule, and returns each rule that was mended with what was done.
    ///
    /// A change may take the item past a limit of the API, so that is mended too.
    pub(crate) fn mend(self, kind: RowKind, item: &mut Value) -> Vec<(Self, String)> {
        let limits = Self::all().filter(|rule| rule.kind == "oversized-field");
        let mut done = Vec::new();
        for rule in [self].into_iter().chain(limits) {
            if let Some(ItemTest { mend: Some(mend), .. }) = rule.test
                && rule.find(kind, item).is_some()
            {
                done.push((rule, mend(kind, item)));
            }
        }
        done
    }
}

impl Deref for RuleId {
    type Target = ProviderRule;

    fn deref(&self) -> &ProviderRule {
        self.row()
    }
}

impl Serialize for RuleId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}
