//! Runs in which no test failed, and which are not green all the same.

use serde_json::{Value, json};

use crate::Folder;

impl Folder {
    /// Writes a run with one test that passed, and then `fields` in place of its own.
    fn write_with(&self, name: &str, fields: Value) {
        self.write_changed(name, |json| {
            json["results"] = json!([{ "name": "scan/a", "status": "pass" }]);
            json.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        });
    }

    /// Expects the exit code, and JUnit that is red exactly if that is not 0.
    #[track_caller]
    fn expect_verdict(&self, arguments: &str, code: i32, in_stderr: &str) {
        let run = self.run(&format!("{arguments} --format junit")).expect(code, in_stderr);
        let xml = roxmltree::Document::parse(&run.stdout).unwrap();
        let is_zero = |name: &str| xml.root_element().attribute(name) == Some("0");
        assert_eq!(is_zero("failures") && is_zero("errors"), code == 0, "{}", run.stdout);
    }
}

#[test]
fn an_interrupted_or_empty_run_is_green_nowhere() {
    let folder = Folder::new();
    folder.write_with("good.json", json!({}));
    let (interrupted, empty) = (("was interrupted", "interrupted"), ("No test ran", "ran_nothing"));
    for (fields, (sentence, flag)) in [
        (json!({ "interrupted": true }), interrupted),
        (json!({ "interrupted": true, "results": [] }), interrupted),
        (json!({ "results": [] }), empty),
    ] {
        folder.write_with("bad.json", fields);
        for files in ["bad.json", "good.json bad.json", "bad.json good.json"] {
            let merged = folder.run(&format!("report {files} --format json")).expect(3, "");
            merged.shows(&[&format!("\"{flag}\": true")]);
            folder.write("merged.json", merged.stdout);
            folder.expect_verdict("report merged.json", 3, "");
            folder.run("report merged.json").shows(&[sentence]);
            folder.run("report merged.json --format html").shows(&["card alert", sentence]);
            for old in ["good.json", "merged.json"] {
                folder.run(&format!("compare {old} merged.json")).expect(1, "").shows(&[sentence]);
            }
        }
        folder.run("compare bad.json good.json").expect(2, "compare with a run that finished");
    }
}

#[test]
fn a_run_that_skipped_everything_is_red_unless_it_is_a_shard_among_busy_ones() {
    let folder = Folder::new();
    let skipped = json!([{ "name": "scan/b", "status": "skipped" }]);
    let shard = |index: usize| json!([{ "index": index, "count": 2, "tests": "abc" }]);
    folder.write_with("alone.json", json!({ "results": skipped }));
    folder.expect_verdict("report alone.json", 3, "can run none");
    folder.write_with("1.json", json!({ "results": skipped, "shards": shard(1) }));
    folder.write_with("2.json", json!({ "results": [], "shards": shard(2) }));
    folder.expect_verdict("report 1.json 2.json", 3, "can run none");
    folder.write_with("2.json", json!({ "shards": shard(2) }));
    folder.expect_verdict("report 1.json 2.json", 0, "");
}

#[test]
fn strict_accepts_no_skipped_test() {
    let folder = Folder::new();
    // It uses two devices, so it is skipped on any.
    let test = "OPENCL two\n{ [x] = 0; }\n\
        P0@wg 0, dev 0 (global atomic_int* x) { atomic_store(x, 1); }\n\
        P1@wg 0, dev 1 (global atomic_int* x) { int r0 = atomic_load(x); }\nexists (1:r0=2)\n";
    folder.write("two.litmus", test);
    folder.run("litmus run two.litmus --format json --output skipped.json").expect(3, "run none");
    folder.run("check fill/u32 --format json --output passed.json").expect(0, "");
    folder.expect_verdict("report passed.json --strict", 0, "");
    folder.expect_verdict("report passed.json skipped.json", 0, "");
    let message = "skipped, with --strict: litmus/two";
    folder.expect_verdict("report passed.json skipped.json --strict", 1, message);
    folder.expect_verdict("litmus run two.litmus --shard 1/2", 0, "");
    folder.expect_verdict("litmus run two.litmus --shard 1/2 --strict", 1, message);
}

#[test]
fn a_cpu_that_stood_in_shows_in_the_totals_and_fails_strict() {
    let folder = Folder::new();
    folder.write_with("named.json", json!({}));
    folder.write_with("unnamed.json", json!({ "cpu_stood_in": true }));
    assert!(!folder.run("report named.json").stdout.contains("no GPU"));
    for files in ["unnamed.json", "named.json unnamed.json", "unnamed.json named.json"] {
        let totals = "0 fail, 0 skipped, on the CPU because there is no GPU";
        folder.run(&format!("report {files}")).shows(&[totals]);
        folder.run(&format!("report {files} --format html")).shows(&["there is no GPU"]);
        folder.expect_verdict(&format!("report {files}"), 0, "");
        folder.expect_verdict(&format!("report {files} --strict"), 1, "the CPU must be named");
    }
}
