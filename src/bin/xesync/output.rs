//! Where results go.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::arguments::{Common, Format};

/// Standard output, or the file of `--output`.
pub struct Output {
    format: Format,
    file: Option<PathBuf>,
}

impl Output {
    /// Fails now if the file cannot be written, and not after a long run.
    pub fn open(common: &Common) -> Result<Output> {
        if let Some(path) = &common.output {
            ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
            if !is_stream(path) {
                draft(path).with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok(Output { format: common.format, file: common.output.clone() })
    }

    /// Writes what `render` makes of the results.
    pub fn write(&self, render: impl Fn(Format) -> Result<String>) -> Result<()> {
        let text = render(self.format)?;
        let Some(path) = &self.file else { return print(&text) };
        let saved = save(path, &text).with_context(|| format!("cannot write {}", path.display()));
        // Shown even if saving failed, so that the results are not lost.
        print(&render(Format::Table)?).and(saved)
    }
}

/// Writes to standard output. A reader that has had enough, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}

pub fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

/// Whether `path` is a pipe or a device, which must be written to and not replaced.
fn is_stream(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

/// A temporary file beside `path`, and the name that it is to take, with links followed.
fn draft(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let mode = target.metadata().map_or(Permissions::from_mode(0o666), |old| old.permissions());
    let file =
        tempfile::Builder::new().permissions(mode).tempfile_in(target.parent().unwrap_or(path));
    // The temporary name would only confuse the message.
    Ok((file.map_err(|error| error.kind())?, target))
}

fn save(path: &Path, text: &str) -> io::Result<()> {
    if is_stream(path) {
        return fs::write(path, text);
    }
    let (mut file, target) = draft(path)?;
    file.write_all(text.as_bytes())?;
    file.persist(target)?;
    Ok(())
}
