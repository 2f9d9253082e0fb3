//! The names of C and C++ functions.

/// The codes of the operators that classes commonly have.
#[rustfmt::skip]
const OPERATORS: [(&str, &str); 22] = [
    ("aS", "="), ("cl", "()"), ("de", "*"), ("dv", "/"), ("eq", "=="), ("ge", ">="), ("gt", ">"),
    ("ix", "[]"), ("le", "<="), ("ls", "<<"), ("lt", "<"), ("mI", "-="), ("mi", "-"), ("ml", "*"),
    ("mm", "--"), ("ne", "!="), ("nt", "!"), ("pL", "+="), ("pl", "+"), ("pp", "++"), ("pt", "->"),
    ("rs", ">>"),
];

/// A function's name with its namespaces and classes, and without parameters or template arguments.
///
/// A C++ symbol of a kind that is not read here, such as that of a conversion, stays as it is.
pub(crate) fn c_function_name(symbol: &str) -> String {
    // The symbol of a `static` function starts with the path of its unit.
    let symbol = symbol.rsplit([':', ';']).next().unwrap_or(symbol);
    let demangled = symbol.strip_prefix("_Z").and_then(qualified_name);
    demangled.unwrap_or_else(|| symbol.replace(',', ";"))
}

/// Reads the name at the start of a symbol in the mangling of the Itanium C++ ABI.
fn qualified_name(mangled: &str) -> Option<String> {
    if let Some(local) = mangled.strip_prefix('Z') {
        // What is local to a function has that function's symbol first. A lambda is called by `cl`.
        let outer = qualified_name(local.trim_start_matches('Z'))?;
        return local.contains("clE").then(|| outer + "::{closure}");
    }
    let Some(nested) = mangled.strip_prefix('N') else {
        let (name, _) = identifier(mangled.trim_start_matches('L'))?;
        return Some(name.to_owned());
    };
    // A method's qualifiers, such as `const`, come first.
    let mut rest = nested.trim_start_matches(['r', 'V', 'K', 'R', 'O']);
    let mut parts: Vec<String> = Vec::new();
    loop {
        let after_letter = rest.get(1..)?;
        match rest.as_bytes()[0] {
            b'E' => return Some(parts.join("::")),
            b'L' => rest = after_letter,
            b'I' => rest = after_template_arguments(after_letter)?,
            b'B' => (_, rest) = identifier(after_letter)?,
            letter @ (b'C' | b'D') => {
                let tilde = if letter == b'D' { "~" } else { "" };
                parts.push(format!("{tilde}{}", parts.last()?));
                rest = after_letter.strip_prefix(|c: char| c.is_ascii_digit())?;
            }
            b'a'..=b'z' => {
                let (code, after) = rest.split_at_checked(2)?;
                let (_, sign) = OPERATORS.iter().find(|&&(known, _)| known == code)?;
                parts.push(format!("operator{sign}"));
                rest = after;
            }
            _ => {
                let (name, after) = identifier(rest)?;
                if !name.starts_with("_GLOBAL__N") {
                    parts.push(name.to_owned());
                }
                rest = after;
            }
        }
    }
}

/// An identifier is written as its length and its letters. This also returns what follows it.
fn identifier(text: &str) -> Option<(&str, &str)> {
    let digits = text.find(|c: char| !c.is_ascii_digit())?;
    text[digits..].split_at_checked(text[..digits].parse().ok()?)
}

/// Skips to the end of a list of template arguments that has just opened.
fn after_template_arguments(mut rest: &str) -> Option<&str> {
    let mut depth = 1;
    while depth > 0 {
        let after_letter = rest.get(1..)?;
        let refers_back = !after_letter.starts_with(|c: char| c.is_ascii_lowercase());
        rest = match rest.as_bytes()[0] {
            b'0'..=b'9' => identifier(rest)?.1,
            // A constant, such as `Li3E`.
            b'L' => after_letter.split_once('E')?.1,
            // An earlier name, a template's parameter, or an array's length.
            b'S' | b'T' | b'A' if refers_back => after_letter.split_once('_')?.1,
            b'I' | b'N' | b'J' | b'F' | b'X' => {
                depth += 1;
                after_letter
            }
            b'E' => {
                depth -= 1;
                after_letter
            }
            _ => after_letter,
        };
    }
    Some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(symbol: &str, expected: &str) {
        assert_eq!(c_function_name(symbol), expected);
    }

    #[test]
    fn a_static_function_loses_the_path_of_its_unit() {
        check("/src/a.c:helper", "helper");
        check("/src/a.cc:_ZL6helperi", "helper");
        check("a.cc:_ZN12_GLOBAL__N_16helperEv", "helper");
    }

    #[test]
    fn a_method_has_its_class_and_no_template_arguments() {
        check("_ZNK3geo5Shape4areaEv", "geo::Shape::area");
        check("_ZN3geo3BoxINS_5ShapeELi3EE3getEv", "geo::Box::get");
        check("_ZN5ShapeC2Ei", "Shape::Shape");
        check("_ZN5ShapeD0Ev", "Shape::~Shape");
    }

    #[test]
    fn operators_and_lambdas_have_names() {
        check("_ZNK3geo3BoxIiEeqERKS1_", "geo::Box::operator==");
        check("_ZZ4mainENK3$_0clEv", "main::{closure}");
    }

    #[test]
    fn what_cannot_be_read_stays_mangled() {
        check("_ZNK5ShapecviEv", "_ZNK5ShapecviEv");
        check("_ZN9short", "_ZN9short");
    }
}
