//! Users' kernels, built as a user would build them.

use std::fs;

use xesync::build::Kernels;
use xesync::{KernelCode, Module, Queue};

/// The SPIR-V and the expanded source.
pub fn compile(source: &str) -> xesync::Result<(Vec<u8>, String)> {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    fs::write(file("test.cl"), source).unwrap();
    Kernels::new(file("test.cl")).build_into(folder.path())?;
    Ok((fs::read(file("test.spv")).unwrap(), fs::read_to_string(file("test.expanded.cl")).unwrap()))
}

pub fn load(queue: &Queue, source: &str) -> Module {
    let (spirv, source) = compile(source).unwrap_or_else(|error| panic!("{error}"));
    Module::load(queue.context(), KernelCode::new("test", &spirv, &source)).unwrap()
}
