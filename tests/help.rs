//! Help text and shell completions.

use crate::support::Project;

const PROGRAMS: [&str; 2] = ["cargo-cov", "cargo-snap"];

/// Returns the subcommands that a program's help lists, except `help` itself.
fn subcommands(project: &Project, program: &str) -> Vec<String> {
    let help = project.run(&format!("{program} --help")).exits(0).stdout;
    let section = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let mut names = Vec::new();
    for line in section {
        let continues_a_description = line.starts_with("   ");
        let name = line.split_whitespace().next().unwrap();
        if !continues_a_description && name != "help" {
            names.push(name.to_owned());
        }
    }
    assert!(names.len() > 8, "{help}");
    names
}

#[test]
fn every_subcommand_has_examples() {
    let project = Project::new("");
    for program in PROGRAMS {
        for name in subcommands(&project, program) {
            project
                .run(&format!("{program} {name} --help"))
                .exits(0)
                .says("Examples:");
        }
    }
}

#[test]
fn every_subcommand_is_completed() {
    let project = Project::new("");
    for program in PROGRAMS {
        let script = project
            .run(&format!("{program} completions bash"))
            .exits(0)
            .stdout;
        for name in subcommands(&project, program) {
            assert!(script.contains(&name), "{name}");
        }
    }
}
