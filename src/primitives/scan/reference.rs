//! The scan, plainly, on the host.

/// What a scan, and each of its segments, begins with.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Start<T> {
    /// A value that is combined with the first element.
    Initial(T),
    /// The first element itself. `identity` is only the result where there is no element yet.
    Nothing { identity: T },
}

/// The outputs and the total. `heads` may be empty, for one segment.
pub(crate) fn scan<T: Copy>(
    input: &[T],
    heads: &[u8],
    start: Start<T>,
    exclusive: bool,
    combine: impl Fn(T, T) -> T,
) -> (Vec<T>, T) {
    let (initial, if_empty) = match start {
        Start::Initial(value) => (Some(value), value),
        Start::Nothing { identity } => (None, identity),
    };
    let mut running = initial;
    let mut output = Vec::with_capacity(input.len());
    for (index, &element) in input.iter().enumerate() {
        if heads.get(index).is_some_and(|&head| head != 0) {
            running = initial;
        }
        let after = running.map_or(element, |before| combine(before, element));
        output.push(if exclusive { running.unwrap_or(if_empty) } else { after });
        running = Some(after);
    }
    (output, running.unwrap_or(if_empty))
}
