//! Writes the Rust code through which the library reaches its kernels.

use std::fmt::Write;

use anyhow::Result;
use heck::ToUpperCamelCase;

use crate::prebuilt::Bundle;
use crate::sources::{Files, KernelFile};

/// The tables that `src/runtime/embedded.rs` includes.
pub fn embedded(kernels: &[KernelFile], bundles: &[Bundle]) -> Result<String> {
    let most = kernels.iter().map(|kernel| kernel.constants.len()).max().unwrap_or(0);
    let mut code = format!("pub(crate) const MAX_CONSTANTS: usize = {most};\n");
    for (index, Bundle { file, .. }) in bundles.iter().enumerate() {
        writeln!(code, "static BUNDLE_{index}: &[u8] = include_bytes!({file:?});")?;
    }
    code += "pub(crate) static MODULES: &[Embedded] = &[\n";
    for (index, (kernel, bundle)) in kernels.iter().zip(bundles).enumerate() {
        let constants: Vec<(&str, bool)> =
            kernel.constants.iter().map(|it| (it.name.as_str(), it.is_used)).collect();
        for (variant, place) in kernel.variants.iter().zip(&bundle.modules) {
            let (name, path, defines) =
                (kernel.module_name(variant), &kernel.path, &variant.defines);
            writeln!(
                code,
                "Embedded {{ name: {name:?}, source: {path:?}, defines: {defines:?}, \
                 constants: &{constants:?}, bundle: BUNDLE_{index}, place: {place:?} }},"
            )?;
        }
    }
    Ok(code + "];\n")
}

/// The table of kernel sources and headers that `src/build/mod.rs` includes.
pub fn sources(files: &Files) -> Result<String> {
    let mut code = String::from("pub(crate) static SOURCES: &[(&str, &str)] = &[\n");
    for (path, file) in files {
        writeln!(code, "({path:?}, include_str!({:?})),", file.location)?;
    }
    Ok(code + "];\n")
}

/// The structs that `src/runtime/modules.rs` includes: one for each of `kernels`.
pub fn structs(kernels: &[KernelFile]) -> Result<String> {
    let mut code = String::new();
    let mut first_module = 0;
    for kernel in kernels {
        let (name, path) = (kernel.name.to_upper_camel_case(), &kernel.path);
        let (mut fields, mut values) = (String::new(), String::new());
        for constant in &kernel.constants {
            if constant.is_used {
                write!(fields, " pub {}: u32,", constant.name)?;
                write!(values, "self.{}, ", constant.name)?;
            } else {
                values += "0, ";
            }
        }
        let body = if fields.is_empty() { ";".to_owned() } else { format!(" {{{fields} }}") };
        let (parameter, index) = choice_of_variant(kernel, first_module)?;
        writeln!(
            code,
            "/// The constants of `spirv/{path}`.\n\
             #[derive(Clone, Copy, Debug)]\n\
             pub(crate) struct {name}{body}\n\
             impl {name} {{\n    \
                 pub(crate) fn module(self{parameter}) -> Specialised {{\n        \
                     Specialised::new({index}, [{values}])\n    \
                 }}\n\
             }}"
        )?;
        first_module += kernel.variants.len();
    }
    Ok(code)
}

/// The parameter that names a variant, if any, and the expression for its place in `MODULES`.
fn choice_of_variant(kernel: &KernelFile, first_module: usize) -> Result<(&'static str, String)> {
    if kernel.variants[0].name.is_empty() {
        return Ok(("", first_module.to_string()));
    }
    let mut index = String::from("match variant { ");
    for (place, variant) in (first_module..).zip(&kernel.variants) {
        write!(index, "{:?} => {place}, ", variant.name)?;
    }
    write!(index, "_ => panic!(\"spirv/{} has no variant {{variant}}\") }}", kernel.path)?;
    Ok((", variant: &str", index))
}
