//! Reads what one macro call says about the name of a snapshot.

use super::assertions::automatic_name;
use super::flow::{Flow, Place};
use super::gates::{Attribute, Gates};
use crate::source::{Functions, MacroCall, Source};

/// The name that an assertion gives its snapshot.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name {
    /// The snapshot is named after the function that the call is in.
    Automatic,
    Known(String),
    /// The name cannot be read from the source, so it may be anything.
    Computed,
    /// The macro cannot be seen through, so it may hold any assertion or none.
    Hidden,
}

/// The first arguments of a call, as far as they bear on a name.
enum Arguments {
    /// The call has an inline literal, and so makes no file.
    Inline,
    /// A value with no name, or nothing.
    Value,
    /// A string alone.
    Text(String),
    /// A string and more.
    Named(String),
    /// A value, and then what looks like redactions.
    Redacted,
    Other,
}

/// A macro call, or an attribute that may be one.
pub(super) struct Call {
    pub(super) line: u32,
    /// For an attribute this starts with `#`, and for a macro's parameter with `$`.
    pub(super) macro_name: String,
    arguments: Arguments,
    /// What an automatic name comes to at this call. It stays automatic in the definition of a
    /// macro, where the function depends on the macro's caller.
    pub(super) automatic: Name,
    /// The macro whose definition holds the call.
    pub(super) defining_macro: Option<String>,
    /// The innermost `mod NAME { .. }` around the call.
    pub(super) module: Option<String>,
    /// Whether the call has run, if all tests passed.
    pub(super) surely_runs: bool,
    pub(super) place: Place,
}

/// The parts of a file that calls are read from.
pub(super) struct CallReader<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) functions: &'a Functions<'a>,
    pub(super) gates: &'a Gates<'a>,
    pub(super) flow: &'a Flow,
}

impl CallReader<'_> {
    pub(super) fn of_macro(&self, call: MacroCall<'_>) -> Call {
        let is_parameter = self.source.before(call.open, 3) == "$";
        let sigil = if is_parameter { "$" } else { "" };
        Call {
            line: self.source.line(call.first),
            arguments: Arguments::of(self.source, call),
            ..self.call_at(call.open, format!("{sigil}{}", call.name))
        }
    }

    /// An attribute on a function counts as a call inside it. Any other gives `None`.
    pub(super) fn of_attribute(&self, attribute: &Attribute<'_>) -> Option<Call> {
        let functions = &self.functions.all;
        let next = functions.partition_point(|function| function.keyword < attribute.open);
        let function = functions.get(next)?;
        (function.open == attribute.body).then(|| Call {
            line: self.source.line(attribute.open),
            automatic: name_after(function.name),
            ..self.call_at(attribute.body, format!("#[{}]", attribute.name))
        })
    }

    fn call_at(&self, token: usize, macro_name: String) -> Call {
        let source = self.source;
        let defining_macro = source.defining_macro(token);
        let automatic = match self.functions.around(token) {
            Some(function) => name_after(function.name),
            None if defining_macro.is_some() => Name::Automatic,
            None => Name::Computed,
        };
        let mut groups = source.groups_around(token);
        let module = groups.find(|&open| source.before(open, 2) == "mod");
        Call {
            line: source.line(token),
            macro_name,
            arguments: Arguments::Other,
            automatic,
            defining_macro: defining_macro.map(str::to_owned),
            module: module.map(|open| source.before(open, 1).trim_start_matches("r#").to_owned()),
            surely_runs: self.gates.surely_runs(token),
            place: self.flow.place_of(token),
        }
    }
}

impl Arguments {
    fn of(source: &Source<'_>, call: MacroCall<'_>) -> Self {
        let arguments: Vec<_> = source.arguments(call.open).collect();
        if arguments
            .iter()
            .any(|&start| source.at(start) == "@" && is_value(source, start + 1))
        {
            return Self::Inline;
        }
        let first = call.open + 1;
        // A macro's `$($args)*` may be anything.
        if source.at(first) == "$" && source.at(first + 1) == "(" {
            return Self::Other;
        }
        let literal = source.string(first).filter(|_| source.at(first + 1) == ",");
        match (literal, &arguments[..]) {
            (Some(literal), [_]) => Self::Text(literal),
            (Some(literal), _) => Self::Named(literal),
            (None, [] | [_]) => Self::Value,
            (None, &[_, second]) if matches!(source.at(second), "{" | "match") => Self::Redacted,
            (None, _) => Self::Other,
        }
    }
}

/// The automatic name in a function, whose own name is `None` where a macro supplies it.
fn name_after(function: Option<&str>) -> Name {
    match function.map(automatic_name) {
        None | Some("") => Name::Computed,
        Some(name) => Name::Known(name.to_owned()),
    }
}

/// Whether what follows an `@` is a snapshot's value. Macros also mark their inner rules with `@`.
fn is_value(source: &Source<'_>, token: usize) -> bool {
    source.at(token) == "$" || source.at(token).ends_with(['"', '#'])
}

impl Call {
    pub(super) fn is_inline(&self) -> bool {
        matches!(self.arguments, Arguments::Inline)
    }

    /// The name that the call gives a snapshot file, if its macro is this assertion of insta's.
    pub(super) fn name_as(&self, assertion: &str) -> Option<Name> {
        Some(match &self.arguments {
            Arguments::Inline => return None,
            // The name of a binary snapshot has an extension, and may have nothing else.
            Arguments::Text(name) | Arguments::Named(name) if assertion.contains("binary") => {
                match name.split('.').next() {
                    None | Some("") => Name::Automatic,
                    Some(name) => Name::Known(as_in_file_name(name)),
                }
            }
            Arguments::Named(name) => Name::Known(as_in_file_name(name)),
            Arguments::Value | Arguments::Text(_) => Name::Automatic,
            Arguments::Redacted if !assertion.ends_with("assert_snapshot") => Name::Automatic,
            Arguments::Redacted | Arguments::Other => Name::Computed,
        })
    }

    /// The string that the call starts with, which a hidden macro may take for a name.
    pub(super) fn first_string(&self) -> Option<String> {
        match &self.arguments {
            Arguments::Text(name) | Arguments::Named(name) => Some(as_in_file_name(name)),
            _ => None,
        }
    }
}

/// Spells a given name as insta does in a file's name.
pub(super) fn as_in_file_name(name: &str) -> String {
    name.replace(['/', '\\'], "__")
}
