//! `xesync survey`.

use std::collections::BTreeSet;

use super::*;

fn saved(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.0.path().join(name)).unwrap()
}

#[test]
fn it_has_each_check_and_litmus_test_once_and_some_benchmarks() {
    let folder = Folder::new();
    let names = |command: &str| {
        folder.run(command).expect(0, "").stdout.lines().map(str::to_owned).collect::<Vec<_>>()
    };
    let listed = names("survey --list");
    let mut rest: BTreeSet<String> = listed.iter().cloned().collect();
    assert_eq!(rest.len(), listed.len());
    let wanted: BTreeSet<String> =
        names("check --list").into_iter().chain(names("litmus list")).collect();
    assert!(wanted.iter().all(|name| rest.remove(name)));
    assert!(
        rest.contains("sort/keys-u32/2^24")
            && rest.is_subset(&names("bench --list").into_iter().collect())
    );
}

#[test]
fn it_leaves_results_and_a_page_and_keeps_to_its_budget() {
    let folder = Folder::new();
    // A run that ignored its budget would take an hour.
    let command =
        "survey fill/u32 reduce/u32/2^12 litmus/mc/relocate-sb --budget 0.1 --duration 3600";
    folder
        .run(command)
        .expect(0, "attach xesync-survey.json")
        .shows(&["fill/u32 pass", "M items/s"]);
    folder
        .run("report xesync-survey.json")
        .expect(0, "")
        .shows(&["litmus/mc/relocate-sb", "reduce/u32/2^12"]);
    assert!(saved(&folder, "xesync-survey.html").contains("<h1>xesync results"));
}

#[test]
fn its_files_do_not_say_whose_they_are() {
    let folder = Folder::new();
    let run = |arguments: &str, device: &str| {
        let mut command = folder.command(arguments);
        command
            .env("HOME", "/home/some-home")
            .env("USER", "someuser")
            .env("XESYNC_JOB", "some-job");
        Run::from(command.env("XESYNC_DEVICE", device).output().unwrap())
    };
    run("check fill/u32 --output check.json", "opencl:cpu").expect(0, "");
    let origin = &serde_json::from_str::<Value>(&saved(&folder, "check.json")).unwrap()["origin"];
    let machine = origin["machine"].as_str().unwrap();
    assert_eq!(origin["job"], "some-job");

    run("survey fill/u32 --output good.json", "opencl:cpu").expect(0, "");
    run("survey --output bad.json", "/home/some-home/someuser").expect(2, "some-home");
    run("survey --output unparsed.json --budget /home/some-home/someuser", "opencl:cpu")
        .expect(2, "");
    for name in ["good", "bad", "unparsed"] {
        let texts = ["json", "html"].map(|ending| saved(&folder, &format!("{name}.{ending}")));
        assert!(name == "good" || texts[0].contains("~/<user>"), "{}", texts[0]);
        for secret in [machine, "some-home", "someuser", "some-job"] {
            assert!(!texts.concat().contains(secret), "{secret} is in {name}");
        }
    }
}

#[test]
fn it_is_only_saved_as_json() {
    let folder = Folder::new();
    folder.run("survey --output page.html").expect(2, "must end in .json");
    folder.run("survey --format junit").expect(2, "must end in .json");
}

#[test]
fn a_slip_replaces_only_a_file_that_was_named() {
    let folder = Folder::new();
    folder.write("xesync-survey.json", FIXTURE);
    folder.run("survey no-such-test").expect(2, "no test's name begins");
    folder.run("survey --device opencl:99").expect(3, "is left as it was");
    assert_eq!(saved(&folder, "xesync-survey.json"), FIXTURE);
    folder.run("survey no-such-test --output v1.json").expect(2, "no test's name begins");
    folder.run("report v1.json").expect(3, "no test's name begins");
}
