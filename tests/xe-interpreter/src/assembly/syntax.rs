//! The grammar of Intel's assembly, which splits a line into its parts and gives them no meaning.

use super::{Condition, Flag, Predicate};

/// As in `(W&~f0.1) add (16|M0) (eq)f1.0 r2.0<1>:d r3.0<1;1,0>:d 1:w {I@1} // a comment`.
pub(super) struct Line<'a> {
    pub ignores_branches: bool,
    pub predicate: Option<Predicate>,
    pub mnemonic: &'a str,
    pub lanes: usize,
    pub first_lane: usize,
    pub condition: Option<(Condition, Flag)>,
    pub operands: Vec<&'a str>,
    /// Whether it has the option `AccWrEn`, which only Alchemist knows.
    pub writes_accumulator: bool,
    /// For a plain `send`, the disassembler's words for the message.
    pub comment: &'a str,
}

/// An operand without its sign and type.
pub(super) enum Value<'a> {
    Immediate(i64),
    /// As in `r3.2<1;1,0>`.
    Direct {
        file: &'a str,
        number: usize,
        element: usize,
        region: Region,
    },
    /// As in `r[a0.2,32]<1,0>`.
    Indirect {
        address: usize,
        offset: i64,
        region: Region,
    },
}

/// Which elements the lanes take. A row has `width` lanes, which are `step` elements apart.
#[derive(Clone, Copy)]
pub(super) struct Region {
    /// How far apart the rows are. If it is `None`, each row has an address of its own.
    pub row_step: Option<usize>,
    pub width: usize,
    pub step: usize,
}

/// As in `load.ugm.d32x4.a64.ca.ca`.
pub(super) struct MessageName<'a> {
    pub operation: &'a str,
    pub unit: &'a str,
    pub element_bits: usize,
    /// Whether a small element takes 32 bits in a register.
    pub is_widened: bool,
    pub elements: usize,
    /// Whether there is one address, and the elements lie side by side in the registers.
    pub is_block: bool,
    pub address_bits: usize,
    pub l1_control: Option<&'a str>,
}

/// As in `bti[2][r4:2+0x40]`.
pub(super) struct Address {
    pub surface: Option<Surface>,
    pub register: usize,
    pub offset: i64,
}

pub(super) enum Surface {
    Table(u32),
    /// The handle is in this dword of the address register.
    Bindless(usize),
}

pub(super) fn line(text: &str) -> Option<Line<'_>> {
    grammar::line(text).ok()
}

peg::parser! {
    pub(super) grammar grammar() for str {
        rule _ = " "*
        rule number() -> usize = digits:$(['0'..='9']+) {? digits.parse().or(Err("a number")) }
        rule letters() -> &'input str = $(['a'..='z' | '_']+)
        rule word() -> &'input str = $((!"//" [^ ' ' | '{'])+)
        rule integer() -> i64
            = "-" value:integer() { value.wrapping_neg() }
            / "0x" digits:$(['0'..='9' | 'A'..='F']+) {?
                u64::from_str_radix(digits, 16).map(u64::cast_signed).or(Err("64 bits"))
            }
            / value:number() { value as i64 }

        rule flag() -> Flag
            = "f" register:$['0'..='3'] "." half:$['0' | '1'] {?
                let parsed = register.parse().ok().zip(half.parse().ok());
                parsed.map(|(register, half)| Flag { register, half }).ok_or("a flag")
            }
        rule predicate() -> Predicate
            = inverted:"~"? flag:flag() { Predicate { flag, is_inverted: inverted.is_some() } }
        rule prefix() -> (bool, Option<Predicate>)
            = "(W)" { (true, None) }
            / "(W&" predicate:predicate() ")" { (true, Some(predicate)) }
            / "(" predicate:predicate() ")" { (false, Some(predicate)) }
            / "" { (false, None) }
        rule size() -> (usize, usize)
            = "(" lanes:number() "|M" first:number() ")" {?
                let is_valid = lanes.is_power_of_two() && first + lanes <= 32;
                is_valid.then_some((lanes, first)).ok_or("at most 32 lanes")
            }
        rule comparison() -> Condition
            = "eq" { Condition::Eq } / "ne" { Condition::Ne }
            / "lt" { Condition::Lt } / "le" { Condition::Le }
            / "gt" { Condition::Gt } / "ge" { Condition::Ge }
        rule condition() -> (Condition, Flag) = "(" how:comparison() ")" flag:flag() { (how, flag) }

        pub rule line() -> Line<'input>
            = prefix:prefix() _ mnemonic:word() _ size:size()? _ condition:condition()? _
              operands:(operand:word() _ { operand })* options:$("{" [^ '}']* "}")? _
              comment:("//" text:$([_]*) { text })? {
                let ((ignores_branches, predicate), (lanes, first_lane)) =
                    (prefix, size.unwrap_or((1, 0)));
                let comment = comment.unwrap_or_default();
                Line {
                    ignores_branches, predicate, mnemonic, lanes, first_lane, condition, operands,
                    comment,
                    writes_accumulator: options.is_some_and(|all| all.contains("AccWrEn")),
                }
            }

        rule width() -> usize = width:number() {? (width != 0).then_some(width).ok_or("a width") }
        rule region() -> Region
            = "<" rows:number() ";" width:width() "," step:number() ">" {
                Region { row_step: Some(rows), width, step }
            }
            // An instruction with three sources leaves the width to be worked out.
            / "<" rows:number() ";" step:number() ">" {
                let width = match (rows, step) {
                    (_, 0) => 1,
                    (0, _) => 32,
                    _ => (rows / step).max(1),
                };
                Region { row_step: Some(rows), width, step }
            }
            / "<" width:width() "," step:number() ">" { Region { row_step: None, width, step } }
            / "<" step:number() ">" { Region { row_step: Some(step), width: 1, step: 0 } }
        rule value() -> Value<'input>
            = "r[a0." address:number() offset:("," offset:integer() { offset })? "]"
              region:region() {
                Value::Indirect { address, offset: offset.unwrap_or(0), region }
            }
            / file:letters() number:number()? element:("." element:number() { element })?
              region:region() {
                let (number, element) = (number.unwrap_or(0), element.unwrap_or(0));
                Value::Direct { file, number, element, region }
            }
            / value:integer() { Value::Immediate(value) }

        /// Gives the modifier, the value and the type.
        pub rule operand() -> (&'input str, Value<'input>, &'input str)
            = modifier:$(("-" !['0'..='9'] / "~")? "(abs)"?) value:value() ":" kind:letters() {
                (modifier, value, kind)
            }

        pub rule message_name() -> MessageName<'input>
            = operation:letters() "." unit:letters() ".d" element_bits:number() widened:"u32"?
              elements:("x" count:width() { count })? block:"t"? ".a" address_bits:number()
              l1_control:("." l1:letters() "." letters() { l1 })? {
                MessageName {
                    operation, unit, element_bits, address_bits, l1_control,
                    is_widened: widened.is_some(),
                    elements: elements.unwrap_or(1),
                    is_block: block.is_some(),
                }
            }
        rule surface() -> Surface
            = "bti[" index:number() "]" { Surface::Table(index as u32) }
            / "bss[a0." dword:number() "]" { Surface::Bindless(dword) }
        pub rule address() -> Address
            = surface:surface()? "[r" register:number() ":" number() "+"? offset:integer()? "]" {
                Address { surface, register, offset: offset.unwrap_or(0) }
            }

        /// Gives the first register and how many there are, or `None` for the null register.
        pub rule registers() -> Option<(usize, usize)>
            = "null" (":" number())? { None }
            / "r" first:number() count:(":" count:number() { count })? {
                Some((first, count.unwrap_or(1)))
            }
    }
}
