//! Writing to a path that the user named. A plain file is replaced, and a log is added to.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::os::fd::{BorrowedFd, RawFd};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use xesync::files;

/// The folder with a link for each descriptor that this process has open.
const OWN_DESCRIPTORS: &str = "/proc/self/fd";
const STANDARD_OUTPUT: RawFd = 1;
const STANDARD_ERROR: RawFd = 2;
/// As many as Linux follows in one path.
const MOST_LINKS: usize = 40;

/// A path that results can be written to.
pub struct Destination {
    /// As the user wrote it.
    name: PathBuf,
    kind: Kind,
}

enum Kind {
    /// A regular file, which need not exist yet. Its path has no link in it.
    File(PathBuf),
    /// A copy of the descriptor with this number, which the process was started with. The copy
    /// shares its position, so what the shell writes next comes after the results.
    Descriptor(RawFd, File),
    /// A pipe, a device, or another process's descriptor. It is opened only to be written, since
    /// opening a pipe waits for a reader.
    Stream,
}

impl Destination {
    /// Fails now if `path` cannot be written, and not after a long run.
    pub fn open(path: &Path) -> Result<Destination> {
        let kind = Kind::of(path).with_context(|| cannot_write(path))?;
        Ok(Destination { name: path.to_owned(), kind })
    }

    /// Its path with all links followed, if it is a file that each write replaces.
    pub fn file(&self) -> Option<&Path> {
        match &self.kind {
            Kind::File(path) => Some(path),
            Kind::Descriptor(..) | Kind::Stream => None,
        }
    }

    pub fn is_standard_output(&self) -> bool {
        matches!(self.kind, Kind::Descriptor(STANDARD_OUTPUT, _))
    }

    pub fn write(&self, contents: &[u8]) -> Result<()> {
        let append = |mut file: &File| {
            if file.metadata()?.is_file() {
                file.seek(SeekFrom::End(0))?;
            }
            file.write_all(contents)
        };
        let written = match &self.kind {
            Kind::File(path) => files::replace(path, contents),
            Kind::Descriptor(_, file) => append(file),
            Kind::Stream => {
                File::options().append(true).open(&self.name).and_then(|it| append(&it))
            }
        };
        written.with_context(|| cannot_write(&self.name))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl Kind {
    fn of(path: &Path) -> Result<Kind> {
        let names_folder = path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/");
        ensure!(!names_folder, "it is a folder");
        // `--output log >> log` names the log without going through its descriptor.
        for number in [STANDARD_OUTPUT, STANDARD_ERROR] {
            if files::is_same(path, &Path::new(OWN_DESCRIPTORS).join(number.to_string())) {
                return Kind::descriptor(number);
            }
        }
        let (folder, end) = follow_links(path)?;
        if holds_descriptors(&folder) {
            // Such a link has the permissions that its file was opened with.
            let link = fs::symlink_metadata(&end).context("that descriptor is not open")?;
            ensure!(!link.permissions().readonly(), "that descriptor is open only for reading");
            if !folder.starts_with(fs::canonicalize("/proc/self")?) {
                return Ok(Kind::Stream);
            }
            return Kind::descriptor(end.strip_prefix(&folder)?.to_string_lossy().parse()?);
        }
        Ok(if end.exists() && !end.is_file() { Kind::Stream } else { Kind::File(end) })
    }

    fn descriptor(number: RawFd) -> Result<Kind> {
        // SAFETY: the caller has just found it open, and nothing closes an inherited descriptor.
        let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
        Ok(Kind::Descriptor(number, descriptor.try_clone_to_owned()?.into()))
    }
}

/// The folder and the path that `path` leads to, even if nothing is there yet. It stops at the link
/// of a descriptor, behind which is a file that somebody has open.
fn follow_links(path: &Path) -> Result<(PathBuf, PathBuf)> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let parts = path.parent().zip(path.file_name());
        let (folder, name) = parts.ok_or(io::Error::from(io::ErrorKind::NotFound))?;
        let folder = folder.canonicalize()?;
        let end = folder.join(name);
        if holds_descriptors(&folder) || !end.is_symlink() {
            return Ok((folder, end));
        }
        path = folder.join(end.read_link()?);
    }
    bail!("its links go round in a circle")
}

fn holds_descriptors(folder: &Path) -> bool {
    folder.starts_with("/proc") && folder.ends_with("fd")
}
