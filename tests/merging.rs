use crate::support::Project;

#[test]
fn partitions_add_up_to_the_whole_run() {
    let project = Project::fixture("shop");
    let whole = project.cov("--lcov").exits(0).stdout;
    let shard = |number| {
        project
            .cov(&format!(
                "--partition {number}/3 --save=out/{number}.cov --reporter json"
            ))
            .exits(0)
    };
    assert_eq!(
        (1..=3)
            .map(|number| shard(number).finished().len())
            .sum::<usize>(),
        4
    );
    assert_eq!(
        project
            .cov("report out/1.cov out/2.cov out/3.cov --lcov")
            .exits(0)
            .stdout,
        whole
    );

    project.cov("--no-report --lib").exits(0).omits("coverage:");
    project.cov("--no-report --test till").exits(0);
    assert_eq!(project.cov("report --lcov").exits(0).stdout, whole);

    project.edit("src/shipping.rs", "900", "901");
    project.cov("--save=out/later.cov").exits(0);
    project
        .cov("report out/1.cov out/later.cov")
        .exits(2)
        .says("different source text for src/shipping.rs");
}

#[test]
fn lcov_from_another_tool_and_machine_adds_to_a_saved_run() {
    let project = Project::fixture("shop");
    project.cov("--save=out/run.cov").exits(0);
    let records = "TN:\nSF:C:\\ci\\shop\\src\\shipping.rs\nFNL:0,11,13\nFNA:0,2,days\nDA:11,2,c2hhMQ\nDA:12,2\nDA:13,2\nend_of_record\n";
    project.write(
        "out/other.info",
        format!("\u{feff}{}", records.replace('\n', "\r\n")),
    );
    project
        .cov("report out/run.cov out/other.info --lcov")
        .exits(0)
        .says("FNDA:2,shop::shipping::days")
        .says("(36/38 lines)");
}

#[test]
fn a_file_that_cannot_be_merged_is_named() {
    let project = Project::new("");
    let cases = [
        ("SF:a.rs\nDA:one,1\nend_of_record\n", "in.info:2"),
        ("SF:a.rs\nDA:1,1\n", "cut short"),
        ("SF:a.rs\nDA:4000000000,1\nend_of_record\n", "in.info:2"),
        ("", "no coverage"),
        ("covsnap run 1\nxxxxxxxx", "damaged"),
        ("covsnap run 99\nxxxxxxxx", "format version 99"),
    ];
    for (text, complaint) in cases {
        project.write("in.info", text);
        project
            .cov("report in.info")
            .exits(2)
            .says("in.info")
            .says(complaint);
    }
    project.run("truncate -s 2G in.info").exits(0);
    project
        .cov("report in.info")
        .exits(2)
        .says("larger than the limit");
}
