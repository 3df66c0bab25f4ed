//! Where results go.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tempfile::NamedTempFile;
use xesync::report::document::Document;

use crate::arguments::{Common, Format, ReportFormat};

/// For a command whose results are a table or JSON.
pub struct Output {
    format: Format,
    target: Target,
}

impl Output {
    /// Fails now if the format or the file will not do, and not after a long run.
    pub fn open(common: &Common) -> Result<Output> {
        let format = match common.format {
            ReportFormat::Table => Format::Table,
            ReportFormat::Json => Format::Json,
            ReportFormat::Junit | ReportFormat::Html => bail!(
                "this command takes --format table or json; junit and html are for check, bench, \
                 litmus run and report"
            ),
        };
        Ok(Output { format, target: Target::open(common)? })
    }

    /// Writes what `render` makes of the results.
    pub fn write(&self, render: impl Fn(Format) -> Result<String>) -> Result<()> {
        self.target.write(&render(self.format)?, || render(Format::Table))
    }
}

/// For a command whose results are those of tests.
pub struct ReportOutput {
    format: ReportFormat,
    target: Target,
    /// Whether an unproven test counts as a failure.
    pub strict: bool,
    /// Whether a table begins with each litmus test's final states.
    pub histograms: bool,
}

impl ReportOutput {
    /// Fails now if the file cannot be written, and not after a long run.
    pub fn open(common: &Common, strict: bool) -> Result<ReportOutput> {
        let target = Target::open(common)?;
        Ok(ReportOutput { format: common.format, target, strict, histograms: false })
    }

    pub fn write(&self, document: &Document) -> Result<()> {
        let table = || document.to_table(self.histograms);
        let text = match self.format {
            ReportFormat::Table => table(),
            ReportFormat::Json => json(document)?,
            ReportFormat::Junit => document.to_junit(self.strict)?,
            ReportFormat::Html => document.to_html()?,
        };
        self.target.write(&text, || Ok(table()))
    }
}

/// The file of `--output`, or else standard output.
struct Target(Option<PathBuf>);

impl Target {
    fn open(common: &Common) -> Result<Target> {
        if let Some(path) = &common.output {
            ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
            if !is_stream(path) {
                draft(path).with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok(Target(common.output.clone()))
    }

    fn write(&self, text: &str, table: impl FnOnce() -> Result<String>) -> Result<()> {
        let Some(path) = &self.0 else { return print(text) };
        let saved = save(path, text).with_context(|| format!("cannot write {}", path.display()));
        // Shown even if saving failed, so that the results are not lost.
        print(&table()?).and(saved)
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
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}
