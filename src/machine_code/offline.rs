//! The tests that use ocloc, for the A770 and PVC.

use rspirv::binary::Assemble;
use rspirv::dr;
use rspirv::spirv::Op;

use super::compiler::{Compiled, Compiler};
use super::{litmus, modules, primitives};
use crate::litmus::experiment::Experiment;
use crate::litmus::fences::TESTS;
use crate::primitives::element::{Number, Sealed};
use crate::primitives::operator::Operation;
use crate::primitives::scan;
use crate::primitives::shapes::{Shape, Target};
use crate::primitives::sort::plan::Layout;
use crate::runtime::embedded::Specialised;
use crate::runtime::spirv::Spirv;
use crate::{Error, LitmusTest};

fn both() -> [Compiler; 2] {
    [Compiler::a770(), Compiler::pvc()]
}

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
    let selection = "src/litmus/tests/operations.litmus:litmus/barrier-readers-local.litmus";
    let files = std::env::var_os("XESYNC_LITMUS_FILES");
    for file in std::env::split_paths(files.as_deref().unwrap_or(selection.as_ref())) {
        let experiment = match Experiment::new(&LitmusTest::read(&file).unwrap()) {
            Err(Error::Unsupported(_)) if files.is_some() => continue,
            other => other.unwrap(),
        };
        for compiler in both() {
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
    let shape = Shape { items: 20, ..Target::from(compiler.card()).scan(4, false) };
    let module = scan::plan::module(shape, u32::NUMBER, Operation::Add, false);
    let kernel = &compiler.compile("scan", &module.spirv().unwrap())[0];
    let flaws = modules::inspect(compiler.card(), &module, kernel);
    assert!(
        flaws.iter().any(|flaw| flaw.contains("spill") || flaw.contains("private")),
        "{flaws:?}"
    );
}

fn without_fences(spirv: &Spirv) -> Spirv {
    let mut module = dr::load_bytes(spirv.to_bytes()).unwrap();
    for block in module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        block.instructions.retain(|line| line.class.opcode != Op::MemoryBarrier);
    }
    Spirv::parse(bytemuck::cast_slice(&module.assemble())).unwrap()
}

/// `kernel` with one line changed, for each line that has `text`.
fn each_change(kernel: &Compiled, text: &str, change: impl Fn(&str) -> String) -> Vec<Compiled> {
    let lines: Vec<&str> = kernel.assembly.lines().collect();
    let changed = |index: usize| {
        let line = change(lines[index]);
        let assembly = [&lines[..index], &[&line], &lines[index + 1..]].concat();
        Compiled { assembly: assembly.join("\n"), ..kernel.clone() }
    };
    let changes: Vec<Compiled> =
        (0..lines.len()).filter(|&index| lines[index].contains(text)).map(changed).collect();
    assert!(!changes.is_empty(), "{} has no {text}", kernel.name);
    changes
}

fn narrowed(line: &str) -> String {
    line.replace(".tile", ".group").replace(".gpu", ".group")
}

#[test]
#[ignore = "needs ocloc; .ci/run runs it"]
fn a_litmus_kernel_with_a_wrong_fence_is_reported() {
    for compiler in both() {
        // The two threads of store buffering look alike, so one's fence could hide the other's.
        for name in ["litmus/mp-global-device", "litmus/sb-global-device"] {
            let (card, test) = (compiler.card(), TESTS.iter().find(|it| it.name == name).unwrap());
            let spirv = test.module(card).spirv().unwrap();
            let flaws = |kernel: &Compiled| litmus::flaws(card, kernel, &test.variants());
            let reported = |changes: Vec<Compiled>| {
                changes.iter().filter(|kernel| !flaws(kernel).is_empty()).count()
            };
            let kernel = compiler.compile_kernel(&spirv, "litmus_run");
            assert_eq!(flaws(&kernel), [""; 0]);

            // The test has two fences, and so has the control with work-group fences.
            let changes = |change: fn(&str) -> String| each_change(&kernel, "fence.ugm.", change);
            assert_eq!(reported(changes(|_| String::new())), 4, "{name}: dropped");
            assert_eq!(reported(changes(|line| line.replace("ugm", "slm"))), 4, "{name}: local");
            assert_eq!(reported(changes(narrowed)), 2, "{name}: narrowed");
            let acquirers = if name.contains("mp") { 1 } else { 2 };
            let stale = changes(|line| line.replace("invalidate", "none"));
            assert_eq!(reported(stale), acquirers, "{name}: not invalidating");

            let fence = kernel.assembly.lines().find(|line| line.contains("fence.ugm.")).unwrap();
            let fenced = each_change(&kernel, "atomic_store.", |line| format!("{line}\n{fence}"));
            let in_control = |kernel: &Compiled| flaws(kernel).concat().contains("no-fence has");
            assert!(fenced.iter().any(in_control), "{name}: a fence in the control");

            let bare = flaws(&compiler.compile_kernel(&without_fences(&spirv), "litmus_run"));
            assert!(bare.iter().any(|flaw| flaw.starts_with("the test lacks")), "{bare:?}");
        }
    }
}

#[test]
#[ignore = "needs ocloc; .ci/run runs it"]
fn a_primitive_with_a_wrong_fence_is_reported() {
    for compiler in both() {
        let (card, target) = (compiler.card(), Target::from(compiler.card()));
        let scan = |number: Number| {
            scan::plan::module(target.scan(number.bytes, false), number, Operation::Add, false)
        };
        let keys = Layout { key: u32::NUMBER, element_bytes: 4, value_bytes: 0 };
        let barrier = Specialised::new("barrier", &[]);
        for module in [scan(u32::NUMBER), scan(u64::NUMBER), keys.histogram_module(target), barrier]
        {
            let (name, spirv) = (&module.module, module.spirv().unwrap());
            let is_reported = |kernel: &Compiled| !primitives::flaws(card, name, kernel).is_empty();
            let with_rules = |spirv: &Spirv| {
                let kernels = compiler.compile(name, spirv).into_iter();
                kernels.filter(|kernel| primitives::has_rules(name, kernel)).collect::<Vec<_>>()
            };
            assert!(with_rules(&without_fences(&spirv)).iter().all(is_reported), "{name}");
            for kernel in with_rules(&spirv) {
                assert!(!is_reported(&kernel), "{name}");
                let everywhere = |assembly: String| Compiled { assembly, ..kernel.clone() };
                assert!(is_reported(&everywhere(narrowed(&kernel.assembly))), "{name}: narrowed");
                let stale = kernel.assembly.replace("ugm.invalidate", "ugm.none");
                assert!(is_reported(&everywhere(stale)), "{name}: not invalidating");
                let cached = kernel.assembly.replace("atomic_or.ugm", "load.ugm");
                assert!(is_reported(&everywhere(cached)), "{name}: polls through the cache");
                let releases = each_change(&kernel, "fence.ugm.none.", |_| String::new());
                assert!(releases.iter().all(is_reported), "{name}: a release dropped");
            }
        }
    }
}
