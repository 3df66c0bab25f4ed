//! `--shard` and `--all-devices`, and what `xesync report` makes of the parts.

use serde_json::{Value, json};

use crate::{Folder, Run};

/// Quick to compile and to run.
const QUICK: &str = "fill/u32";

impl Folder {
    /// Runs the command with the test driver as two cards.
    fn on_two_cards(&self, arguments: &str, fault: Option<&str>) -> Run {
        let mut command = self.command(arguments);
        command.envs(xesync_ze_test_driver::environment()).env("XESYNC_DEVICE", "level_zero:gpu");
        command.env("ZE_TEST_DRIVER_CARD", "a770,max1550");
        command.envs(fault.map(|fault| ("ZE_TEST_DRIVER_FAULT", fault)));
        command.output().unwrap().into()
    }

    /// Writes a shard of two, with one test that passed.
    fn write_shard(&self, name: &str, index: usize, change: impl FnOnce(&mut Value)) {
        self.write_changed(name, |json| {
            json["results"] = json!([{ "name": format!("scan/{index}"), "status": "pass" }]);
            json["shards"] = json!([{ "index": index, "count": 2, "tests": "abc" }]);
            change(json);
        });
    }

    fn read_json(&self, name: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.0.path().join(name)).unwrap()).unwrap()
    }
}

#[test]
fn shards_are_even_disjoint_and_complete() {
    let folder = Folder::new();
    let list = |arguments: &str| -> Vec<String> {
        let run = folder.run(&format!("check --list {arguments}")).expect(0, "");
        run.stdout.lines().map(String::from).collect()
    };
    let mut all = list("sort/ litmus/");
    all.sort();
    for count in [1, 3, 7] {
        let shards: Vec<_> =
            (1..=count).map(|k| list(&format!("litmus/ sort/ --shard {k}/{count}"))).collect();
        assert!(shards.iter().all(|shard| shard.len().abs_diff(all.len() / count) <= 1));
        let mut together = shards.concat();
        together.sort();
        assert_eq!(together, all);
    }
}

#[test]
fn a_bad_shard_is_told_how_to_count() {
    let folder = Folder::new();
    for shard in ["0/4", "5/4", "1/0", "1/10001"] {
        folder.run(&format!("check --shard {shard}")).expect(2, "K counts from 1 to N");
    }
    for shard in ["1", "/4", "a/b", "1/2/3", "1/99999999999999999999"] {
        folder.run(&format!("litmus run --shard {shard}")).expect(2, "write it as K/N");
    }
    folder.write_shard("bad.json", 3, |_| {});
    folder.run("report bad.json").expect(2, "bad.json: shards: there is no shard 3/2");
}

#[test]
fn real_shards_merge_whatever_the_order_of_the_arguments_and_one_may_be_empty() {
    let folder = Folder::new();
    let (a, b) = ("sb-global-device", "mp-local-group");
    for (k, tests) in [(1, [a, b]), (2, [b, a]), (3, [a, b])] {
        let tests = tests.join(" ");
        let options = format!("--duration 0.01 --format json --output {k}.json --shard {k}/3");
        folder.run(&format!("litmus run {tests} {options}")).expect(0, "");
    }
    assert_eq!(folder.read_json("3.json")["results"], json!([]));
    let whole = folder.run("report 3.json 1.json 2.json --format json").expect(0, "").json();
    assert_eq!(whole["results"].as_array().unwrap().len(), 2);
    assert_eq!(whole["results"][0]["name"], format!("litmus/{b}"));
    folder.run("report 1.json 2.json").expect(2, "shard 3/3");
    folder.run("report 3.json").expect(2, "shard 1/3, 2/3");

    folder.run(&format!("litmus run {a} --shard 3/3 --format json --output 3.json")).expect(0, "");
    folder.run("report 1.json 2.json 3.json").expect(2, "its list of tests is");
}

#[test]
fn a_missing_shard_shows_in_every_format_until_it_is_given() {
    let folder = Folder::new();
    folder.write_shard("1.json", 1, |_| {});
    folder.write_shard("2.json", 2, |_| {});
    for format in ["table", "json", "junit", "html"] {
        let run = folder.run(&format!("report 1.json --format {format}")).expect(2, "shard 2/2");
        run.shows(&["Missing from"]);
    }
    folder.run("report 1.json --format junit").shows(&["errors=\"1\"", "run/shards"]);
    folder.run("report 1.json --format json --output half.json");
    let whole = folder.run("report half.json 2.json --format json").expect(0, "");
    assert!(!whole.stdout.contains("Missing"));
    folder.write("whole.json", whole.stdout);
    folder.run("compare whole.json half.json").expect(1, "a shard is missing");

    folder.write_shard("failed.json", 1, |json| json["results"][0]["status"] = "fail".into());
    folder.run("report failed.json").expect(1, "shard 2/2");
}

#[test]
fn a_shard_given_twice_is_named_and_stands_in_for_no_other() {
    let folder = Folder::new();
    folder.write_shard("1.json", 1, |_| {});
    folder.write_shard("2.json", 2, |_| {});
    folder.run("report 1.json 1.json").expect(2, "shard 2/2");
    folder.run("report 1.json 2.json 1.json").expect(0, "was given 2 times").shows(&["Shard 1/2"]);
}

#[test]
fn shards_that_do_not_fit_together_are_told_apart() {
    let folder = Folder::new();
    folder.write_shard("1.json", 1, |_| {});
    for (field, value, difference) in [
        ("/seed", json!(99), "its seed is 99"),
        ("/device/name", json!("Another"), "its device is Another"),
        ("/device/driver_version", json!("2.0"), "its driver is 2.0"),
        ("/shards/0/count", json!(3), "its number of shards is 3, not 2"),
    ] {
        folder.write_shard("2.json", 2, |json| *json.pointer_mut(field).unwrap() = value);
        folder.run("report 1.json 2.json").expect(2, difference);
    }
}

#[test]
fn like_cards_may_share_the_shards_but_none_may_drop_out() {
    let folder = Folder::new();
    for (card, shard) in [(0, 1), (0, 2), (1, 1), (1, 2)] {
        let name = format!("{card}-{shard}.json");
        folder.write_shard(&name, shard, |json| json["device"]["index"] = card.into());
    }
    folder.run("report 0-1.json 1-2.json").expect(0, "");
    folder.run("report 0-1.json 0-2.json 1-1.json 1-2.json").expect(0, "");
    folder.run("report 0-1.json 0-2.json 1-1.json").expect(2, ":1): shard 2/2");
}

#[test]
fn shards_that_all_ran_nothing_are_no_success() {
    let folder = Folder::new();
    let skip = |json: &mut Value| json["results"][0]["status"] = "skipped".into();
    folder.write_shard("1.json", 1, skip);
    folder.write_shard("2.json", 2, skip);
    folder.run("report 1.json 2.json").expect(3, "can run none");
    folder.write_shard("2.json", 2, |json| json["device"]["index"] = 1.into());
    folder.run("report 1.json 2.json").expect(0, "");
}

#[test]
fn all_devices_means_all_that_match() {
    let folder = Folder::new();
    let check = format!("check {QUICK} --all-devices --format json");
    let json = folder.on_two_cards(&check, None).expect(0, "device 2 of 2").json();
    let runs = json["runs"].as_array().unwrap();
    let seen: Vec<_> =
        runs.iter().map(|run| (&run["device"]["index"], &run["results"][0]["status"])).collect();
    assert_eq!(seen, [(&json!(0), &json!("pass")), (&json!(1), &json!("pass"))]);

    let one = folder.on_two_cards(&format!("{check} --device level_zero:1"), None).expect(0, "");
    assert_eq!(one.json()["device"]["index"], 1);
    let none = folder.on_two_cards(&format!("{check} --device level_zero:cpu"), None);
    assert_eq!(none.expect(3, "looked for level_zero:cpu").json()["results"], json!([]));
}

/// The early calls find the two cards and open the first.
#[test]
fn a_device_that_fails_is_reported_and_does_not_stop_the_other() {
    let folder = Folder::new();
    let check = format!("check {QUICK} --all-devices --format json --output out.json");
    let mut unseen = vec!["was left out", "opening the device", QUICK];
    for call in 1..100 {
        let run = folder.on_two_cards(&check, Some(&format!("out-of-memory@{call}")));
        let json = folder.read_json("out.json");
        let Some(runs) = json["runs"].as_array() else {
            run.expect(3, "finding the device");
            continue;
        };
        let Some(error) = runs.iter().find_map(|run| run["error"].as_str()) else { continue };
        run.expect(3, error);
        assert!(runs.iter().any(|run| run["results"][0]["status"] == "pass"), "{json}");
        unseen.retain(|stage| !error.contains(stage));
        if unseen.is_empty() {
            return;
        }
    }
    panic!("no run failed at {unseen:?}");
}

#[test]
fn with_no_device_no_older_file_stands_in_for_the_results() {
    for command in ["check", "bench", "tune", "litmus run", "litmus tune"] {
        let folder = Folder::new();
        let arguments = format!("{command} --device opencl:99 --format json --output v1.json");
        folder.run(&arguments).expect(3, "looked for opencl:99");
        assert_eq!(folder.read_json("v1.json")["device"]["backend"], "opencl");
        let junit = folder.run("report v1.json --format junit").expect(3, "looked for opencl:99");
        junit.shows(&["tests=\"1\"", "errors=\"1\""]);
    }
}
