//! The device-wide primitives. Each has a launch plan, and apart from it a plain host reference.

pub(crate) mod barrier;
pub(crate) mod element;
pub(crate) mod operator;
pub(crate) mod scan;
pub(crate) mod shapes;
pub(crate) mod sort;
pub(crate) mod workspace;
