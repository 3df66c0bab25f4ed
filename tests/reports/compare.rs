//! `xesync compare`.

use serde_json::{Value, json};

use crate::Folder;

fn scale(result: &mut Value, factor: f64) {
    for field in ["min_seconds", "median_seconds", "max_seconds"] {
        result["timing"][field] = (result["timing"][field].as_f64().unwrap() * factor).into();
    }
}

#[test]
fn an_old_failure_is_not_a_new_one() {
    Folder::new().run("compare v1.json v1.json").expect(0, "").shows(&["0 changed, 13 unchanged"]);
}

#[test]
fn each_kind_of_change_is_shown() {
    let folder = Folder::new();
    folder.write_changed("new.json", |json| {
        json["device"]["driver_version"] = "2.0".into();
        let results = &mut json["results"];
        results[1]["status"] = "pass".into();
        results[2]["status"] = "pass".into();
        results[3]["name"] = "scan/renamed".into();
        for (index, factor) in [(4, 2.0), (5, 0.5), (6, 1.03), (7, 1.5)] {
            scale(&mut results[index], factor);
        }
        results[7]["timing"]["min_seconds"] = 0.into();
    });
    folder.run("compare v1.json new.json").expect(0, "").shows(&[
        "driver 2.0",
        "The driver changed.",
        "litmus/mp-local status unproven pass",
        "name</b> fixed fail pass",
        "scan/exclusive-min-f64 missing skipped -",
        "scan/renamed added - skipped",
        "scan/u32/2^12 slower pass pass 0.0100 ms to 0.0200 ms (+100%)",
        "scan/u32/2^20 faster",
        "6 changed, 8 unchanged",
    ]);
    let back = folder.run("compare new.json v1.json --format json").expect(1, "new failures");
    assert_eq!(back.json()["devices"][0]["changes"][0]["change"], "new_failure");
}

#[test]
fn a_pass_with_weaker_evidence_is_a_loss() {
    let folder = Folder::new();
    folder.write_changed("weak.json", |json| json["results"][0]["evidence"] = "overlap".into());
    let worse = folder.run("compare v1.json weak.json").expect(1, "lost evidence: litmus/mp");
    worse.shows(&["litmus/mp LOST pass pass reordering to overlap"]);
    let better = folder.run("compare weak.json v1.json").expect(0, "");
    better.shows(&["litmus/mp finding pass pass overlap to reordering"]);
}

#[test]
fn a_new_test_that_fails_and_a_run_that_now_ends_early_are_new_failures() {
    let folder = Folder::new();
    folder.write_changed("added.json", |json| json["results"][2]["name"] = "litmus/new".into());
    folder.run("compare v1.json added.json").expect(1, "new failures: litmus/new");
    folder.write_changed("hung.json", |json| json["error"] = "it timed out".into());
    folder.run("compare v1.json hung.json").expect(1, "the run ended early");
    folder.run("compare hung.json v1.json").expect(0, "");
}

#[test]
fn each_device_is_compared_with_itself() {
    let folder = Folder::new();
    for (file, status) in [("good.json", "pass"), ("bad.json", "fail")] {
        folder.write_changed(file, |json| {
            json["device"]["name"] = "Another GPU".into();
            json["results"][2]["status"] = status.into();
        });
    }
    folder.run("report v1.json good.json --format json --output old.json");
    folder.run("report good.json v1.json --format json --output swapped.json");
    folder.run("report bad.json v1.json --format json --output new.json");
    folder.run("compare old.json swapped.json").expect(0, "");
    folder.run("compare old.json new.json").expect(1, "new failures");
    let gone = folder.run("compare old.json v1.json").expect(1, "Another GPU (opencl:0) is gone");
    gone.shows(&["New: no run on this device"]);
    folder.run("compare v1.json old.json").expect(0, "").shows(&["Old: no run on this device"]);
}

#[test]
fn a_test_that_passed_and_now_shows_nothing_is_lost_evidence() {
    let folder = Folder::new();
    for status in ["unproven", "skipped"] {
        folder.write_changed("new.json", |json| json["results"][0]["status"] = status.into());
        for option in ["", " --partial"] {
            let run = folder.run(&format!("compare v1.json new.json{option}"));
            run.expect(1, "lost evidence: litmus/mp\n").shows(&[&format!("mp LOST pass {status}")]);
        }
        folder.run("compare new.json v1.json").expect(0, "");
    }
    let json = folder.run("compare v1.json new.json --format json").json();
    assert_eq!(json["lost_evidence"], json!(["litmus/mp"]));
    let change = &json["devices"][0]["changes"][0];
    assert_eq!((&change["change"], &change["lost"]), (&json!("status"), &json!(true)));
}

#[test]
fn a_missing_test_is_lost_unless_it_was_left_out_on_purpose() {
    let folder = Folder::new();
    let remove = |json: &mut Value| drop(json["results"].as_array_mut().unwrap().remove(0));
    folder.write_changed("fewer.json", remove);
    folder.run("compare v1.json fewer.json").expect(1, "lost evidence: litmus/mp\n");
    folder.run("compare v1.json fewer.json --partial").expect(0, "");
    folder.write_changed("refused.json", |json| {
        remove(json);
        json["errors"] = json!([{ "file": "mp.litmus", "error": "mp.litmus:1: no header" }]);
    });
    let run = folder.run("compare v1.json refused.json --partial");
    run.expect(1, "lost evidence: litmus/mp\n").expect(1, "new failures: mp.litmus was refused");
    folder.run("compare refused.json refused.json").expect(0, "");
}

#[test]
fn no_device_stands_in_for_another_but_a_driver_may_rename_one() {
    let folder = Folder::new();
    let write = |file: &str, name: &str, pci_id: &str, index: usize| {
        folder.write_changed(file, |json| {
            let device = &mut json["device"];
            (device["name"], device["pci_id"]) = (name.into(), pci_id.into());
            device["index"] = index.into();
        });
    };
    write("card.json", "Graphics [0x56a0]", "8086:56a0", 0);
    write("renamed.json", "Arc A770", "8086:56a0", 0);
    write("other.json", "Arc A380", "8086:56a5", 0);
    folder.run("compare card.json renamed.json").expect(0, "");
    folder.run("compare card.json other.json").expect(1, "(opencl:0) is gone");

    write("twin.json", "Graphics [0x56a0]", "8086:56a0", 1);
    folder.write("both.json", folder.run("report card.json twin.json --format json").stdout);
    folder.run("compare both.json card.json").expect(1, "(opencl:1) is gone");
    folder.run("compare both.json renamed.json").expect(1, "(opencl:1) is gone");
}
