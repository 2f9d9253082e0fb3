use crate::snapshots::changed_receipts;
use crate::support::{Project, installed, is_running, wait_until};

/// A tmux server of the test's own.
struct Terminal<'a>(&'a Project);

impl Terminal<'_> {
    fn tmux(&self, args: &str) -> String {
        self.0
            .run(&format!("tmux -u -f /dev/null -S target/tmux {args}"))
            .stdout
    }

    fn shows(&self, text: &str) {
        wait_until(text, || self.tmux("capture-pane -p").contains(text));
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux("kill-server");
    }
}

#[test]
fn a_review_in_a_real_terminal_saves_each_decision_and_restores_the_screen() {
    let Some(_) = installed(&["tmux"]) else {
        return;
    };
    let project = changed_receipts();
    project.snap("").exits(1);
    let terminal = Terminal(&project);
    terminal
        .tmux("new-session -d -x 80 -y 24 sh -c 'echo before; cargo-snap review; echo exit $?; stty -a; sleep 600'");
    terminal.shows("accept group (3)");
    terminal.tmux("resize-window -x 140 -y 30");
    terminal.shows("A accept all");
    project.edit(
        "src/lib.rs",
        "//! Prints",
        "// Saved during the review.\n//! Prints",
    );
    terminal.tmux("send-keys g");
    terminal.shows("All done");
    assert!(
        project.read("src/lib.rs").starts_with("// Saved")
            && project.read("src/lib.rs").contains("@\"0.05 GBP\"")
    );
    terminal.tmux("send-keys q");
    terminal.shows("before\n3 accepted, 0 rejected, 0 still pending\nexit 0");
    terminal.shows(" icanon ");
}

#[test]
fn a_review_ends_when_its_terminal_is_closed() {
    let Some(_) = installed(&["tmux"]) else {
        return;
    };
    let project = Project::new("");
    project.write(
        "src/snapshots/a.snap.new",
        "---\nsource: src/lib.rs\n---\nnew\n",
    );
    project.write("target/pid", "");
    let terminal = Terminal(&project);
    terminal.tmux("new-session -d sh -c 'echo $$ > target/pid; exec cargo-snap review'");
    terminal.shows("1 to review");
    drop(terminal);
    wait_until("the review has ended", || {
        !is_running(project.read("target/pid").trim())
    });
}
