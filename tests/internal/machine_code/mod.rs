//! Tests of what Intel's compiler makes of our kernels. None needs a GPU, and in none
//! does a kernel run. `docs/contributing/intel-driver.md` says how to run them.
//!
//! [`compiler`] gets a module's assembly. [`assembly`] and [`effect`] read that, and [`flow`] finds
//! the paths through it with the help of [`values`]. [`modules`], [`primitives`] and [`litmus`] say
//! what it must be like, the second in the terms of [`audit`]. The tests are in [`offline`] and
//! [`mutants`], for ocloc, and in [`intel_driver`](crate::internal::intel_driver).

mod assembly;
mod audit;
pub(crate) mod compiler;
mod effect;
mod flow;
pub(crate) mod litmus;
pub(crate) mod modules;
mod mutants;
mod offline;
mod primitives;
mod values;
