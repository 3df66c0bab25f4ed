//! Litmus tests: small concurrent programs, run many times under stress beside their controls.
//!
//! [`harness`] runs one launch of any test, as [`plan`] lays it out under one [`stress`].
//! [`campaign`] chooses the launches, and [`verdict`] judges what they saw. Only [`fences`] knows
//! any particular test.

mod campaign;
pub(crate) mod fences;
pub(crate) mod file;
mod harness;
pub(crate) mod model;
mod parse;
mod plan;
mod program;
mod stress;
pub(crate) mod tuning;
mod verdict;

#[cfg(test)]
mod tests;
