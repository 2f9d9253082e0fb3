//! Tells whether documentation holds a doctest.

use super::tokens::{Kind, Source};

/// Markdown takes a line with this many more spaces than its surroundings for code.
const CODE_INDENT: usize = 4;

/// A text with none of these has no doctest, and need not be split into tokens.
const SIGNS: [&str; 5] = ["```", "~~~", "include_str", "///     ", "//!     "];

/// The words after a fence that leave its block a doctest which runs.
const RUNNING_TAGS: [&str; 4] = ["rust", "should_panic", "test_harness", "standalone_crate"];

/// The words that keep a block of Rust from running, so that it has nothing to measure.
const IDLE_TAGS: [&str; 3] = ["ignore", "no_run", "compile_fail"];

/// Whether a source file has a doctest that runs. `read` gives the text of a file that it includes.
pub(crate) fn has_doctests(text: &str, read: impl Fn(&str) -> Option<String>) -> bool {
    if !SIGNS.iter().any(|sign| text.contains(sign)) {
        return false;
    }
    let source = Source::parse(text);
    let mut docs = String::new();
    for token in 0..source.len() {
        if matches!(source.kind(token), Some(Kind::Doc | Kind::InnerDoc)) {
            docs += &comment_text(source.at(token));
            continue;
        }
        if !docs.is_empty() && has_running_block(&std::mem::take(&mut docs)) {
            return true;
        }
        if source.at(token) == "doc" && source.at(token + 1) == "=" {
            let found = match source.at(token + 2) {
                // A file that cannot be found here may well have one.
                "include_str" => source
                    .string(token + 5)
                    .and_then(|path| read(&path))
                    .is_none_or(|included| has_running_block(&included)),
                _ => has_running_block(&source.string(token + 2).unwrap_or_default()),
            };
            if found {
                return true;
            }
        }
    }
    has_running_block(&docs)
}

/// The lines of a doc comment, without its slashes and stars.
fn comment_text(comment: &str) -> String {
    let mut text = String::new();
    let inside = comment.get("///".len()..).unwrap_or_default();
    for line in inside.split('\n') {
        let mut line = line;
        if comment.starts_with("/*") {
            line = line.trim_start().trim_start_matches('*');
        }
        text += line.strip_prefix(' ').unwrap_or(line);
        text.push('\n');
    }
    text
}

fn has_running_block(markdown: &str) -> bool {
    let mut open_fence: Option<&str> = None;
    let mut follows_blank = true;
    let mut is_in_list = false;
    for line in markdown.lines() {
        let trimmed = line.trim();
        let indent = line.len() - line.trim_start().len();
        if let Some(fence) = open_fence {
            if trimmed.starts_with(fence) {
                open_fence = None;
            }
        } else if trimmed.starts_with("```") || trimmed.starts_with("~~~") {
            let tags = trimmed.trim_start_matches(['`', '~']);
            if runs(tags) {
                return true;
            }
            open_fence = trimmed.strip_suffix(tags);
        } else if !trimmed.is_empty() && follows_blank && !is_in_list && indent >= CODE_INDENT {
            return true;
        } else if starts_list_item(trimmed) {
            is_in_list = true;
        } else if !trimmed.is_empty() && indent == 0 {
            is_in_list = false;
        }
        follows_blank = trimmed.is_empty();
    }
    false
}

fn starts_list_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks = ["- ", "* ", "+ ", ". ", ") "];
    marks.iter().any(|mark| after_number.starts_with(mark))
}

/// Whether rustdoc runs a block with these words after its fence.
fn runs(tags: &str) -> bool {
    let mut words: Vec<&str> = tags.split([',', ' ', '\t']).collect();
    words.retain(|word| !word.is_empty());
    let keeps_it_rust = |word: &&str| {
        RUNNING_TAGS.contains(word) || word.starts_with("edition") || word.starts_with("ignore-")
    };
    let is_rust = words.contains(&"rust") || words.iter().all(keeps_it_rust);
    is_rust && !words.iter().any(|word| IDLE_TAGS.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has(text: &str) -> bool {
        has_doctests(text, |path| match path {
            "code.md" => Some("```\nf();\n```".to_owned()),
            "prose.md" => Some("```sh\nls\n```".to_owned()),
            _ => None,
        })
    }

    #[test]
    fn a_block_of_rust_is_a_doctest() {
        assert!(has("/// ```\n/// f();\n/// ```\nfn f() {}"));
        assert!(has("//! ~~~should_panic,edition2021\n//! f();\n//! ~~~"));
        assert!(has("/**\n * ```rust\n * f();\n * ```\n */\nfn f() {}"));
        assert!(has("/// Like so:\n///\n///     f();\nfn f() {}"));
    }

    #[test]
    fn a_block_that_does_not_run_is_none() {
        assert!(!has("/// ```text\n/// f\n/// ```\nfn f() {}"));
        assert!(!has("/// ```rust,ignore\n/// f\n/// ```\nfn f() {}"));
        assert!(!has("/// - A list.\n///\n///     More of it.\nfn f() {}"));
    }

    #[test]
    fn a_fence_outside_documentation_is_none() {
        assert!(!has("// ```\nconst A: &str = \"\n/// ```\n\";"));
    }

    #[test]
    fn an_included_file_is_read() {
        assert!(has("#![doc = include_str!(\"code.md\")]"));
        assert!(!has("#![doc = include_str!(\"prose.md\")]"));
        assert!(has("#![doc = include_str!(env!(\"README\"))]"));
    }
}
