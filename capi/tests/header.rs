//! `include/xesync.h` is what cbindgen makes of this crate.

use std::fs;

#[test]
fn the_header_is_current() {
    let root = env!("CARGO_MANIFEST_DIR");
    let config = cbindgen::Config::from_file(format!("{root}/cbindgen.toml")).unwrap();
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(format!("{root}/src/lib.rs"));
    let mut made = Vec::new();
    builder.generate().unwrap().write(&mut made);

    let path = format!("{root}/../include/xesync.h");
    if std::env::var_os("XESYNC_UPDATE_HEADER").is_some() {
        fs::write(&path, &made).unwrap();
    }
    assert!(
        fs::read(&path).unwrap() == made,
        "it is stale; run this test with XESYNC_UPDATE_HEADER=1"
    );
}
