use covsnap::CargoOptions;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;

use super::*;

/// Each one's name, old text and new text.
const PENDING: [(&str, Option<&str>, &str); 4] = [
    (
        "breakfast",
        Some("Bread 3.20 EUR\nJam 4.10 EUR"),
        "Bread 3.20 GBP\nJam 4.10 GBP",
    ),
    ("hidden", Some("a\nb\nend"), "a \nb\x1b[2J\nend"),
    ("kettle", Some("Kettle 30.00 EUR"), "Kettle 30.00 GBP"),
    ("welcome", None, "Hello"),
];

/// The screen after some keys, and what is then still pending on disk.
fn after(keys: &str, (width, height): (u16, u16)) -> (String, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    let write = |path: &str, text: &str| {
        covsnap::write_file(&folder.path().join(path), text.as_bytes()).unwrap()
    };
    write(
        "Cargo.toml",
        "[package]\nname = 'demo'\nedition = '2021'\n[workspace]\n",
    );
    write(
        "src/lib.rs",
        "#[test]\nfn prints() {\n    assert_snapshot!(receipt());\n}\n",
    );
    for (name, old, new) in PENDING {
        let file = |body| format!("---\nsource: src/lib.rs\nassertion_line: 3\n---\n{body}\n");
        old.into_iter()
            .for_each(|old| write(&format!("src/snapshots/{name}.snap"), &file(old)));
        write(&format!("src/snapshots/{name}.snap.new"), &file(new));
    }
    let mut options = CargoOptions::default();
    (options.manifest_path, options.target_dir) = (
        Some(folder.path().join("Cargo.toml")),
        Some(folder.path().join("target")),
    );
    let (workspace, console) = (Workspace::load(&options).unwrap(), Console::default());
    let snapshots = Snapshots::open(&workspace, &console).unwrap();
    let mut review = Review::new(&snapshots, snapshots.pending(false).snapshots);
    let (mut terminal, mut screen) = (
        Terminal::new(TestBackend::new(width, height)).unwrap(),
        Screen::new(theme::Theme::new(true)),
    );
    for key in keys
        .chars()
        .map(|key| {
            if key == '\n' {
                KeyCode::Enter
            } else {
                KeyCode::Char(key)
            }
        })
        .chain([KeyCode::Null])
    {
        terminal
            .draw(|frame| screen.draw(frame, &mut review))
            .unwrap();
        keys::press(&mut review, key.into());
    }
    (
        terminal.backend().to_string(),
        snapshots
            .pending(false)
            .snapshots
            .into_iter()
            .map(|snapshot| snapshot.name)
            .collect(),
    )
}

#[test]
fn screens() {
    let cases = [
        ("opening", ""),
        ("invisible", "jj"),
        ("side_by_side", "v"),
        ("group_accepted", "g"),
        ("search", "/hello"),
        ("help", "?"),
    ];
    for (name, keys) in cases {
        insta::assert_snapshot!(name, after(keys, (80, 24)).0);
    }
}

#[test]
fn each_decision_is_on_disk_at_once_and_can_be_undone() {
    let cases: [(&str, &[&str]); 6] = [
        ("g", &["hidden", "welcome"]),
        ("sg", &["breakfast", "hidden", "welcome"]),
        ("asR", &["kettle"]),
        ("gru", &["hidden", "welcome"]),
        ("/gbp\nA", &["hidden", "welcome"]),
        ("Auu", &["breakfast", "hidden", "kettle", "welcome"]),
    ];
    for (keys, pending) in cases {
        assert_eq!(after(keys, (80, 24)).1, pending, "{keys}");
    }
}

#[test]
fn a_screen_of_any_size_can_be_worked_in() {
    for size in [(1, 1), (12, 4), (59, 8), (300, 90)] {
        assert_eq!(after("v Jbeu?xa", size).1.len(), 3);
    }
}
