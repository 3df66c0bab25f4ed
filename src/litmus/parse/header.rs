//! The free-form text before the initial state.

use super::comments;
use super::diagnostic::{Parsed, Problem, found, is_word, printable};

pub(super) struct Header {
    pub name: String,
    /// Where the initial state's `{` is.
    pub end: usize,
}

/// Reads `OPENCL name`, and skips the descriptions and `Key=value` lines after it.
pub(super) fn read(source: &str) -> Parsed<Header> {
    let mut at = comments::skip(source, 0)?;
    let language = source[at..].split(char::is_whitespace).next().unwrap_or_default();
    if !language.eq_ignore_ascii_case("opencl") {
        // UTF-16 without a byte-order mark begins with a letter, and has a zero byte after it.
        let found = found(&source[at + language.find('\0').unwrap_or(0)..]);
        return Err(Problem::new(at, format!("expected the header `OPENCL name`, found {found}")));
    }
    at += language.len();
    let line = rest_of_line(source, at);
    at += line.len() - line.trim_start().len();
    let name = line.trim_start().split(|c: char| c.is_whitespace() || c == '{').next();
    let name = name.filter(|name| !name.is_empty() && !comments::opens(name));
    let name = name.ok_or_else(|| Problem::new(at, "expected the test's name after `OPENCL`"))?;
    at += name.len();

    loop {
        at = comments::skip(source, at)?;
        let rest = &source[at..];
        let word = rest.len() - rest.trim_start_matches(is_word).len();
        let is_thread = word > 1 && rest.starts_with('P') && rest[1..word].parse::<u32>().is_ok();
        at += match rest.chars().next() {
            Some('{') => return Ok(Header { name: printable(name.chars()), end: at }),
            Some('"') => match rest[1..].find('"') {
                Some(length) => length + 2,
                None => return Err(Problem::new(at, "this description has no closing `\"`")),
            },
            Some(_) if word > 0 && rest[word..].starts_with('=') => rest_of_line(source, at).len(),
            Some(c) if !is_thread => word.max(c.len_utf8()),
            _ => {
                let found = found(rest);
                let message = format!("expected the initial state, such as `{{}}`, found {found}");
                return Err(Problem::new(at, message));
            }
        };
    }
}

fn rest_of_line(source: &str, at: usize) -> &str {
    source[at..].split('\n').next().unwrap_or_default()
}
