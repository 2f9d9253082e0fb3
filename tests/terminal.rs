//! The full-screen review, in a real terminal.

use crate::support::{
    Project, branch_with_one_change, installed, is_running, pending_receipts, wait_until,
};

/// A tmux server that belongs to one test, and ends with it.
struct Terminal<'a> {
    project: &'a Project,
}

impl<'a> Terminal<'a> {
    /// Runs a shell script in a new terminal of 80 by 24 characters.
    fn open(project: &'a Project, script: &str) -> Self {
        // The server's socket goes in `target`, which must exist.
        project.write("target/.keep", "");
        let terminal = Self { project };
        terminal.tmux(&format!("new-session -d -x 80 -y 24 sh -c '{script}'"));
        terminal
    }

    /// Opens a review of [`pending_receipts`]. The shell prints the exit code and the terminal's modes after it.
    fn review(project: &'a Project) -> Self {
        let script = "echo before; cargo-snap review; echo exit $?; stty -a; sleep 600";
        let terminal = Self::open(project, script);
        terminal.shows("accept group (3)");
        terminal
    }

    fn press(&self, key: char) {
        self.tmux(&format!("send-keys {key}"));
    }

    /// Waits until this text is on the screen.
    fn shows(&self, text: &str) {
        wait_until(text, || self.tmux("capture-pane -p").contains(text));
    }

    fn tmux(&self, args: &str) -> String {
        self.project
            .run(&format!("tmux -u -f /dev/null -S target/tmux {args}"))
            .stdout
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux("kill-server");
    }
}

fn tmux_is_missing() -> bool {
    installed(&["tmux"]).is_none()
}

#[test]
fn a_review_of_a_branch_restores_only_what_is_rejected() {
    if tmux_is_missing() {
        return;
    }
    let project = branch_with_one_change();
    let terminal = Terminal::open(&project, "cargo-snap review --since main; sleep 600");
    terminal.shows("4 to review");
    for key in "rurAq".chars() {
        terminal.press(key);
    }
    terminal.shows("3 accepted, 1 rejected");
    assert!(project.read("src/lib.rs").contains("colour"));
    assert!(project.read("src/snapshots/a.snap").contains("hue"));
}

#[test]
fn a_wider_terminal_shows_more_keys() {
    if tmux_is_missing() {
        return;
    }
    let project = pending_receipts();
    let terminal = Terminal::review(&project);
    terminal.tmux("resize-window -x 140 -y 30");
    terminal.shows("A accept all");
}

#[test]
fn a_decision_is_saved_at_once_and_keeps_an_edit_made_during_the_review() {
    if tmux_is_missing() {
        return;
    }
    let project = pending_receipts();
    let terminal = Terminal::review(&project);
    project.edit(
        "src/lib.rs",
        "//! Prints",
        "// Saved during the review.\n//! Prints",
    );
    terminal.press('g');
    terminal.shows("All done");
    let source = project.read("src/lib.rs");
    assert!(source.starts_with("// Saved"));
    assert!(source.contains("@\"0.05 GBP\""));
}

#[test]
fn an_editor_gets_the_assertion_and_the_keys() {
    if tmux_is_missing() {
        return;
    }
    let project = Project::new("");
    project.write(
        "src/snapshots/a.snap.new",
        "---\nsource: src/lib.rs\nassertion_line: 7\n---\nnew\n",
    );
    project.write_script(
        "editor",
        "#!/bin/sh\necho editing $1\nread keys\necho $keys > $2\n",
    );
    let terminal = Terminal::open(&project, "VISUAL=./editor cargo-snap review");
    terminal.shows("1 to review");
    terminal.press('o');
    terminal.shows("editing +7");
    terminal.tmux("send-keys arq Enter");
    terminal.shows("1 to review");
    assert_eq!(project.read("src/lib.rs"), "arq\n");
}

#[test]
fn quitting_a_review_restores_the_terminal() {
    if tmux_is_missing() {
        return;
    }
    let project = pending_receipts();
    let terminal = Terminal::review(&project);
    terminal.press('g');
    terminal.shows("All done");
    terminal.press('q');
    terminal.shows("before\n3 accepted, 0 rejected, 0 still pending\nexit 0");
    // In raw mode, `stty` would print `-icanon`.
    terminal.shows(" icanon ");
}

#[test]
fn a_review_ends_when_its_terminal_is_closed() {
    if tmux_is_missing() {
        return;
    }
    let project = Project::new("");
    project.write(
        "src/snapshots/a.snap.new",
        "---\nsource: src/lib.rs\n---\nnew\n",
    );
    let terminal = Terminal::open(&project, "echo $$ > target/pid; exec cargo-snap review");
    terminal.shows("1 to review");
    drop(terminal);
    wait_until("the review has ended", || {
        !is_running(project.read("target/pid").trim())
    });
}
