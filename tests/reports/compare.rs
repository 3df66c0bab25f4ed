//! `xesync compare`.

use serde_json::Value;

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
        results[0]["evidence"] = "overlap".into();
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
        "litmus/mp finding pass pass reordering to overlap",
        "litmus/mp-local status unproven pass",
        "name</b> fixed fail pass",
        "scan/exclusive-min-f64 missing skipped -",
        "scan/renamed added - skipped",
        "scan/u32/2^12 slower pass pass 0.0100 ms to 0.0200 ms (+100%)",
        "scan/u32/2^20 faster",
        "7 changed, 7 unchanged",
    ]);
    let back = folder.run("compare new.json v1.json --format json").expect(1, "new failures");
    assert_eq!(back.json()["devices"][0]["changes"][0]["change"], "new_failure");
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
    folder.run("compare old.json v1.json").expect(0, "").shows(&["New: no run on this device"]);
}
