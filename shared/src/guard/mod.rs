//! What a test writes, runs and sends: recorded for `--effects`, and refused where a guard does not
//! allow it.
//!
//! `system::os` stops the test at each such call and describes it. All decisions are made here:
//!
//! - `check` gives each test process a `policy`, which receives its calls.
//! - `refusal` judges a call by the user's `rules`.
//! - `recorder` collects each `effect`, and `normalizer` makes its text the same on every run.

mod check;
mod effect;
#[cfg(any(test, fuzzing))]
mod fuzz;
mod http;
mod net_rule;
mod normalizer;
mod policy;
mod recorder;
mod refusal;
mod rules;

pub(crate) use check::{Guard, GuardConfig};
#[cfg(any(test, fuzzing))]
pub(crate) use fuzz::fuzz_http;
pub(crate) use net_rule::NetRule;
pub(crate) use rules::Rules;
