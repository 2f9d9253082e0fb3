//! Tests that press keys in a review of a small project, and check the screen and the disk.

use std::fs;
use std::path::Path;
use std::process::Command;

use covsnap::snapshot::Snapshots;
use covsnap::{CargoOptions, Workspace, write_file};
use covsnap_cli::Console;
use insta::assert_snapshot;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Size;

use super::keys;
use super::screen::{Screen, Theme};
use super::state::Review;

const USUAL_SIZE: Size = Size::new(80, 24);

struct Fixture {
    name: &'static str,
    old: Option<&'static str>,
    new: &'static str,
}

/// `breakfast` and `kettle` have the same change, so they form a group at the top of the list.
const PENDING: [Fixture; 4] = [
    Fixture {
        name: "breakfast",
        old: Some("Bread 3.20 EUR\nJam 4.10 EUR"),
        new: "Bread 3.20 GBP\nJam 4.10 GBP",
    },
    Fixture {
        name: "hidden",
        old: Some("a\nb\nend"),
        new: "a \nb\x1b[2J\nend",
    },
    Fixture {
        name: "kettle",
        old: Some("Kettle 30.00 EUR"),
        new: "Kettle 30.00 GBP",
    },
    Fixture {
        name: "welcome",
        old: None,
        new: "Hello",
    },
];

fn create_project(folder: &Path, pending: &[Fixture]) -> Workspace {
    let write = |path: &str, text: &str| write_file(&folder.join(path), text.as_bytes()).unwrap();
    write(
        "Cargo.toml",
        "[package]\nname = 'demo'\nedition = '2021'\n[workspace]\n",
    );
    write(
        "src/lib.rs",
        "#[test]\nfn prints() {\n    assert_snapshot!(receipt());\n}\n",
    );
    for Fixture { name, old, new } in pending {
        if let Some(old) = old {
            write(&format!("src/snapshots/{name}.snap"), &snapshot_file(old));
        }
        write(
            &format!("src/snapshots/{name}.snap.new"),
            &snapshot_file(new),
        );
    }

    let mut options = CargoOptions::default();
    options.manifest_path = Some(folder.join("Cargo.toml"));
    options.target_dir = Some(folder.join("target"));
    Workspace::load(&options).unwrap()
}

fn snapshot_file(body: &str) -> String {
    format!("---\nsource: src/lib.rs\nassertion_line: 3\n---\n{body}\n")
}

struct Outcome {
    screen: String,
    /// The names of the snapshots that are still pending on the disk.
    pending: Vec<String>,
}

/// Presses each character of `typed` as a key. A line break stands for Enter, and a tab for Tab.
fn review_with(typed: &str, size: Size) -> Outcome {
    review_of(&PENDING, typed, size)
}

fn review_of(pending: &[Fixture], typed: &str, size: Size) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let workspace = create_project(folder.path(), pending);
    let console = Console::default();
    let snapshots = Snapshots::open(&workspace, &console).unwrap();
    let only_selected_packages = false;
    let read_pending = || snapshots.pending(only_selected_packages).snapshots;

    let mut review = Review::new(&snapshots, read_pending());
    Outcome {
        screen: press_keys(&mut review, typed, size),
        pending: read_pending()
            .into_iter()
            .map(|snapshot| snapshot.name)
            .collect(),
    }
}

/// Returns the screen after the last key.
fn press_keys(review: &mut Review<'_>, typed: &str, size: Size) -> String {
    let mut screen = Screen::new(Theme::colored());
    let mut terminal = Terminal::new(TestBackend::new(size.width, size.height)).unwrap();
    terminal.draw(|frame| screen.draw(frame, review)).unwrap();
    for character in typed.chars() {
        let key = match character {
            '\n' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            _ => KeyCode::Char(character),
        };
        keys::press(review, key.into());
        terminal.draw(|frame| screen.draw(frame, review)).unwrap();
    }
    terminal.backend().to_string()
}

fn screen_after(typed: &str) -> String {
    review_with(typed, USUAL_SIZE).screen
}

#[track_caller]
fn check_pending(typed: &str, expected: &[&str]) {
    assert_eq!(review_with(typed, USUAL_SIZE).pending, expected);
}

#[test]
fn the_review_opens_on_the_largest_group() {
    assert_snapshot!("opening", screen_after(""));
}

#[test]
fn invisible_characters_are_shown() {
    assert_snapshot!("invisible", screen_after("jj"));
}

#[test]
fn the_diff_can_be_shown_side_by_side() {
    assert_snapshot!("side_by_side", screen_after("v"));
}

#[test]
fn an_accepted_group_is_ticked_off() {
    assert_snapshot!("group_accepted", screen_after("g"));
}

#[test]
fn a_search_narrows_the_list() {
    assert_snapshot!("search", screen_after("/hello"));
}

#[test]
fn the_help_lists_the_keys() {
    assert_snapshot!("help", screen_after("?"));
}

#[test]
fn accepting_a_group_is_on_disk_at_once() {
    check_pending("g", &["hidden", "welcome"]);
}

#[test]
fn accepting_a_group_leaves_its_skipped_members() {
    check_pending("sg", &["breakfast", "hidden", "welcome"]);
}

#[test]
fn rejecting_the_rest_leaves_what_was_skipped() {
    check_pending("asR", &["kettle"]);
}

#[test]
fn accepting_all_leaves_what_the_search_hides() {
    check_pending("/gbp\nA", &["hidden", "welcome"]);
}

#[test]
fn undo_takes_back_only_the_last_decision() {
    check_pending("gru", &["hidden", "welcome"]);
}

#[test]
fn an_undo_too_many_changes_nothing() {
    check_pending("Auu", &["breakfast", "hidden", "kettle", "welcome"]);
}

#[test]
fn a_screen_of_any_size_can_be_worked_in() {
    for (width, height) in [(1, 1), (12, 4), (59, 8), (300, 90)] {
        let outcome = review_with("\tjv \tvv Jbeiilu?xa", Size::new(width, height));
        assert_eq!(outcome.pending.len(), 3, "{width}x{height}");
    }
}

#[test]
fn a_group_can_be_rejected_or_skipped() {
    check_pending("x", &["hidden", "welcome"]);
    check_pending("nR", &["breakfast", "kettle"]);
}

/// Two edits, alone and together, and one snapshot that has a third as well.
const MIXED: [Fixture; 4] = [
    Fixture {
        name: "both",
        old: Some("1 EUR\n2-3"),
        new: "1 GBP\n2..3",
    },
    Fixture {
        name: "money",
        old: Some("4 EUR"),
        new: "4 GBP",
    },
    Fixture {
        name: "odd",
        old: Some("5 EUR\nok"),
        new: "5 GBP\nbroken",
    },
    Fixture {
        name: "range",
        old: Some("6-7"),
        new: "6..7",
    },
];

#[track_caller]
fn check_mixed(typed: &str, expected: &[&str]) {
    assert_eq!(review_of(&MIXED, typed, USUAL_SIZE).pending, expected);
}

#[test]
fn each_replacement_is_listed_once_with_examples() {
    assert_snapshot!("replacements", review_of(&MIXED, "\t", USUAL_SIZE).screen);
}

#[test]
fn approving_accepts_only_what_is_fully_explained() {
    check_mixed("\ta", &["both", "odd", "range"]);
    check_mixed("\taa", &["odd"]);
}

#[test]
fn the_rest_show_only_what_is_unexplained() {
    assert_snapshot!(
        "unexplained",
        review_of(&MIXED, "\taa\tl", USUAL_SIZE).screen
    );
}

#[test]
fn undo_takes_back_an_approval() {
    check_mixed("\tauja", &["both", "money", "odd"]);
}

#[test]
fn rejecting_a_replacement_rejects_all_that_have_it() {
    check_mixed("\tr", &["range"]);
}

/// Reviews a branch that has deleted one snapshot and renamed two. Returns the screen and the
/// closing words.
fn review_of_a_branch(typed: &str) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(format!("src/snapshots/{name}.snap"));
    for name in ["a", "b", "gone"] {
        write_file(&path(name), snapshot_file(name).as_bytes()).unwrap();
    }
    for line in ["init -q", "add .", "commit -q --no-gpg-sign -m base"] {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
        git.args(line.split(' ')).current_dir(folder.path());
        assert!(git.status().unwrap().success());
    }
    fs::rename(path("a"), path("x")).unwrap();
    fs::rename(path("b"), path("y")).unwrap();
    fs::remove_file(path("gone")).unwrap();

    let workspace = create_project(folder.path(), &[]);
    let console = Console::default();
    let snapshots = Snapshots::open(&workspace, &console).unwrap();
    let only_selected_packages = false;
    let changed = snapshots.since("HEAD", only_selected_packages).unwrap();
    let mut review = Review::new(&snapshots, changed.snapshots);
    let screen = press_keys(&mut review, typed, USUAL_SIZE);
    (screen, review.closing_words())
}

#[test]
fn a_renamed_or_deleted_snapshot_is_titled_so() {
    for (typed, title) in [("", "─ renamed ╮"), ("jj", "─ deleted ╮")] {
        let (screen, _) = review_of_a_branch(typed);
        assert!(screen.contains(title), "{screen}");
    }
}

#[test]
fn renames_are_one_group_and_the_rest_of_a_branch_is_not_called_pending() {
    let (_, words) = review_of_a_branch("g");
    assert_eq!(words, "2 accepted, 0 rejected, 1 left as they are");
}
