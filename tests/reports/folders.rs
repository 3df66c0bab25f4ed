//! Where tuning files and compiled kernels are kept. Users have files there, so this must not change.

use std::path::Path;

use crate::Folder;

/// Runs the command with `variables` and a new home folder, and asserts which of `candidates` it has
/// made. A value that starts with a slash lies in the command's own folder.
fn assert_makes(arguments: &str, variables: &[(&str, &str)], candidates: [&str; 4], made: &[&str]) {
    let folder = Folder::new();
    let root: &Path = folder.0.path();
    let mut command = folder.command(arguments);
    command.env("HOME", root.join("home"));
    for name in ["XESYNC_CONFIG", "XESYNC_CACHE", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"] {
        command.env_remove(name);
    }
    for (name, value) in variables {
        command.env(name, value.strip_prefix('/').map_or(value.into(), |rest| root.join(rest)));
    }
    let output = command.output().unwrap();
    let found: Vec<&str> = candidates.into_iter().filter(|it| root.join(it).is_dir()).collect();
    assert_eq!(found, made, "{variables:?}: {output:?}");
}

#[test]
fn the_variables_choose_the_folder_of_the_tuning() {
    let candidates = ["own", "off", "xdg/xesync", "home/.config/xesync"];
    for (own, xdg, made) in [
        ("off", "/xdg", &[][..]),
        ("/own", "/xdg", &["own"]),
        ("", "/xdg", &["xdg/xesync"]),
        ("", "xdg", &["home/.config/xesync"]),
        ("", "", &["home/.config/xesync"]),
    ] {
        // The search makes its folder before it finds that there is no such device.
        let variables = [("XESYNC_CONFIG", own), ("XDG_CONFIG_HOME", xdg)];
        assert_makes("litmus tune --device opencl:99", &variables, candidates, made);
    }
}

#[test]
fn the_variables_choose_the_folder_of_the_compiled_kernels() {
    let candidates = ["own", "off", "xdg/xesync/kernels", "home/.cache/xesync/kernels"];
    for (xdg, made) in [("/xdg", "xdg/xesync/kernels"), ("", "home/.cache/xesync/kernels")] {
        assert_makes("check fill/u32", &[("XDG_CACHE_HOME", xdg)], candidates, &[made]);
    }
}
