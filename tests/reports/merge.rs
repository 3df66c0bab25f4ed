//! `xesync report`: reading and merging.

use serde_json::{Value, json};

use crate::{FIXTURE, Folder, fixture};

/// Fields may have been added to `whole`, at any depth.
fn assert_holds(whole: &Value, part: &Value) {
    match part {
        Value::Object(fields) => fields.iter().for_each(|(key, it)| assert_holds(&whole[key], it)),
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(i, it)| assert_holds(&whole[i], it))
        }
        _ => assert_eq!(whole, part),
    }
}

#[test]
fn format_version_1_is_read_without_loss() {
    let json = Folder::new().run("report v1.json --format json").expect(1, "failed").json();
    let score = &json["mutation_score"];
    assert_holds(&json, &fixture());
    assert_eq!((&score["killed"], &score["mc_mutants"]["total"]), (&3.into(), &3.into()));
}

#[test]
fn shards_of_format_version_1_are_read_without_loss() {
    const SHARDS: &str = include_str!("../fixtures/shards-v1.json");
    let folder = Folder::new();
    folder.write("shards.json", SHARDS);
    let json = folder.run("report shards.json --format json").expect(0, "").json();
    assert_eq!(json, serde_json::from_str::<Value>(SHARDS).unwrap());
}

#[test]
fn a_probe_that_was_stored_as_a_pass_is_a_finding_with_all_its_fields() {
    let mut results = json!([
        { "name": "litmus/progress-lane", "summary": "starved", "details": { "outcome": "starves" } },
        { "name": "barrier/occupancy", "summary": "2 of 2", "details": { "discovered": 2 } },
        { "name": "litmus/progress-mine", "instances": 5, "observed": 0, "control_observed": 1 },
    ]);
    let folder = Folder::new();
    folder.write_changed("old.json", |json| {
        json["results"] = results.clone();
        (0..3).for_each(|index| json["results"][index]["status"] = "pass".into());
    });
    let table = folder.run("report old.json --strict").expect(0, "");
    table.shows(&["progress-lane finding 0.0 s starved", "1 pass, 0 unproven", "2 finding"]);
    (0..2).for_each(|index| results[index]["finding"] = true.into());
    assert_holds(&folder.run("report old.json --format json").json()["results"], &results);
}

/// The figures are compared as text, since a faulty reader would change them here too.
#[test]
fn every_figure_comes_back_to_its_last_digit() {
    let mut rng = fastrand::Rng::with_seed(1);
    let drawn = (0..300).map(|_| rng.f64() * 10f64.powi(rng.i32(-12..13)));
    let figures: Vec<f64> = drawn.chain([901944377.1607249, 5e-324, f64::MAX]).collect();
    let folder = Folder::new();
    folder.write_changed("figures.json", |json| {
        let results = figures.iter().map(|figure| {
            json!({
                "name": format!("{figure:e}"), "status": "pass", "seconds": figure,
                "details": { "per_second": figure },
                "instances": u64::MAX, "observed": 0, "control_observed": 0,
                "longest_launch_seconds": figure,
            })
        });
        json["results"] = results.collect();
    });
    let text = folder.run("report figures.json --format json").expect(0, "").stdout;
    for field in ["seconds", "per_second", "longest_launch_seconds"] {
        let label = format!("\"{field}\": ");
        let values = text.lines().filter_map(|line| line.trim().strip_prefix(&label));
        let read: Vec<f64> = values.map(|it| it.trim_end_matches(',').parse().unwrap()).collect();
        assert_eq!(read, figures, "{field}");
    }
    assert_eq!(text.matches(&format!("\"instances\": {}", u64::MAX)).count(), figures.len());
}

#[test]
fn the_parts_of_a_run_merge_into_the_whole() {
    let folder = Folder::new();
    folder.write_changed("a.json", |json| json["results"].as_array_mut().unwrap().truncate(1));
    folder.write_changed("b.json", |json| drop(json["results"].as_array_mut().unwrap().remove(0)));
    folder.run("report a.json").expect(0, "");
    let whole = folder.run("report v1.json --format json").stdout;
    assert_eq!(folder.run("report a.json b.json --format json").stdout, whole);
    assert_eq!(folder.run("report v1.json v1.json --format json").stdout, whole);
}

#[test]
fn no_order_of_files_hides_a_failure() {
    let folder = Folder::new();
    folder.write_changed("good.json", |json| json["results"][2]["status"] = "pass".into());
    folder.run("report good.json").expect(0, "");
    folder.run("report good.json v1.json").expect(1, "failed");
    folder.run("report v1.json good.json").expect(1, "failed");
}

#[test]
fn devices_and_drivers_stay_apart_and_can_be_read_again() {
    let folder = Folder::new();
    folder.write_changed("card.json", |json| json["device"]["index"] = 1.into());
    folder.write_changed("driver.json", |json| json["device"]["driver_version"] = "2.0".into());
    let merged = folder.run("report v1.json card.json driver.json --format json");
    assert_eq!(merged.json()["runs"].as_array().unwrap().len(), 3);
    folder.write("all.json", &merged.stdout);
    assert_eq!(folder.run("report all.json card.json --format json").stdout, merged.stdout);
    assert_eq!(
        folder.run("report all.json --format junit").stdout.matches("<testsuite ").count(),
        3
    );
    assert_eq!(folder.run("report all.json --format html").stdout.matches("<section").count(), 3);
}

#[test]
fn unknown_fields_a_byte_order_mark_and_crlf_change_nothing() {
    let folder = Folder::new();
    folder.write("windows.json", format!("\u{feff}{}", FIXTURE.replace('\n', "\r\n")));
    folder.write_changed("later.json", |json| {
        json["host"] = json!({ "cores": 2 });
        json["device"]["architecture"] = "a_later_one".into();
        json["results"][0]["colour"] = "green".into();
    });
    let expected = folder.run("report v1.json --histograms").stdout;
    for file in ["windows.json", "later.json"] {
        assert_eq!(folder.run(&format!("report {file} --histograms")).stdout, expected);
    }
}

#[test]
fn the_documented_fields_are_enough() {
    let least = json!({
        "format_version": 1, "seed": 1,
        "device": { "name": "X", "backend": "opencl", "kernel_format": "spirv", "driver_version": "1" },
        "results": [{ "name": "litmus/x", "status": "pass", "instances": 5, "observed": 0, "control_observed": 1 }],
    });
    let folder = Folder::new();
    folder.write("least.json", least.to_string());
    for format in ["table", "json", "junit", "html"] {
        folder
            .run(&format!("report least.json --format {format}"))
            .expect(0, "")
            .shows(&["litmus"]);
    }
}

#[test]
fn a_wrong_file_is_named_with_the_cause() {
    let folder = Folder::new();
    let utf16: Vec<u8> = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (contents, cause) in [
        (&b""[..], "it is not complete JSON"),
        (&FIXTURE.as_bytes()[..300], "it is not complete JSON"),
        (&utf16, "it is not UTF-8"),
        (b"[1]", "it has no whole number as its format_version"),
        (br#"{"format_version": 2}"#, "it has format_version 2"),
        (br#"{"format_version": 1, "results": []}"#, "it holds no run on a device"),
        (FIXTURE.replace("\"seed\"", r#""origin": {"date": "May"}, "seed""#).as_bytes(), "a date"),
        (FIXTURE.replace("\"unproven\"", "\"odd\"").as_bytes(), "unknown variant `odd`"),
        (FIXTURE.replace("\"count\": 3,", "\"count\": -3,").as_bytes(), "litmus/<b>"),
    ] {
        folder.write("bad.json", contents);
        folder.run("report v1.json bad.json").expect(2, &format!("bad.json: {cause}"));
    }
    folder.run("report missing.json").expect(2, "missing.json: cannot read it");
}
