//! The kernels that `build.rs` put into the library.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Mutex;

use super::spirv::Spirv;
use super::{Context, DeviceKind, Kernel, KernelFormat, Module, lock};
use crate::build::includes;
use crate::{Error, Result};

/// One module of `spirv/`, in both of its forms.
pub(crate) struct Embedded {
    pub name: &'static str,
    source: &'static str,
    defines: &'static str,
    pub spirv: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// An embedded module with values for its constants: what a driver is given to compile.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Specialised {
    pub module: String,
    /// Element `i` is the kernel's `CONSTANT(i)`; `constants.h` gives 0 and 1 their meaning.
    pub constants: Vec<u32>,
    /// Whether even a CPU unrolls its loops, which takes it far longer to compile.
    pub always_unrolled: bool,
}

impl Specialised {
    pub(crate) fn new(module: impl Into<String>, constants: &[u32]) -> Specialised {
        Specialised { module: module.into(), constants: constants.to_vec(), always_unrolled: false }
    }

    fn embedded(&self) -> Result<&'static Embedded> {
        let found = MODULES.iter().find(|embedded| embedded.name == self.module);
        found.ok_or_else(|| Error::InvalidArgument(format!("there is no module {}", self.module)))
    }

    pub(crate) fn spirv(&self) -> Result<Spirv> {
        let mut spirv = Spirv::parse(self.embedded()?.spirv)?;
        spirv.specialise(&self.constants);
        Ok(spirv)
    }

    fn load_source(&self, context: &Context) -> Result<Module> {
        let embedded = self.embedded()?;
        // In the text and not in options, so that a saved copy compiles by itself.
        let mut text = String::new();
        for define in embedded.defines.split_whitespace() {
            let define = define.trim_start_matches("-D");
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            let _ = writeln!(text, "#define {name} {value}");
        }
        for (index, value) in self.constants.iter().enumerate() {
            let _ = writeln!(text, "#define CONSTANT_{index} {value}u");
        }
        text += "#line 1\n";
        text += &source(embedded.source).unwrap_or_default();
        Module::from_source(context, embedded.source, &text)
    }

    fn load(&self, context: &Context) -> Result<Module> {
        match context.info().kernel_format {
            KernelFormat::Spirv => {
                let mut spirv = self.spirv()?;
                if context.info().kind == DeviceKind::Cpu && !self.always_unrolled {
                    spirv.keep_loops();
                }
                Module::with_spirv(context, &self.module, &spirv)
            }
            KernelFormat::OpenClC => self.load_source(context),
        }
    }
}

fn source(path: &str) -> Option<String> {
    SOURCES.iter().find(|(name, _)| *name == path).map(|(_, text)| (*text).to_owned())
}

/// `text` with our headers pasted in.
pub(super) fn expand_includes(name: &str, text: &str) -> String {
    includes::expand(name, text, &source)
}

#[derive(Default)]
struct Loaded(Mutex<HashMap<Specialised, (Module, KernelsByName)>>);

type KernelsByName = HashMap<String, Kernel>;

impl Context {
    /// A kernel of an embedded module. The driver compiles the module on first use.
    pub(crate) fn builtin(&self, module: &Specialised, kernel: &str) -> Result<Kernel> {
        let loaded = self.attachment::<Loaded>();
        let known = lock(&loaded.0)
            .get(module)
            .map(|(module, kernels)| (module.clone(), kernels.get(kernel).cloned()));
        // Compiling takes long, so it happens outside the lock, which every launch needs.
        let compiled = match known {
            Some((_, Some(kernel))) => return Ok(kernel),
            Some((compiled, None)) => compiled,
            None => {
                let fresh = (module.load(self)?, HashMap::new());
                lock(&loaded.0).entry(module.clone()).or_insert(fresh).0.clone()
            }
        };
        let found = compiled.kernel(kernel)?;
        if let Some((_, kernels)) = lock(&loaded.0).get_mut(module) {
            kernels.insert(kernel.to_owned(), found.clone());
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Backend;

    #[test]
    fn the_source_of_a_module_carries_its_defines_and_constants() {
        for context in crate::testing::contexts() {
            if context.info().backend == Backend::OpenCl {
                let module = Specialised::new("bounds-u32", &[0, 64]).load_source(context).unwrap();
                assert_eq!(module.kernel("bounds").unwrap().max_group_size(), 64);
            }
        }
    }
}
