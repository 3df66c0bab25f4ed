//! Reads the assembly of one kernel for an Xe GPU.

use std::collections::HashMap;

use super::effect::{Effect, effect, is_like_alchemist};
use crate::Architecture;

/// The address of the flag registers, after all general ones.
const FLAGS: usize = 1 << 16;

/// Some bytes of the registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct RegisterBytes {
    pub address: usize,
    pub bytes: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    Unknown,
    Number(i128),
    Signed(RegisterBytes),
    Unsigned(RegisterBytes),
}

/// On integers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Move,
    Select,
    Not,
    And,
    Or,
    Add,
    Compare,
    Other,
}

pub(super) struct Instruction {
    pub is_labelled: bool,
    /// The flag that it depends on, and the value that lets it run.
    pub predicate: Option<(RegisterBytes, bool)>,
    pub operation: Operation,
    /// The flag that it sets, and whether it does for a result below, at and above 0.
    pub condition: Option<(RegisterBytes, [bool; 3])>,
    /// The first lane's place, and the bytes from there to the end of the last lane's.
    pub destination: Option<(RegisterBytes, usize)>,
    pub sources: [Source; 2],
    /// The label at which a lane that takes this branch goes on.
    pub target: Option<String>,
    pub ends_thread: bool,
    /// A barrier is two instructions. The first signals it and has the effect, and this one waits.
    pub awaits_barrier: bool,
    pub effect: Option<Effect>,
    /// The disassembler's name for its message, such as `fence.ugm.evict.gpu` or
    /// `load.ugm.d32.a64.ca.ca`, if it has an effect.
    pub message: Option<String>,
    pub lanes: usize,
}

pub(super) struct Listing {
    /// Without the messages that fetch the arguments into registers.
    pub instructions: Vec<Instruction>,
    pub labels: HashMap<String, usize>,
    /// The first signed word of the arguments.
    pub first_argument: Option<RegisterBytes>,
}

impl Listing {
    pub(super) fn parse(text: &str, architecture: Architecture) -> Listing {
        let register_bytes = if is_like_alchemist(architecture) { 32 } else { 64 };
        let reader = Reader { architecture, register_bytes };
        let first_argument = text.lines().find_map(|line| reader.argument(line));
        let (mut instructions, mut labels, mut is_labelled) = (Vec::new(), HashMap::new(), false);
        for line in text.lines().filter(|line| !line.starts_with("//")) {
            let (code, comment) = line.split_once("//").unwrap_or((line, ""));
            let code = code.trim_ascii();
            let fetches_arguments = code.contains("bti[255]") || comment.contains("oword aligned");
            if let Some(label) = code.strip_suffix(':') {
                labels.insert(label.to_owned(), instructions.len());
                is_labelled = true;
            } else if !code.is_empty() && !fetches_arguments {
                instructions.push(reader.instruction(code, comment, is_labelled));
                is_labelled = false;
            }
        }
        for place in 0..instructions.len() {
            if instructions[place].effect == Some(Effect::Barrier)
                && !begins_with_wait(&instructions[place + 1..])
            {
                instructions[place].effect = None;
            }
        }
        Listing { instructions, labels, first_argument }
    }
}

/// Whether a wait for the barrier comes before any branch or effect. A signal alone is no barrier.
fn begins_with_wait(instructions: &[Instruction]) -> bool {
    let matters =
        |it: &&Instruction| it.awaits_barrier || it.effect.is_some() || it.target.is_some();
    instructions.iter().find(matters).is_some_and(|it| it.awaits_barrier)
}

struct Reader {
    architecture: Architecture,
    register_bytes: usize,
}

impl Reader {
    /// From a row of the table of inputs, such as `// | V0047 | :d | 4 | r6+16 | general |`.
    fn argument(&self, line: &str) -> Option<RegisterBytes> {
        let cells: Vec<&str> = line.strip_prefix("// |")?.split('|').map(str::trim).collect();
        let place = cells[3].strip_prefix('r').filter(|_| cells[1] == ":d")?;
        let (register, offset) = place.split_once('+').unwrap_or((place, "0"));
        let address = number(register)? as usize * self.register_bytes + number(offset)? as usize;
        Some(RegisterBytes { address, bytes: 4 })
    }

    /// Such as `(W&~f1.0) cmp (16|M0) (eq)f0.1 null<1>:d r9.5<0;1,0>:d 0:w {$3.dst}`.
    fn instruction(&self, code: &str, comment: &str, is_labelled: bool) -> Instruction {
        let words = code.split_ascii_whitespace().take_while(|word| !word.starts_with('{'));
        let mut words = words.peekable();
        let prefix = words.next_if(|word| word.starts_with('(')).unwrap_or_default();
        let opcode = words.next().unwrap();
        let lanes = words.next_if(|word| word.contains("|M")).unwrap_or("(1|M0)");
        let (lanes, first_lane) = lanes[1..lanes.len() - 1].split_once("|M").unwrap();
        let (lanes, first_lane): (usize, usize) =
            (lanes.parse().unwrap(), first_lane.parse().unwrap());
        let flag = |name: &str| {
            let address = self.place(name, 2).unwrap_or_else(|| panic!("a flag in {code}")).address;
            RegisterBytes { address: address + first_lane / 8, bytes: lanes.max(16) / 8 }
        };
        let predicate = prefix
            .find('f')
            .map(|start| (flag(&prefix[start..prefix.len() - 1]), !prefix[..start].ends_with('~')));
        let condition = words.next_if(|word| word.starts_with('(') && word.contains(")f"));
        let operands: Vec<&str> = words.collect();

        let floats = operands.iter().filter(|operand| operand.ends_with('f')).count();
        let operation = match opcode {
            "mov" if floats != 1 => Operation::Move,
            _ if floats > 0 => Operation::Other,
            "sel" if condition.is_none() => Operation::Select,
            "not" => Operation::Not,
            "and" => Operation::And,
            "or" => Operation::Or,
            "add" => Operation::Add,
            "cmp" => Operation::Compare,
            "if" | "else" | "while" | "break" | "cont" | "call" | "ret" | "brc" | "brd" => {
                panic!("an unknown branch: {code}")
            }
            _ => Operation::Other,
        };
        let source = |index: usize| match operands.get(index) {
            Some(operand) if operation != Operation::Other => self.source(operand),
            _ => None,
        };
        let effect = effect(opcode, code, comment, self.architecture);
        let orders = matches!(effect, Some(Effect::Fence(_) | Effect::Barrier));
        assert!(!orders || predicate.is_none(), "a fence or barrier that may not run: {code}");
        // A `goto` names where the thread waits for its other lanes first.
        let jumps = matches!(opcode, "goto" | "goto.b" | "jmpi");
        Instruction {
            is_labelled,
            predicate,
            operation,
            // A `sel` with a condition is a minimum or a maximum, and sets no flag.
            condition: condition.filter(|_| opcode != "sel").map(|word| {
                let (comparison, name) = word[1..].split_once(')').unwrap();
                (flag(name), signs(comparison))
            }),
            destination: (operands.first().and_then(|operand| self.destination(operand, lanes)))
                .map(|(first, bytes)| (first, transposed_bytes(opcode).unwrap_or(bytes))),
            sources: [source(1).unwrap_or(Source::Unknown), source(2).unwrap_or(Source::Unknown)],
            target: jumps.then(|| operands[operands.len() - 1].to_owned()),
            ends_thread: opcode.starts_with("send") && code.contains("EOT"),
            awaits_barrier: opcode == "sync.bar" && predicate.is_none(),
            effect,
            message: effect.map(|_| {
                let said = comment.split([' ', ';']).find(|word| word.starts_with("fence."));
                said.unwrap_or(opcode).to_owned()
            }),
            lanes,
        }
    }

    /// Such as `r9.5` or `f0.1`.
    fn place(&self, name: &str, bytes: usize) -> Option<RegisterBytes> {
        let (register, part) = name.get(1..)?.split_once('.')?;
        let (register, part): (usize, usize) = (register.parse().ok()?, part.parse().ok()?);
        let address = match &name[..1] {
            "r" => register * self.register_bytes + part * bytes,
            "f" => FLAGS + register * 4 + part * 2,
            _ => return None,
        };
        Some(RegisterBytes { address, bytes })
    }

    /// Such as `r9.5<0;1,0>:ud` or `-1:w`.
    fn source(&self, operand: &str) -> Option<Source> {
        let (name, kind) = operand.rsplit_once(':')?;
        let bytes = bytes_of(kind)?;
        let Some((name, _)) = name.split_once('<') else { return number(name).map(Source::Number) };
        let place = self.place(name, bytes)?;
        Some(if kind.starts_with('u') { Source::Unsigned(place) } else { Source::Signed(place) })
    }

    /// Such as `r9.0<2>:ud`; or for a message's reply, `r24` or `r24:2`, which is two registers.
    fn destination(&self, operand: &str, lanes: usize) -> Option<(RegisterBytes, usize)> {
        let (name, kind) = operand.rsplit_once(':').unwrap_or((operand, "1"));
        let Some((name, stride)) = name.trim_start_matches("(sat)").split_once('<') else {
            let address = number(name.strip_prefix('r')?)? as usize * self.register_bytes;
            return Some((
                RegisterBytes { address, bytes: 1 },
                number(kind)? as usize * self.register_bytes,
            ));
        };
        let (first, stride) = (self.place(name, bytes_of(kind)?)?, number(&stride[..1])? as usize);
        Some((first, ((lanes - 1) * stride + 1) * first.bytes))
    }
}

/// How much a load such as `load.ugm.d32x1t.a64` writes. The compiler may keep other values in the
/// rest of its register.
fn transposed_bytes(opcode: &str) -> Option<usize> {
    let size = opcode.strip_prefix("load.")?.split('.').nth(1)?;
    let (bits, count) = size.strip_prefix('d')?.strip_suffix('t')?.split_once('x')?;
    Some((number(bits)? / 8 * number(count)?) as usize)
}

fn number(text: &str) -> Option<i128> {
    match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

fn bytes_of(kind: &str) -> Option<usize> {
    match kind {
        "b" | "ub" => Some(1),
        "w" | "uw" | "hf" => Some(2),
        "d" | "ud" | "f" => Some(4),
        "q" | "uq" | "df" => Some(8),
        _ => None,
    }
}

fn signs(comparison: &str) -> [bool; 3] {
    match comparison {
        "lt" => [true, false, false],
        "le" => [true, true, false],
        "eq" => [false, true, false],
        "ne" => [true, false, true],
        "ge" => [false, true, true],
        "gt" => [false, false, true],
        other => panic!("an unknown comparison: {other}"),
    }
}

#[test]
fn only_a_transposed_load_writes_less_than_its_registers() {
    assert_eq!(transposed_bytes("load.ugm.d32x1t.a64"), Some(4));
    assert_eq!(transposed_bytes("load.ugm.d64x8t.a32.ca.ca"), Some(64));
    for opcode in ["load.ugm.d32x4.a64", "store.ugm.d32x1t.a64", "mov"] {
        assert_eq!(transposed_bytes(opcode), None, "{opcode}");
    }
}
