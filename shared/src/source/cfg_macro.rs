//! Recognises a macro that puts a `cfg` on each item that it is given, as tokio's `cfg_rt!` does.

use super::attributes::Attribute;
use super::predicate::Predicate;
use super::tokens::Source;

/// A `macro_rules!` whose only rule expands to `$( #[cfg(..)] $item )*`.
pub(crate) struct CfgMacro {
    pub(crate) name: String,
    pub(crate) predicate: Predicate,
}

impl CfgMacro {
    /// Reads the definition whose `macro_rules` is this token.
    pub(super) fn at(source: &Source<'_>, keyword: usize) -> Option<Self> {
        let rules = source.siblings(keyword + 4);
        let arrows: Vec<_> = rules.filter(|&it| source.has_operator(it, "=>")).collect();
        let [arrow] = arrows[..] else {
            return None;
        };
        let expansion = arrow + 2;
        let repeated = expansion + 2;
        let is_one_repetition = source.at(expansion + 1) == "$"
            && source.partner(repeated) + 2 == source.partner(expansion);
        if !is_one_repetition {
            return None;
        }

        let mut predicates = Vec::new();
        let mut token = repeated + 1;
        while let Some(attribute) = Attribute::at(source, token) {
            if source.at(attribute.open + 1) == "cfg" {
                predicates.push(Predicate::at(source, attribute.open + 3));
            }
            token = source.after(attribute.open);
        }
        let is_only_the_item = source.at(token) == "$" && token + 2 == source.partner(repeated);
        (is_only_the_item && !predicates.is_empty()).then(|| Self {
            name: source.identifier(keyword + 2).to_owned(),
            predicate: Predicate::all(predicates),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn predicate_of(expansion: &str) -> Option<String> {
        let text = format!("macro_rules! m {{ ($($item:item)*) => {{ {expansion} }} }}");
        Some(
            CfgMacro::at(&Source::parse(&text), 0)?
                .predicate
                .to_string(),
        )
    }

    #[test]
    fn the_predicate_is_that_of_every_cfg_on_the_item() {
        let expansion = "$( #[cfg(a)] #[cfg_attr(docs, doc)] #[cfg(b)] $item )*";
        assert_eq!(predicate_of(expansion).as_deref(), Some("all(a, b)"));
    }

    #[test]
    fn a_macro_that_may_keep_the_item_otherwise_is_none() {
        assert_eq!(
            predicate_of("$( #[cfg(a)] $item #[cfg(not(a))] $item )*"),
            None
        );
        assert_eq!(predicate_of("$( #[cfg(a)] $item )* $( $item )*"), None);
        assert_eq!(predicate_of("$( $item )*"), None);
    }
}
