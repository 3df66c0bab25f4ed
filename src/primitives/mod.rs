//! The device-wide primitives. Each has a launch plan, and apart from it a plain host reference.

pub(crate) mod barrier;
pub(crate) mod bounds;
pub(crate) mod element;
pub(crate) mod fill;
pub(crate) mod flags;
pub(crate) mod operator;
mod polling;
pub(crate) mod reduce;
pub(crate) mod scan;
pub(crate) mod select;
pub(crate) mod shapes;
pub(crate) mod sort;
pub(crate) mod tuning;
pub(crate) mod workspace;
