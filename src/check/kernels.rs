//! Saves the modules that a check launches, for a bug report.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::Check;
use crate::{Error, Kernel, KernelFormat, Queue, Result, files};

/// Leaves room for a digest, a number and an ending in the 255 bytes of a file's name.
const LONGEST_STEM: usize = 200;

/// Makes each of `checks` save its modules under `folder`, in a folder named after the device.
///
/// A module gives two files: what the driver was given (`.spv`, or `.cl` on a device that takes no
/// SPIR-V), and what it made of that (`.bin`). Both are written before the module's first launch,
/// so they outlast a hang. A litmus test and its controls share one module.
///
/// Fails now if `folder` cannot be made or written.
pub fn save_kernels(checks: &mut [Check], folder: &Path) -> Result<()> {
    let draft = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    draft.map_err(|error| cannot_write(folder, &error))?;
    checks.iter_mut().for_each(|check| check.kernel_folder = Some(folder.to_owned()));
    Ok(())
}

fn cannot_write(path: &Path, error: &std::io::Error) -> Error {
    Error::InvalidArgument(format!("cannot save kernels to {}: {error}", path.display()))
}

/// A file's name that no other `name` gives, with nothing in it that a shell or a path would read.
fn stem(name: &str) -> String {
    let is_kept = |c: char| c.is_ascii_alphanumeric() || "+-".contains(c);
    let safe = name.chars().map(|c| if is_kept(c) { c } else { '_' });
    let safe: String = safe.skip_while(|&c| c == '-').take(LONGEST_STEM).collect();
    if !safe.is_empty() && safe.replace('_', "/") == name {
        return safe;
    }
    let digest = hex::encode(&Sha256::digest(name)[..8]);
    format!("{safe}.{digest}")
}

/// Where the check that is running on a queue saves its modules, and those that it has saved.
struct Saving {
    folder: PathBuf,
    stem: String,
    /// One kernel of each module that has been saved.
    kernels: Vec<Kernel>,
}

/// Saves the modules that `body` launches on `queue`, as those of the check called `name`.
pub(super) fn saving<T>(queue: &Queue, folder: &Path, name: &str, body: impl FnOnce() -> T) -> T {
    let folder = folder.join(queue.info().selector().replace(':', "-"));
    let mut saving = Saving { folder, stem: stem(name), kernels: Vec::new() };
    let context = queue.context().clone();
    // A full disk is no failure of the device, and no reason to lose the results.
    let observer = move |kernel: &Kernel| match saving.add(kernel) {
        Err(Error::InvalidArgument(message)) => {
            context.warn(message);
            Ok(())
        }
        outcome => outcome,
    };
    queue.observing(Box::new(observer), body)
}

impl Saving {
    fn add(&mut self, kernel: &Kernel) -> Result<()> {
        let (format, code) = kernel.code();
        if self.kernels.iter().any(|saved| std::ptr::eq(saved.code().1, code)) {
            return Ok(());
        }
        self.kernels.push(kernel.clone());
        self.write(if format == KernelFormat::Spirv { "spv" } else { "cl" }, code)?;
        self.write("bin", &kernel.native_binary()?)
    }

    fn write(&self, ending: &str, bytes: &[u8]) -> Result<()> {
        let path = self.folder.join(format!("{}.{}.{ending}", self.stem, self.kernels.len()));
        let written = fs::create_dir_all(&self.folder).and_then(|()| files::replace(&path, bytes));
        written.map_err(|error| cannot_write(&path, &error))
    }
}

#[cfg(test)]
#[path = "../../tests/internal/check/kernels.rs"]
mod tests;
