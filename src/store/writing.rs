//! Saving what tuning found. A program that only calls the primitives never does this.

use std::path::Path;
use std::{fs, io};

use super::{FORMAT_VERSION, File, Store, Stored, Unusable};
use crate::{DeviceInfo, Error, Result, files};

impl Store {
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
