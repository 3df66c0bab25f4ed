//! Finds each kernel file's SPIR-V in `spirv/prebuilt/`, and compiles what is stale there.
//!
//! All modules of one kernel file lie in one bundle, `NAME.DIGEST.bin`. So a bundle is current
//! exactly when it has the name that the sources ask for. For each variant in turn, it holds a
//! length of four little-endian bytes, and then that many bytes of SPIR-V in zlib's format.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, thread};

use anyhow::{Context, Error, Result, bail, ensure};
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib;

use crate::sources::{KernelFile, Variant};
use crate::toolchain::{Toolchain, VARIABLES};

/// Set by `ci/update-prebuilt`: to `update` to bring `spirv/prebuilt/` up to date, or to `check` to
/// compile everything anew and compare.
const ACTION: &str = "XESYNC_PREBUILT";
const COMPRESSION_LEVEL: u8 = 9;

pub struct Bundle {
    pub file: PathBuf,
    /// Where in the file each variant's compressed SPIR-V lies.
    pub modules: Vec<Range<usize>>,
}

/// A bundle for each of `kernels`. Those that have to be compiled go to `out`.
pub fn bundles(kernels: &[KernelFile], out: &Path) -> Result<Vec<Bundle>> {
    for variable in VARIABLES.into_iter().chain([ACTION]) {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let prebuilt = env::current_dir()?.join("spirv/prebuilt");
    let find = |kernel: &KernelFile| {
        [&prebuilt, out]
            .map(|folder| folder.join(file_name(kernel)))
            .into_iter()
            .find(|it| it.exists())
    };
    let stale: Vec<&KernelFile> = kernels.iter().filter(|kernel| find(kernel).is_none()).collect();
    match env::var(ACTION).unwrap_or_default().as_str() {
        "" => compile(&stale, out)?,
        "update" => {
            compile(&stale, out)?;
            update(kernels, out, &prebuilt)?;
        }
        "check" => check(kernels, out, &prebuilt)?,
        other => bail!("{ACTION} is {other:?}, and must be update or check"),
    }
    let open =
        |kernel: &KernelFile| Bundle::open(find(kernel).context("a bundle has gone")?, kernel);
    kernels.iter().map(open).collect()
}

fn file_name(kernel: &KernelFile) -> String {
    format!("{}.{}.bin", kernel.name, kernel.digest)
}

impl Bundle {
    fn open(file: PathBuf, kernel: &KernelFile) -> Result<Bundle> {
        let bytes = fs::read(&file).with_context(|| file.display().to_string())?;
        let (mut modules, mut end) = (Vec::new(), 0);
        while let Some(length) = bytes.get(end..).and_then(<[u8]>::first_chunk::<4>) {
            let start = end + length.len();
            end = start + u32::from_le_bytes(*length) as usize;
            modules.push(start..end);
        }
        ensure!(
            end == bytes.len() && modules.len() == kernel.variants.len(),
            "{} is damaged. Delete it, and run ci/update-prebuilt.",
            file.display()
        );
        Ok(Bundle { file, modules })
    }

    /// Each variant's SPIR-V, or `None` if it is damaged.
    fn unpack(&self) -> Result<Vec<Option<Vec<u8>>>> {
        let bytes = fs::read(&self.file)?;
        Ok(self.modules.iter().map(|it| decompress_to_vec_zlib(&bytes[it.clone()]).ok()).collect())
    }
}

/// Writes a bundle for each of `kernels` to `out`. As many compilers run at once as cargo has jobs.
fn compile(kernels: &[&KernelFile], out: &Path) -> Result<()> {
    if kernels.is_empty() {
        return Ok(());
    }
    let toolchain = Toolchain::find(out).map_err(Error::msg)?.with_context(|| {
        format!(
            "these have to be compiled, since spirv/prebuilt/ is stale or being checked: {}. \
             Install clang and llvm-spirv (or name them in {}), and run ci/update-prebuilt.",
            names(kernels),
            VARIABLES.join(" and ")
        )
    })?;
    let mut entries: Vec<Vec<Vec<u8>>> =
        kernels.iter().map(|kernel| vec![Vec::new(); kernel.variants.len()]).collect();
    let jobs = Mutex::new(kernels.iter().zip(&mut entries).flat_map(|(kernel, entries)| {
        kernel.variants.iter().zip(entries).map(move |(variant, entry)| (kernel, variant, entry))
    }));
    let next_job = || jobs.lock().expect("no worker panics").next();
    let work = || -> Result<()> {
        while let Some((kernel, variant, entry)) = next_job() {
            *entry = compile_entry(&toolchain, kernel, variant, out)?;
        }
        Ok(())
    };
    let workers: usize = env::var("NUM_JOBS")?.parse()?;
    thread::scope(|scope| {
        let workers: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("no worker panics"))
    })?;
    for (kernel, entries) in kernels.iter().zip(entries) {
        // A build that is stopped must not leave half a bundle under the name of a whole one.
        let unfinished = out.join("unfinished.bin");
        fs::write(&unfinished, entries.concat())?;
        fs::rename(unfinished, out.join(file_name(kernel)))?;
    }
    Ok(())
}

/// One variant's part of a bundle.
fn compile_entry(
    toolchain: &Toolchain,
    kernel: &KernelFile,
    variant: &Variant,
    out: &Path,
) -> Result<Vec<u8>> {
    let name = kernel.module_name(variant);
    let mut flags: Vec<OsString> = vec!["-Ispirv/include".into(), "-Ispirv".into()];
    flags.extend(variant.defines.split_whitespace().map(OsString::from));
    for (id, constant) in kernel.constants.iter().enumerate() {
        flags.push(format!("-DCONSTANT_ID_{}={id}", constant.name).into());
    }
    let output = out.join(format!("{name}.spv"));
    toolchain
        .compile(&Path::new("spirv").join(&kernel.path), &flags, &output)
        .map_err(Error::msg)
        .with_context(|| format!("cannot compile the module {name}"))?;
    let packed = compress_to_vec_zlib(&fs::read(output)?, COMPRESSION_LEVEL);
    Ok([&u32::try_from(packed.len())?.to_le_bytes()[..], &packed].concat())
}

fn update(kernels: &[KernelFile], out: &Path, prebuilt: &Path) -> Result<()> {
    fs::create_dir_all(prebuilt)?;
    for file in strays(kernels, prebuilt)? {
        fs::remove_file(file)?;
    }
    for name in kernels.iter().map(file_name) {
        if !prebuilt.join(&name).exists() {
            fs::copy(out.join(&name), prebuilt.join(&name))?;
        }
    }
    Ok(())
}

/// Fails unless `prebuilt` holds exactly what the sources compile to.
fn check(kernels: &[KernelFile], out: &Path, prebuilt: &Path) -> Result<()> {
    // Cargo does not know when the compiler has changed. It always runs a script that waits on a
    // file that does not exist.
    println!("cargo::rerun-if-changed={}", out.join("never-written").display());
    let strays = strays(kernels, prebuilt)?;
    ensure!(strays.is_empty(), "no source asks for {strays:?}. Run ci/update-prebuilt.");
    compile(&kernels.iter().collect::<Vec<&KernelFile>>(), out)?;
    let mut different = Vec::new();
    for kernel in kernels {
        let unpack = |folder: &Path| Bundle::open(folder.join(file_name(kernel)), kernel)?.unpack();
        if unpack(prebuilt)? != unpack(out)? {
            different.push(kernel);
        }
    }
    ensure!(
        different.is_empty(),
        "spirv/prebuilt/ is not what this compiler makes of: {}. Delete those bundles, and run \
         ci/update-prebuilt.",
        names(&different)
    );
    Ok(())
}

/// The files in `prebuilt` that none of `kernels` asks for.
fn strays(kernels: &[KernelFile], prebuilt: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(prebuilt)? {
        let entry = entry?;
        if kernels.iter().all(|kernel| entry.file_name() != *file_name(kernel)) {
            files.push(entry.path());
        }
    }
    Ok(files)
}

fn names(kernels: &[&KernelFile]) -> String {
    kernels.iter().map(|kernel| kernel.name.as_str()).collect::<Vec<&str>>().join(", ")
}
