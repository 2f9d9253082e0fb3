//! Starts ChromeDriver with a headless browser, and sends it WebDriver commands.
//!
//! The crates that wrap these few commands each take longer to compile than these tests take to run.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use minreq::{Method, Request};
use serde_json::{Value, json};
use tempfile::TempDir;

/// ChromeDriver prints this, and then the port that it chose.
const STARTED: &str = "started successfully on port ";

/// The limit only keeps a fault from hanging the run, so it is generous.
const TIMEOUT_SECONDS: u64 = 120;

const BROWSER_FLAGS: [&str; 7] = [
    "--headless",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-smooth-scrolling",
    // Chromium refuses to start its sandbox as root.
    "--no-sandbox",
    // The browser has no business on the network.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
];

/// A running browser, which ends when this is dropped.
pub(super) struct Chromedriver {
    process: Child,
    /// The address that commands go to.
    address: String,
    _tmpdir: TempDir,
}

impl Chromedriver {
    pub(super) fn start() -> Self {
        let tmpdir = tempfile::tempdir().unwrap();
        let mut process = Command::new("chromedriver")
            .arg("--port=0")
            .env("TMPDIR", tmpdir.path())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let port = read_port(&mut process);
        let mut driver = Self {
            process,
            address: format!("http://127.0.0.1:{port}/session"),
            _tmpdir: tmpdir,
        };
        let wanted = json!({
            "goog:chromeOptions": { "args": BROWSER_FLAGS },
            "goog:loggingPrefs": { "browser": "SEVERE" },
        });
        let session = driver.post("", json!({ "capabilities": { "alwaysMatch": wanted } }));
        driver.address += &format!("/{}", session["sessionId"].as_str().unwrap());
        driver
    }

    #[track_caller]
    pub(super) fn post(&self, command: &str, arguments: Value) -> Value {
        let request = self.request(Method::Post, command);
        let response = request.with_body(arguments.to_string()).send().unwrap();
        let mut answer: Value = serde_json::from_slice(response.as_bytes()).unwrap();
        let message = &answer["value"]["message"];
        assert_eq!(response.status_code, 200, "{command}: {message}");
        answer["value"].take()
    }

    fn request(&self, method: Method, command: &str) -> Request {
        Request::new(method, format!("{}{command}", self.address)).with_timeout(TIMEOUT_SECONDS)
    }
}

impl Drop for Chromedriver {
    fn drop(&mut self) {
        // The end of the session closes the browser.
        _ = self.request(Method::Delete, "").send();
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn read_port(process: &mut Child) -> u16 {
    for line in BufReader::new(process.stdout.as_mut().unwrap()).lines() {
        if let Some((_, port)) = line.unwrap().split_once(STARTED) {
            return port.trim_end_matches('.').parse().unwrap();
        }
    }
    panic!("chromedriver ended before it named its port");
}
