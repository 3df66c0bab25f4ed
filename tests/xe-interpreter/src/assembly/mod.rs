//! Reads the assembly that Intel's disassembler prints into instructions that are quick to execute.

mod message;
mod operand;
mod syntax;

use std::collections::HashMap;

pub(crate) use message::{Access, AccessKind, Atomic, Message, Space};
pub(crate) use operand::{Operand, Place, Type, layout};
use syntax::Line;

use crate::Platform;

#[derive(Clone)]
pub(crate) struct Instruction {
    pub action: Action,
    /// How many lanes it works on, and which of the thread's lanes is its first.
    pub lanes: usize,
    pub first_lane: usize,
    /// Whether it also runs for lanes that a branch has turned off.
    pub ignores_branches: bool,
    pub predicate: Option<Predicate>,
    /// Its line number and text, for messages.
    pub text: String,
}

#[derive(Clone, Copy)]
pub(crate) struct Predicate {
    pub flag: Flag,
    pub is_inverted: bool,
}

/// A flag register has 32 bits, and an instruction may start at its upper half.
#[derive(Clone, Copy)]
pub(crate) struct Flag {
    pub register: usize,
    pub half: usize,
}

#[derive(Clone)]
pub(crate) enum Action {
    /// A `nop`, or a wait for earlier instructions, which here have always finished.
    Nothing,
    Compute(Box<Computation>),
    Send(Message),
    /// All lanes go to `target`.
    Jump {
        target: usize,
    },
    /// The chosen lanes go to `target`. If that leaves none running, the thread goes to `next_join`.
    Goto {
        next_join: usize,
        target: usize,
    },
    Join {
        next_join: usize,
    },
    WaitAtBarrier,
    /// The padding after a kernel's last instruction.
    Illegal,
}

#[derive(Clone)]
pub(crate) struct Computation {
    pub operation: Operation,
    pub destination: Operand,
    pub sources: Vec<Operand>,
    /// What `cmp` and `sel` compare. Any other operation compares its result with 0.
    pub condition: Option<(Condition, Flag)>,
    /// Whether it needs float arithmetic. A move or choice among floats of one type does not.
    pub is_float: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operation {
    Mov,
    Sel,
    Cmp,
    Add,
    Add3,
    /// These two leave the carry or borrow in the accumulator.
    Addc,
    Subb,
    Mul,
    Mad,
    /// These two finish a 32-bit product that `mul` began in the accumulator, and give its high or
    /// low half.
    Mach,
    Macl,
    Inverse,
    RoundDown,
    RoundToZero,
    Not,
    And,
    Or,
    Xor,
    /// Any function of three bits, by its truth table.
    Bfn(u8),
    Shl,
    Shr,
    Asr,
    Rol,
    ReverseBits,
    CountBits,
    LeadingZeros,
    FirstBitLow,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Condition {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// Reads a kernel. The error names the first line that is not understood.
pub(crate) fn parse(text: &str, platform: Platform) -> Result<Vec<Instruction>, String> {
    let (mut labels, mut lines) = (HashMap::new(), Vec::new());
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        match line.strip_suffix(':') {
            Some(label) => drop(labels.insert(label, lines.len())),
            None if line.is_empty() || line.starts_with("//") => {}
            None => lines.push((number, line)),
        }
    }
    let read = |(number, line): (usize, &str)| {
        let text = format!("{number}: {}", line.split_whitespace().collect::<Vec<_>>().join(" "));
        let parts = syntax::line(line);
        let action = parts.as_ref().and_then(|parts| action(parts, &labels, platform));
        let Some((Line { lanes, first_lane, ignores_branches, predicate, .. }, action)) =
            parts.zip(action)
        else {
            return Err(format!("`{text}`"));
        };
        Ok(Instruction { action, lanes, first_lane, ignores_branches, predicate, text })
    };
    lines.into_iter().map(read).collect()
}

fn action(line: &Line<'_>, labels: &HashMap<&str, usize>, platform: Platform) -> Option<Action> {
    let register_bytes = platform.register_bytes();
    let label = |name: &str| labels.get(name).copied();
    Some(match (line.mnemonic, &line.operands[..]) {
        ("nop" | "sync.nop" | "sync.allrd" | "sync.allwr", _) => Action::Nothing,
        // It chooses between a register and itself, which the compiler does only to work round an
        // erratum. It sets no flag.
        ("csel", [to, a, b, _]) if a == b && *a == to.replace("<1>", "<1;0>") => Action::Nothing,
        ("illegal", []) => Action::Illegal,
        // Any other operand would name one of several barriers.
        ("sync.bar", ["null" | "0x0"]) => Action::WaitAtBarrier,
        ("jmpi", [target]) => Action::Jump { target: label(target)? },
        ("goto" | "goto.b", [next_join, target]) => {
            Action::Goto { next_join: label(next_join)?, target: label(target)? }
        }
        ("join", [next_join]) => Action::Join { next_join: label(next_join)? },
        (mnemonic, _) => match operation(mnemonic) {
            Some((operation, sources)) if line.operands.len() == 1 + sources => {
                let operation = with_accumulator_option(operation, line, platform)?;
                Action::Compute(Box::new(computation(operation, line, register_bytes)?))
            }
            _ => Action::Send(message::read(line, register_bytes)?),
        },
    })
}

/// The operation, and how many sources it has.
fn operation(mnemonic: &str) -> Option<(Operation, usize)> {
    use Operation::*;
    Some(match mnemonic {
        "mov" => (Mov, 1),
        "sel" => (Sel, 2),
        "cmp" => (Cmp, 2),
        "add" => (Add, 2),
        "add3" => (Add3, 3),
        "addc" => (Addc, 2),
        "subb" => (Subb, 2),
        "mul" => (Mul, 2),
        "mad" => (Mad, 3),
        "mach" => (Mach, 2),
        "macl" => (Macl, 2),
        "math.inv" => (Inverse, 1),
        "rndd" => (RoundDown, 1),
        "rndz" => (RoundToZero, 1),
        "not" => (Not, 1),
        "and" => (And, 2),
        "or" => (Or, 2),
        "xor" => (Xor, 2),
        "shl" => (Shl, 2),
        "shr" => (Shr, 2),
        "asr" => (Asr, 2),
        "rol" => (Rol, 2),
        "bfrev" => (ReverseBits, 1),
        "cbit" => (CountBits, 1),
        "lzd" => (LeadingZeros, 1),
        "fbl" => (FirstBitLow, 1),
        _ => (Bfn(u8::from_str_radix(mnemonic.strip_prefix("bfn.0x")?, 16).ok()?), 3),
    })
}

/// Alchemist has no `macl`. There, a `mach` that leaves the accumulator alone gives the low half.
fn with_accumulator_option(
    operation: Operation,
    line: &Line<'_>,
    platform: Platform,
) -> Option<Operation> {
    let needs_option = platform == Platform::Alchemist
        && matches!(operation, Operation::Addc | Operation::Subb | Operation::Mach);
    match operation {
        _ if line.writes_accumulator == needs_option => Some(operation),
        Operation::Mach => Some(Operation::Macl),
        _ => None,
    }
}

fn computation(
    operation: Operation,
    line: &Line<'_>,
    register_bytes: usize,
) -> Option<Computation> {
    use Operation::*;
    let destination = Operand::read(line.operands[0], line.lanes, register_bytes, None)?;
    let read = |text: &str| Operand::read(text, line.lanes, register_bytes, Some(&destination));
    let sources: Vec<Operand> =
        line.operands[1..].iter().map(|text| read(text)).collect::<Option<_>>()?;
    let condition = line.condition;

    let has_one_type = sources.iter().all(|source| source.kind == destination.kind);
    let only_moves = matches!(operation, Mov | Sel) && has_one_type && condition.is_none();
    let has_float = sources.iter().chain([&destination]).any(|it| it.kind.is_float());
    let is_float = has_float && !only_moves;
    let is_known = match operation {
        Cmp if is_float => condition.is_some() && sources[0].kind == sources[1].kind,
        Cmp => condition.is_some(),
        Sel if is_float => {
            has_one_type && matches!(condition, Some((Condition::Lt | Condition::Ge, _)))
        }
        Mov if is_float => condition.is_none(),
        Add | Mul | Mad | Inverse | RoundDown | RoundToZero if is_float => {
            has_one_type && condition.is_none()
        }
        Inverse | RoundDown | RoundToZero => false,
        _ => !is_float,
    };
    is_known.then_some(Computation { operation, destination, sources, condition, is_float })
}
