//! The unit tests of `src/plan/pool.rs`.

use super::*;

#[test]
fn temporary_parts_share_a_block_unless_that_would_be_too_large() {
    let parts = [1024, 512, 4096, 256].map(|bytes| ScratchPart::new(Contents::Anything, bytes, 0));
    let blocks = |limit| arrange(&parts, limit).0;
    assert_eq!(blocks(1 << 20), [(3, 0), (3, 1024), (3, 1536), (3, 5632)]);
    assert_eq!(blocks(2048), [(3, 0), (3, 1024), (4, 0), (5, 0)]);
}
