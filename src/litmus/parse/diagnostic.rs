//! Errors that point into the source.

/// How many characters of a long line are shown on each side of the error.
const CONTEXT: usize = 100;

pub(super) type Parsed<T> = Result<T, Problem>;

#[derive(Debug)]
pub(super) struct Problem {
    /// A byte offset into the source.
    at: usize,
    message: String,
}

/// Finds the line that a byte offset lies in.
pub(super) struct Lines<'a> {
    source: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(source: &'a str) -> Lines<'a> {
        let later = source.match_indices('\n').map(|(at, _)| at + 1);
        Lines { source, starts: std::iter::once(0).chain(later).collect() }
    }

    /// Counted from 1.
    pub fn number(&self, at: usize) -> usize {
        self.starts.partition_point(|&start| start <= at)
    }
}

impl Problem {
    pub fn new(at: usize, message: impl Into<String>) -> Problem {
        Problem { at, message: message.into() }
    }

    /// `file:line:column: message`, then the line, with a caret under the column.
    pub fn render(&self, file: &str, lines: &Lines) -> String {
        // The end of the file is shown after its last word, and not on an empty line.
        let at = self.at.min(lines.source.trim_end().len());
        let line = lines.number(at);
        let before: Vec<char> = lines.source[lines.starts[line - 1]..at].chars().collect();
        let after = lines.source[at..].chars().take_while(|&c| c != '\n').take(CONTEXT);
        let column = before.len() + 1;

        let before = printable(before[before.len().saturating_sub(CONTEXT)..].iter().copied());
        let caret = " ".repeat(before.chars().count());
        let margin = " ".repeat(line.to_string().len());
        let (message, after) = (printable(self.message.chars()), printable(after));
        format!(
            "{file}:{line}:{column}: {message}\n {line} | {before}{after}\n {margin} | {caret}^"
        )
    }
}

/// Keeps a file's control characters away from the terminal.
pub(super) fn printable(text: impl Iterator<Item = char>) -> String {
    let shown = |c: char| match c {
        '\t' => ' ',
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.map(shown).collect()
}

/// Names what `rest` begins with, for the "found" half of a message.
pub(super) fn found(rest: &str) -> String {
    let word: String = rest.chars().take_while(|&c| is_word(c)).take(40).collect();
    match rest.chars().next() {
        None => "the end of the file".into(),
        Some('\0' | char::REPLACEMENT_CHARACTER) => {
            "bytes that are not UTF-8 text (UTF-16, perhaps); save the file as UTF-8".into()
        }
        Some(_) if !word.is_empty() => format!("`{word}`"),
        Some(c) if c.is_ascii_graphic() => format!("`{c}`"),
        Some(c) => format!("the character U+{:04X}", u32::from(c)),
    }
}

pub(super) fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
