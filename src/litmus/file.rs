//! A `.litmus` file, as users of the library see it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::parse::{self, MAX_FILE_BYTES};
use super::program::Program;
use crate::{Error, Result};

/// A litmus test in the OpenCL dialect of Dartagnan or of herd.
#[derive(Clone, Debug)]
pub struct LitmusTest {
    #[allow(dead_code)]
    pub(crate) file: String,
    pub(crate) program: Program,
}

impl LitmusTest {
    /// Reads and parses a file.
    pub fn read(path: impl AsRef<Path>) -> Result<LitmusTest> {
        let file = path.as_ref().display().to_string();
        let mut bytes = Vec::new();
        // One byte past the limit is enough to refuse a file, however long it is.
        File::open(path)
            .and_then(|opened| opened.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| Error::Litmus(format!("{file}: cannot read it: {error}")))?;
        LitmusTest::parse(&file, bytes)
    }

    /// Parses a file's contents. `file` is what messages and results call it.
    pub fn parse(file: &str, contents: impl AsRef<[u8]>) -> Result<LitmusTest> {
        Ok(LitmusTest { file: file.into(), program: parse::parse(file, contents.as_ref())? })
    }

    /// The name on its header line.
    pub fn name(&self) -> &str {
        &self.program.name
    }
}
