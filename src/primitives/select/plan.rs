//! The selection's one pass.

use crate::plan::element::unsigned_variant;
use crate::plan::{Argument, Array, Entry, Plan, Planner, Shape, Step, arguments};
use crate::runtime::modules;
use crate::{Architecture, Error, Result};

/// A tile's status on the board is a count of 64 bits, 32 in each word.
const STATUS_WORDS: usize = 2;

pub(super) fn shape(planner: &Planner<'_>, element_bytes: usize) -> Shape {
    let for_words = match planner.device.architecture {
        Architecture::Nvidia => Shape::nvidia(256, 32, 0),
        _ => Shape::new(planner.target().default_sub_group, 256, 12),
    };
    let items = for_words.items / element_bytes.div_ceil(4) as u32;
    planner.shape(None, Shape { items, ..for_words })
}

/// Copies the elements whose `flags` are set to the start of `output`, and writes their `count`.
pub fn select<'a>(
    planner: &Planner<'_>,
    input: Array<'a>,
    flags: Array<'a>,
    output: Array<'a>,
    count: Array<'a>,
) -> Result<Plan<'a>> {
    let element_bytes = input.movable_bytes("input")?;
    flags.check_integers("flags", 8)?;
    output.check_holds("output", input.element)?;
    count.check_integers("count", 64)?;
    Error::check_len("the array of flags", input.len, flags.len)?;
    Error::check_len("the output", input.len, output.len.min(input.len))?;
    Error::check_len("the count", 1, count.len)?;

    let shape = shape(planner, element_bytes);
    let constants = modules::Select {
        sub_group_size: shape.sub_group,
        group_size: shape.group,
        items: shape.items,
        tickets: shape.tickets.into(),
    };
    let entry = Entry::BuiltIn(constants.module(unsigned_variant(element_bytes)), "compact");
    // With no elements, one tile still has the count to write.
    let tiles = input.len.div_ceil(shape.tile()).max(1);

    let mut plan = Plan::default();
    let length = plan.length(planner, input.len);
    let arguments = arguments![
        plan.read(input),
        plan.read(flags),
        plan.write(output),
        plan.write(count),
        plan.board(tiles, STATUS_WORDS),
        Argument::Epoch,
        planner.schedule.patience,
        length.count(),
        length.word(),
    ];
    // SAFETY: each array has that many elements, and the board has a status for every tile.
    unsafe { plan.push(Step::new(entry, tiles, shape.group, arguments).tiled(planner.schedule)) };
    Ok(plan)
}
