// ci/test/plant-faults puts this into its own copy of src/runtime/embedded.rs, in place of the line that
// includes the tables. One build then serves every fault, which three variables describe.

include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

const MARK: &str = "/* planted */";

pub(crate) static PLANTED_SOURCES: std::sync::LazyLock<Vec<(&str, &str)>> =
    std::sync::LazyLock::new(|| {
        let [file, old, new] = ["PLANTED_FILE", "PLANTED_OLD", "PLANTED_NEW"]
            .map(|name| std::env::var(name).unwrap_or_default());
        let plant = |&(path, text): &(&'static str, &'static str)| match path == file {
            true => (path, &*format!("{}{MARK}\n", text.replacen(&old, &new, 1)).leak()),
            false => (path, text),
        };
        SOURCES.iter().map(plant).collect()
    });

/// Compiled as `build.rs` does it, if the fault is in this module.
fn planted_spirv(module: &Embedded) -> Vec<u8> {
    let text = expand_includes(module.source, &source(module.source).unwrap());
    if !text.contains(MARK) {
        return module.spirv().unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("planted.cl");
    std::fs::write(&file, text).unwrap();
    let mut kernels = crate::build::Kernels::new(file);
    for define in module.defines.split_whitespace() {
        let (name, value) = define[2..].split_once('=').unwrap_or((&define[2..], "1"));
        kernels = kernels.define(name, value);
    }
    for (id, (name, _)) in module.constants.iter().enumerate() {
        kernels = kernels.define(&format!("CONSTANT_ID_{name}"), &id.to_string());
    }
    if let Err(error) = kernels.build_into(folder.path()) {
        eprintln!("{error}");
        std::process::exit(2);
    }
    std::fs::read(folder.path().join("planted.spv")).unwrap()
}
