//! The scenarios of other systems' tests that xesync answers to, at their own sizes. ESIMD's are
//! among the litmus tests, and nvbio's with the grid barrier.

mod bullet;
pub(crate) mod hipcub;
mod tnl;

use super::Check;

pub(super) fn checks() -> Vec<Check> {
    [bullet::checks(), tnl::checks(), hipcub::checks()].into_iter().flatten().collect()
}
