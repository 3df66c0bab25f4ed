//! A stray `;` that cuts an `if`, `else` or `while` off from its body.

use std::slice;

use crate::litmus::parse::diagnostic::{Parsed, Problem};
use crate::litmus::parse::syntax::Statement;

/// Finds `if (r0 == 2); { ... }`, whose block would always run.
pub(super) fn check(block: &[Statement]) -> Parsed<()> {
    let mut statements = block.iter().filter(|it| !matches!(it, Statement::Empty(_))).peekable();
    while let Some(statement) = statements.next() {
        if let Some((keyword, at)) = empty_ending(statement)
            && let Some(next) = statements.peek()
            // `while (...);` before a plain statement is the usual way to wait.
            && (keyword != "while" || matches!(next, Statement::Block(_)))
        {
            let message = format!(
                "this `;` ends the `{keyword}`, which then does not control what follows; remove \
                 it, or write `{{}}` for an empty body"
            );
            return Err(Problem::new(at, message));
        }
        match statement {
            Statement::Block(inner) => check(inner)?,
            Statement::If(_, then, otherwise) => {
                check(slice::from_ref(then))?;
                otherwise.iter().try_for_each(|it| check(slice::from_ref(it)))?;
            }
            Statement::While(_, body) => check(slice::from_ref(body))?,
            _ => {}
        }
    }
    Ok(())
}

/// If `statement` ends in a body that is only a `;`, gives that body's keyword and place.
fn empty_ending(statement: &Statement) -> Option<(&'static str, usize)> {
    let (keyword, body) = match statement {
        Statement::If(_, then, None) => ("if", then),
        Statement::If(_, _, Some(otherwise)) => ("else", otherwise),
        Statement::While(_, body) => ("while", body),
        _ => return None,
    };
    match **body {
        Statement::Empty(at) => Some((keyword, at)),
        _ => empty_ending(body),
    }
}
