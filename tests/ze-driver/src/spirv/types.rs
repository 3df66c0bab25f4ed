//! The types of a module, laid out by OpenCL C's rules for a 64-bit device.

use std::collections::{HashMap, HashSet};

use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass, Word};

use super::{id, literal};

pub struct Types<'a> {
    definitions: HashMap<Word, &'a Instruction>,
    packed: HashSet<Word>,
}

struct Layout {
    size: usize,
    alignment: usize,
}

impl<'a> Types<'a> {
    pub fn new(module: &'a Module) -> Self {
        let packing = Operand::Decoration(Decoration::CPacked);
        Self {
            definitions: (module.all_inst_iter())
                .filter_map(|instruction| Some((instruction.result_id?, instruction)))
                .collect(),
            packed: (module.annotations.iter())
                .filter(|annotation| annotation.operands.contains(&packing))
                .filter_map(|annotation| id(annotation, 0))
                .collect(),
        }
    }

    pub fn definition(&self, of: Word) -> Option<&'a Instruction> {
        self.definitions.get(&of).copied()
    }

    pub fn type_of(&self, value: Word) -> Option<Word> {
        self.definition(value)?.result_type
    }

    /// Where a pointer type points, and to what type.
    pub fn pointee(&self, pointer: Word) -> Option<(StorageClass, Word)> {
        let definition = self.definition(pointer)?;
        match (definition.class.opcode, &definition.operands[..]) {
            (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(to)]) => {
                Some((class, to))
            }
            _ => None,
        }
    }

    pub fn size(&self, of: Word) -> Option<usize> {
        self.layout(of).map(|layout| layout.size)
    }

    fn layout(&self, of: Word) -> Option<Layout> {
        let definition = self.definition(of)?;
        let natural = |size| Some(Layout { size, alignment: size });
        match definition.class.opcode {
            Op::TypeBool => natural(1),
            Op::TypeInt | Op::TypeFloat => natural(literal(definition, 0)? as usize / 8),
            Op::TypePointer => natural(8),
            Op::TypeVector => {
                let lanes = literal(definition, 1)?.next_power_of_two();
                natural(self.size(id(definition, 0)?)? * lanes as usize)
            }
            Op::TypeArray => {
                let element = self.layout(id(definition, 0)?)?;
                let length = literal(self.definition(id(definition, 1)?)?, 0)?;
                Some(Layout { size: element.size.checked_mul(length as usize)?, ..element })
            }
            Op::TypeStruct => self.structure(definition, self.packed.contains(&of)),
            _ => None,
        }
    }

    fn structure(&self, definition: &Instruction, packed: bool) -> Option<Layout> {
        let (mut end, mut alignment) = (0_usize, 1);
        for member in &definition.operands {
            let member = self.layout(member.id_ref_any()?)?;
            let step = if packed { 1 } else { member.alignment };
            end = end.next_multiple_of(step) + member.size;
            alignment = alignment.max(step);
        }
        Some(Layout { size: end.next_multiple_of(alignment), alignment })
    }
}
