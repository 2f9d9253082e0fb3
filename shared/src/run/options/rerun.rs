//! Turns options back into flags, for the shell line that runs a failed test again.

use serde_json::Value;

use super::harness_options::HarnessOptions;
use super::values::Isolate;

/// The options that are about a whole run, and have no bearing on the verdict of one test.
const WHOLE_RUN_KEYS: [&str; 7] = [
    "harness",
    "partition",
    "reporter",
    "retries",
    "fail-fast",
    "stop-on-blocked",
    "live-output",
];

/// The flags that judge one test as `options` do.
pub(super) fn rerun_flags(options: &HarnessOptions) -> Vec<String> {
    let mut options = options.clone();
    // A process for each binary is the default, and needs no flag.
    if options.isolate == Some(Isolate::Binary) {
        options.isolate = None;
    }
    let mut flags = Vec::new();
    if let Ok(Value::Object(keys)) = serde_json::to_value(options) {
        for (key, value) in &keys {
            if !WHOLE_RUN_KEYS.contains(&key.as_str()) {
                push_flags(&mut flags, key, value);
            }
        }
    }
    flags
}

fn push_flags(flags: &mut Vec<String>, key: &str, value: &Value) {
    match value {
        Value::Bool(true) => flags.push(format!("--{key}")),
        Value::Number(number) => flags.push(format!("--{key}={number}")),
        Value::String(text) => flags.push(format!("--{key}={text}")),
        Value::Array(items) => {
            for item in items {
                push_flags(flags, key, item);
            }
        }
        Value::Bool(false) | Value::Null | Value::Object(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(keys: Value, expected: &str) {
        let options = serde_json::from_value(keys).unwrap();
        assert_eq!(rerun_flags(&options).join(" "), expected);
    }

    #[test]
    fn an_option_becomes_its_flag_as_it_was_written() {
        check(json!({ "timeout": "90s" }), "--timeout=90s");
        check(json!({ "max-steps": 5 }), "--max-steps=5");
        check(json!({ "effects": true }), "--effects");
        check(json!({ "isolate": "test" }), "--isolate=test");
        check(
            json!({ "assertion": ["a", "b"] }),
            "--assertion=a --assertion=b",
        );
    }

    #[test]
    fn a_default_needs_no_flag() {
        check(json!({ "isolate": "binary", "effects": false }), "");
    }

    #[test]
    fn options_of_a_whole_run_are_left_out() {
        check(
            json!({ "retries": 2, "reporter": "dot", "partition": "1/2" }),
            "",
        );
    }
}
