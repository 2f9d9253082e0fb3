//! A page in the browser. Input comes from its keyboard and mouse; scripts only look at the result.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::chromedriver::Chromedriver;
use crate::support::installed;

// WebDriver's codes for the keys that have no character.
pub(super) const TAB: &str = "\u{e004}";
pub(super) const ENTER: &str = "\u{e007}";
pub(super) const ESCAPE: &str = "\u{e00c}";
pub(super) const DOWN: &str = "\u{e015}";
const CONTROL: &str = "\u{e009}";

/// WebDriver gives an element as an object with this one key.
const ELEMENT_KEY: &str = "element-6066-11e4-a52e-4f735466cecf";

/// The deadline only keeps a fault from hanging the run.
const DEADLINE: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub(super) struct Screen {
    pub(super) width: u32,
    height: u32,
    is_mobile: bool,
}

pub(super) const DESKTOP: Screen = Screen {
    width: 1280,
    height: 720,
    is_mobile: false,
};
pub(super) const NARROW_WINDOW: Screen = Screen {
    width: 800,
    height: 720,
    is_mobile: false,
};
pub(super) const PHONE: Screen = Screen {
    width: 360,
    height: 640,
    is_mobile: true,
};

/// Runs `steps` in the browser, unless there is none. A page's script must not fail meanwhile.
pub(super) fn browse(screen: Screen, steps: impl FnOnce(&Tab<'_>)) {
    if installed(&["chromedriver"]).is_none() {
        return;
    }
    let shared = shared_browser();
    let driver = shared.lock().unwrap_or_else(PoisonError::into_inner);
    let tab = Tab { driver: &driver };
    tab.go_to("about:blank");
    tab.resize(screen);
    // This drops the errors of a test that failed before.
    tab.take_errors();
    steps(&tab);
    assert_eq!(tab.take_errors(), json!([]));
}

/// Tests take turns at one browser, which lasts as long as any of them has it or waits for it.
fn shared_browser() -> Arc<Mutex<Chromedriver>> {
    static RUNNING: Mutex<Weak<Mutex<Chromedriver>>> = Mutex::new(Weak::new());
    let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(browser) = running.upgrade() {
        return browser;
    }
    let browser = Arc::new(Mutex::new(Chromedriver::start()));
    *running = Arc::downgrade(&browser);
    browser
}

pub(super) struct Tab<'a> {
    driver: &'a Chromedriver,
}

/// What a reader does.
impl Tab<'_> {
    pub(super) fn resize(&self, screen: Screen) {
        let metrics = json!({
            "width": screen.width,
            "height": screen.height,
            "mobile": screen.is_mobile,
            "deviceScaleFactor": 1,
        });
        let command = json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": metrics });
        self.driver.post("/goog/cdp/execute", command);
    }

    /// Opens a file. Its name may be followed by a query and an anchor.
    pub(super) fn open(&self, path: &Path) {
        self.go_to(&format!("file://{}", path.display()));
    }

    fn go_to(&self, url: &str) {
        self.driver.post("/url", json!({ "url": url }));
    }

    pub(super) fn back(&self) {
        self.driver.post("/back", json!({}));
    }

    /// Clicks the middle of an element. It fails if something else lies over it.
    #[track_caller]
    pub(super) fn click(&self, selector: &str) {
        self.click_element(&self.find("css selector", selector));
    }

    #[track_caller]
    pub(super) fn click_link(&self, part_of_text: &str) {
        self.click_element(&self.find("partial link text", part_of_text));
    }

    #[track_caller]
    fn click_element(&self, element: &Value) {
        let id = element[ELEMENT_KEY].as_str().unwrap();
        self.driver.post(&format!("/element/{id}/click"), json!({}));
    }

    /// Presses each key in turn, wherever the focus is.
    pub(super) fn press(&self, keys: &str) {
        let mut actions = Vec::new();
        for key in keys.chars() {
            actions.push(json!({ "type": "keyDown", "value": key }));
            actions.push(json!({ "type": "keyUp", "value": key }));
        }
        self.act("key", json!(actions));
    }

    fn press_with_control(&self, key: &str) {
        let actions = json!([
            { "type": "keyDown", "value": CONTROL },
            { "type": "keyDown", "value": key },
            { "type": "keyUp", "value": key },
            { "type": "keyUp", "value": CONTROL },
        ]);
        self.act("key", actions);
    }

    pub(super) fn turn_wheel(&self, pixels: i32) {
        let turn = json!({ "type": "scroll", "x": 200, "y": 300, "deltaX": 0, "deltaY": pixels });
        self.act("wheel", json!([turn]));
    }

    /// Drags the mouse from the left edge of one element to the middle of another.
    #[track_caller]
    pub(super) fn drag(&self, from: &str, to: &str) {
        let width = self.read(&format!("one('{from}').clientWidth"));
        let left = 2 - width.as_i64().unwrap() / 2;
        let actions = json!([
            { "type": "pointerMove", "origin": self.find("css selector", from), "x": left, "y": 0 },
            { "type": "pointerDown", "button": 0 },
            { "type": "pointerMove", "origin": self.find("css selector", to), "x": 0, "y": 0 },
            { "type": "pointerUp", "button": 0 },
        ]);
        self.act("pointer", actions);
    }

    /// Copies the selection, and pastes it into a `textarea` on another page.
    pub(super) fn copy_and_paste(&self) {
        self.press_with_control("c");
        self.go_to("data:text/html,<textarea></textarea>");
        self.click("textarea");
        self.press_with_control("v");
    }

    fn act(&self, device: &str, actions: Value) {
        let input = json!({ "type": device, "id": device, "actions": actions });
        self.driver.post("/actions", json!({ "actions": [input] }));
    }

    #[track_caller]
    fn find(&self, using: &str, value: &str) -> Value {
        let query = json!({ "using": using, "value": value });
        self.driver.post("/element", query)
    }
}

/// What a reader sees. Each check waits for the page to come to that state.
impl Tab<'_> {
    /// Checks the text of each visible element that matches.
    #[track_caller]
    pub(super) fn shows(&self, selector: &str, expected: &[&str]) {
        let texts = format!(
            "all({}).filter(it => it.checkVisibility())
                .map(it => it.innerText.replace(/\\s+/g, ' ').trim())",
            json!(selector)
        );
        self.has(&texts, expected);
    }

    /// Checks that an element can be seen: it is in the window, and nothing lies over it.
    #[track_caller]
    pub(super) fn has_in_view(&self, selector: &str) {
        let is_on_top = format!(
            "(it => {{
                const box = it?.getBoundingClientRect();
                return !!it && [box.top + 3, box.bottom - 3]
                    .every(y => it.contains(document.elementFromPoint(box.left + box.width / 2, y)));
            }})(one('{selector}'))"
        );
        self.has(&is_on_top, true);
    }

    #[track_caller]
    pub(super) fn has_focus_on(&self, selector: &str) {
        self.has(
            &format!("document.activeElement === one('{selector}')"),
            true,
        );
    }

    /// Checks the value of a JavaScript expression.
    #[track_caller]
    pub(super) fn has(&self, expression: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        let began = Instant::now();
        let mut found = self.read(expression);
        while found != expected && began.elapsed() < DEADLINE {
            thread::sleep(POLL_INTERVAL);
            found = self.read(expression);
        }
        assert_eq!(found, expected, "{expression}");
    }

    /// Evaluates an expression, in which `one` and `all` find elements by a selector.
    #[track_caller]
    pub(super) fn read(&self, expression: &str) -> Value {
        let script = format!(
            "const one = (selector) => document.querySelector(selector);
            const all = (selector) => [...document.querySelectorAll(selector)];
            return {expression};"
        );
        let command = json!({ "script": script, "args": [] });
        self.driver.post("/execute/sync", command)
    }

    fn take_errors(&self) -> Value {
        self.driver.post("/se/log", json!({ "type": "browser" }))
    }
}
