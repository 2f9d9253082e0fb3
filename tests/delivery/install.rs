//! A release of the programs under test, and the ways to install it.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::runner::{Event, GitHub};
use super::sample::checkout;
use super::server::serve;
use crate::support::{Project, Ran, installed};

/// The files of a release, and a server that has them where GitHub would.
struct Release {
    project: Project,
    version: String,
    target: String,
    /// Below this, `/whole` has the release, and `/damaged` has other bytes for its archive.
    address: String,
}

static RELEASE: LazyLock<Release> = LazyLock::new(|| {
    // The quickest compression keeps the large debug programs from slowing the tests.
    let project = Project::new("").shared_between_tests().env("GZIP", "-1");
    let printed = |line: &str| project.run(line).exits(0).stdout.trim().to_owned();
    let version = printed("cargo-cov --version").replace("cargo-cov ", "");
    let target = printed("rustc --print host-tuple");
    let program = PathBuf::from(printed("sh -c 'command -v cargo-cov'"));

    let files = project.root.join("dist");
    let folder = format!("/releases/download/v{version}/");
    let address = serve(move |request| match request.target.split_once(&folder) {
        Some(("/damaged", name)) if name.ends_with(".tar.gz") => (200, b"other".to_vec()),
        Some((_, name)) if files.join(name).is_file() => (200, fs::read(files.join(name)).unwrap()),
        _ => (404, Vec::new()),
    });
    let project = project
        .env("COVSNAP_DIST", "dist")
        .env("COVSNAP_REPOSITORY", &format!("{address}/whole"));
    let programs = program.parent().unwrap().display();
    release_script(&project, &format!("archive --programs '{programs}'")).exits(0);
    release_script(&project, "installers").exits(0);
    Release {
        project,
        version,
        target,
        address,
    }
});

fn release_script(project: &Project, args: &str) -> Ran {
    let script = checkout().join("release/run");
    project.run(&format!("'{}' {args}", script.display()))
}

/// Returns a home for an installer, with an older program in it.
fn home() -> Project {
    let home = Project::new("");
    home.write("bin/cargo-cov", "older");
    let root = home.root.to_str().unwrap().to_owned();
    home.env("CARGO_HOME", &root)
}

fn install_with_sh(home: &Project) -> Ran {
    home.write("install.sh", RELEASE.project.read("dist/install.sh"));
    home.run("sh -c 'sh < install.sh'")
}

fn install_with_powershell(home: Project, powershell: &str) -> (Project, Ran) {
    let home = home
        .env("COVSNAP_TARGET", &RELEASE.target)
        .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
        .env("POWERSHELL_UPDATECHECK", "Off");
    home.write("install.ps1", RELEASE.project.read("dist/install.ps1"));
    let script =
        "try { Get-Content -Raw install.ps1 | iex } catch { $_.Exception.Message; exit 1 }";
    let ran = home.run(&format!("{powershell} -NoProfile -Command '{script}'"));
    (home, ran)
}

fn damaged(home: Project) -> Project {
    home.env(
        "COVSNAP_REPOSITORY",
        &format!("{}/damaged", RELEASE.address),
    )
}

#[track_caller]
fn assert_programs_run(project: &Project, folder: &str) {
    for program in ["cargo-cov", "cargo-snap"] {
        project
            .run(&format!("env '{folder}/{program}' --version"))
            .exits(0)
            .says(&format!("{program} {}", RELEASE.version));
    }
}

#[track_caller]
fn assert_refused(home: &Project, ran: Ran, cause: &str) {
    ran.exits(1).says(cause);
    assert_eq!(home.read("bin/cargo-cov"), "older");
    assert!(!home.has("bin/cargo-snap"));
}

#[test]
fn the_shell_installer_installs_both_programs() {
    let home = home();
    install_with_sh(&home).exits(0);
    assert_programs_run(&home, "bin");
}

#[test]
fn the_shell_installer_refuses_a_damaged_archive() {
    let home = damaged(home());
    assert_refused(&home, install_with_sh(&home), "does not match its checksum");
}

#[test]
fn the_shell_installer_names_a_release_that_is_missing() {
    let home = home().env("COVSNAP_VERSION", "0.0.0");
    assert_refused(&home, install_with_sh(&home), "/v0.0.0/covsnap-");
}

#[test]
fn the_powershell_installer_installs_both_programs() {
    let Some(powershell) = installed(&["pwsh"]) else {
        return;
    };
    let (home, ran) = install_with_powershell(home(), powershell);
    ran.exits(0);
    assert_programs_run(&home, "bin");
}

#[test]
fn the_powershell_installer_refuses_a_damaged_archive() {
    let Some(powershell) = installed(&["pwsh"]) else {
        return;
    };
    let (home, ran) = install_with_powershell(damaged(home()), powershell);
    assert_refused(&home, ran, "does not match its checksum");
}

#[test]
fn the_action_installs_the_release_of_its_own_version() {
    let github = GitHub::start();
    let project = Project::new("").env("COVSNAP_REPOSITORY", &format!("{}/whole", RELEASE.address));
    let inputs = [("install", "auto"), ("measure", "false")];
    let job = github.run(&project, Event::Push, &inputs);
    job.ran.clone().exits(0);
    assert_programs_run(&project, job.file("path").trim_end());
}

#[test]
fn the_metadata_for_binstall_names_what_the_archive_holds() {
    let target = &RELEASE.target;
    let list = format!("tar -tzf dist/covsnap-{target}.tar.gz");
    let listing = RELEASE.project.run(&list).exits(0);
    listing.clone().says("/completions/_cargo-snap\n");

    let manifest = checkout().join("Cargo.toml");
    let metadata = RELEASE.project.run(&format!(
        "cargo metadata --no-deps --format-version 1 --manifest-path '{}'",
        manifest.display()
    ));
    let metadata: serde_json::Value = serde_json::from_str(&metadata.stdout).unwrap();
    let packages = metadata["packages"].as_array().unwrap().iter();
    let tables: Vec<_> = packages
        .map(|it| &it["metadata"]["binstall"])
        .filter(|it| it.is_object())
        .collect();
    assert_eq!(tables, [tables[0]; 3]);

    let mut choices = vec![tables[0]];
    if target.ends_with("-linux-gnu") {
        choices.push(&tables[0]["overrides"][r#"cfg(target_os = "linux")"#]);
    }
    for table in choices {
        let path = fill_template(&table["bin-dir"]);
        listing.clone().says(&format!("{path}\n"));
        let url = fill_template(&table["pkg-url"]);
        let head = format!("curl --fail --silent --head {url}");
        RELEASE.project.run(&head).exits(0);
    }
}

/// Fills in the variables that cargo-binstall's `SUPPORT.md` defines.
fn fill_template(template: &serde_json::Value) -> String {
    let text = template.as_str().unwrap();
    text.replace("{ repo }", &RELEASE.address)
        .replace("{ version }", &RELEASE.version)
        .replace("{ target }", &RELEASE.target)
        .replace("{ target-arch }", std::env::consts::ARCH)
        .replace("{ bin }{ binary-ext }", "cargo-cov")
}

#[test]
fn a_tag_must_name_the_version() {
    let check = |tag: &str| release_script(&RELEASE.project, &format!("check {tag}"));
    check(&format!("v{}", RELEASE.version)).exits(0);
    check("v0.0.0").exits(2).says("the tag is v0.0.0");
}
