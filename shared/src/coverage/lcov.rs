//! A parser for lcov as other tools write it. The `lcov` crate refuses the records of lcov 2.

use std::collections::HashMap;

use super::counts::{BranchArm, Imported, add_to};
use super::names::function_name;
use crate::source::LINE_LIMIT;
use crate::system::text::{one_line, without_bom};

/// The most bytes of a bad line that an error quotes.
const QUOTE_LIMIT: usize = 80;

/// The counts that an lcov file has for one source file.
#[derive(Debug, Default)]
pub(crate) struct Section {
    /// The path as the lcov file gives it, but with forward slashes.
    pub(crate) path: String,
    pub(crate) counts: Imported,
}

/// What is wrong with an lcov file, and on which of its lines.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LcovError {
    #[error("{line}: the section before this one has no end_of_record: {quote}")]
    UnendedSection { line: usize, quote: String },
    #[error("{line}: this is not a well-formed lcov record: {quote}")]
    BadRecord { line: usize, quote: String },
    #[error(
        "{line}: this is neither a saved run nor lcov, where a section starts with SF: {quote}"
    )]
    NotLcov { line: usize, quote: String },
    #[error("{line}: the file is cut short: its last section has no end_of_record")]
    CutShort { line: usize },
    #[error("{line}: the file holds no coverage")]
    Empty { line: usize },
    #[error("{line}: the section of {path} is only a summary: it has totals, but lists no line")]
    OnlySummary { line: usize, path: String },
}

/// Reads the sections of an lcov file, in order.
pub(crate) fn parse_lcov(lcov: &str) -> Result<Vec<Section>, LcovError> {
    let mut sections = Vec::new();
    let mut open: Option<SectionParser> = None;
    let mut last_line = 1;
    for (line, text) in (1..).zip(lcov.lines()) {
        last_line = line;
        // Files that were joined with `cat` have a byte order mark each.
        let text = without_bom(text).trim();
        let (kind, value) = text.split_once(':').unwrap_or((text, ""));
        if matches!(kind, "" | "TN") || text.starts_with('#') {
            continue;
        }
        match (kind, &mut open) {
            ("SF" | "KF", None) if !value.is_empty() => open = Some(SectionParser::new(value)),
            ("SF" | "KF", Some(_)) => {
                let quote = quote(text);
                return Err(LcovError::UnendedSection { line, quote });
            }
            ("end_of_record", Some(parser)) => {
                sections.push(parser.finish(line)?);
                open = None;
            }
            (_, Some(parser)) => {
                if parser.record(kind, value).is_none() {
                    let quote = quote(text);
                    return Err(LcovError::BadRecord { line, quote });
                }
            }
            (_, None) => {
                let quote = quote(text);
                return Err(LcovError::NotLcov { line, quote });
            }
        }
    }
    if open.is_some() {
        return Err(LcovError::CutShort { line: last_line });
    }
    let has_no_line = |section: &Section| section.counts.lines.is_empty();
    if sections.iter().all(has_no_line) {
        return Err(LcovError::Empty { line: last_line });
    }
    Ok(sections)
}

/// The start of a line, made safe to show.
fn quote(text: &str) -> String {
    one_line(&text[..text.floor_char_boundary(QUOTE_LIMIT)]).into_owned()
}

/// One function with its aliases, which are the instances of a generic function.
struct AliasedFunction {
    line: u32,
    /// The alias that sorts first, so that the order of the records does not matter.
    name: Option<String>,
    count: u64,
}

impl AliasedFunction {
    fn add_alias(&mut self, symbol: &str, count: u64) {
        let alias = function_name(symbol);
        if self.name.as_ref().is_none_or(|name| alias < *name) {
            self.name = Some(alias);
        }
        self.count = self.count.saturating_add(count);
    }

    fn add_to(self, counts: &mut Imported) {
        if let Some(name) = self.name {
            add_to(&mut counts.functions, (self.line, name), self.count);
        }
    }
}

/// Reads the records of one section. Its methods return `None` for a malformed record.
struct SectionParser {
    section: Section,
    /// The first line of each function, by its name.
    function_lines: HashMap<String, u32>,
    /// The functions in the form of lcov 2.2 and later, by their index.
    aliased_functions: HashMap<String, AliasedFunction>,
    /// Whether the section's totals say that the file has lines.
    claims_lines: bool,
    /// lcov 2 can name an arm by its expression. These are the numbers given to such arms.
    named_arms: HashMap<String, u32>,
}

impl SectionParser {
    fn new(path: &str) -> Self {
        let path = path.strip_prefix(r"\\?\").unwrap_or(path);
        Self {
            section: Section {
                path: path.replace('\\', "/"),
                counts: Imported::default(),
            },
            function_lines: HashMap::new(),
            aliased_functions: HashMap::new(),
            claims_lines: false,
            named_arms: HashMap::new(),
        }
    }

    /// Hands over the section, which ends on this line of the lcov file.
    fn finish(&mut self, line: usize) -> Result<Section, LcovError> {
        let mut section = std::mem::take(&mut self.section);
        if self.claims_lines && section.counts.lines.is_empty() {
            let path = one_line(&section.path).into_owned();
            return Err(LcovError::OnlySummary { line, path });
        }
        for (_, function) in self.aliased_functions.drain() {
            function.add_to(&mut section.counts);
        }
        Ok(section)
    }

    fn record(&mut self, kind: &str, value: &str) -> Option<()> {
        let (first, rest) = value.split_once(',').unwrap_or((value, ""));
        match kind {
            // DA:LINE,COUNT[,CHECKSUM]
            "DA" => {
                let line = parse_line(first).filter(|&line| line > 0)?;
                let count = parse_count(first_field(rest))?;
                add_to(&mut self.section.counts.lines, line, count);
            }
            // FN:LINE,[END_LINE,]NAME
            "FN" => {
                let name = match rest.split_once(',') {
                    Some((end, name)) if parse_line(end).is_some() => name,
                    _ => rest,
                };
                let line = parse_line(first)?;
                self.function_lines.insert(name.to_owned(), line);
                self.add_function(name, 0)?;
            }
            // FNDA:COUNT,NAME
            "FNDA" => self.add_function(rest, parse_count(first)?)?,
            // FNL:INDEX,LINE[,END_LINE]
            "FNL" => {
                let function = AliasedFunction {
                    line: parse_line(first_field(rest))?,
                    name: None,
                    count: 0,
                };
                if let Some(earlier) = self.aliased_functions.insert(first.to_owned(), function) {
                    earlier.add_to(&mut self.section.counts);
                }
            }
            // FNA:INDEX,COUNT,NAME
            "FNA" => {
                let (count, name) = rest.split_once(',')?;
                let function = self.aliased_functions.get_mut(first)?;
                function.add_alias(name, parse_count(count)?);
            }
            // BRDA:LINE,[FLAGS]BLOCK,ARM,COUNT
            "BRDA" => {
                let (block, rest) = rest.split_once(',')?;
                let (arm, count) = rest.rsplit_once(',')?;
                let arm = BranchArm {
                    line: parse_line(first).filter(|&line| line > 0)?,
                    block: block.trim_start_matches(char::is_alphabetic).parse().ok()?,
                    arm: self.arm_number(arm),
                };
                let branches = &mut self.section.counts.branches;
                add_to(branches, arm.moved_back(), parse_count(count)?);
            }
            "LF" | "LH" => self.claims_lines |= parse_count(first)? > 0,
            // A report works out its own totals, so these only have to be numbers.
            "FNF" | "FNH" | "BRF" | "BRH" | "MCF" | "MCH" | "MRF" | "MRH" => {
                parse_count(first)?;
            }
            "VER" | "MCDC" => {}
            _ => return None,
        }
        Some(())
    }

    /// Counts calls of the function that an earlier record declared.
    fn add_function(&mut self, symbol: &str, count: u64) -> Option<()> {
        let line = *self.function_lines.get(symbol)?;
        let functions = &mut self.section.counts.functions;
        add_to(functions, (line, function_name(symbol)), count);
        Some(())
    }

    fn arm_number(&mut self, arm: &str) -> u32 {
        if let Ok(number) = arm.parse() {
            return number;
        }
        let unused = self.named_arms.len() as u32;
        *self.named_arms.entry(arm.to_owned()).or_insert(unused)
    }
}

fn first_field(fields: &str) -> &str {
    fields.split_once(',').map_or(fields, |(first, _)| first)
}

fn parse_line(text: &str) -> Option<u32> {
    text.trim().parse().ok().filter(|&line| line <= LINE_LIMIT)
}

fn parse_count(text: &str) -> Option<u64> {
    let text = text.trim();
    // A dash stands for a branch that was not reached.
    if text == "-" {
        return Some(0);
    }
    // gcov has been known to write negative counts.
    let count: i128 = text.parse().ok()?;
    Some(count.clamp(0, u64::MAX.into()) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(records: &str) -> Imported {
        let lcov = format!("SF:a.rs\nDA:1,0\n{records}\nend_of_record\n");
        parse_lcov(&lcov).unwrap().remove(0).counts
    }

    fn check_paths(lcov: &str, expected: &[&str]) {
        let sections = parse_lcov(lcov).unwrap();
        let paths: Vec<_> = sections.iter().map(|section| &section.path).collect();
        assert_eq!(paths, expected);
    }

    fn check_function(records: &str, line: u32, name: &str, count: u64) {
        let expected = [((line, name.to_owned()), count)];
        assert_eq!(counts(records).functions, expected.into());
    }

    fn check_error(lcov: &str, expected: &str) {
        assert_eq!(parse_lcov(lcov).unwrap_err().to_string(), expected);
    }

    fn arm(line: u32, block: u32, arm: u32) -> BranchArm {
        BranchArm { line, block, arm }
    }

    #[test]
    fn counts_of_one_line_add_up() {
        let lines = counts("DA:1,2\nDA:3,0\nDA:1,5,checksum").lines;
        assert_eq!(lines, [(1, 7), (3, 0)].into());
    }

    #[test]
    fn counts_out_of_range_are_clamped() {
        let lines = counts("DA:1,-4\nDA:2,99999999999999999999").lines;
        assert_eq!(lines, [(1, 0), (2, u64::MAX)].into());
    }

    #[test]
    fn functions_are_read_in_the_form_of_each_lcov_version() {
        check_function("FN:3,f\nFNDA:2,f", 3, "f", 2);
        check_function("FN:3,9,f\nFNDA:2,f", 3, "f", 2);
        check_function("FNL:0,3,9\nFNA:0,2,f", 3, "f", 2);
    }

    #[test]
    fn the_aliases_of_a_function_count_as_one() {
        check_function("FNL:0,3,9\nFNA:0,2,g\nFNA:0,0,f\nFNA:0,5,h", 3, "f", 7);
    }

    #[test]
    fn functions_with_different_indexes_stay_apart() {
        let functions = counts("FNL:0,3\nFNL:1,3\nFNA:0,2,f\nFNA:1,0,g").functions;
        assert_eq!(functions.into_values().collect::<Vec<_>>(), [2, 0]);
    }

    #[test]
    fn a_summary_is_refused_even_beside_full_sections() {
        check_error(
            "SF:a.rs\nDA:1,1\nend_of_record\nSF:b.rs\nLF:4\nLH:3\nend_of_record",
            "7: the section of b.rs is only a summary: it has totals, but lists no line",
        );
    }

    #[test]
    fn a_file_whose_sections_hold_no_line_is_refused() {
        check_error(
            "SF:a.rs\nLF:0\nend_of_record",
            "3: the file holds no coverage",
        );
    }

    #[test]
    fn function_names_are_demangled() {
        check_function("FN:3,_RNvCs6xxl1lAjzDf_1a1f", 3, "a::f", 0);
    }

    #[test]
    fn a_branch_that_was_not_reached_counts_as_zero() {
        let branches = counts("BRDA:4,0,1,-").branches;
        assert_eq!(branches, [(arm(4, 0, 1), 0)].into());
    }

    #[test]
    fn arms_that_are_named_by_expressions_get_numbers() {
        let branches = counts("BRDA:4,e1,f(a, b),3\nBRDA:4,e1,!f(a, b),5").branches;
        assert_eq!(branches, [(arm(4, 1, 0), 3), (arm(4, 1, 1), 5)].into());
    }

    #[test]
    fn a_branch_that_we_moved_is_read_back_onto_its_own_line() {
        let branches = counts("BRDA:5,1000000402,1,-\nBRDA:4,2,1,3").branches;
        assert_eq!(branches, [(arm(4, 2, 1), 3)].into());
    }

    #[test]
    fn windows_paths_get_forward_slashes() {
        check_paths(
            "SF:\\\\?\\C:\\a\\b.rs\r\nDA:1,1\r\nend_of_record",
            &["C:/a/b.rs"],
        );
    }

    #[test]
    fn files_that_were_joined_are_read_as_one() {
        check_paths(
            "\u{feff}TN:\nSF:a.rs\nend_of_record\n\u{feff}# b\n\nKF:b.rs\nDA:1,1\nend_of_record",
            &["a.rs", "b.rs"],
        );
    }

    #[test]
    fn a_malformed_record_is_quoted_with_its_line() {
        for record in ["DA:0,1", "DA:1", "DA:5000001,1", "FNDA:1,f", "LF:x", "X:1"] {
            check_error(
                &format!("SF:a.rs\n{record}"),
                &format!("2: this is not a well-formed lcov record: {record}"),
            );
        }
    }

    #[test]
    fn every_section_must_end() {
        check_error(
            "SF:a.rs\nSF:b.rs",
            "2: the section before this one has no end_of_record: SF:b.rs",
        );
        check_error(
            "SF:a.rs\nDA:1,1",
            "2: the file is cut short: its last section has no end_of_record",
        );
    }

    #[test]
    fn text_without_a_section_is_refused() {
        check_error("", "1: the file holds no coverage");
        check_error(
            "{}",
            "1: this is neither a saved run nor lcov, where a section starts with SF: {}",
        );
    }
}
