//! The sweep, through the command. Each run is a process, so `check` takes only some of the calls.

use std::process::Command;

use serde_json::Value;

const NOT_REACHED: &str = "the fault was not reached";

struct Run {
    code: Option<i32>,
    json: Option<Value>,
    log: String,
}

fn xesync(arguments: &str, cards: &str, fault: &str) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xesync"));
    command.envs(xesync_ze_test_driver::environment()).env_remove("ZE_TEST_DRIVER_LEAKS");
    command.env("ZE_TEST_DRIVER_CARD", cards).env("ZE_TEST_DRIVER_FAULT", fault);
    command.env("XESYNC_CONFIG", "off").env("XESYNC_DEVICE", "level_zero");
    let output = command.args(arguments.split(' ')).args(["--format", "json"]).output().unwrap();
    let log = format!("{fault}:\n{}", String::from_utf8_lossy(&output.stderr));
    Run { code: output.status.code(), json: serde_json::from_slice(&output.stdout).ok(), log }
}

#[test]
fn a_card_that_fails_a_query_leaves_the_other_in_the_list() {
    // The first two calls ask for the driver's list of cards.
    for call in 3.. {
        let run = xesync("devices", "a770,max1550", &format!("out-of-memory@{call}"));
        assert_eq!(run.code, Some(0), "{}", run.log);
        if run.log.contains(NOT_REACHED) {
            assert!(call > 10);
            return;
        }
        assert!(run.log.contains("a Level Zero device was left out: ze"), "{}", run.log);
    }
}

fn sweep(kind: &str, message: &str, options: &str) {
    let tests = "litmus/sb-global-device fill/u8 fill/u32 fill/8-byte";
    let arguments = format!("check {tests} --duration 0.01{options}");
    let (mut call, mut results_saved) = (1, 0);
    loop {
        let Run { code, json, log } = xesync(&arguments, "a770", &format!("{kind}@{call}"));
        match (code, json) {
            // It was retried, or came when there was nothing left to do.
            (Some(0), Some(json)) => assert_eq!(json["results"][3]["status"], "pass", "{log}"),
            (Some(3), json) => {
                assert!(log.lines().any(|line| line.contains(message)), "{log}");
                let finished = log.lines().filter(|line| line.starts_with('[')).count();
                let saved = json.map_or(0, |json| json["results"].as_array().unwrap().len());
                assert_eq!(saved, finished, "{log}");
                results_saved += saved;
            }
            _ => panic!("exit code {code:?} after {log}"),
        }
        if log.contains(NOT_REACHED) {
            break;
        }
        call += 1 + call / 2;
    }
    // Few calls are submissions, and most of those that fail are made again.
    assert!(
        results_saved > 0 || kind == "failed-submission",
        "{kind} never struck after the first test"
    );
}

#[test]
fn out_of_memory() {
    sweep("out-of-memory", "out of memory", "");
}

#[test]
fn device_lost() {
    sweep("device-lost", "the device was lost", "");
}

#[test]
fn build_failure() {
    sweep("build-failure", "cannot build", " bounds/");
}

#[test]
fn failed_submission() {
    sweep("failed-submission", "out of memory", "");
}

#[test]
fn hang() {
    sweep("hang", "did not finish within 1s", " --timeout 1");
}
