//! The list of the flags of cargo-llvm-cov 0.9.4 and cargo-insta 1.49, none of which is unexpected here.

use crate::support::Project;

const EVERYWHERE: &str = "--manifest-path P --color never --frozen --locked --offline -v";

const WIDENING: &str = "--dep-coverage a,b --include-build-script --include-ffi --mcdc";

const REPORTING: &str = "--json --lcov --cobertura --codecov --text --html --open --summary-only
    --output-path P --output-dir D --failure-mode all --ignore-filename-regex R
    --no-default-ignore-filename-regex --show-instantiations --hide-instantiations
    --coverage-watermark 90,60 --fail-under-functions 1 --fail-under-lines 1.5
    --fail-under-file-lines 1 --fail-under-regions 1 --fail-uncovered-lines 1
    --fail-uncovered-regions 1 --fail-uncovered-functions 1 --show-missing-lines --skip-functions
    --remap-path-prefix --include-examples";

const INSTRUMENTING: &str = "--no-cfg-coverage --no-cfg-coverage-nightly --no-rustc-wrapper
    --continuous-mode --coverage-target-only --coverage-host-only --branch";

const BUILDING: &str = "-q -p A -j 2 -r --profile dev -F a --all-features --no-default-features
    --target T -Z F";

const RUNNING: &str = "--no-report --no-clean --ignore-run-fail --exclude-from-report A --bin B
    --example E --keep-going --ignore-rust-version";

const TESTING: &str = "--no-run --lib --bins --examples --test T --tests --bench B --benches
    --all-targets --workspace --exclude A --exclude-from-test A";

/// The second spellings, which cannot stand beside the first.
const OTHER_SPELLINGS: &str = "-m P --quiet --verbose --package A --jobs 2 --release --features a
    --all --disable-default-ignore-filename-regex";

const FINDING_SNAPSHOTS: &str = "--color never --manifest-path P --workspace-root D -e snap
    --workspace --include-ignored --include-hidden";

/// A program reads its flags up to `--help`, and does not ask whether they go together.
#[track_caller]
fn check(project: &Project, command: &str, flags: &[&str]) {
    let line = format!("{command} {} --help", flags.join(" "));
    project.run(&line).exits(0).says("Usage:");
}

#[test]
fn an_unknown_flag_before_help_is_still_refused() {
    let project = Project::new("");
    project.cov("report --unknown --help").exits(2);
    project.snap("test --unknown --help").exits(2);
}

#[test]
fn every_flag_of_cargo_llvm_cov_is_known() {
    let project = Project::new("");
    let check = |subcommand, flags: &[&str]| {
        check(&project, &format!("cargo-cov {subcommand}"), flags);
    };
    let measuring = [
        EVERYWHERE,
        REPORTING,
        WIDENING,
        INSTRUMENTING,
        BUILDING,
        RUNNING,
    ]
    .join(" ");
    for subcommand in ["", "test"] {
        check(
            subcommand,
            &[&measuring, TESTING, "--doc --doctests --no-fail-fast"],
        );
        check(subcommand, &[OTHER_SPELLINGS]);
    }
    check("run", &[&measuring]);
    check("run", &[OTHER_SPELLINGS]);
    let of_report = "--workspace --doctests --branch --object P --nextest-archive-file P
        --coverage-target-only --coverage-host-only";
    check(
        "report",
        &[EVERYWHERE, REPORTING, WIDENING, BUILDING, of_report],
    );
    check("report", &[OTHER_SPELLINGS]);
    let of_show_env = "--sh --pwsh --cmd --csh --fish --nu --xonsh --doctests --remap-path-prefix";
    check(
        "show-env",
        &[EVERYWHERE, WIDENING, INSTRUMENTING, BUILDING, of_show_env],
    );
    check("show-env", &["--export-prefix --with-pwsh-env-prefix"]);
    check(
        "clean",
        &[EVERYWHERE, BUILDING, "--workspace --profraw-only"],
    );
}

/// A flag that is unknown here goes to nextest. One that is ours is refused when it has a bad value.
#[test]
fn nextest_is_not_given_the_flags_of_cargo_llvm_cov() {
    let project = Project::new("");
    for subcommand in ["nextest", "nextest-archive"] {
        for flag in [
            "--skip-functions",
            "--continuous-mode",
            "--ignore-run-fail",
            "--no-run",
        ] {
            project
                .cov(&format!("{subcommand} {flag}=bad --help"))
                .exits(2)
                .says(flag);
        }
    }
}

#[test]
fn every_flag_of_cargo_insta_is_known() {
    let project = Project::new("");
    let check = |subcommand, flags: &str| {
        let command = format!("cargo-snap {subcommand}");
        check(&project, &command, &[FINDING_SNAPSHOTS, flags]);
        check(
            &project,
            &command,
            &["--all --no-ignore --extensions snap,snap"],
        );
    };
    for subcommand in ["accept", "approve", "reject"] {
        check(subcommand, "--snapshot S -q");
    }
    for subcommand in ["review", "verify"] {
        check(subcommand, "--snapshot S --quiet --diff-tool delta");
    }
    check("pending-snapshots", "--as-json");
    check("show", "");
    check(
        "test",
        "--accept --check --review --accept-unseen --keep-pending --force-update-snapshots
        --unreferenced reject --glob-filter G --require-full-match --fail-fast -Q
        --test-runner cargo-test --test-runner-fallback false --no-test-runner-fallback
        --delete-unreferenced-snapshots --no-force-pass --disable-nextest-doctest --lib --bin B
        --bins --example E --examples --test T --tests -p A --exclude A -F a -j 2 -r --profile dev
        --nextest-profile ci --all-targets --all-features --no-default-features --target T",
    );
    check(
        "test",
        "--no-quiet --dnd --test-runner-fallback=true --package A --features a --jobs 2 --release",
    );
}

/// Unlike those above, these lines are parsed to their end, so their flags must go together.
#[test]
fn the_lines_of_ci_jobs_get_as_far_as_the_manifest() {
    let project = Project::new("");
    let lines = [
        "cov clean --workspace --profraw-only",
        "cov --no-report nextest --profile ci --workspace --all-features --locked",
        "cov --no-report --doc",
        "cov --no-report --example demo --no-default-features --features a",
        "cov --features a,b --workspace --lcov --doctests --output-path lcov.info",
        "cov --workspace --all-targets --include-build-script -F a --codecov --output-path out",
        "cov nextest --features a --cobertura --output-path=cobertura.xml",
        "cov nextest-archive --workspace --profile ci --archive-file a.tar.zst --zstd-level 9",
        "cov report --doctests --include-build-script --lcov --output-path lcov.info",
        "cov show-env --export-prefix",
        "snap test --all-features --unreferenced reject --test-runner nextest --dnd",
        "snap test --accept --unreferenced=delete -p a",
    ];
    for line in lines {
        project
            .run(&format!("cargo-{line} --manifest-path missing/Cargo.toml"))
            .exits(2)
            .says("does not exist");
    }
}

#[test]
fn a_flag_that_cannot_be_honoured_says_what_to_use() {
    let project = Project::new("");
    project
        .cov("--no-default-ignore-filename-regex")
        .exits(2)
        .says("help: add what you need with --raw");
    project
        .snap("accept -e golden")
        .exits(2)
        .says("insta writes only `.snap` files");
}
