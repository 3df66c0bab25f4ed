//! Finding the user's folders, and writing files so that nothing is lost.
//!
//! The `xesync` command shares this module, which is no part of the stable interface.

use std::env;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

pub use crate::system::replace_file as replace;

/// The folder in the environment variable `name`, or if that is not set, the one that `usual` picks
/// among the user's standard folders. There is none if the variable is `off`, or the user has no home.
pub(crate) fn user_folder(name: &str, usual: fn(&dyn BaseStrategy) -> PathBuf) -> Option<PathBuf> {
    match env::var_os(name).filter(|value| !value.is_empty()) {
        Some(value) if value == "off" => None,
        Some(folder) => Some(folder.into()),
        None => Some(usual(&etcetera::choose_base_strategy().ok()?)),
    }
}

/// Whether both paths lead to one regular file, through whatever links.
pub fn is_same(first: &Path, second: &Path) -> bool {
    // Opening a pipe would wait for its other end.
    first.is_file() && second.is_file() && same_file::is_same_file(first, second).unwrap_or(false)
}
