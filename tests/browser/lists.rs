//! The index, and the lists behind its tabs.

use super::reports::index;
use super::tab::{DESKTOP, ENTER, NARROW_WINDOW, PHONE, TAB, browse};
use crate::support::Project;

const FILES: &str = "tbody a";

#[test]
fn the_filter_takes_keys_and_lets_tab_out() {
    browse(DESKTOP, |tab| {
        tab.open(&index());
        // Outside the box, `c` and `t` are commands.
        tab.press("/discount");
        tab.shows(FILES, &["discount.rs"]);
        tab.press(TAB);
        tab.has_focus_on("#incomplete");
        tab.press(&format!("/ship{ENTER}"));
        tab.shows("h1", &["src/shipping.rs"]);
    });
}

#[test]
fn the_filter_finds_a_file_in_a_closed_folder() {
    browse(DESKTOP, |tab| {
        tab.open(&index());
        tab.click(".folder button");
        tab.shows(FILES, &[]);
        tab.click("#filter");
        tab.press("rates");
        tab.shows(FILES, &["rates.rs"]);
    });
}

#[test]
fn a_folder_keeps_the_focus_after_a_click() {
    browse(DESKTOP, |tab| {
        tab.open(&index());
        tab.click(".folder button");
        tab.shows(".folder button", &["src/"]);
        tab.press(ENTER);
        tab.shows(".folder button", &["src/", "tax/"]);
    });
}

#[test]
fn after_back_the_controls_the_table_and_the_theme_agree() {
    let background = "getComputedStyle(document.body).backgroundColor";
    let worst_first = ["src/shipping.rs", "src/discount.rs"];
    browse(DESKTOP, |tab| {
        tab.open(&index());
        tab.click("#flat");
        tab.click("th:nth-child(2)");
        tab.press("/i");
        tab.shows(FILES, &worst_first);
        let first_theme = tab.read(background);

        tab.click_link("shipping.rs");
        tab.click("#changed");
        tab.click("#theme");
        let second_theme = tab.read(background);
        assert_ne!(first_theme, second_theme);

        tab.back();
        tab.shows(FILES, &worst_first);
        tab.has("all(':checked').map(it => it.id)", ["flat"]);
        tab.has("one('#filter').value", "i");
        tab.shows("th[aria-sort=descending]", &["Missed"]);
        tab.has(background, second_theme);
    });
}

#[test]
fn only_changes_follows_the_reader_from_the_index_to_a_file() {
    browse(DESKTOP, |tab| {
        tab.open(&index());
        tab.press("c");
        tab.shows(FILES, &["discount.rs", "shipping.rs"]);
        tab.click_link("shipping.rs");
        tab.shows(".fold", &["Show 4 lines"]);
        tab.press("[");
        tab.shows("h1", &["src/discount.rs"]);
        tab.has("one('#changed').checked", true);
    });
}

#[test]
fn the_index_fits_a_narrow_window_and_a_phone() {
    browse(DESKTOP, |tab| {
        for screen in [NARROW_WINDOW, PHONE] {
            tab.resize(screen);
            tab.open(&index());
            let too_wide = format!("document.documentElement.scrollWidth > {}", screen.width);
            tab.has(&too_wide, false);
            let broken_names = "all('tbody a').filter(it => it.getClientRects().length > 1).length";
            tab.has(broken_names, 0);
        }
        tab.click_link("rates.rs");
        tab.shows("h1", &["src/tax/rates.rs"]);
    });
}

#[test]
fn the_functions_that_were_never_called_are_listed_and_linked() {
    browse(DESKTOP, |tab| {
        tab.open(&index());
        tab.click_link("Never called");
        tab.shows("tbody a", &["days", "low", "middle", "high"]);
        tab.click("#partly");
        tab.press("/shipping");
        tab.shows(
            "tbody tr",
            &[
                "days src/shipping.rs:11 3 3",
                "cost ran in part src/shipping.rs:3 1 7",
            ],
        );
        tab.click_link("days");
        tab.shows("#L11.here small", &["never called"]);
    });
}

#[test]
fn a_file_that_was_never_compiled_is_listed_and_has_a_page_with_the_reason() {
    let reason = "the file was never compiled, because its mod needs cfg(target_os = \"none\")";
    browse(DESKTOP, |tab| {
        tab.open(&index());
        tab.shows("[data-text$='export.rs'] .tag", &["1 line not measured"]);
        tab.click_link("Not measured");
        tab.shows("tbody tr", &[&format!("src/tax/export.rs:1 {reason} 1")]);
        tab.click_link("export.rs");
        tab.shows(
            "#L1 i, #L1 small",
            &["?", &format!("not measured: {reason}")],
        );
        // The file's text holds a script that would change this.
        tab.has("document.title", "src/tax/export.rs not measured");
    });
}

#[test]
fn a_test_leads_to_its_files_and_to_the_lines_that_it_ran() {
    browse(DESKTOP, |tab| {
        tab.open(&index());
        tab.click_link("Tests");
        tab.click_link("a_small_order");
        tab.shows("tbody tr", &["src/shipping.rs 6 6"]);
        tab.click_link("shipping.rs");
        tab.shows(".ran > a", &["3", "4", "5", "7", "8", "9"]);
        tab.shows("#position", &["It ran 6 lines here: place 1 of 2"]);
    });
}

#[test]
fn lost_and_gained_lines_are_listed_and_marked_with_the_test_that_is_gone() {
    let tests = "was run by shop::till abroad_costs_more (not in this run)";
    browse(DESKTOP, |tab| {
        tab.open(&index());
        tab.shows(".tag.lost, .tag.gained", &["2 gained", "1 lost"]);
        tab.click_link("Lost and gained");
        let places = [
            "src/shipping.rs:6",
            "src/discount.rs:12",
            "src/discount.rs:23",
        ];
        tab.shows(FILES, &places);
        tab.press("/abroad");
        tab.shows("tbody div", &["return home + 900;", tests]);
        tab.press(ENTER);
        tab.shows("#L6.lost.here small", &[&format!("lost: {tests}")]);
        tab.press("[");
        tab.shows(".gained > a", &["12", "23"]);
    });
}

#[test]
fn a_long_list_is_drawn_in_parts_but_filtered_whole() {
    browse(DESKTOP, |tab| {
        let project = Project::new("");
        let record = |number| {
            format!(
                "SF:src/d{}/f{number}.rs\nDA:1,1\nend_of_record\n",
                number % 2
            )
        };
        project.write("run.info", (0..400).map(record).collect::<String>());
        project.cov("report run.info --html=out").exits(0);

        tab.open(&project.root.join("out/index.html"));
        tab.shows("tbody :is(a, button)", &["src/", "d0/", "d1/"]);
        tab.click("#flat");
        tab.has("all('tbody tr').length", 300);
        tab.click("#more");
        tab.has("all('tbody tr').length", 400);
        tab.press("/f399");
        tab.shows(FILES, &["src/d1/f399.rs"]);
    });
}
