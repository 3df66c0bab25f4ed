//! Real C and C++ programs, under the address sanitizer.

mod support;

use std::path::PathBuf;
use std::process::Command;

use support::{Program, ROOT, chosen_device, library, succeed};
use xesync::build::Kernels;

/// The paths of the SPIR-V and the source of `programs/kernels.cl`.
fn kernels(program: &Program) -> Vec<PathBuf> {
    let folder = program.folder.path();
    Kernels::new(format!("{ROOT}/capi/tests/programs/kernels.cl")).build_into(folder).unwrap();
    vec![folder.join("kernels.spv"), folder.join("kernels.expanded.cl")]
}

#[test]
fn every_call_works_from_c() {
    let program = Program::build("capi/tests/programs/calls.c", &[]);
    let litmus = format!("{ROOT}/examples/mp-relaxed.litmus").into();
    program.run(&[kernels(&program), vec![litmus]].concat());
}

#[test]
fn bad_arguments_from_c_are_errors() {
    Program::build("capi/tests/programs/mistakes.c", &[]).run(&[]);
}

#[test]
fn the_cpp_header_works() {
    let program = Program::build("capi/tests/programs/typed.cpp", &[]);
    program.run(&kernels(&program));
}

#[test]
fn the_first_example_works() {
    Program::build("examples/c/sort.c", &[]).run(&[]);
}

#[test]
fn a_level_zero_program_lends_its_list_its_queue_and_its_memory() {
    let program = Program::build("examples/c/level_zero.c", &["-lze_loader"]);
    let mut command = program.command("level_zero");
    if chosen_device().is_some_and(|selector| !selector.starts_with("level_zero")) {
        command.envs(xesync_ze_test_driver::environment());
    }
    succeed(&mut command);
}

#[test]
fn the_library_exports_the_headers_functions_and_nothing_else() {
    let symbols = succeed(Command::new("nm").args(["-D", "--defined-only", "-j"]).arg(library()));
    let header = std::fs::read_to_string(format!("{ROOT}/include/xesync.h")).unwrap();
    let mut declared: Vec<&str> =
        (header.lines().filter(|line| !line.starts_with(['/', '#', ' '])))
            .filter_map(|line| line.split_once('(')?.0.rsplit([' ', '*']).next())
            .collect();
    declared.sort_unstable();
    let mut exported: Vec<&str> = symbols.lines().collect();
    exported.sort_unstable();
    assert_eq!(exported, declared);
    assert!(exported.len() > 50 && exported.iter().all(|name| name.starts_with("xesync_")));
}

#[test]
fn indices_of_the_wrong_size_do_not_compile() {
    let folder = tempfile::tempdir().unwrap();
    let compiles = |index: &str| {
        let source = folder.path().join("argsort.cpp");
        let code = "void f(xesync::queue q, xesync::buffer<int> k, xesync::buffer<INDEX> i) { q.argsort(k, i); }";
        std::fs::write(&source, code.replace("INDEX", index)).unwrap();
        let mut command = Command::new("c++");
        command.args([
            "-std=c++17",
            "-fsyntax-only",
            "-include",
            &format!("{ROOT}/include/xesync.hpp"),
        ]);
        command.arg(source).output().unwrap().status.success()
    };
    assert!(compiles("int") && !compiles("size_t"));
}
