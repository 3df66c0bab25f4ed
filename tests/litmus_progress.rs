//! A progress probe reports a finding, which is neither a pass nor a fault.

#![cfg(feature = "cli")]

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

/// What the command prints. It must exit with 0.
fn xesync(folder: &Path, arguments: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xesync"));
    command.args(arguments.split(' ')).current_dir(folder).env("XESYNC_CONFIG", "off");
    let output = command.output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_probe_that_starves_is_no_pass_and_raises_no_alarm() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| xesync(folder.path(), arguments);
    // The CPU runtime runs lanes in turn, so this probe always starves there.
    let saved = run("check litmus/progress-lane --device opencl:cpu --strict --format json");
    let mut report: Value = serde_json::from_str(&saved).unwrap();
    let result = &mut report["results"][0];
    assert_eq!(result["details"]["outcome"], "starves");
    assert_eq!((&result["status"], &result["finding"]), (&json!("unproven"), &json!(true)));

    fs::write(folder.path().join("new.json"), &saved).unwrap();
    let table = run("report new.json --strict");
    assert!(table.contains("0 pass, 0 unproven, 0 fail, 0 skipped, 1 finding"), "{table}");
    assert!(table.contains("starved in all 4 launches"), "{table}");
    let junit = run("report new.json --strict --format junit");
    assert!(junit.contains(r#"skipped="1" failures="0" errors="0""#), "{junit}");
    assert!(run("report new.json --format html").contains(r#"class="status finding""#));

    // Version 0.1.0 stored the same finding as a pass.
    result["status"] = json!("pass");
    result.as_object_mut().unwrap().remove("finding");
    fs::write(folder.path().join("old.json"), report.to_string()).unwrap();
    assert!(run("compare old.json new.json").contains("0 changed, 1 unchanged"));
}
