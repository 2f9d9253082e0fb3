//! Puts a snapshot that is a picture into a page.

use crate::snapshot::Content;

/// A larger picture is only described, so that the page stays small enough to open.
const MAX_IMAGE_BYTES: usize = 5 << 20;

const SVG: &str = "image/svg+xml";
const TYPES_THAT_BROWSERS_SHOW: [&str; 6] = [
    "image/png",
    "image/jpeg",
    "image/gif",
    "image/webp",
    "image/avif",
    "image/bmp",
];

const BASE64_DIGITS: &[u8; 64] =
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// The `data:` address of a picture. In an `img`, an SVG can run no script and load nothing.
pub(super) fn image_address(content: &Content) -> Option<String> {
    if content.size() > MAX_IMAGE_BYTES {
        return None;
    }
    let (mime_type, bytes) = match content {
        Content::Text(text) if is_svg(text) => (SVG, text.as_bytes()),
        Content::Text(_) => return None,
        Content::Binary { extension, bytes } if extension == "svg" => (SVG, bytes.as_slice()),
        Content::Binary { bytes, .. } => {
            let mime_type = infer::get(bytes)?.mime_type();
            if !TYPES_THAT_BROWSERS_SHOW.contains(&mime_type) {
                return None;
            }
            (mime_type, bytes.as_slice())
        }
    };
    Some(format!("data:{mime_type};base64,{}", base64(bytes)))
}

/// A browser draws an SVG file only if it names its namespace.
fn is_svg(text: &str) -> bool {
    (text.starts_with("<svg") || text.starts_with("<?xml"))
        && text.ends_with("</svg>")
        && text.contains("http://www.w3.org/2000/svg")
}

fn base64(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len().div_ceil(3) * 4);
    for chunk in bytes.chunks(3) {
        let mut group = [0; 4];
        group[1..=chunk.len()].copy_from_slice(chunk);
        let bits = u32::from_be_bytes(group) as usize;
        for position in 0..4 {
            if position <= chunk.len() {
                let digit = (bits >> (18 - 6 * position)) & 63;
                text.push(char::from(BASE64_DIGITS[digit]));
            } else {
                text.push('=');
            }
        }
    }
    text
}
