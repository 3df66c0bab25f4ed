//! `xesync check litmus/` through Level Zero, with sound fences and with dropped ones.

#![cfg(feature = "cli")]

use std::process::{Command, Output};

use serde_json::Value;

const NAME: &str = "litmus/sb-global-device";

/// Runs the test until its status is `wanted`: a busy machine can keep two threads apart for long.
fn check_until(wanted: &str, fault: Option<&str>) -> (Output, Value) {
    for seed in 0..100 {
        let output = Command::new(env!("CARGO_BIN_EXE_xesync"))
            .env("XESYNC_CONFIG", "off")
            .args(["check", NAME, "--device", "level_zero", "--format", "json"])
            .args(["--seed", &seed.to_string()])
            .envs(xesync_ze_test_driver::environment())
            .env_remove("ZE_TEST_DRIVER_FAULT")
            .envs(fault.map(|fault| ("ZE_TEST_DRIVER_FAULT", fault)))
            .output()
            .unwrap();
        let report: Value = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
        let result = &report["results"][0];
        if result["status"] == wanted {
            return (output, result.clone());
        }
        // If the threads hardly ever meet, a control may be seen once and the broken test never.
        let may_retry = result["status"] == "unproven" || result["status"] == "pass";
        assert!(may_retry, "{report:#}");
    }
    panic!("{NAME} was never {wanted}");
}

#[test]
fn sound_fences_pass_with_their_evidence() {
    let (output, result) = check_until("pass", None);
    assert_eq!(output.status.code(), Some(0), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(result["observed"], 0);
    assert_eq!(result["evidence"], "reordering");
    let controls = result["controls"].as_array().unwrap();
    let names: Vec<&Value> = controls.iter().map(|control| &control["name"]).collect();
    assert_eq!(names, ["no-fence", "group-fence"]);
    let seen: u64 = controls.iter().map(|control| control["observed"].as_u64().unwrap()).sum();
    assert!(seen > 0 && result["control_observed"] == seen, "{result:#}");
}

#[test]
fn dropped_fences_exit_with_1_and_name_the_test() {
    let (output, result) = check_until("fail", Some("drop-fences"));
    let log = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{log}");
    assert!(log.contains(&format!("failed: {NAME}")), "{log}");
    let reason = format!("forbidden outcome r0=0 r1=0 in {} of", result["observed"]);
    assert!(result["reason"].as_str().unwrap().starts_with(&reason), "{result:#}");
}
