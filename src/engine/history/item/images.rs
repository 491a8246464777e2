//! The images in an item, and those that Codex does not send.

use serde_json::Value;

use super::content::{elements, text_part};
use super::kind::RowKind;

/// What an `image_url` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageUrl {
    Inline,
    /// A `data:` URL that holds no image.
    EmptyData,
    Remote,
    /// Anything else, such as a file's path. Codex sends it as it is.
    Other,
}

impl ImageUrl {
    pub fn of(url: &str) -> Self {
        let Some((scheme, rest)) = url.split_once(':') else {
            return Self::Other;
        };
        if scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https") {
            return Self::Remote;
        }
        if !scheme.eq_ignore_ascii_case("data") {
            return Self::Other;
        }
        match rest.split_once(',') {
            Some((media_type, data)) if media_type.ends_with(";base64") && !data.is_empty() => Self::Inline,
            _ => Self::EmptyData,
        }
    }
}

/// How many images an item holds in itself, and how many bytes they take in a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InlineImages {
    pub count: usize,
    pub bytes: usize,
}

impl InlineImages {
    pub fn of(kind: RowKind, item: &Value) -> Self {
        let mut images = Self::default();
        if kind == RowKind::ImageGenerationCall {
            images.add(item["result"].as_str().map_or(0, str::len));
        } else if kind.has_parts() {
            for url in image_urls(kind, item) {
                images.add(inline_bytes(url));
            }
        }
        images
    }

    fn add(&mut self, bytes: usize) {
        self.count += usize::from(bytes > 0);
        self.bytes += bytes;
    }

    /// Takes the first images out of an item until at least `bytes` are gone, and returns what went.
    pub fn remove(kind: RowKind, item: &mut Value, bytes: usize) -> Self {
        if kind == RowKind::ImageGenerationCall {
            let removed = Self::of(kind, item);
            item["result"] = "".into();
            return removed;
        }
        let mut removed = Self::default();
        for part in parts_mut(kind, item) {
            let size = part["image_url"].as_str().map_or(0, inline_bytes);
            if size > 0 && removed.bytes < bytes {
                removed.add(size);
                *part = text_part("[An image was removed to make the session smaller.]");
            }
        }
        removed
    }
}

fn inline_bytes(url: &str) -> usize {
    if ImageUrl::of(url) == ImageUrl::Inline {
        url.len()
    } else {
        0
    }
}

/// A number of bytes as people read it, such as `19.5 MB`.
pub fn megabytes(bytes: usize) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

fn parts_key(kind: RowKind) -> &'static str {
    if kind.is_output() { "output" } else { "content" }
}

pub fn image_urls(kind: RowKind, item: &Value) -> impl Iterator<Item = &str> {
    let parts = elements(&item[parts_key(kind)]);
    parts.iter().filter_map(|part| part["image_url"].as_str())
}

/// The parts of a message or an output.
pub fn parts_mut(kind: RowKind, item: &mut Value) -> &mut [Value] {
    match item.get_mut(parts_key(kind)) {
        Some(Value::Array(parts)) => parts,
        _ => &mut [],
    }
}

/// Puts Codex's notes in place of the images that it does not send.
///
/// Codex also replaces an image that it cannot decode. toolscope decodes none, so it sees only the plain cases.
pub fn replace_unsent_images(kind: RowKind, item: &mut Value) {
    for part in parts_mut(kind, item) {
        let reason = match part["image_url"].as_str().map(ImageUrl::of) {
            Some(ImageUrl::Remote) => "remote image URLs are not supported",
            Some(ImageUrl::EmptyData) => "it could not be processed",
            _ => continue,
        };
        *part = text_part(&format!("image content omitted because {reason}"));
    }
}
