//! Pastes our headers into OpenCL C source, for drivers that cannot read them from disk.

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
    open.push(name.to_owned());
    output.push_str(&format!("#line 1 \"{label}\"\n"));
    for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        let header = included_path(line)
            .filter(|path| !open.iter().any(|file| file == path))
            .and_then(|path| Some((path, find(path)?)));
        match header {
            Some((path, text)) => {
                paste(path, &text, find, open, output);
                output.push_str(&format!("#line {} \"{label}\"\n", index + 2));
            }
            None => output.extend([line, "\n"]),
        }
    }
    open.pop();
}

fn included_path(line: &str) -> Option<&str> {
    let directive = line.trim_start().strip_prefix('#')?.trim_start();
    let operand = directive.strip_prefix("include")?.trim_start();
    operand.strip_prefix(['<', '"'])?.split(['>', '"']).next()
}
