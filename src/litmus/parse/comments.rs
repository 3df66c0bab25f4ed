//! Removes comments, and refuses text that would nest too deeply for the grammar.

use super::diagnostic::{Parsed, Problem};
use super::{MAX_NESTING, MAX_OPERATORS};

/// What opens and closes each kind of comment.
const COMMENTS: [(&str, &str); 3] = [("//", "\n"), ("/*", "*/"), ("(*", "*)")];

pub(super) fn opens(text: &str) -> bool {
    COMMENTS.iter().any(|(open, _)| text.starts_with(open))
}

/// The first offset from `at` that is neither white space nor in a comment.
pub(super) fn skip(source: &str, mut at: usize) -> Parsed<usize> {
    loop {
        at = source.len() - source[at..].trim_start().len();
        match length(source, at)? {
            Some(length) => at += length,
            None => return Ok(at),
        }
    }
}

/// `source` with spaces in place of its comments and of all before `start`, so that offsets keep
/// their meaning.
pub(super) fn blank(source: &str, start: usize) -> Parsed<String> {
    let mut code = " ".repeat(start);
    let mut depth = Depth::default();
    let mut last = ' ';
    while let Some(c) = source[code.len()..].chars().next() {
        let at = code.len();
        let is_code = depth.braces > 0 && is_dereference(&source[at..], last);
        if !is_code && let Some(length) = length(source, at)? {
            let comment = source[at..at + length].bytes();
            code.extend(comment.map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
            continue;
        }
        depth.step(c).map_err(|message| Problem::new(at, message))?;
        code.push(c);
        if !c.is_whitespace() {
            last = c;
        }
    }
    Ok(code)
}

/// The length of the comment that begins at `at`, if one does.
fn length(source: &str, at: usize) -> Parsed<Option<usize>> {
    let rest = &source[at..];
    let Some((open, close)) = COMMENTS.iter().find(|(open, _)| rest.starts_with(open)) else {
        return Ok(None);
    };
    match rest[open.len()..].find(close) {
        Some(inside) => Ok(Some(open.len() + inside + close.len())),
        None if *close == "\n" => Ok(Some(rest.len())),
        None => Err(Problem::new(at, format!("this comment has no closing `{close}`"))),
    }
}

/// Tells `if (*x)` from `(* a comment *)`, by whether its own closing bracket follows a star.
/// `last` is the character of code before `rest`.
fn is_dereference(rest: &str, last: char) -> bool {
    let Some(inside) = rest.strip_prefix("(*") else { return false };
    // Between statements, a comment's brackets need not balance.
    if matches!(last, ';' | '{' | '}') && inside.starts_with(char::is_whitespace) {
        return false;
    }
    let mut open = 1;
    for (at, byte) in inside.bytes().enumerate() {
        match byte {
            b'(' if open > MAX_NESTING => break,
            b'(' => open += 1,
            b')' if open == 1 => return !inside[..at].ends_with('*'),
            b')' => open -= 1,
            _ => {}
        }
    }
    true
}

#[derive(Default)]
struct Depth {
    brackets: usize,
    braces: usize,
    /// The operators so far in the current statement. A chain of them makes a tree as deep as it is
    /// long.
    operators: usize,
}

impl Depth {
    fn step(&mut self, c: char) -> Result<(), String> {
        match c {
            '(' | '[' => self.brackets += 1,
            ')' | ']' => self.brackets = self.brackets.saturating_sub(1),
            '{' => self.braces += 1,
            '}' => self.braces = self.braces.saturating_sub(1),
            _ => {}
        }
        if self.brackets + self.braces > MAX_NESTING {
            return Err(format!("brackets nest deeper than the limit of {MAX_NESTING}"));
        }
        if ";{}".contains(c) {
            self.operators = 0;
        } else if self.braces > 0 && "+-*/%&|^!~<>=".contains(c) {
            self.operators += 1;
        }
        if self.operators > MAX_OPERATORS {
            return Err(format!(
                "this statement has more than the limit of {MAX_OPERATORS} operators; split it"
            ));
        }
        Ok(())
    }
}
