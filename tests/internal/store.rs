//! The tests of `src/store/`, which compiles this file as a child of its own.

use super::*;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Size(usize);

impl Stored for Size {
    const KIND: &str = "size";
    const COMMAND: &str = "xesync measure";

    fn flaw(&self, device: &DeviceInfo) -> Option<String> {
        (self.0 > device.max_group_size).then(|| "too large".to_owned())
    }
}

impl Stored for f64 {
    const KIND: &str = "rate";
    const COMMAND: &str = "xesync measure";
}

fn setting() -> (tempfile::TempDir, Store, DeviceInfo) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store { folder: folder.path().join("not/yet/there") };
    let device = crate::testing::contexts()[0].info().clone();
    (folder, store, DeviceInfo { name: "../A (R) card".into(), ..device })
}

#[test]
fn a_value_comes_back_for_its_own_device_only() {
    let (_folder, store, device) = setting();
    assert_eq!(store.load::<Size>(&device), Loaded::Nothing);
    store.save(&device, &Size(1)).unwrap();
    store.save(&device, &Size(2)).unwrap();
    assert_eq!(store.load(&device), Loaded::Value(Size(2)));
    assert_eq!(fs::read_dir(&store.folder).unwrap().count(), 1);
    let driver_version = DeviceInfo::UNKNOWN_DRIVER.to_owned();
    let borrowed = DeviceInfo { driver_version, ..device.clone() };
    assert_eq!(store.load(&borrowed), Loaded::Value(Size(2)));
    let other = DeviceInfo { compute_units: device.compute_units + 1, ..device };
    assert_eq!(store.load::<Size>(&other), Loaded::Nothing);
}

#[test]
fn a_figure_comes_back_to_its_last_digit() {
    let (_folder, store, device) = setting();
    store.save(&device, &901944377.1607249).unwrap();
    assert_eq!(store.load(&device), Loaded::Value(901944377.1607249));
}

#[test]
fn a_file_that_cannot_be_used_gives_a_warning_with_the_remedy() {
    let (_folder, store, device) = setting();
    store.save(&device, &Size(7)).unwrap();
    let path = store.path::<Size>(&device);
    let good = fs::read_to_string(&path).unwrap();
    for (text, problem) in [
        (good.replace("\"driver_version\": \"", "\"driver_version\": \"0."), "is stale"),
        (good[..good.len() / 2].to_owned(), "is damaged"),
        (good.replace("\"value\": 7", "\"value\": -7"), "is damaged"),
        (good.replace("\"value\": 7", "\"value\": 7000000"), "does not fit (too large)"),
        (r#"{"format_version": 2}"#.to_owned(), "is from a newer xesync"),
    ] {
        fs::write(&path, text).unwrap();
        let Loaded::Warning(warning) = store.load::<Size>(&device) else { panic!("{problem}") };
        assert!(warning.contains(problem) && warning.contains("`xesync measure`"), "{warning}");
    }
    fs::write(&path, format!("\u{feff}{}", good.replace('\n', "\r\n"))).unwrap();
    assert_eq!(store.load(&device), Loaded::Value(Size(7)));
}

#[test]
fn a_folder_that_cannot_be_made_is_an_error() {
    let store = Store { folder: "/dev/null/xesync".into() };
    assert!(store.check_writable().unwrap_err().to_string().contains("XESYNC_CONFIG"));
}
