//! Opening the loader, and naming its results.

use super::*;

#[test]
fn results_have_the_names_in_the_specification() {
    assert_eq!(result_name(0), Some("ZE_RESULT_SUCCESS"));
    assert_eq!(result_name(0x7000_0001), Some("ZE_RESULT_ERROR_DEVICE_LOST"));
    assert_eq!(result_name(12345), None);
}

#[test]
fn a_missing_loader_is_an_error_that_names_the_file() {
    let error = open("libze_absent.so.1").err().expect("no such library");
    assert!(error.to_string().contains("libze_absent.so.1"), "{error}");
}

#[test]
fn the_installed_loader_opens_once() {
    let loader = load().expect("install the loader, or run under ci/with-env");
    assert!(loader.zeDriverGet.is_ok());
    assert!(std::ptr::eq(loader, load().unwrap()));
}
