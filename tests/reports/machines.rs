//! What a run records of its origin, and how that keeps results of other machines and jobs apart.

use serde_json::{Value, json};

use crate::Folder;

const TODAY: &str = "2026-03-02T02:00:00Z";

/// Puts the fixture on `machine`, with one test.
fn place(json: &mut Value, machine: &str, test: &str, status: &str) {
    json["origin"] = json!({ "machine": machine, "date": TODAY, "xesync_version": "0.1.0" });
    json["results"] = json!([{ "name": test, "status": status }]);
}

impl Folder {
    fn write_run(&self, name: &str, machine: &str, status: &str) {
        self.write_changed(name, |json| place(json, machine, "litmus/mp", status));
    }

    /// Writes a shard of two that passed on `machine`.
    fn write_part(&self, name: &str, machine: &str, index: usize, change: impl FnOnce(&mut Value)) {
        self.write_changed(name, |json| {
            place(json, machine, &format!("litmus/{index}"), "pass");
            json["shards"] = json!([{ "index": index, "count": 2, "tests": "abc" }]);
            change(json);
        });
    }
}

#[test]
fn a_run_records_its_origin_and_not_its_machines_name() {
    let folder = Folder::new();
    let mut command = folder.command("check fill/u32 --format json --output run.json");
    assert!(command.env("XESYNC_JOB", "nightly-7").output().unwrap().status.success());
    let run = folder.run("report run.json --format json").expect(0, "");
    let origin = &run.json()["origin"];
    let text = |name: &str| origin[name].as_str().unwrap_or_else(|| panic!("{name}: {origin}"));
    assert!(text("machine").len() == 16 && u64::from_str_radix(text("machine"), 16).is_ok());
    assert!(humantime::parse_rfc3339(text("date")).unwrap() <= std::time::SystemTime::now());
    assert!(text("compiler").starts_with("libcommon_clang.so.20"));
    assert_eq!([text("job"), text("xesync_version")], ["nightly-7", env!("CARGO_PKG_VERSION")]);
    for format in ["table", "junit", "html"] {
        let shown = folder.run(&format!("report run.json --format {format}"));
        shown.shows(&[text("machine"), text("date")]);
    }
}

#[test]
fn a_pass_hides_an_unproven_result_only_from_its_own_card_and_software() {
    let folder = Folder::new();
    folder.write_changed("unproven.json", |json| {
        place(json, "a", "litmus/mp", "unproven");
        json["origin"]["compiler"] = "libigc.so.2".into();
    });
    folder.write_run("pass.json", "a", "pass");
    folder.run("report pass.json unproven.json --strict").expect(0, "");
    for field in ["machine", "slot", "xesync_version", "kernel_driver", "compiler"] {
        folder.write_changed("pass.json", |json| {
            place(json, "a", "litmus/mp", "pass");
            json["origin"][field] = "other".into();
        });
        for files in ["pass.json unproven.json", "unproven.json pass.json"] {
            folder.write("both.json", folder.run(&format!("report {files} --format json")).stdout);
            let both = folder.run("report both.json --strict").expect(1, "machine a: unproven");
            both.shows(&["1 pass, 0 unproven", "0 pass, 1 unproven"]);
        }
    }
}

impl Folder {
    /// A run of one litmus test with this text.
    fn write_litmus(&self, name: &str, machine: &str, text: &str, evidence: Option<&str>) {
        self.write_changed(name, |json| {
            let mut result = json["results"][0].clone();
            place(json, machine, "", "pass");
            result["status"] = evidence.map_or("unproven", |_| "pass").into();
            (result["source"], result["evidence"]) = (text.into(), evidence.into());
            json["results"] = json!([result]);
        });
    }
}

#[test]
fn a_pass_does_not_hide_another_files_result_of_the_same_name() {
    let folder = Folder::new();
    folder.write_litmus("unproven", "a", "first", None);
    folder.write_litmus("rerun", "a", "first", Some("overlap"));
    folder.write_litmus("other", "a", "second", Some("overlap"));
    folder.run("report unproven other --strict").expect(1, "unproven");
    folder.run("report other unproven --strict").expect(1, "unproven");
    folder.run("report unproven other rerun --strict").expect(0, "");
}

#[test]
fn a_rerun_keeps_the_stronger_evidence() {
    let folder = Folder::new();
    folder.write_litmus("weak", "a", "text", Some("overlap"));
    folder.write_litmus("strong", "a", "text", Some("reordering"));
    for files in ["weak strong", "strong weak"] {
        let json = folder.run(&format!("report {files} --format json")).json();
        assert_eq!(json["results"][0]["evidence"], "reordering");
    }
}

#[test]
fn a_pass_hides_an_unproven_result_only_within_one_job() {
    let folder = Folder::new();
    for (jobs, date, code) in [
        ([None, None], "2026-03-02T03:00:00Z", 0),
        ([None, None], "2026-05-02T02:00:00Z", 1),
        ([Some("7"), Some("7")], "2026-03-03T02:00:00Z", 0),
        ([Some("7"), Some("7")], "2026-05-02T02:00:00Z", 1),
        ([Some("7"), Some("8")], "2026-03-02T03:00:00Z", 1),
    ] {
        for (status, job, date) in [("pass", jobs[0], TODAY), ("unproven", jobs[1], date)] {
            folder.write_changed(status, |json| {
                place(json, "a", "litmus/mp", status);
                (json["origin"]["job"], json["origin"]["date"]) = (job.into(), date.into());
            });
        }
        let named = if code == 1 { format!("{date}: unproven") } else { String::new() };
        let both = folder.run("report pass unproven --strict --format json").expect(code, &named);
        folder.write("both", both.stdout);
        folder.run("report both pass --strict").expect(code, "");
        folder.run("compare pass both").expect(code, "");
    }
}

#[test]
fn a_part_that_never_loaded_the_compiler_belongs_with_one_that_did() {
    let folder = Folder::new();
    for (name, test, compiler) in
        [("a", "a", Some("igc")), ("b", "b", Some("igc")), ("cached", "b", None)]
    {
        folder.write_changed(name, |json| {
            place(json, "a", test, "pass");
            json["origin"]["compiler"] = compiler.into();
        });
    }
    folder.run("report a b --output old.json").expect(0, "");
    let new = folder.run("report cached a --format json");
    assert_eq!(new.json()["origin"]["compiler"], "igc");
    folder.write("new.json", new.stdout);
    folder.run("compare old.json new.json").expect(0, "").shows(&["0 changed, 2 unchanged"]);
}

#[test]
fn files_that_name_no_machine_may_be_from_two() {
    let folder = Folder::new();
    for status in ["pass", "unproven"] {
        let results = json!([{ "name": "litmus/mp", "status": status }]);
        folder.write_changed(status, |json| json["results"] = results);
    }
    folder.run("report pass unproven --strict").expect(1, "unproven");
    folder.run("report unproven pass --strict").expect(1, "unproven");
}

#[test]
fn shards_from_different_machines_make_one_run_that_keeps_their_origins() {
    let folder = Folder::new();
    folder.write_part("1.json", "a", 1, |_| {});
    folder.write_part("2.json", "b", 2, |json| {
        json["origin"]["date"] = "2026-03-02T09:00:00Z".into();
        json["origin"]["kernel_driver"] = "xe of Linux 6.12.9".into();
    });
    let whole = folder.run("report 1.json 2.json --format json").expect(0, "");
    let json = whole.json();
    assert_eq!(json["results"].as_array().unwrap().len(), 2);
    assert_eq!([&json["origin"]["machine"], &json["shards"][1]["origin"]["machine"]], ["a", "b"]);
    folder.write("whole.json", &whole.stdout);
    assert_eq!(folder.run("report whole.json --format json").stdout, whole.stdout);
    folder.run("report whole.json 2.json").expect(0, "");

    // The whole is filed under machine a, but its second shard did not pass there.
    folder
        .write_part("again.json", "a", 2, |json| json["results"][0]["status"] = "unproven".into());
    folder.run("report whole.json again.json --strict").expect(1, "unproven, with --strict");
}

#[test]
fn one_machines_shard_does_not_stand_in_for_anothers() {
    let folder = Folder::new();
    for (machine, index) in [("a", 1), ("a", 2), ("b", 1), ("b", 2)] {
        folder.write_part(&format!("{machine}{index}"), machine, index, |_| {});
    }
    folder.run("report a1 b2 b1 a2").expect(0, "");
    folder.run("report a1 a2 b1").expect(2, "of machine b: shard 2/2");
}

#[test]
fn a_stale_shard_does_not_stand_in_for_a_lost_one() {
    let folder = Folder::new();
    folder.write_part("1.json", "a", 1, |_| {});
    folder.write_part("2.json", "a", 2, |_| {});
    for (field, value, difference) in [
        ("date", "2026-03-01T02:00:00Z", "its job is that of 2026-03-01T02:00:00Z, not that of"),
        ("job", "41", "its job is 41"),
        ("xesync_version", "0.0.9", "its version of xesync is 0.0.9, not 0.1.0"),
    ] {
        folder.write_part("stale.json", "a", 2, |json| json["origin"][field] = value.into());
        let merged = folder.run("report 1.json stale.json --format json").expect(2, difference);
        folder.write("merged.json", merged.stdout);
        folder.run("report merged.json").expect(2, "shard 2/2");
        folder.run("report 1.json 2.json stale.json").expect(2, "shard 1/2");
    }
}

#[test]
fn the_shards_of_a_named_job_may_wait_a_week_and_no_longer() {
    let folder = Folder::new();
    let write = |index: usize, date: &str| {
        folder.write_part(&format!("{index}.json"), "a", index, |json| {
            (json["origin"]["job"], json["origin"]["date"]) = ("42".into(), date.into());
        });
    };
    write(1, TODAY);
    write(2, "2026-03-09T02:00:00Z");
    folder.run("report 1.json 2.json").expect(0, "");
    write(2, "2026-02-22T02:00:00Z");
    folder.run("report 1.json 2.json").expect(2, "its job is 42 of 2026-02-22T02:00:00Z, not 42");
}

#[test]
fn a_fleets_nights_compare_whichever_cards_ran_the_shards() {
    let folder = Folder::new();
    let night = |name: &str, cards: [(&str, usize); 2], status: &str| {
        for (index, (machine, card)) in [1, 2].into_iter().zip(cards) {
            folder.write_part(&format!("{index}.json"), machine, index, |json| {
                (json["device"]["index"], json["results"][0]["status"]) =
                    (card.into(), status.into());
            });
        }
        folder.write(name, folder.run("report 1.json 2.json --format json").stdout);
    };
    night("old.json", [("a", 0), ("b", 1)], "pass");
    night("new.json", [("b", 1), ("c", 3)], "pass");
    folder.run("compare old.json new.json").expect(0, "").shows(&["0 changed, 2 unchanged"]);
    night("new.json", [("c", 0), ("a", 0)], "unproven");
    folder.run("compare old.json new.json").expect(1, "lost evidence: litmus/1, litmus/2");
}

#[test]
fn each_machine_is_compared_with_itself() {
    let folder = Folder::new();
    for (name, machine, status) in [("a", "a", "pass"), ("b", "b", "unproven"), ("c", "b", "pass")]
    {
        folder.write_run(name, machine, status);
    }
    for (name, files) in [("ab", "a b"), ("ba", "b a"), ("ac", "a c")] {
        folder.write(name, folder.run(&format!("report {files} --format json")).stdout);
    }
    folder.run("compare ab ba").expect(0, "");
    folder.run("compare ac ab").expect(1, "lost evidence: litmus/mp");
    folder.run("compare ac a").expect(1, "is gone");
}
