//! The fence litmus tests, as checks.

use super::Check;
use crate::litmus::fences::{FenceTest, TESTS};

pub(super) fn checks() -> Vec<Check> {
    let check = |test: FenceTest| {
        Check::new(test.name, move |queue, options| test.run(queue, options.seed, options.duration))
    };
    TESTS.map(check).into()
}
