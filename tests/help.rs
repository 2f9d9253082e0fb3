use crate::support::Project;

#[test]
fn every_subcommand_has_examples_and_completions() {
    let project = Project::new("");
    for program in ["cargo-cov", "cargo-snap"] {
        let help = project.run(&format!("{program} --help")).exits(0).stdout;
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let names = listed
            .filter(|line| !line.starts_with("   "))
            .filter_map(|line| line.split_whitespace().next());
        let names: Vec<_> = names.filter(|name| *name != "help").collect();
        assert!(names.len() > 8, "{help}");
        let script = project
            .run(&format!("{program} completions bash"))
            .exits(0)
            .stdout;
        for name in names {
            project
                .run(&format!("{program} {name} --help"))
                .exits(0)
                .says("Examples:");
            assert!(script.contains(name), "{name}");
        }
    }
}
