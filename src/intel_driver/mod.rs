//! The tests that use Intel's driver with no card. `ci/intel-driver` sets that up, runs them, and
//! reads the loader's count of leaks afterwards.

mod launches;

use crate::litmus::suite::SUITE;
use crate::machine_code::compiler::Compiler;
use crate::machine_code::{litmus, modules};
use crate::{Architecture, Device, DeviceKind, Queue};

/// On the device in `XESYNC_DEVICE`, which must be the card that the driver was told to pose as.
fn queue() -> Queue {
    let card = std::env::var("XESYNC_TEST_CARD").expect("ci/intel-driver runs this test");
    let expected = match card.as_str() {
        "a770" => (Architecture::Alchemist, 32, 64 << 10, false),
        "pvc" => (Architecture::Pvc, 64, 128 << 10, true),
        "b580" => (Architecture::Battlemage, 20, 128 << 10, true),
        other => panic!("there is no card {other}"),
    };
    let queue = Queue::open().unwrap();
    let info = queue.info();
    assert_eq!(info.kind, DeviceKind::Gpu);
    assert_eq!(
        (info.architecture, info.compute_units, info.local_memory_bytes, info.fp64),
        expected
    );
    queue
}

#[test]
#[ignore = "ci/intel-driver runs it"]
fn each_kind_of_selector_finds_the_card() {
    let name = queue().info().name.clone();
    for selector in ["level_zero", "level_zero:gpu", "level_zero:0", "opencl", "opencl:gpu"] {
        let selection = Device::select(Some(selector.parse().unwrap())).unwrap();
        let info = selection.device.info();
        assert_eq!((&info.name, &info.unusable), (&name, &None), "{selector}");
        assert_eq!(info.selector().split(':').next(), selector.split(':').next());
    }
}

#[test]
#[ignore = "ci/intel-driver runs it"]
fn every_module_and_kernel_loads() {
    modules::assert_all_sound(&Compiler::Driver(queue().context().clone()));
}

#[test]
#[ignore = "ci/intel-driver runs it"]
fn every_litmus_file_has_its_fences() {
    let compiler = Compiler::Driver(queue().context().clone());
    let (card, mut flaws) = (compiler.card(), Vec::new());
    for test in SUITE {
        let experiment = test.experiment().unwrap();
        let kernel = compiler.compile_kernel(&experiment.spirv(card), "litmus_run");
        let own = litmus::flaws(card, &kernel, &experiment.variants());
        flaws.extend(own.iter().map(|flaw| format!("{}: {flaw}", test.name)));
    }
    assert!(flaws.is_empty(), "on {}:\n{}", card.name, flaws.join("\n"));
}

#[test]
#[ignore = "ci/intel-driver runs it"]
fn every_primitive_launches() {
    launches::primitives(&queue()).unwrap();
}

#[test]
#[ignore = "ci/intel-driver runs it"]
fn queues_share_buffers_and_give_times() {
    launches::two_queues(&queue()).unwrap();
}

#[test]
#[ignore = "ci/intel-driver runs it"]
fn a_buffer_over_4_gib_is_taken() {
    launches::large_buffer(&queue()).unwrap();
}

#[test]
#[ignore = "ci/intel-driver runs it"]
fn users_kernels_launch() {
    let queue = queue();
    launches::grid_barrier(&queue).unwrap();
    launches::custom_scan(&queue).unwrap();
}

/// The script expects to be told of this, which shows that it would be told of others.
#[test]
#[ignore = "ci/intel-driver runs it"]
fn leak_a_buffer() {
    std::mem::forget(queue().zeros::<u32>(1).unwrap());
}
