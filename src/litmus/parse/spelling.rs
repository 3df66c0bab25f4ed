//! Which name a mistyped one was meant to be.

/// The candidate that is nearest to `name`, if it is near: one edit away, or two for a name of six
/// characters or more.
pub(super) fn likely<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    (0..=(name.len() / 3).clamp(1, 2)).find_map(|edits| {
        candidates.iter().copied().find(|it| is_within(edits, name.as_bytes(), it.as_bytes()))
    })
}

/// Whether so many edits turn one name into the other. An edit adds, drops or replaces a character,
/// or swaps two. Unlike a whole edit distance, this stays quick among a thousand long names.
fn is_within(edits: usize, a: &[u8], b: &[u8]) -> bool {
    if a.len().abs_diff(b.len()) > edits {
        return false;
    }
    let (_, (a, b)) = differing(a, b);
    if a.is_empty() || b.is_empty() {
        return true;
    }
    let after = |in_a: usize, in_b: usize| is_within(edits - 1, &a[in_a..], &b[in_b..]);
    let is_swap = matches!((a, b), ([p, q, ..], [r, s, ..]) if (p, q) == (s, r));
    edits > 0 && (after(1, 1) || after(1, 0) || after(0, 1) || is_swap && after(2, 2))
}

/// The end of a message that names the [`likely`] candidate. It is empty if there is none.
pub(super) fn suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    likely(name, candidates).map(did_you_mean).unwrap_or_default()
}

pub(super) fn did_you_mean(name: &str) -> String {
    format!("; did you mean `{name}`?")
}

/// Whether two names differ at most in case, or in characters such as `o` and `0`.
pub(super) fn look_alike(a: &str, b: &str) -> bool {
    a.bytes().map(fold).eq(b.bytes().map(fold))
}

/// Whether two different names are so alike that an author would hardly choose both, as `r0` and
/// `ro`, or `flag` and `flg`. Members of a series are not: `x` and `y`, or `flag0` and `flag1`.
pub(super) fn are_confusable(a: &str, b: &str) -> bool {
    let (shorter, longer) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let (shorter, longer) = (shorter.as_bytes(), longer.as_bytes());
    let (start, stretches) = differing(shorter, longer);
    let is_letter = |index: usize| longer.get(index).is_some_and(u8::is_ascii_lowercase);
    match stretches {
        ([], []) => a != b,
        _ if longer.len() < 4 => false,
        // A letter is left out or added.
        ([], [_]) => is_letter(start),
        // A letter is replaced inside a word.
        ([other], [_]) => {
            other.is_ascii_lowercase() && start > 0 && (start - 1..=start + 1).all(is_letter)
        }
        // Two letters change places.
        ([first, second], swapped) => {
            swapped == [*second, *first] && is_letter(start) && is_letter(start + 1)
        }
        _ => false,
    }
}

/// Where two names begin to differ, and what is left of each without their common start and end.
fn differing<'a>(a: &'a [u8], b: &'a [u8]) -> (usize, (&'a [u8], &'a [u8])) {
    let is_alike = |(a, b): &(&u8, &u8)| fold(**a) == fold(**b);
    let start = a.iter().zip(b).take_while(is_alike).count();
    let (a, b) = (&a[start..], &b[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(is_alike).count();
    (start, (&a[..a.len() - end], &b[..b.len() - end]))
}

/// Gives characters that look alike, or that differ only in case, one value.
fn fold(character: u8) -> u8 {
    match character.to_ascii_lowercase() {
        b'o' => b'0',
        b'l' => b'1',
        other => other,
    }
}
