//! `xesync tune`, and the file that it saves.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

/// The exit code, and all that was printed.
fn xesync(config: &Path, arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xesync"));
    command
        .env("XESYNC_CONFIG", config)
        .args(arguments.split(' '))
        .args(["--device", "opencl:cpu"]);
    let output = command.output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

#[test]
fn saved_shapes_are_used_unless_stale_or_damaged() {
    let config = tempfile::tempdir().unwrap();
    let (code, text) = xesync(config.path(), "tune tune/scan-32 --budget 0.001");
    assert!(code == 0 && text.contains("1.00 times the default"), "{text}");
    let file = fs::read_dir(&config).unwrap().next().unwrap().unwrap().path();
    let saved: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();

    let with_shape = |change: &dyn Fn(&mut Value)| {
        let mut value = saved.clone();
        value["value"]["scan-32"] = json!({"sub_group": 32, "group": 1024, "items": 8, "depth": 1, "lead": 0, "tickets": false});
        change(&mut value);
        fs::write(&file, format!("\u{feff}{value:#}").replace('\n', "\r\n")).unwrap();
        let (code, text) = xesync(config.path(), "check scan/fallback");
        assert_eq!(code, 0, "{text}");
        (
            text.contains("12 tiles of 32768"),
            text.contains("warning:") && text.contains("xesync tune"),
        )
    };
    assert_eq!(with_shape(&|_| {}), (true, false));
    assert_eq!(with_shape(&|file| file["driver_version"] = "0.1".into()), (false, true));
    assert_eq!(with_shape(&|file| file["format_version"] = 2.into()), (false, true));
    assert_eq!(
        with_shape(&|file| file["value"]["scan-32"]["items"] = u32::MAX.into()),
        (false, true)
    );
    assert_eq!(with_shape(&|file| file["value"] = 7.into()), (false, true));
}

/// The file that a short search for `scan-32` leaves, and what it holds.
fn tuned(config: &Path) -> (PathBuf, Value) {
    assert_eq!(xesync(config, "tune tune/scan-32 --budget 0.001").0, 0);
    let file = fs::read_dir(config).unwrap().next().unwrap().unwrap().path();
    let saved = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    (file, saved)
}

#[test]
fn a_short_or_filtered_search_keeps_each_earlier_shape_that_can_run() {
    let config = tempfile::tempdir().unwrap();
    let (file, mut earlier) = tuned(config.path());
    earlier["value"]["scan-32"]["depth"] = 3.into();
    earlier["value"]["scan-64"] = earlier["value"]["scan-32"].clone();
    let mut with_flaw = earlier.clone();
    with_flaw["value"]["sort-keys-32"] = earlier["value"]["scan-32"].clone();
    with_flaw["value"]["sort-keys-32"]["items"] = 1000.into();
    fs::write(file, with_flaw.to_string()).unwrap();
    assert_eq!(tuned(config.path()).1, earlier);
}

#[test]
fn a_file_from_a_later_release_is_not_replaced() {
    let config = tempfile::tempdir().unwrap();
    let (shapes, _) = tuned(config.path());
    let name = shapes.file_name().unwrap().to_str().unwrap();
    let stress = shapes.with_file_name(name.replace("shapes.", "litmus."));
    for (file, command) in [(shapes, "tune"), (stress, "litmus tune")] {
        fs::write(&file, r#"{"format_version": 2}"#).unwrap();
        let (code, text) = xesync(config.path(), &format!("{command} --budget 0.001"));
        assert!(code == 3 && text.contains("from a newer xesync"), "{text}");
        assert_eq!(fs::read_to_string(file).unwrap(), r#"{"format_version": 2}"#);
    }
}
