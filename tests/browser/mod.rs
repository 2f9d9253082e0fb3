//! The HTML report, opened from a file in a real browser and used with real keys and clicks.

mod chromedriver;
mod file_page;
mod lists;
mod reports;
mod snapshot_page;
mod tab;
