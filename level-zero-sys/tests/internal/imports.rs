//! Which functions the process is linked against.

use super::*;

#[test]
fn only_what_is_linked_counts_as_imported() {
    assert!(is_imported(c"dl_iterate_phdr"));
    assert!(crate::load().unwrap().zeDriverGet.is_ok());
    assert!(!is_imported(c"zeDriverGet"));
}
