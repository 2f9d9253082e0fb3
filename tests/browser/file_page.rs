//! The page of one file.

use super::reports::page;
use super::tab::{DESKTOP, DOWN, ENTER, ESCAPE, PHONE, TAB, browse};

const SMALL_ORDER: &str = "shop::till a_small_order_pays_for_shipping";

#[test]
fn a_line_that_ran_in_part_says_which_condition_and_code_were_missed() {
    browse(DESKTOP, |tab| {
        tab.open(&page("shipping", ""));
        tab.shows(
            "#L4 small",
            &["FREE_FROM <= total was never true", "0 did not run"],
        );
        tab.shows("#L4 mark", &["0"]);
        tab.shows("#L5 u, #L5 small", &["abroad", "abroad was never true"]);
    });
}

#[test]
fn the_steps_count_the_same_missed_lines_as_the_figures() {
    browse(DESKTOP, |tab| {
        tab.open(&page("shipping", ""));
        tab.has("one('.figures > span').title", "6 of 10");
        tab.shows(
            "#position",
            &["4 lines missed and 2 partly run, in 2 places"],
        );
        tab.click("#next");
        // The button has kept the focus.
        tab.press(ENTER);
        tab.shows(
            "#position",
            &["4 lines missed and 2 partly run: place 2 of 2"],
        );
        tab.has("location.hash", "#L11");
    });
}

#[test]
fn next_goes_on_from_where_the_reader_has_scrolled() {
    browse(DESKTOP, |tab| {
        tab.open(&page("rates", ""));
        tab.press("n");
        tab.has_in_view("#L101.here");
        tab.turn_wheel(3000);
        tab.has_in_view("#L250");
        tab.press("n");
        tab.has_in_view("#L303.here");
        tab.turn_wheel(-3000);
        tab.has_in_view("#L150");
        tab.press("p");
        tab.has_in_view("#L101.here");
    });
}

#[test]
fn on_a_phone_nothing_covers_a_linked_line_or_the_steps() {
    browse(PHONE, |tab| {
        tab.open(&page("rates", "#L202"));
        tab.has_in_view("#L202.here");
        tab.has_in_view("#next");
        tab.click("#next");
        tab.has_in_view("#L303.here");
        tab.has("document.documentElement.scrollWidth", PHONE.width);
    });
}

#[test]
fn on_a_phone_a_count_opens_the_tests_of_its_line() {
    browse(PHONE, |tab| {
        tab.open(&page("shipping", ""));
        tab.click("#L4 button");
        tab.shows(".tests a", &[SMALL_ORDER]);
        tab.click(".tests a");
        tab.shows("#test-name", &[SMALL_ORDER]);
        tab.has_in_view("#L4.ran.here");
    });
}

#[test]
fn only_changes_is_not_remembered_for_a_page_that_is_opened_later() {
    browse(DESKTOP, |tab| {
        tab.open(&page("shipping", ""));
        tab.press("c");
        tab.shows("#L12 > a", &[]);
        tab.open(&page("shipping", ""));
        tab.shows("#L12 > a", &["12"]);
    });
}

#[test]
fn only_changes_hides_neither_a_linked_line_nor_an_unchanged_file() {
    browse(DESKTOP, |tab| {
        tab.open(&page("shipping", "?changed=1#L13"));
        tab.has_in_view("#L13.here");
        tab.open(&page("basket", "?changed=1"));
        tab.has_in_view("#L1");
    });
}

#[test]
fn a_fold_opens_on_a_click() {
    browse(DESKTOP, |tab| {
        tab.open(&page("shipping", "?changed=1"));
        tab.shows("#L12 > a", &[]);
        tab.click(".fold");
        tab.has_in_view("#L12");
    });
}

#[test]
fn copying_takes_only_the_code_with_its_blank_lines() {
    browse(DESKTOP, |tab| {
        tab.open(&page("shipping", ""));
        tab.drag("#L8 > code", "#L12 > code");
        tab.copy_and_paste();
        let code =
            "    home\n}\n\npub fn days(abroad: bool) -> u32 {\n    if abroad { 7 } else { 2 }";
        tab.has("one('textarea').value", code);
    });
}

#[test]
fn only_the_current_line_is_a_tab_stop_and_the_arrows_move_it() {
    browse(DESKTOP, |tab| {
        tab.open(&page("shipping", ""));
        tab.click("#L3 > a");
        tab.has_focus_on("#L3 > a");
        tab.press(&[DOWN, TAB, ENTER].concat());
        tab.shows("#L4 .tests a", &[SMALL_ORDER]);
        tab.press(&[ESCAPE, TAB].concat());
        tab.shows(".tests", &[]);
        tab.has("one('#source').contains(document.activeElement)", false);
    });
}
