//! From a program and its controls to a [`Body`].

use super::body::{Body, CHOICE, Lowered, RESULT, ROLE, THREAD, Variable, Word};
use crate::litmus::encoding::Encoding;
use crate::litmus::mapping::Mapping;
use crate::litmus::program::{
    Action, Address, Atomic, Expression, Fence, MemoryOrder, Observable, Operator, Program, Scope,
    Statement, Thread, Value,
};

/// `harness.h` has the same.
const GAVE_UP: Value = 0x100_0000;

/// The rounds that the thread's loops have begun, and whether one was cut short.
const ROUNDS: Variable = 4;
const IS_CUT: Variable = 5;
const SCRATCH: Variable = 6;
/// A work-item runs one thread, so all threads keep their registers in the same variables.
const FIRST_REGISTER: Variable = 7;

/// `variants` are the test and then its controls, which all fit `mapping`. A thread gives up after
/// `max_rounds` rounds of its loops.
pub(in crate::litmus) fn lower(
    variants: &[&Program],
    mapping: &Mapping,
    encoding: &Encoding,
    max_rounds: usize,
) -> Body {
    let lowering = Lowering { mapping, max_rounds };
    let test = variants[0];
    let mut thread: Vec<Lowered> = (variants.iter().enumerate())
        .map(|(index, program)| when(CHOICE, index, lowering.variant(program)))
        .collect();
    let (mut parts, mut last) = (vec![Vec::new(); test.threads.len()], Vec::new());
    let mut reads_locals = false;
    for digit in encoding.digits() {
        let (steps, variable) = match digit.observable {
            Observable::Register { thread, register } => {
                (&mut parts[thread], FIRST_REGISTER + register)
            }
            Observable::Memory { location, index } => {
                let home = &mapping.homes[location];
                reads_locals |= home.owner.is_some();
                let steps = home.owner.map_or(&mut last, |thread| &mut parts[thread]);
                let slot = number(home.slot + index);
                let word = Word { local: home.owner.is_some(), slot, volatile: false };
                steps.push(Lowered::Load(SCRATCH, word, None));
                (steps, SCRATCH)
            }
        };
        steps.extend(digit.weights().map(|(value, weight)| {
            add_if(binary(Operator::Eq, read(variable), Expression::Constant(value)), weight)
        }));
    }
    if reads_locals {
        // Local memory does not outlast the kernel, so a thread reports it once all have ended.
        thread.push(Lowered::Barrier(Fence {
            global: false,
            local: true,
            scope: Scope::WorkGroup,
        }));
    }
    thread.extend(parts.into_iter().enumerate().map(|(index, part)| when(THREAD, index, part)));
    thread.push(add_if(read(IS_CUT), GAVE_UP));

    let initial = (test.locations.iter().zip(&mapping.homes))
        .flat_map(|(location, home)| (home.slot..).zip(&location.initial))
        .map(|(slot, &value)| add_if(binary(Operator::Eq, read(CHOICE), number(slot)), value));
    let threads = variants.iter().flat_map(|program| &program.threads);
    let registers = threads.map(|thread| thread.registers.len()).max().unwrap_or(0);
    Body { variables: FIRST_REGISTER + registers, initial: initial.collect(), thread, last }
}

struct Lowering<'a> {
    mapping: &'a Mapping,
    max_rounds: usize,
}

impl Lowering<'_> {
    fn variant(&self, program: &Program) -> Vec<Lowered> {
        let mut steps = Vec::new();
        for role in 0..self.mapping.shape.roles() as usize {
            let members = program.threads.iter().enumerate().filter(|(_, it)| it.group == role);
            let group = self.work_group(members.collect());
            match group.iter().any(|step| matches!(step, Lowered::Barrier(_))) {
                true => steps.push(when(ROLE, role, group)),
                false => steps.extend(group),
            }
        }
        steps
    }

    /// Cuts the threads at their barriers, which stand between the pieces for the whole group.
    fn work_group(&self, members: Vec<(usize, &Thread)>) -> Vec<Lowered> {
        let mut phases: Vec<(Vec<Lowered>, Option<Fence>)> = Vec::new();
        for (index, thread) in members {
            let pieces = thread.body.split_inclusive(|statement| barrier(statement).is_some());
            for (phase, piece) in pieces.enumerate() {
                if phase == phases.len() {
                    phases.push((Vec::new(), None));
                }
                let (steps, closing) = &mut phases[phase];
                steps.push(when(THREAD, index, self.block(piece)));
                if let Some(own) = piece.last().and_then(barrier) {
                    let others = closing.unwrap_or(own);
                    *closing = Some(Fence {
                        global: own.global || others.global,
                        local: own.local || others.local,
                        scope: widened(own.scope.max(others.scope)),
                    });
                }
            }
        }
        let phases = phases.into_iter();
        phases.flat_map(|(steps, end)| steps.into_iter().chain(end.map(Lowered::Barrier))).collect()
    }

    fn block(&self, statements: &[Statement]) -> Vec<Lowered> {
        let mut steps = Vec::new();
        statements.iter().for_each(|statement| self.action(&statement.action, &mut steps));
        steps
    }

    fn action(&self, action: &Action, steps: &mut Vec<Lowered>) {
        let step = match action {
            Action::Assign { register, value } => {
                Lowered::Set(FIRST_REGISTER + register, own(value))
            }
            Action::Load { register, address, atomic } => {
                Lowered::Load(FIRST_REGISTER + register, self.word(address), atomic.map(legal))
            }
            Action::Store { address, value, atomic } => {
                Lowered::Store(self.word(address), own(value), atomic.map(legal))
            }
            Action::Update { register, address, update, operand, atomic } => {
                let (old, word) = (FIRST_REGISTER + register, self.word(address));
                Lowered::Update(old, word, *update, own(operand), legal(*atomic))
            }
            Action::CompareExchange {
                old,
                succeeded,
                address,
                expected,
                desired,
                atomic,
                failure_order,
                ..
            } => {
                let old = FIRST_REGISTER + old;
                let order = at_least(atomic.order, *failure_order);
                steps.push(Lowered::CompareExchange {
                    old,
                    word: self.word(address),
                    expected: own(expected),
                    desired: own(desired),
                    atomic: legal(Atomic { order, ..*atomic }),
                    failure_order: *failure_order,
                });
                Lowered::Set(
                    FIRST_REGISTER + succeeded,
                    binary(Operator::Eq, read(old), own(expected)),
                )
            }
            Action::Fence { fence, order } => {
                if *order == MemoryOrder::Relaxed || !(fence.global || fence.local) {
                    return;
                }
                Lowered::Fence(Fence { scope: widened(fence.scope), ..*fence }, *order)
            }
            Action::Barrier { .. } => return,
            Action::If { condition, then, otherwise } => {
                Lowered::If(own(condition), self.block(then), self.block(otherwise))
            }
            Action::While { test, condition, body } => {
                let goes_on = binary(Operator::Ne, own(condition), number(0));
                let may = binary(Operator::Lt, read(ROUNDS), number(self.max_rounds));
                let mut body = self.block(body);
                body.insert(
                    0,
                    Lowered::Set(ROUNDS, binary(Operator::Add, read(ROUNDS), number(1))),
                );
                let again = binary(Operator::And, goes_on.clone(), may);
                steps.push(Lowered::Loop(self.block(test), again, body));
                Lowered::Set(IS_CUT, binary(Operator::Or, read(IS_CUT), goes_on))
            }
            Action::Unsequenced(blocks) => {
                return steps.extend(blocks.iter().flat_map(|block| self.block(block)));
            }
        };
        steps.push(step);
    }

    /// An index that is out of range, as only a faulty device or a control can give, becomes 0.
    fn word(&self, address: &Address) -> Word {
        let home = &self.mapping.homes[address.location];
        let index = own(&address.index);
        let in_range = binary(
            Operator::And,
            binary(Operator::Ge, index.clone(), number(0)),
            binary(Operator::Lt, index.clone(), number(home.cells)),
        );
        let slot = binary(Operator::Add, number(home.slot), binary(Operator::Mul, index, in_range));
        Word { local: home.owner.is_some(), slot, volatile: address.volatile }
    }
}

fn barrier(statement: &Statement) -> Option<Fence> {
    match statement.action {
        Action::Barrier { fence, .. } => Some(fence),
        _ => None,
    }
}

/// OpenCL allows work-item scope only on images, so it is widened. A wider scope cannot give a
/// state that the narrower one forbids.
fn widened(scope: Scope) -> Scope {
    scope.max(Scope::WorkGroup)
}

fn legal(atomic: Atomic) -> Atomic {
    Atomic { scope: widened(atomic.scope), ..atomic }
}

/// A compare-exchange may not order more when it fails than when it succeeds.
fn at_least(success: MemoryOrder, failure: MemoryOrder) -> MemoryOrder {
    match (success, failure) {
        (_, MemoryOrder::SeqCst) | (MemoryOrder::Relaxed, _) => failure,
        (MemoryOrder::Release, MemoryOrder::Acquire) => MemoryOrder::AcqRel,
        _ => success,
    }
}

/// A thread's expression, over the function's variables.
fn own(expression: &Expression) -> Expression {
    match expression {
        Expression::Constant(_) => expression.clone(),
        Expression::Register(register) => read(FIRST_REGISTER + register),
        Expression::Binary(operator, left, right) => binary(*operator, own(left), own(right)),
    }
}

fn when(variable: Variable, value: usize, steps: Vec<Lowered>) -> Lowered {
    Lowered::If(binary(Operator::Eq, read(variable), number(value)), steps, Vec::new())
}

/// Adds `amount` to the result if `truth` is 1, with no branch.
fn add_if(truth: Expression, amount: Value) -> Lowered {
    let term = binary(Operator::Mul, truth, Expression::Constant(amount));
    Lowered::Set(RESULT, binary(Operator::Add, read(RESULT), term))
}

fn binary(operator: Operator, left: Expression, right: Expression) -> Expression {
    Expression::binary(operator, left, right)
}

fn read(variable: Variable) -> Expression {
    Expression::Register(variable)
}

fn number(value: usize) -> Expression {
    Expression::Constant(value as Value)
}
