//! Keeps compiled programs on disk, for a driver that does not do so itself.
//!
//! An entry can always be made again, so one that is missing, damaged or unwritable is no error.

use std::io::Write;
use std::path::PathBuf;
use std::{env, fs};

use sha2::{Digest, Sha256};

/// Begins each file. A digest of the program follows, and then the program.
const HEADER: &[u8] = b"xesync kernel cache, format_version 1\n";

/// The place of one program.
pub(crate) struct Entry {
    folder: PathBuf,
    name: String,
}

impl Entry {
    /// The entry for a program that depends on `inputs` alone, unless caching is off.
    pub(crate) fn new(inputs: &[&[u8]]) -> Option<Entry> {
        let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
        let folder = match variable("XESYNC_CACHE") {
            Some(value) if value == "off" => return None,
            Some(folder) => PathBuf::from(folder),
            None => (variable("XDG_CACHE_HOME").map(PathBuf::from))
                .or_else(|| Some(env::home_dir()?.join(".cache")))?
                .join("xesync/kernels"),
        };
        let mut digest = Sha256::new();
        inputs.iter().for_each(|input| digest.update(Sha256::digest(input)));
        let name = digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        Some(Entry { folder, name })
    }

    pub(crate) fn load(&self) -> Option<Vec<u8>> {
        let file = fs::read(self.folder.join(&self.name)).ok()?;
        let (digest, program) = file.strip_prefix(HEADER)?.split_at_checked(32)?;
        (Sha256::digest(program)[..] == *digest).then(|| program.to_vec())
    }

    pub(crate) fn store(&self, program: &[u8]) {
        let write = || -> std::io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
            draft.write_all(&[HEADER, &Sha256::digest(program), program].concat())?;
            draft.persist(self.folder.join(&self.name))?;
            Ok(())
        };
        let _ = write();
    }
}
