//! The manual's C, C++ and CMake code is taken from the examples.

use std::fs;

fn unindented(text: &str) -> String {
    text.lines().flat_map(|line| [line.trim(), "\n"]).collect()
}

#[test]
fn each_listing_stands_in_an_example() {
    let read = |path: &str| {
        fs::read_to_string(format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let examples = [
        "c/sort.c",
        "c/level_zero.c",
        "cpp/main.cpp",
        "cpp/CMakeLists.txt",
        "sycl/pipeline.cpp",
        "sycl/sampling.cpp",
    ]
    .map(|name| unindented(&read(&format!("examples/{name}"))));
    for page in ["docs/guide/cpp.md", "docs/guide/interop.md"] {
        let text = read(page);
        let listings: Vec<&str> = text.split("```").skip(1).step_by(2).collect();
        assert!(!listings.is_empty());
        for listing in listings {
            let code = unindented(listing.split_once('\n').unwrap().1);
            assert!(examples.iter().any(|example| example.contains(&code)), "in {page}:\n{code}");
        }
    }
}
