//! The scan, plainly, on the host.

/// The outputs and the total. `heads` may be empty, for one segment.
pub(crate) fn scan<T: Copy>(
    input: &[T],
    heads: &[u8],
    initial: T,
    exclusive: bool,
    combine: impl Fn(T, T) -> T,
) -> (Vec<T>, T) {
    let mut running = initial;
    let mut output = Vec::with_capacity(input.len());
    for (index, &element) in input.iter().enumerate() {
        if heads.get(index).is_some_and(|&head| head != 0) {
            running = initial;
        }
        let before = running;
        running = combine(running, element);
        output.push(if exclusive { before } else { running });
    }
    (output, running)
}
