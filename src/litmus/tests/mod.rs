//! Tests that need a device, or the compiled kernels.

mod emitted;
mod fences;
mod generated;
mod harness;
mod prepared;

use super::experiment::Experiment;
use super::fences::{FenceTest, TESTS};
use crate::LitmusTest;

fn parsed(text: &str) -> LitmusTest {
    LitmusTest::parse("test.litmus", text).unwrap()
}

fn experiment(text: &str) -> Experiment {
    Experiment::new(&parsed(text)).unwrap()
}

fn named(name: &str) -> FenceTest {
    *TESTS.iter().find(|test| test.name == name).unwrap()
}
