//! Hides the credentials that live servers have repeated, wherever text leaves toolscope.
//!
//! They are remembered for the whole process, so that no report has to carry them along. Until a server repeats one,
//! which few ever do, each function here returns its input at once.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard};

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::json_tokens::{self, TokenKind};
use super::repeated::RepeatedSecrets;
use super::search::{self, MASK};
use super::settings::Secrets;
use crate::engine::input::{Listing, ServerState, ToolEntry};
use crate::engine::plan::Plan;
use crate::io::write::toml_text;

/// How far [`part`] looks past each end of a part, to see a secret that crosses it.
const MARGIN_BYTES: usize = 256;

static REPEATED: RwLock<RepeatedSecrets> = RwLock::new(RepeatedSecrets::new());

/// Remembers the credentials that a server's JSON answer repeats, and returns whether there was one.
pub fn remember(answer: &str, secrets: &Secrets, server_name: &str) -> bool {
    let mut credentials = secrets.credentials_for(answer);
    // Reports have to name the server. If its password is its name, a mask there would only give that away.
    credentials.retain(|credential| !credential.eq_ignore_ascii_case(server_name));
    if credentials.is_empty() {
        return false;
    }

    let mut repeats_one = false;
    json_tokens::rewrite(answer, |token, kind| {
        let mut repeated = REPEATED.write().unwrap_or_else(PoisonError::into_inner);
        repeats_one |= repeated.learn(&credentials, token, kind);
        None
    });
    repeats_one
}

/// A text for people.
pub fn text(text: &str) -> Cow<'_, str> {
    match token(text, TokenKind::Text) {
        Some(masked) => masked.into(),
        None => text.into(),
    }
}

/// One part of a text that is shown in parts, such as a row of a wrapped paragraph.
pub fn part(text: &str, part: Range<usize>) -> Cow<'_, str> {
    if !is_needed() {
        return text[part].into();
    }
    let start = text.floor_char_boundary(part.start.saturating_sub(MARGIN_BYTES));
    let end = text.ceil_char_boundary(part.end + MARGIN_BYTES);
    let around = &text[start..end];
    let secrets = repeated().find(around, TokenKind::Text);
    search::replace_within(around, part.start - start..part.end - start, secrets).into()
}

/// A JSON text, which stays valid and keeps its shape. The result is `Cow::Owned` only if something was masked.
pub fn json(json: &str) -> Cow<'_, str> {
    if !is_needed() {
        return json.into();
    }
    json_tokens::rewrite(json, token)
}

/// A text that is masked as JSON if it is JSON.
pub fn json_or_text(content: &str) -> Cow<'_, str> {
    if is_needed() && content.starts_with(['{', '[']) && serde_json::from_str::<&RawValue>(content).is_ok() {
        json(content)
    } else {
        text(content)
    }
}

/// The content of a file that is TOML if its name says so, or else JSON. The result is `Cow::Owned` only if something
/// was masked.
pub fn file<'a>(path: &Path, content: &'a str) -> Cow<'a, str> {
    let is_toml = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("toml"));
    if !is_toml || !is_needed() {
        return json(content);
    }
    let Ok(real) = toml::from_str::<Map<String, Value>>(content) else {
        return text(content);
    };
    let mut masked = real.clone();
    for value in masked.values_mut() {
        mask_strings(value);
    }
    if masked == real {
        content.into()
    } else {
        toml_text::of(&masked).into()
    }
}

/// Two plans that can be compared. If one was read from a snapshot with masks, the other gets them too, since a mask
/// and the secret behind it are no difference.
pub fn for_comparison([old, new]: [Arc<Plan>; 2]) -> [Arc<Plan>; 2] {
    if is_needed() && (has_masks(&old) || has_masks(&new)) {
        [plan(&old), plan(&new)]
    } else {
        [old, new]
    }
}

/// Whether any server has repeated a secret.
pub fn is_needed() -> bool {
    !repeated().is_empty()
}

fn repeated() -> RwLockReadGuard<'static, RepeatedSecrets> {
    REPEATED.read().unwrap_or_else(PoisonError::into_inner)
}

/// The masked token, if it holds a secret.
fn token(token: &str, kind: TokenKind) -> Option<String> {
    if !is_needed() {
        return None;
    }
    let secrets = repeated().find(token, kind);
    if secrets.is_empty() {
        return None;
    }
    Some(search::replace(token, secrets))
}

fn mask_strings(value: &mut Value) {
    match value {
        // A snapshot in TOML keeps each list as a string of JSON.
        Value::String(string) => *string = json_or_text(string).into_owned(),
        Value::Array(items) => {
            for item in items {
                mask_strings(item);
            }
        }
        Value::Object(table) => {
            for field in table.values_mut() {
                mask_strings(field);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn has_masks(plan: &Plan) -> bool {
    let mut listings = plan.setup.servers.values().filter_map(|server| server.listing());
    listings.any(|listing| {
        listing.instructions.as_ref().is_some_and(|text| text.contains(MASK))
            || listing.entries().any(|entry| entry.raw.get().contains(MASK))
    })
}

fn plan(plan: &Plan) -> Arc<Plan> {
    let mut setup = plan.setup.clone();
    for server in setup.servers.values_mut() {
        if let Some(masked) = server.listing().map(|real| listing(real)) {
            Arc::make_mut(server).state = ServerState::Ready(Arc::new(masked));
        }
    }
    Arc::new(Plan::new(setup))
}

fn listing(real: &Listing) -> Listing {
    let mut listing = real.clone();
    listing.instructions = real.instructions.as_deref().map(|real| text(real).into_owned());
    for entry in listing.pages.iter_mut().flatten().chain(&mut listing.added) {
        if let Cow::Owned(masked) = json(entry.raw.get()) {
            let raw = RawValue::from_string(masked).expect("masked JSON is valid");
            *entry = Arc::new(ToolEntry::new(raw));
        }
    }
    listing
}
