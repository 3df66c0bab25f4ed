//! The tests that use ocloc, for the A770 and PVC.

use super::compiler::Compiler;
use super::modules;
use crate::litmus::experiment::Experiment;
use crate::plan::{Schedule, Shape};
use crate::{Error, LitmusTest};

#[test]
#[ignore = "needs ocloc; .ci/run runs it"]
fn every_module_compiles_for_the_a770() {
    modules::assert_all_sound(&Compiler::a770());
}

#[test]
#[ignore = "needs ocloc; .ci/run runs it"]
fn every_module_compiles_for_pvc() {
    modules::assert_all_sound(&Compiler::pvc());
}

/// A selection, or the files that `XESYNC_LITMUS_FILES` lists as `PATH` would.
#[test]
#[ignore = "needs ocloc; .ci/run runs it"]
fn generated_litmus_tests_compile_for_both_cards() {
    let selection = "tests/internal/litmus/operations.litmus:litmus/barrier-readers-local.litmus";
    let files = std::env::var_os("XESYNC_LITMUS_FILES");
    for file in std::env::split_paths(files.as_deref().unwrap_or(selection.as_ref())) {
        let experiment = match Experiment::new(&LitmusTest::read(&file).unwrap()) {
            Err(Error::Unsupported(_)) if files.is_some() => continue,
            other => other.unwrap(),
        };
        for compiler in Compiler::both() {
            let spirv = experiment.spirv(compiler.card());
            let kernels = compiler.compile(&file.to_string_lossy(), &spirv);
            assert_eq!(kernels.len(), 3, "{file:?} on {}", compiler.card().name);
        }
    }
}

#[test]
#[ignore = "needs ocloc; .ci/run runs it"]
fn a_shape_that_is_too_large_is_reported() {
    let compiler = Compiler::a770();
    let schedule = Schedule { shape: Some(Shape::new(16, 256, 20)), ..Schedule::default() };
    let mut all = modules::of_primitives(compiler.card(), schedule).into_keys();
    let module = all.find(|module| module.name() == "scan-u32").unwrap();
    let kernel = &compiler.compile("scan", &module.spirv().unwrap())[0];
    let flaws = modules::inspect(compiler.card(), &module, 0, kernel);
    assert!(
        flaws.iter().any(|flaw| flaw.contains("spill") || flaw.contains("private")),
        "{flaws:?}"
    );
}
