//! Finding the user's folders, and writing files so that nothing is lost.
//!
//! The `xesync` command shares this module, which is no part of the stable interface.

use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use atomic_write_file::AtomicWriteFile;
use atomic_write_file::unix::OpenOptionsExt;
use etcetera::BaseStrategy;

/// The folder in the environment variable `name`, or if that is not set, the one that `usual` picks
/// among the user's standard folders. There is none if the variable is `off`, or the user has no home.
pub(crate) fn user_folder(name: &str, usual: fn(&dyn BaseStrategy) -> PathBuf) -> Option<PathBuf> {
    match env::var_os(name).filter(|value| !value.is_empty()) {
        Some(value) if value == "off" => None,
        Some(folder) => Some(folder.into()),
        None => Some(usual(&etcetera::choose_base_strategy().ok()?)),
    }
}

/// Gives `path` these `contents` in one step, so that no reader sees half of them. If `path` is a
/// link, the link is replaced, and the file that it shared or pointed to stays as it is.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Root in a container may not be allowed to give a file away, which must not stop the writing.
    let mut file = AtomicWriteFile::options().preserve_owner(false).open(path)?;
    file.write_all(contents)?;
    file.commit()
}

/// Whether both paths lead to one file, through whatever links. It opens neither, since opening a
/// pipe would wait for its other end.
pub fn is_same(first: &Path, second: &Path) -> bool {
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(first).is_some_and(|first| Some(first) == identity(second))
}
