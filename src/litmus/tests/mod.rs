//! Tests that need a device, or the compiled kernels.

mod emitted;
mod fences;
mod harness;

use super::fences::{FenceTest, TESTS};

fn named(name: &str) -> FenceTest {
    *TESTS.iter().find(|test| test.name == name).unwrap()
}
