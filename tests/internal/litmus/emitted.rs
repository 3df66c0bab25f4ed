//! What each thread of each test does to shared memory, read from the SPIR-V that a driver gets.

use std::collections::HashMap;

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{MemoryAccess, MemorySemantics, Op, Scope, StorageClass, Word};

use super::named;
use crate::litmus::fences::{FenceTest, TESTS};
use crate::testing;

/// Follows one path through unoptimised SPIR-V. Pointers count elements, and location `i` is at
/// address `i` of either shared memory.
struct Tracer<'a> {
    module: &'a dr::Module,
    definitions: HashMap<Word, &'a Instruction>,
    private: Vec<Option<u64>>,
    /// What every load from shared memory gives.
    loaded: u64,
    trace: Vec<String>,
}

impl Tracer<'_> {
    fn call(&mut self, function: Word, arguments: &[Option<u64>]) -> Option<u64> {
        let function = self.module.functions.iter().find(|f| f.def_id() == Some(function))?;
        let mut values: HashMap<Word, Option<u64>> = (function.parameters.iter().zip(arguments))
            .map(|(parameter, &value)| (parameter.result_id.unwrap(), value))
            .collect();
        let mut label = function.blocks.first()?.label_id();
        loop {
            let block = function.blocks.iter().find(|block| block.label_id() == label).unwrap();
            for line in &block.instructions {
                let inputs: Vec<Option<u64>> = (line.operands.iter())
                    .map(|operand| self.value(operand.id_ref_any()?, &values))
                    .collect();
                let target = |index: usize| line.operands[index].id_ref_any();
                match line.class.opcode {
                    Op::Return => return None,
                    Op::ReturnValue => return inputs[0],
                    Op::Branch => label = target(0),
                    Op::BranchConditional => {
                        label = target(if inputs[0] == Some(0) { 2 } else { 1 });
                    }
                    Op::Switch | Op::Unreachable => panic!("cannot follow {line:?}"),
                    _ => {
                        let result = self.execute(line, &inputs);
                        values.extend(line.result_id.map(|id| (id, result)));
                    }
                }
            }
        }
    }

    fn value(&self, id: Word, values: &HashMap<Word, Option<u64>>) -> Option<u64> {
        let line = self.definitions[&id];
        match (line.class.opcode, &line.operands[..]) {
            (Op::Constant, [Operand::LiteralBit32(value)]) => Some((*value).into()),
            (Op::Constant, [Operand::LiteralBit64(value)]) => Some(*value),
            (Op::ConstantNull, _) => Some(0),
            _ => *values.get(&id)?,
        }
    }

    fn execute(&mut self, line: &Instruction, inputs: &[Option<u64>]) -> Option<u64> {
        match line.class.opcode {
            Op::Variable => {
                self.private.push(None);
                Some(self.private.len() as u64 - 1)
            }
            Op::Load | Op::Store | Op::AtomicLoad | Op::AtomicStore => self.access(line, inputs),
            Op::MemoryBarrier => {
                self.trace.push(format!("fence {}", ordering(inputs[0], inputs[1])));
                None
            }
            Op::FunctionCall => self.call(line.operands[0].unwrap_id_ref(), &inputs[1..]),
            Op::Bitcast | Op::UConvert | Op::CompositeExtract => inputs[0],
            // A vector is only ever one word, repeated.
            Op::CompositeInsert | Op::VectorShuffle => inputs[0],
            Op::InBoundsPtrAccessChain | Op::PtrAccessChain => Some(inputs[0]? + inputs[1]?),
            Op::IEqual => Some((inputs[0]? == inputs[1]?).into()),
            Op::INotEqual => Some((inputs[0]? != inputs[1]?).into()),
            Op::UGreaterThan => Some((inputs[0]? > inputs[1]?).into()),
            _ => None,
        }
    }

    fn access(&mut self, line: &Instruction, inputs: &[Option<u64>]) -> Option<u64> {
        let pointer = self.definitions[&line.operands[0].unwrap_id_ref()].result_type.unwrap();
        let [Operand::StorageClass(class), pointee] = &self.definitions[&pointer].operands[..]
        else {
            panic!("{line:?} has no pointer");
        };
        let address = inputs[0].unwrap() as usize;
        let memory = match (class, line.class.opcode) {
            (StorageClass::Function, Op::Load) => return self.private[address],
            (StorageClass::Function, _) => {
                self.private[address] = inputs[1];
                return None;
            }
            (StorageClass::Workgroup, _) => "local",
            _ => "global",
        };
        let words = match &self.definitions[&pointee.unwrap_id_ref()].operands[..] {
            [Operand::IdRef(_), Operand::LiteralBit32(count)] => *count,
            _ => 1,
        };
        let volatile = line.operands.iter().any(|operand| match operand {
            Operand::MemoryAccess(flags) => flags.contains(MemoryAccess::VOLATILE),
            _ => false,
        });
        let (verb, how) = match line.class.opcode {
            Op::AtomicLoad => ("load", ordering(inputs[1], inputs[2])),
            Op::AtomicStore => ("store", ordering(inputs[1], inputs[2])),
            opcode => (
                if opcode == Op::Load { "load" } else { "store" },
                format!("{} x{words}", if volatile { "volatile" } else { "plain" }),
            ),
        };
        self.trace.push(format!("{verb} {memory}[{address}] {how}"));
        Some(self.loaded)
    }
}

/// Such as `Device release global`.
fn ordering(scope: Option<u64>, semantics: Option<u64>) -> String {
    let scope = Scope::from_u32(scope.unwrap() as u32).unwrap();
    let semantics = MemorySemantics::from_bits(semantics.unwrap() as u32).unwrap();
    let words = semantics.iter().map(|bit| match bit {
        MemorySemantics::ACQUIRE => " acquire",
        MemorySemantics::RELEASE => " release",
        MemorySemantics::ACQUIRE_RELEASE => " acq_rel",
        MemorySemantics::SEQUENTIALLY_CONSISTENT => " seq_cst",
        MemorySemantics::CROSS_WORKGROUP_MEMORY => " global",
        MemorySemantics::WORKGROUP_MEMORY => " local",
        other => panic!("unexpected semantics {other:?}"),
    });
    format!("{scope:?}{}", words.collect::<String>())
}

/// Each thread's steps in the test, or in the control of this name, when loads give `loaded`.
fn trace(test: FenceTest, control: Option<&str>, loaded: u64) -> [Vec<String>; 2] {
    let variant = control.map_or(0, |name| {
        test.subject().controls.iter().find(|control| control.name == name).unwrap().variant
    });
    let spirv = test.module(testing::contexts()[0].info()).spirv().unwrap();
    let module = dr::load_bytes(spirv.to_bytes()).unwrap();
    let name = Operand::from("litmus_thread");
    let entry = module.debug_names.iter().find(|line| line.operands[1] == name).unwrap();
    [0, 1].map(|thread| {
        let definitions = module.all_inst_iter().filter_map(|line| Some((line.result_id?, line)));
        let mut tracer = Tracer {
            module: &module,
            definitions: definitions.collect(),
            private: vec![Some(0), Some(1)],
            loaded,
            trace: Vec::new(),
        };
        let arguments = [variant.into(), thread, 0, 0, 0].map(Some);
        tracer.call(entry.operands[0].unwrap_id_ref(), &arguments);
        tracer.trace
    })
}

#[test]
fn message_passing_has_the_accesses_and_fences_that_its_name_says() {
    const ONE_WAY: [&str; 2] = ["release", "acquire"];
    const TWO_WAY: [&str; 2] = ["acq_rel", "acq_rel"];
    let (device, group) = ("Device", "Workgroup");
    let racy = "volatile x8";
    let expected = [
        ("litmus/mp-global-device", "global", device, device, device, ONE_WAY),
        ("litmus/mp-global-device-plain", "global", device, "plain x1", device, ONE_WAY),
        ("litmus/mp-global-group", "global", group, group, group, ONE_WAY),
        ("litmus/mp-global-group-plain", "global", group, "plain x1", group, ONE_WAY),
        ("litmus/mp-local-group", "local", group, group, group, ONE_WAY),
        ("seed/esimd/global-even", "global", group, racy, racy, TWO_WAY),
        ("seed/esimd/global-even-atomic", "global", group, "plain x8", group, ONE_WAY),
        ("seed/esimd/global-odd", "global", group, racy, racy, TWO_WAY),
        ("seed/esimd/global-odd-atomic", "global", group, "plain x8", group, ONE_WAY),
        ("seed/esimd/slm", "local", group, racy, racy, TWO_WAY),
        ("seed/esimd/slm-atomic", "local", group, "plain x8", group, ONE_WAY),
    ];
    for (name, memory, scope, data, flag, [release, acquire]) in expected {
        let writer = [
            format!("store {memory}[0] {data}"),
            format!("fence {scope} {release} {memory}"),
            format!("store {memory}[1] {flag}"),
        ];
        let reader = [
            format!("load {memory}[1] {flag}"),
            format!("fence {scope} {acquire} {memory}"),
            format!("load {memory}[0] {data}"),
        ];
        assert_eq!(trace(named(name), None, 1), [writer, reader], "{name}");
    }
}

#[test]
fn store_buffering_has_sequentially_consistent_device_fences() {
    let fence = "fence Device seq_cst global";
    let expected = [
        ["store global[0] Device", fence, "load global[1] Device"],
        ["store global[1] Device", fence, "load global[0] Device"],
    ];
    assert_eq!(trace(named("litmus/sb-global-device"), None, 1), expected);
}

#[test]
fn a_race_free_test_reads_no_plain_data_before_the_flag_is_up() {
    for test in TESTS.into_iter().filter(|test| test.subject().race_free) {
        let [_, reader] = trace(test, None, 0);
        let is_racy = |step: &String| step.contains("plain") || step.contains("volatile");
        assert!(!reader.iter().any(is_racy), "{}: {reader:?}", test.name);
    }
}

#[test]
fn a_control_differs_from_its_test_only_as_its_name_says() {
    for test in TESTS {
        for control in test.subject().controls {
            let mut expected = trace(test, None, 1);
            for (thread, steps) in expected.iter_mut().enumerate() {
                match control.name.as_str() {
                    "no-fence" => steps.retain(|step| !step.starts_with("fence")),
                    "group-fence" => steps[1] = steps[1].replace("Device", "Workgroup"),
                    "swapped-stores" if thread == 0 => steps.reverse(),
                    "swapped-stores" => {}
                    other => panic!("unknown control {other}"),
                }
            }
            assert_ne!(expected, trace(test, None, 1));
            assert_eq!(trace(test, Some(&control.name), 1), expected, "{}", test.name);
        }
    }
}
