//! What becomes of a panic at the C boundary.

use super::*;

fn message() -> String {
    MESSAGE.with_borrow(|message| message.to_string_lossy().into_owned())
}

#[test]
fn a_panic_becomes_a_status_whose_message_stays_on_its_thread() {
    assert_eq!(call(|| panic!("at {}\0!", 3)), XESYNC_ERROR_INTERNAL);
    assert_eq!(call(|| Ok(())), XESYNC_OK);
    assert!(message().ends_with("at 3 !"), "{}", message());
    assert_eq!(std::thread::spawn(message).join().unwrap(), "");
}
