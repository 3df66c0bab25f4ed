//! The scenarios of other systems' tests that xesync answers to, at their own sizes. ESIMD's are
//! among the litmus tests, and nvbio's with the grid barrier.

mod bullet;
pub(crate) mod hipcub;
mod tnl;

use crate::trial::Test;

pub(super) fn tests() -> Vec<Test> {
    [bullet::tests(), tnl::tests(), hipcub::tests()].into_iter().flatten().collect()
}
