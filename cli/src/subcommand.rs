//! Finds a subcommand that stands after options, where clap would take it for a test filter.

use std::ffi::OsString;

use clap::{Arg, Command};

/// Moves the subcommand in front of any options, as in `--lcov report`. The first argument is the
/// program's path.
pub fn move_subcommand_first(args: &mut [OsString], program: &Command) {
    if let Some(position) = subcommand_position(args, program) {
        args[1..=position].rotate_right(1);
    }
}

/// Returns the position of the first word that is neither an option nor an option's value, if that
/// word names a subcommand. The first argument is the program's path.
pub fn subcommand_position(args: &[OsString], program: &Command) -> Option<usize> {
    let mut position = 1;
    loop {
        let word = args.get(position)?.to_string_lossy();
        if word == "--" || word == "-" || !word.starts_with('-') {
            return program.find_subcommand(&*word).map(|_| position);
        }
        position += if takes_next_word(&word, program) {
            2
        } else {
            1
        };
    }
}

/// Returns whether the word after these options is the value of one of them.
pub(crate) fn takes_next_word(options: &str, program: &Command) -> bool {
    if let Some(name) = options.strip_prefix("--") {
        let option = all_options(program).find(|option| has_long_name(option, name));
        return option.is_some_and(takes_separate_value);
    }
    // In a cluster such as `-qpcore`, the first option with a value gets the rest of the word.
    for (offset, letter) in options.char_indices().skip(1) {
        let option = all_options(program).find(|option| option.get_short() == Some(letter));
        if option.is_some_and(takes_separate_value) {
            return offset + letter.len_utf8() == options.len();
        }
    }
    false
}

/// Lists the program's own options, and then those of each subcommand.
fn all_options(program: &Command) -> impl Iterator<Item = &Arg> {
    let of_subcommands = program.get_subcommands().flat_map(Command::get_arguments);
    program.get_arguments().chain(of_subcommands)
}

fn has_long_name(option: &Arg, name: &str) -> bool {
    let aliases = option.get_all_aliases().unwrap_or_default();
    option.get_long() == Some(name) || aliases.contains(&name)
}

fn takes_separate_value(option: &Arg) -> bool {
    option.get_action().takes_values() && !option.is_require_equals_set()
}

#[cfg(test)]
mod tests {
    use clap::Args;

    use super::*;
    use crate::TestArgs;

    fn words(line: &str) -> Vec<OsString> {
        let line = format!("program {line}");
        line.split_whitespace().map(OsString::from).collect()
    }

    #[track_caller]
    fn check(given: &str, expected: &str) {
        let report = Command::new("report")
            .alias("summary")
            .arg(Arg::new("title").long("title"));
        let program = TestArgs::augment_args(Command::new("program"))
            .arg(Arg::new("lcov").long("lcov").require_equals(true))
            .subcommands([report, Command::new("test")]);
        let mut args = words(given);
        move_subcommand_first(&mut args, &program);
        assert_eq!(args, words(expected));
    }

    #[track_caller]
    fn check_unchanged(given: &str) {
        check(given, given);
    }

    #[test]
    fn a_subcommand_after_options_comes_first() {
        check("--lcov report a.info", "report --lcov a.info");
        check("-vv --offline summary", "summary -vv --offline");
        check("-p core report", "report -p core");
        check("-qpcore report", "report -qpcore");
        check("--package=core report", "report --package=core");
        check("-j -1 test", "test -j -1");
    }

    #[test]
    fn the_value_of_an_option_is_no_subcommand() {
        check_unchanged("-p report");
        check_unchanged("-qp report");
        check_unchanged("--test report");
        check_unchanged("--cargo-profile test");
        check("--profile test report", "report --profile test");
    }

    #[test]
    fn the_options_of_subcommands_keep_their_values_too() {
        check("--title test report", "report --title test");
    }

    #[test]
    fn a_filter_stays_a_filter() {
        check_unchanged("test report");
        check_unchanged("--lib -- report");
        check_unchanged("--lib parser report");
        check("--lib test report", "test --lib report");
    }

    #[test]
    fn a_line_without_a_subcommand_stays_as_it_is() {
        check_unchanged("");
        check_unchanged("--package");
    }
}
