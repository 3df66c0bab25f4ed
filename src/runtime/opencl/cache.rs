//! Keeps compiled programs on disk, for a driver that does not do so itself.
//!
//! An entry can always be made again, so one that is missing, damaged or unwritable is no error.

use std::fs;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::files;

/// Begins each file. A digest of the program follows, and then the program.
const HEADER: &[u8] = b"xesync kernel cache, format_version 1\n";

/// The file of one program.
pub(crate) struct CacheFile {
    folder: PathBuf,
    name: String,
}

impl CacheFile {
    /// The entry for a program that depends on `inputs` alone, unless caching is off.
    pub(crate) fn new(inputs: &[&[u8]]) -> Option<CacheFile> {
        let folder =
            files::user_folder("XESYNC_CACHE", |base| base.cache_dir().join("xesync/kernels"))?;
        let mut digest = Sha256::new();
        inputs.iter().for_each(|input| digest.update(Sha256::digest(input)));
        let name = hex::encode(digest.finalize());
        Some(CacheFile { folder, name })
    }

    pub(crate) fn load(&self) -> Option<Vec<u8>> {
        let file = fs::read(self.folder.join(&self.name)).ok()?;
        let (digest, program) = file.strip_prefix(HEADER)?.split_at_checked(32)?;
        (Sha256::digest(program)[..] == *digest).then(|| program.to_vec())
    }

    pub(crate) fn store(&self, program: &[u8]) {
        let contents = [HEADER, &Sha256::digest(program), program].concat();
        let _ = fs::create_dir_all(&self.folder)
            .and_then(|()| files::replace(&self.folder.join(&self.name), &contents));
    }
}
