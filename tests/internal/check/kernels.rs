//! The unit tests of `src/check/kernels.rs`.

use std::collections::HashSet;

use super::*;
use crate::{Backend, Module, testing};

#[test]
fn names_stay_apart_and_within_their_folder() {
    assert_eq!(stem("litmus/mc/unfence-2+2w"), "litmus_mc_unfence-2+2w");
    let long = "é".repeat(300);
    let names = ["a/b", "a_b", "a b", "../a", "/a", "-a", "a", "", ".", "$(a)\n\0", &long];
    let stems = names.map(stem);
    assert_eq!(stems.iter().collect::<HashSet<_>>().len(), names.len());
    for stem in stems {
        assert!(stem.len() < 240 && !stem.starts_with('-') && !stem.contains(".."), "{stem}");
        assert!(stem.chars().all(|c| c.is_ascii_alphanumeric() || "+-_.".contains(c)), "{stem}");
    }
}

#[test]
fn a_module_from_source_is_saved_as_source_and_only_once() {
    let context = testing::contexts().iter().find(|it| it.info().backend == Backend::OpenCl);
    let queue = Queue::new(context.expect("an OpenCL device is needed")).unwrap();
    let source = "kernel void first() {} kernel void second() {}";
    let module = Module::from_source(queue.context(), "two", source).unwrap();
    let note = |name: &str| {
        let kernel = module.kernel(name).unwrap();
        // SAFETY: the kernel does nothing.
        unsafe { queue.launch(&kernel, crate::Grid::new(1, 1), &[]) }.unwrap()
    };
    let folder = tempfile::tempdir().unwrap();
    saving(&queue, folder.path(), "own/test", || ["first", "second"].map(note));

    let device = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    assert_eq!(fs::read_dir(&device).unwrap().count(), 2);
    assert!(fs::read_to_string(device.join("own_test.1.cl")).unwrap().contains(source));
    assert!(!fs::read(device.join("own_test.1.bin")).unwrap().is_empty());
}
