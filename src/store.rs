//! Keeps what tuning found: one JSON file for each kind of value and each device.
//!
//! A file names the driver that it was measured with, and is not used with any other.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Context, DeviceInfo, Error, Result, files};

const FORMAT_VERSION: u32 = 1;

/// A value that can be kept.
pub(crate) trait Stored: Serialize + DeserializeOwned {
    /// Begins its files' names.
    const KIND: &str;
    /// The command that makes it anew.
    const COMMAND: &str;

    /// Why a value that was read cannot be used on `device`, if it cannot.
    fn flaw(&self, _device: &DeviceInfo) -> Option<String> {
        None
    }
}

/// What [`Store::load`] found.
#[derive(Debug, PartialEq)]
pub(crate) enum Loaded<T> {
    Value(T),
    Nothing,
    /// The file is stale, damaged or too new. The text says which, and what to do.
    Warning(String),
}

#[derive(Serialize, Deserialize)]
struct File<T> {
    format_version: u32,
    device: String,
    driver_version: String,
    value: T,
}

/// Read first, since a later format may have none of the other fields.
#[derive(Deserialize)]
struct Version {
    format_version: u32,
}

/// Why a file gives no value. The text is a clause about the file.
enum Unusable {
    /// It is damaged or stale, so a new search may replace it.
    Worthless(String),
    /// This program cannot tell what it holds.
    Unknown(String),
}

/// The folder of the files.
#[derive(Clone)]
pub(crate) struct Store {
    folder: PathBuf,
}

/// The saved value for the context's device. A file that cannot be used leaves a warning there.
pub(crate) fn load<T: Stored>(context: &Context) -> Option<T> {
    match Store::open()?.load(context.info()) {
        Loaded::Value(value) => Some(value),
        Loaded::Nothing => None,
        Loaded::Warning(warning) => {
            context.warn(warning);
            None
        }
    }
}

impl Store {
    /// The user's store, unless it is off. Unit tests never have it.
    pub(crate) fn open() -> Option<Store> {
        if cfg!(test) {
            return None;
        }
        Store::locate(env::var_os("XESYNC_CONFIG"), env::var_os("XDG_CONFIG_HOME"), env::home_dir())
    }

    fn locate(
        own: Option<OsString>,
        xdg: Option<OsString>,
        home: Option<PathBuf>,
    ) -> Option<Store> {
        let folder = match own.filter(|value| !value.is_empty()) {
            Some(value) if value == "off" => return None,
            Some(folder) => PathBuf::from(folder),
            None => (xdg.map(PathBuf::from).filter(|folder| folder.is_absolute()))
                .or_else(|| Some(home?.join(".config")))?
                .join("xesync"),
        };
        Some(Store { folder })
    }

    /// Cards of one model share a file. Some drivers give many models one name, so the number of
    /// compute units is part of it.
    pub(crate) fn path<T: Stored>(&self, device: &DeviceInfo) -> PathBuf {
        let name = device.name.to_ascii_lowercase();
        let words =
            name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let (model, units) = (words.collect::<Vec<_>>().join("-"), device.compute_units);
        self.folder.join(format!("{}.{}.{model:.120}.{units}.json", T::KIND, device.backend))
    }

    fn read<T: Stored>(&self, device: &DeviceInfo) -> Result<Option<T>, Unusable> {
        match fs::read(self.path::<T>(device)) {
            Ok(bytes) => parse(&String::from_utf8_lossy(&bytes), device).map(Some),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Unusable::Unknown(format!("cannot be read ({error})"))),
        }
    }

    pub(crate) fn load<T: Stored>(&self, device: &DeviceInfo) -> Loaded<T> {
        let again = format!("run `{}` again, or delete it", T::COMMAND);
        let (problem, remedy) = match self.read::<T>(device) {
            Ok(None) => return Loaded::Nothing,
            Ok(Some(value)) => match value.flaw(device) {
                None => return Loaded::Value(value),
                Some(flaw) => (format!("does not fit ({flaw})"), again),
            },
            Err(Unusable::Worthless(problem)) => (problem, again),
            Err(Unusable::Unknown(problem)) => {
                (problem, format!("move it away, and run `{}` again", T::COMMAND))
            }
        };
        let path = self.path::<T>(device);
        Loaded::Warning(format!("{} {problem}, so the defaults are used; {remedy}", path.display()))
    }

    /// The value that a new search builds on, which may have flaws. It fails if the file may hold
    /// good tuning that saving would destroy.
    pub(crate) fn earlier<T: Stored>(&self, device: &DeviceInfo) -> Result<Option<T>> {
        self.read(device).or_else(|unusable| match unusable {
            Unusable::Worthless(_) => Ok(None),
            Unusable::Unknown(problem) => Err(Error::InvalidArgument(format!(
                "{} {problem}, and will not be replaced; move it away, or name another folder in \
                 XESYNC_CONFIG",
                self.path::<T>(device).display()
            ))),
        })
    }

    /// Fails if nothing could be saved, so that a long search can find that out first.
    pub(crate) fn check_writable(&self) -> Result<()> {
        let folder = &self.folder;
        let trial = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        trial.map(drop).map_err(|error| cannot_write(folder, &error))
    }

    /// Replaces the device's file in one step.
    pub(crate) fn save<T: Stored>(&self, device: &DeviceInfo, value: &T) -> Result<()> {
        let path = self.path::<T>(device);
        let file = File {
            format_version: FORMAT_VERSION,
            device: device.name.clone(),
            driver_version: device.driver_version.clone(),
            value,
        };
        let write = || -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            files::replace(&path, (serde_json::to_string_pretty(&file)? + "\n").as_bytes())
        };
        write().map_err(|error| cannot_write(&path, &error))
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    let (path, cause) = (path.display(), error.kind());
    Error::InvalidArgument(format!(
        "cannot write {path}: {cause}; name another folder in XESYNC_CONFIG"
    ))
}

fn parse<T: Stored>(text: &str, device: &DeviceInfo) -> Result<T, Unusable> {
    let text = text.trim_start_matches('\u{feff}');
    let damaged = |error: serde_json::Error| Unusable::Worthless(format!("is damaged ({error})"));
    let Version { format_version } = serde_json::from_str(text).map_err(damaged)?;
    if format_version > FORMAT_VERSION {
        let problem = format!("is from a newer xesync (format_version {format_version})");
        return Err(Unusable::Unknown(problem));
    }
    let file: File<T> = serde_json::from_str(text).map_err(damaged)?;
    let has_same_driver =
        [&*file.driver_version, DeviceInfo::UNKNOWN_DRIVER].contains(&&*device.driver_version);
    if file.device != device.name || !has_same_driver {
        return Err(Unusable::Worthless(format!(
            "is stale (made for {} with driver {}, and this driver is {})",
            file.device, file.driver_version, device.driver_version
        )));
    }
    Ok(file.value)
}

#[cfg(test)]
mod tests {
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

    #[test]
    fn the_variables_choose_the_folder() {
        for (own, xdg, folder) in [
            ("off", "/xdg", None),
            ("/own", "/xdg", Some("/own")),
            ("", "/xdg", Some("/xdg/xesync")),
            ("", "relative", Some("/home/.config/xesync")),
        ] {
            let store = Store::locate(Some(own.into()), Some(xdg.into()), Some("/home".into()));
            assert_eq!(store.map(|store| store.folder), folder.map(PathBuf::from));
        }
    }
}
