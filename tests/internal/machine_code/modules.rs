//! Our modules in the shapes chosen for a card, and what would slow them down there.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use super::compiler::{Compiled, Compiler};
use super::{litmus, primitives};
use crate::build::Kernels;
use crate::check::seeds::hipcub::CONFIGURATIONS;
use crate::litmus::fences::TESTS;
use crate::primitives::element::{Number, Sealed};
use crate::primitives::operator::Operation;
use crate::primitives::shapes::{Shape, Target};
use crate::primitives::sort::plan::Layout;
use crate::primitives::{bounds, fill, flags, reduce, scan, select};
use crate::runtime::embedded::{MODULES, Specialised};
use crate::runtime::modules::{Barrier, LitmusBlank, Poll, Transfer};
use crate::runtime::spirv::Spirv;
use crate::{Compare, DeviceInfo};

const NUMBERS: [Number; 6] =
    [u8::NUMBER, u16::NUMBER, u32::NUMBER, u64::NUMBER, f32::NUMBER, f64::NUMBER];

fn modules(card: &DeviceInfo) -> Vec<Specialised> {
    let target = Target::from(card);
    let mut modules = vec![Poll.module(), Barrier.module(), Transfer.module()];
    modules.extend(TESTS.iter().map(|test| test.module(card)));
    modules.push(
        LitmusBlank {
            sub_group_size: 16,
            group_size: 256,
            global_locations: 1,
            local_locations: 1,
            width: 1,
        }
        .module(),
    );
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
    modules.sort();
    modules.dedup();
    modules
}

/// Compiles every module, and asserts that each kernel is fast and keeps its rules.
pub(crate) fn assert_all_sound(compiler: &Compiler) {
    let card = compiler.card();
    let modules = modules(card);
    let covered: BTreeSet<&str> = modules.iter().map(Specialised::name).collect();
    let names = MODULES.iter().map(|module| module.name);
    let expected: BTreeSet<&str> =
        names.filter(|name| card.fp64 || !name.ends_with("f64")).collect();
    assert_eq!(covered, expected, "every module needs a line in `modules`");

    let mut flaws = Vec::new();
    for module in &modules {
        let (name, label) = (module.name(), module.to_string());
        let kernels = compiler.compile(&label, &module.spirv().unwrap());
        let test = TESTS.iter().find(|test| test.module(card) == *module);
        for kernel in &kernels {
            let mut own = inspect(card, module, kernel);
            own.extend(match test.filter(|_| kernel.name == "litmus_run") {
                Some(test) => litmus::flaws(card, kernel, &test.variants()),
                None => primitives::flaws(card, name, kernel),
            });
            flaws.extend(own.iter().map(|flaw| format!("{label}: {flaw}")));
        }
    }
    for (name, spirv) in examples() {
        for kernel in compiler.compile(&name, &spirv) {
            let own = primitives::flaws(card, &name, &kernel);
            flaws.extend(own.iter().map(|flaw| format!("the example {name}: {flaw}")));
        }
    }
    assert!(flaws.is_empty(), "on {}:\n{}", card.name, flaws.join("\n"));
}

/// The example of a user's own kernels, which include our headers: each file's name and SPIR-V.
fn examples() -> Vec<(String, Spirv)> {
    let built = tempfile::tempdir().unwrap();
    let build = |source: PathBuf| {
        let name = source.file_stem().unwrap().to_str().unwrap().to_owned();
        Kernels::new(source).build_into(&built).unwrap();
        let bytes = fs::read(built.path().join(format!("{name}.spv"))).unwrap();
        (name, Spirv::parse(&bytes).unwrap())
    };
    let files = fs::read_dir("examples/own-kernels/kernels").unwrap().map(|it| it.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|ending| ending == "cl")).map(build).collect()
}

/// The local memory that a launch passes as arguments, where that is more than a few KiB.
fn passed_local_bytes(module: &Specialised) -> usize {
    let constant = |name: &str| module.constant(name).unwrap();
    match module.name().split('-').collect::<Vec<_>>()[..] {
        ["sort", "histogram", _] => (constant("key_bits") / 8 * constant("copies")) as usize * 1024,
        ["sort", "pass", key, value] => {
            let bytes = |name: &str| name[1..].parse::<usize>().unwrap() / 8;
            let widest = bytes(key).max(bytes(value) * constant("has_values") as usize);
            let (sub_group, group, items) =
                (constant("sub_group_size"), constant("group_size"), constant("items"));
            let shape = Shape { sub_group, group, items, depth: 1, lead: 0, tickets: true };
            shape.sort_local_bytes(widest).iter().sum()
        }
        _ => 0,
    }
}

/// What would slow one kernel down, or keep it from running, by its assembly.
pub(super) fn inspect(card: &DeviceInfo, module: &Specialised, kernel: &Compiled) -> Vec<String> {
    let assembly = &kernel.assembly;
    let family = module.name().split('-').next().unwrap();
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

    if let Some(width) = module.constant("sub_group_size") {
        require(kernel.file.contains(&format!("_simd{width}_")), "has another SIMD width");
    }
    let local_bytes = kernel.local_bytes + passed_local_bytes(module);
    require(local_bytes <= card.local_memory_bytes, "needs more SLM than there is");
    let has = |message: &str| {
        ["d32x4", "d64x2"].iter().any(|size| assembly.contains(&format!("{message}.ugm.{size}.")))
    };
    let reads_wide = ["scan", "reduce", "flags"].contains(&family)
        || module.name().starts_with("sort-histogram");
    // Of an interleaved pair, the histogram wants only the key.
    let is_pair = family == "sort"
        && !module.name().ends_with(&module.constant("key_bits").unwrap().to_string());
    let reads_wide = reads_wide && !is_pair;
    require(!reads_wide || has("load"), "has no 16-byte load");
    let writes_wide = ["scan", "flags"].contains(&family) || kernel.name == "fill";
    require(!writes_wide || has("store"), "has no 16-byte store");
    flaws
}
