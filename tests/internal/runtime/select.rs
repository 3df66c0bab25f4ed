//! The unit tests of `src/runtime/select.rs`.

use super::*;

#[test]
fn selectors_print_as_they_were_written() {
    for text in ["level_zero", "level_zero:0", "level_zero:gpu", "opencl:cpu", "opencl:12"] {
        assert_eq!(text.parse::<Selector>().unwrap().to_string(), text);
    }
}

#[test]
fn an_integrated_gpu_hides_no_card_unless_it_is_named_by_its_index() {
    for (text, hides) in [("level_zero:gpu", true), ("level_zero:0", false), ("opencl:gpu", false)]
    {
        assert_eq!(asks_for_best_gpu(text.parse().ok(), true), hides, "{text}");
    }
}

#[test]
fn a_bad_selector_is_told_the_spelling() {
    for text in ["", "cuda:0", "opencl:", "opencl:-1", "opencl:gpu:0", "gpu"] {
        let message = text.parse::<Selector>().unwrap_err().to_string();
        assert!(message.contains("write level_zero or opencl"), "{text}: {message}");
    }
}
