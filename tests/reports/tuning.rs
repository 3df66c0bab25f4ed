//! `xesync litmus tune`, and the runs that begin with what it saved.

use std::fs;

use crate::{Folder, Run};

const CHECK: &str = "check litmus/sb-global-device --duration 0.1";
const USED: &str = "parameters saved by `xesync litmus tune --seed 5`";

#[test]
fn what_is_found_is_saved_and_used_until_it_is_stale() {
    let folder = Folder::new();
    let files =
        || fs::read_dir(folder.0.path().join("config")).unwrap().map(|it| it.unwrap().path());
    // A search sees nothing while other processes keep its two threads from running at once.
    let tune = |_| {
        let json = folder.run("litmus tune --budget 3 --seed 5 --format json").expect(0, "").json();
        let results = json["results"].as_array().unwrap();
        let found = results.iter().find(|result| result["details"]["stress"].is_object());
        assert_eq!(files().count(), usize::from(found.is_some()));
        found.map(|result| result["details"]["stress"].clone())
    };
    let stress = (0..100).find_map(tune).expect("store buffering was never seen");
    let file = files().next().unwrap();
    let text = fs::read_to_string(&file).unwrap();
    let saved: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(saved["value"]["winners"][0]["stress"], stress);
    folder.run(CHECK).expect(0, "").shows(&[USED]);

    // A later search that beats none of them leaves the saved parameters as they are.
    let mut unbeatable = saved.clone();
    for winner in unbeatable["value"]["winners"].as_array_mut().unwrap() {
        winner["per_second"] = 1e15.into();
    }
    fs::write(&file, unbeatable.to_string()).unwrap();
    let sees_any = |_| {
        let run = folder.run("litmus tune --budget 1 --seed 6").expect(0, "");
        run.stdout.contains("did not clearly beat the earlier tuning")
    };
    assert!((0..100).any(sees_any));
    let later: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert_eq!(later["value"]["winners"][0]["stress"], stress);

    let off = Run::from(folder.command(CHECK).env("XESYNC_CONFIG", "off").output().unwrap());
    assert!(!off.expect(0, "").stdout.contains(USED));
    fs::write(&file, text.replace("\"driver_version\": \"", "\"driver_version\": \"0.")).unwrap();
    assert!(!folder.run(CHECK).expect(0, "is stale").stdout.contains(USED));
}

#[test]
fn bad_arguments_are_refused_before_the_search() {
    let folder = Folder::new();
    folder.run("litmus tune --budget 0").expect(2, "number of seconds");
    folder.run("litmus tune --duration 5").expect(2, "--budget");
    folder.write("config", "a file");
    folder.run("litmus tune").expect(2, "XESYNC_CONFIG");
}
