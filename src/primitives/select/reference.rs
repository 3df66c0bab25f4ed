//! Selection, plainly, on the host.

pub(crate) fn select<T: Copy>(input: &[T], flags: &[u8]) -> Vec<T> {
    input.iter().zip(flags).filter(|&(_, &flag)| flag != 0).map(|(&element, _)| element).collect()
}
