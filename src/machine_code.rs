//! Has Intel's offline compiler build our modules for real cards, in the shapes chosen for them.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::check::seeds::hipcub::CONFIGURATIONS;
use crate::litmus::experiment::Experiment;
use crate::litmus::fences::TESTS;
use crate::primitives::element::{Number, Sealed};
use crate::primitives::operator::Operation;
use crate::primitives::shapes::{Shape, Target};
use crate::primitives::sort::plan::Layout;
use crate::primitives::{bounds, fill, flags, reduce, scan, select};
use crate::runtime::embedded::{MODULES, Specialised};
use crate::runtime::spirv::Spirv;
use crate::{
    Architecture, Backend, Compare, DeviceInfo, DeviceKind, Error, KernelFormat, LitmusTest,
};

const NUMBERS: [Number; 6] =
    [u8::NUMBER, u16::NUMBER, u32::NUMBER, u64::NUMBER, f32::NUMBER, f64::NUMBER];

/// `name` is ocloc's for the card.
fn card(name: &str, architecture: Architecture) -> DeviceInfo {
    let is_pvc = architecture == Architecture::Pvc;
    DeviceInfo {
        name: name.to_owned(),
        backend: Backend::LevelZero,
        index: 0,
        kind: DeviceKind::Gpu,
        architecture,
        kernel_format: KernelFormat::Spirv,
        driver_version: String::new(),
        compute_units: if is_pvc { 64 } else { 32 },
        sub_group_sizes: vec![16, 32],
        max_group_size: 1024,
        local_memory_bytes: if is_pvc { 128 << 10 } else { 64 << 10 },
        global_memory_bytes: 16 << 30,
        max_buffer_bytes: 16 << 30,
        fp64: is_pvc,
        unusable: None,
    }
}

fn modules(card: &DeviceInfo) -> Vec<Specialised> {
    let target = Target::from(card);
    let mut modules = ["poll", "barrier", "copy"].map(|name| Specialised::new(name, &[])).to_vec();
    modules.extend(TESTS.iter().map(|test| test.module(card)));
    modules.push(Specialised::new("litmus-blank", &[16, 256, 1, 1, 1]));
    modules.push(crate::check::progress::module(card));
    modules.push(fill::module());
    let hipcub = CONFIGURATIONS
        .iter()
        .enumerate()
        .filter(|(_, it)| it.number.check_arithmetic(card).is_ok());
    modules.extend(hipcub.map(|(index, configuration)| configuration.module(index)));
    modules.extend([1, 2, 4, 8, 16].map(|bytes| select::module(target.select(bytes), bytes)));
    modules.extend(NUMBERS[..4].iter().map(|&key| bounds::module(key)));
    for key in NUMBERS {
        if key.check_arithmetic(card).is_ok() {
            modules.push(reduce::module(target, key, Operation::Add));
            modules.push(flags::module(target, key, Compare::Less, [true, true]));
            for segmented in [false, true] {
                let shapes =
                    [target.scan(key.bytes, segmented), target.small_scan(key.bytes, segmented)];
                modules.extend(
                    shapes.map(|shape| scan::plan::module(shape, key, Operation::Add, segmented)),
                );
            }
        }
        for (copies, value_bytes) in [(1, 0), (1, 4), (1, 8), (2, 0)] {
            let layout = Layout { key, element_bytes: copies * key.bytes, value_bytes };
            modules.push(layout.histogram_module(target));
            modules.push(layout.pass_module(target.sort(layout.element_bytes, value_bytes)));
        }
    }
    modules.sort_by(|a, b| (&a.module, &a.constants).cmp(&(&b.module, &b.constants)));
    modules.dedup();
    modules
}

struct Compiled {
    /// Its file's name, which has its SIMD width in it.
    name: String,
    /// Without what its arguments add.
    local_bytes: usize,
    assembly: String,
}

/// Each of the module's kernels.
fn compile(card: &DeviceInfo, name: &str, spirv: &Spirv) -> Vec<Compiled> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("module.spv"), spirv.to_bytes()).unwrap();
    let run = |command: &mut Command| {
        let output = command.current_dir(&folder).output().expect("ocloc and spirv-val are needed");
        let text = [output.stdout, output.stderr].concat();
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&text));
    };
    run(Command::new("spirv-val").arg("module.spv"));
    run(Command::new("ocloc")
        .args(["compile", "-spirv_input", "-file", "module.spv", "-device", &card.name])
        .env("IGC_ShaderDumpEnable", "1")
        .env("IGC_DumpToCustomDir", folder.path()));
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let files = files.filter(|file| file.extension().is_some_and(|end| end == "asm"));
    // Where the compiler has tried twice, only the attempt that it kept has a layout.
    let files = files.filter(|file| file.with_extension("cos").exists());
    let read = |file: PathBuf| {
        let name = file.file_name().unwrap().to_string_lossy().into_owned();
        let layout = fs::read_to_string(file.with_extension("cos")).unwrap();
        let size = layout
            .lines()
            .find_map(|line| line.trim().strip_prefix("TotalInlineLocalMemorySize = "));
        let local_bytes = size.map_or(0, |size| size.parse().unwrap());
        Compiled { name, local_bytes, assembly: fs::read_to_string(file).unwrap() }
    };
    files.map(read).collect()
}

fn compiles_for(card: &DeviceInfo) {
    let modules = modules(card);
    let covered: BTreeSet<&str> = modules.iter().map(|module| module.module.as_str()).collect();
    let names = MODULES.iter().map(|module| module.name);
    let expected: BTreeSet<&str> =
        names.filter(|name| card.fp64 || !name.ends_with("f64")).collect();
    assert_eq!(covered, expected, "every module needs a line in `modules`");

    let mut flaws = Vec::new();
    for module in &modules {
        let kernels = compile(card, &format!("{module:?}"), &module.spirv().unwrap());
        assert!(!kernels.is_empty(), "{module:?} gave no machine code");
        flaws.extend(
            kernels
                .iter()
                .flat_map(|kernel| inspect(card, module, kernel))
                .map(|flaw| format!("{module:?} {flaw}")),
        );
    }
    assert!(flaws.is_empty(), "on {}:\n{}", card.name, flaws.join("\n"));
}

/// The local memory that a launch passes as arguments, where that is more than a few KiB.
fn passed_local_bytes(module: &Specialised) -> usize {
    let constant = |index: usize| module.constants[index];
    match module.module.split('-').collect::<Vec<_>>()[..] {
        ["sort", "histogram", _] => (constant(2) / 8 * constant(4)) as usize * 1024,
        ["sort", "pass", key, value] => {
            let bytes = |name: &str| name[1..].parse::<usize>().unwrap() / 8;
            let widest = bytes(key).max(bytes(value) * constant(8) as usize);
            let (sub_group, group, items) = (constant(0), constant(1), constant(4));
            let shape = Shape { sub_group, group, items, depth: 1, lead: 0, tickets: true };
            shape.sort_local_bytes(widest).iter().sum()
        }
        _ => 0,
    }
}

/// What would slow one kernel down, or keep it from running, by its assembly.
fn inspect(card: &DeviceInfo, module: &Specialised, kernel: &Compiled) -> Vec<String> {
    let assembly = &kernel.assembly;
    let family = module.module.split('-').next().unwrap();
    // These test the device, and their speed does not matter.
    if ["hipcub", "litmus", "progress"].contains(&family) {
        return Vec::new();
    }
    let mut flaws: Vec<String> = (assembly.lines())
        .filter(|line| {
            line.starts_with("//.spill size") || line.starts_with("//.private memory size")
        })
        .map(str::to_owned)
        .collect();
    let mut require = |is_met: bool, flaw: &str| flaws.extend((!is_met).then(|| flaw.to_owned()));

    if let Some(width) = module.constants.first().filter(|&&width| width > 0) {
        require(kernel.name.contains(&format!("_simd{width}_")), "has another SIMD width");
    }
    let local_bytes = kernel.local_bytes + passed_local_bytes(module);
    require(local_bytes <= card.local_memory_bytes, "needs more SLM than there is");
    let has = |message: &str| {
        ["d32x4", "d64x2"].iter().any(|size| assembly.contains(&format!("{message}.ugm.{size}.")))
    };
    let reads_wide = ["scan", "reduce", "flags"].contains(&family)
        || module.module.starts_with("sort-histogram");
    // Of an interleaved pair, the histogram wants only the key.
    let is_pair = family == "sort" && !module.module.ends_with(&module.constants[2].to_string());
    let reads_wide = reads_wide && !is_pair;
    require(!reads_wide || has("load"), "has no 16-byte load");
    let writes_wide =
        ["scan", "flags"].contains(&family) || assembly.starts_with("//.kernel fill\n");
    require(!writes_wide || has("store"), "has no 16-byte store");
    flaws
}

#[test]
#[ignore = "needs ocloc; .ci/run runs it"]
fn every_module_compiles_for_the_a770() {
    compiles_for(&card("acm-g10", Architecture::Alchemist));
}

#[test]
#[ignore = "needs ocloc; .ci/run runs it"]
fn a_shape_that_is_too_large_is_reported() {
    let card = card("acm-g10", Architecture::Alchemist);
    let shape = Shape { items: 20, ..Target::from(&card).scan(4, false) };
    let module = scan::plan::module(shape, u32::NUMBER, Operation::Add, false);
    let flaws = inspect(&card, &module, &compile(&card, "scan", &module.spirv().unwrap())[0]);
    assert!(
        flaws.iter().any(|flaw| flaw.contains("spill") || flaw.contains("private")),
        "{flaws:?}"
    );
}

#[test]
#[ignore = "needs ocloc; .ci/run runs it"]
fn every_module_compiles_for_pvc() {
    compiles_for(&card("pvc", Architecture::Pvc));
}

/// A selection, or the files that `XESYNC_LITMUS_FILES` lists as `PATH` would.
#[test]
#[ignore = "needs ocloc; .ci/run runs it"]
fn generated_litmus_tests_compile_for_both_cards() {
    let selection = "src/litmus/tests/operations.litmus:litmus/grid-barrier.litmus:\
                     litmus/barrier-readers-local.litmus:litmus/iriw-ordered-global-device.litmus";
    let files = std::env::var_os("XESYNC_LITMUS_FILES");
    for file in std::env::split_paths(files.as_deref().unwrap_or(selection.as_ref())) {
        let experiment = match Experiment::new(&LitmusTest::read(&file).unwrap()) {
            Err(Error::Unsupported(_)) if files.is_some() => continue,
            other => other.unwrap(),
        };
        for card in [card("acm-g10", Architecture::Alchemist), card("pvc", Architecture::Pvc)] {
            let kernels = compile(&card, &file.to_string_lossy(), &experiment.spirv(&card));
            assert_eq!(kernels.len(), 3, "{file:?} on {}", card.name);
        }
    }
}
