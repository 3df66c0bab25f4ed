//! `xesync tune`, and the file that it saves.

use std::fs;
use std::path::Path;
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
