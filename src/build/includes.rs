//! Pastes our headers into OpenCL C source, for drivers that cannot read them from disk.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Replaces each `#include` that `find` knows by the file's text, and leaves the others alone.
///
/// `#line` directives keep a compiler's messages pointing at the right file and line.
pub(crate) fn expand(name: &str, text: &str, find: &dyn Fn(&str) -> Option<String>) -> String {
    let mut output = String::new();
    paste(name, text, find, &mut Vec::new(), &mut output);
    output
}

fn paste(
    name: &str,
    text: &str,
    find: &dyn Fn(&str) -> Option<String>,
    open: &mut Vec<String>,
    output: &mut String,
) {
    // The name becomes a C string literal, and must not be able to end it.
    let label = name.replace(|c: char| c == '"' || c == '\\' || c.is_control(), "_");
    let folder = name.rsplit_once('/').map_or("", |(folder, _)| folder);
    let body = text.trim_start_matches('\u{feff}');
    // Once pasted, a file is no file to the compiler, so its `#pragma once` has to become a guard.
    let is_once =
        |line: &str| line.split_whitespace().collect::<String>().starts_with("#pragmaonce");
    let is_guarded = body.lines().any(is_once);
    if is_guarded {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(text);
        output.push_str(&format!("#ifndef XESYNC_ONCE_{hash:x}\n#define XESYNC_ONCE_{hash:x}\n"));
    }
    open.push(text.to_owned());
    output.push_str(&format!("#line 1 \"{label}\"\n"));
    for (index, line) in body.lines().enumerate() {
        let header = included_path(line).and_then(|path| {
            let beside = (!folder.is_empty()).then(|| format!("{folder}/{path}"));
            beside.into_iter().chain([path.to_owned()]).find_map(|path| Some((find(&path)?, path)))
        });
        match header {
            // A file that includes itself, by whatever route, has a guard.
            Some((text, _)) if open.contains(&text) => output.push('\n'),
            Some((text, path)) => {
                paste(&path, &text, find, open, output);
                output.push_str(&format!("#line {} \"{label}\"\n", index + 2));
            }
            None => output.extend([if is_once(line) { "" } else { line }, "\n"]),
        }
    }
    open.pop();
    if is_guarded {
        output.push_str("#endif\n");
    }
}

fn included_path(line: &str) -> Option<&str> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let operand = directive.strip_prefix("include")?.trim_start();
    operand.strip_prefix(['<', '"'])?.split(['>', '"']).next()
}
