//! A [`Body`] as SPIR-V, in place of the three empty functions of `spirv/litmus/blank.cl`.

use std::collections::HashMap;

use rspirv::binary::Assemble;
use rspirv::dr::{self, Block, Builder, Instruction, Operand};
use rspirv::spirv::{self, MemoryAccess, MemorySemantics, Op, StorageClass, Word as Id};

use super::body::{Body, CHOICE, Lowered, RESULT, ROLE, THREAD, Variable, Word};
use crate::litmus::program::{Atomic, Expression, Fence, MemoryOrder, Operator, Scope, Update};
use crate::runtime::spirv::Spirv;
use crate::{Error, Result};

/// What a function does with one of its parameters.
#[derive(Clone, Copy)]
enum Parameter {
    Sets(Variable),
    Globals,
    Locals,
    At,
}

pub(super) fn splice(blank: &Spirv, body: &Body) -> Result<Spirv> {
    use Parameter::{At, Globals, Locals, Sets};

    let module = dr::load_bytes(blank.to_bytes());
    let module = module.map_err(|error| Error::InvalidModule(error.to_string()))?;
    let mut emitter = Emitter::new(Builder::new_from_module(module));
    let thread = [Sets(CHOICE), Sets(THREAD), Globals, Locals, At, Sets(ROLE)];
    emitter.replace("litmus_initial", &[Sets(CHOICE)], body.variables, &body.initial)?;
    emitter.replace("litmus_thread", &thread, body.variables, &body.thread)?;
    emitter.replace("litmus_final", &[Globals, At], body.variables, &body.last)?;
    Spirv::parse(bytemuck::cast_slice(&emitter.builder.module().assemble()))
}

/// A pointer parameter, and its type.
#[derive(Clone, Copy, Default)]
struct Pointer {
    id: Id,
    type_id: Id,
}

struct Emitter {
    /// Gives out identifiers, and holds the types and constants.
    builder: Builder,
    uint: Id,
    ulong: Id,
    boolean: Id,
    constants: HashMap<u32, Id>,
    /// The rest describe the function in hand.
    blocks: Vec<Block>,
    variables: Vec<Id>,
    globals: Pointer,
    locals: Pointer,
    at: Pointer,
}

impl Emitter {
    fn new(mut builder: Builder) -> Emitter {
        Emitter {
            uint: builder.type_int(32, 0),
            ulong: builder.type_int(64, 0),
            boolean: builder.type_bool(),
            builder,
            constants: HashMap::new(),
            blocks: Vec::new(),
            variables: Vec::new(),
            globals: Pointer::default(),
            locals: Pointer::default(),
            at: Pointer::default(),
        }
    }

    fn replace(
        &mut self,
        name: &str,
        parameters: &[Parameter],
        variables: usize,
        steps: &[Lowered],
    ) -> Result<()> {
        let module = self.builder.module_ref();
        let wanted = Operand::LiteralString(name.to_owned());
        let named = module.debug_names.iter().find(|line| line.operands.get(1) == Some(&wanted));
        let id = named.and_then(|line| line.operands[0].id_ref_any());
        let index = (module.functions.iter())
            .position(|it| it.def_id() == id && it.parameters.len() == parameters.len())
            .ok_or_else(|| Error::InvalidModule(format!("the litmus harness has no {name}")))?;
        let declared = module.functions[index].parameters.clone();

        let entry = self.builder.id();
        self.begin(entry);
        let variable_type = self.builder.type_pointer(None, StorageClass::Function, self.uint);
        self.variables = (0..variables)
            .map(|_| {
                self.push(Op::Variable, Some(variable_type), vec![StorageClass::Function.into()])
            })
            .collect();
        let zero = self.constant(0);
        (0..variables).for_each(|variable| self.set(variable, zero));
        for (line, parameter) in declared.iter().zip(parameters) {
            let pointer =
                Pointer { id: line.result_id.unwrap_or(0), type_id: line.result_type.unwrap_or(0) };
            match *parameter {
                Parameter::Sets(variable) => self.set(variable, pointer.id),
                Parameter::Globals => self.globals = pointer,
                Parameter::Locals => self.locals = pointer,
                Parameter::At => self.at = pointer,
            }
        }
        self.steps(steps);
        let result = self.term(&Expression::Register(RESULT));
        self.effect(Op::ReturnValue, &[result]);

        let module = self.builder.module_mut();
        let old = std::mem::replace(
            &mut module.functions[index].blocks,
            std::mem::take(&mut self.blocks),
        );
        let lines = old.iter().flat_map(|block| block.label.iter().chain(&block.instructions));
        let gone: Vec<Operand> =
            lines.filter_map(|line| line.result_id).map(Operand::IdRef).collect();
        module.debug_names.retain(|line| !gone.contains(&line.operands[0]));
        module.annotations.retain(|line| !gone.contains(&line.operands[0]));
        Ok(())
    }

    fn steps(&mut self, steps: &[Lowered]) {
        steps.iter().for_each(|step| self.step(step));
    }

    fn step(&mut self, step: &Lowered) {
        match step {
            Lowered::Set(variable, value) => {
                let value = self.term(value);
                self.set(*variable, value);
            }
            Lowered::Load(variable, word, None) => {
                let operands = plain_operands(word, &self.access(word, None));
                let value = self.push(Op::Load, Some(self.uint), operands);
                self.set(*variable, value);
            }
            Lowered::Load(variable, word, atomic) => {
                let operands = self.access(word, *atomic);
                self.assign(*variable, Op::AtomicLoad, &operands);
            }
            Lowered::Store(word, value, atomic) => {
                let mut operands = self.access(word, *atomic);
                operands.push(self.term(value));
                if atomic.is_some() {
                    self.effect(Op::AtomicStore, &operands);
                } else {
                    self.push(Op::Store, None, plain_operands(word, &operands));
                }
            }
            Lowered::Update(old, word, update, operand, atomic) => {
                let mut operands = self.access(word, Some(*atomic));
                operands.push(self.term(operand));
                self.assign(*old, update_op(*update), &operands);
            }
            Lowered::CompareExchange { old, word, expected, desired, atomic, failure_order } => {
                let mut operands = self.access(word, Some(*atomic));
                operands.push(self.semantics(*failure_order, !word.local, word.local));
                operands.extend([self.term(desired), self.term(expected)]);
                self.assign(*old, Op::AtomicCompareExchange, &operands);
            }
            Lowered::Fence(Fence { global, local, scope }, order) => {
                let operands = [self.scope(*scope), self.semantics(*order, *global, *local)];
                self.effect(Op::MemoryBarrier, &operands);
            }
            Lowered::Barrier(Fence { global, local, scope }) => {
                // The order that llvm-spirv gives OpenCL C's `barrier`.
                let order =
                    if *global || *local { MemoryOrder::SeqCst } else { MemoryOrder::Relaxed };
                let semantics = self.semantics(order, *global, *local);
                let operands = [self.scope(Scope::WorkGroup), self.scope(*scope), semantics];
                self.effect(Op::ControlBarrier, &operands);
            }
            Lowered::If(condition, then, otherwise) => {
                let [yes, no, end] = [(); 3].map(|()| self.builder.id());
                self.branch(condition, yes, no);
                for (label, steps) in [(yes, then), (no, otherwise)] {
                    self.begin(label);
                    self.steps(steps);
                    self.effect(Op::Branch, &[end]);
                }
                self.begin(end);
            }
            Lowered::Loop(test, condition, body) => {
                let [head, again, end] = [(); 3].map(|()| self.builder.id());
                self.effect(Op::Branch, &[head]);
                self.begin(head);
                self.steps(test);
                self.branch(condition, again, end);
                self.begin(again);
                self.steps(body);
                self.effect(Op::Branch, &[head]);
                self.begin(end);
            }
        }
    }

    /// The operands that an access begins with: a pointer, and an atomic's scope and semantics.
    fn access(&mut self, word: &Word, atomic: Option<Atomic>) -> Vec<Id> {
        let slot = self.term(&word.slot);
        let entry = self.element(self.at, slot);
        let offset = self.value(Op::Load, self.uint, &[entry]);
        let pointer = self.element(if word.local { self.locals } else { self.globals }, offset);
        match atomic {
            None => vec![pointer],
            Some(Atomic { order, scope }) => {
                vec![pointer, self.scope(scope), self.semantics(order, !word.local, word.local)]
            }
        }
    }

    fn element(&mut self, array: Pointer, index: Id) -> Id {
        let index = self.value(Op::UConvert, self.ulong, &[index]);
        self.value(Op::InBoundsPtrAccessChain, array.type_id, &[array.id, index])
    }

    fn scope(&mut self, scope: Scope) -> Id {
        self.constant(match scope {
            Scope::WorkItem => spirv::Scope::Invocation,
            Scope::WorkGroup => spirv::Scope::Workgroup,
            Scope::Device => spirv::Scope::Device,
            Scope::AllDevices => spirv::Scope::CrossDevice,
        } as u32)
    }

    fn semantics(&mut self, order: MemoryOrder, global: bool, local: bool) -> Id {
        let mut bits = match order {
            MemoryOrder::Relaxed => MemorySemantics::empty(),
            MemoryOrder::Acquire => MemorySemantics::ACQUIRE,
            MemoryOrder::Release => MemorySemantics::RELEASE,
            MemoryOrder::AcqRel => MemorySemantics::ACQUIRE_RELEASE,
            MemoryOrder::SeqCst => MemorySemantics::SEQUENTIALLY_CONSISTENT,
        };
        bits.set(MemorySemantics::CROSS_WORKGROUP_MEMORY, global);
        bits.set(MemorySemantics::WORKGROUP_MEMORY, local);
        self.constant(bits.bits())
    }

    fn term(&mut self, expression: &Expression) -> Id {
        match expression {
            Expression::Constant(value) => self.constant(*value as u32),
            Expression::Register(variable) => {
                self.value(Op::Load, self.uint, &[self.variables[*variable]])
            }
            Expression::Binary(operator, left, right) => {
                let operands = [self.term(left), self.term(right)];
                let (op, compares) = binary_op(*operator);
                if !compares {
                    return self.value(op, self.uint, &operands);
                }
                let truth = self.value(op, self.boolean, &operands);
                let operands = [truth, self.constant(1), self.constant(0)];
                self.value(Op::Select, self.uint, &operands)
            }
        }
    }

    fn constant(&mut self, value: u32) -> Id {
        *self
            .constants
            .entry(value)
            .or_insert_with(|| self.builder.constant_bit32(self.uint, value))
    }

    fn branch(&mut self, condition: &Expression, yes: Id, no: Id) {
        let operands = [self.term(condition), self.constant(0)];
        let truth = self.value(Op::INotEqual, self.boolean, &operands);
        self.effect(Op::BranchConditional, &[truth, yes, no]);
    }

    fn begin(&mut self, label: Id) {
        let label = Some(Instruction::new(Op::Label, None, Some(label), Vec::new()));
        self.blocks.push(Block { label, instructions: Vec::new() });
    }

    fn assign(&mut self, variable: Variable, op: Op, operands: &[Id]) {
        let value = self.value(op, self.uint, operands);
        self.set(variable, value);
    }

    fn set(&mut self, variable: Variable, value: Id) {
        self.effect(Op::Store, &[self.variables[variable], value]);
    }

    fn value(&mut self, op: Op, type_id: Id, operands: &[Id]) -> Id {
        self.push(op, Some(type_id), operands.iter().copied().map(Operand::IdRef).collect())
    }

    fn effect(&mut self, op: Op, operands: &[Id]) {
        self.push(op, None, operands.iter().copied().map(Operand::IdRef).collect());
    }

    /// Adds an instruction, which has a result if it has a type.
    fn push(&mut self, op: Op, type_id: Option<Id>, operands: Vec<Operand>) -> Id {
        let id = type_id.map(|_| self.builder.id());
        let block = self.blocks.last_mut().expect("a function begins with a block");
        block.instructions.push(Instruction::new(op, type_id, id, operands));
        id.unwrap_or(0)
    }
}

/// The operands of a plain load or store of `word`: `ids`, and a flag if it is volatile.
fn plain_operands(word: &Word, ids: &[Id]) -> Vec<Operand> {
    let flag = word.volatile.then_some(Operand::MemoryAccess(MemoryAccess::VOLATILE));
    ids.iter().copied().map(Operand::IdRef).chain(flag).collect()
}

/// The instruction, and whether it gives a truth value.
fn binary_op(operator: Operator) -> (Op, bool) {
    match operator {
        Operator::Add => (Op::IAdd, false),
        Operator::Sub => (Op::ISub, false),
        Operator::Mul => (Op::IMul, false),
        Operator::Div => (Op::SDiv, false),
        Operator::Rem => (Op::SRem, false),
        Operator::And => (Op::BitwiseAnd, false),
        Operator::Or => (Op::BitwiseOr, false),
        Operator::Xor => (Op::BitwiseXor, false),
        Operator::Eq => (Op::IEqual, true),
        Operator::Ne => (Op::INotEqual, true),
        Operator::Lt => (Op::SLessThan, true),
        Operator::Le => (Op::SLessThanEqual, true),
        Operator::Gt => (Op::SGreaterThan, true),
        Operator::Ge => (Op::SGreaterThanEqual, true),
    }
}

fn update_op(update: Update) -> Op {
    match update {
        Update::Exchange => Op::AtomicExchange,
        Update::Add => Op::AtomicIAdd,
        Update::Sub => Op::AtomicISub,
        Update::And => Op::AtomicAnd,
        Update::Or => Op::AtomicOr,
        Update::Xor => Op::AtomicXor,
        Update::Min => Op::AtomicSMin,
        Update::Max => Op::AtomicSMax,
    }
}
