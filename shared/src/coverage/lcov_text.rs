//! Judges whether a text is the one that an lcov file was measured on, since it holds none.

use super::counts::Imported;
use super::names::function_name;

/// What speaks against a text. Less is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Misfit {
    /// The lines that are past its end, and the functions that it has elsewhere.
    contradictions: usize,
    /// The lines that have a count and no code. Some tools do count those.
    oddities: usize,
}

impl Misfit {
    pub(crate) fn of(counts: &Imported, text: &str) -> Self {
        let lines: Vec<&str> = text.lines().map(str::trim).collect();
        let line_at = |number: u32| lines.get(number.saturating_sub(1) as usize);
        let mut misfit = Self::default();
        for &number in counts.lines.keys() {
            match line_at(number) {
                None => misfit.contradictions += 1,
                Some(line) if line.is_empty() || line.starts_with("//") => misfit.oddities += 1,
                Some(_) => {}
            }
        }
        for (number, symbol) in counts.functions.keys() {
            let name = function_name(symbol);
            let last_word = name.rsplit("::").next().unwrap_or_default();
            let Some(line) = line_at(*number) else {
                continue;
            };
            // A function that a macro makes starts at the macro, and a closure has no name.
            let may_be_generated = line.starts_with('#') || line.contains(['$', '!']);
            if line.contains(last_word) || may_be_generated || last_word.starts_with('{') {
                continue;
            }
            let declarations = [format!("fn {last_word}("), format!("fn {last_word}<")];
            if declarations.iter().any(|start| text.contains(start)) {
                misfit.contradictions += 1;
            } else {
                misfit.oddities += 1;
            }
        }
        misfit
    }

    /// Whether the text can be the right one.
    pub(crate) fn is_possible(self) -> bool {
        self.contradictions == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The counts are of a function `f` on lines 1 and 2.
    fn misfit(text: &str) -> Misfit {
        let counts = Imported {
            lines: [(1, 1), (2, 0)].into(),
            functions: [((1, "demo::f".to_owned()), 1)].into(),
            ..Imported::default()
        };
        Misfit::of(&counts, text)
    }

    #[test]
    fn a_text_that_is_too_short_or_has_a_function_elsewhere_is_not_the_one() {
        assert!(misfit("fn f() {\n}").is_possible());
        assert!(!misfit("fn f() {}").is_possible());
        assert!(!misfit("use a;\nfn f() {\n}").is_possible());
    }

    #[test]
    fn a_text_with_code_on_every_counted_line_fits_best() {
        assert!(misfit("fn f() {\n}") < misfit("fn f() {\n// Note.\n}"));
    }
}
