//! A [`Body`] as OpenCL C, in the macros of `vendor.h`.

use super::body::{Body, CHOICE, Lowered, RESULT, ROLE, THREAD, Word};
use crate::litmus::program::{Atomic, Expression, Fence, MemoryOrder, Operator, Scope, Update};

/// The harness after the `defines` of its constants, and then the body.
pub(super) fn emit(body: &Body, defines: String) -> String {
    let mut text = defines;
    text += "#include \"litmus/harness.h\"\n";
    let variables: Vec<String> = (0..body.variables).map(|index| format!("v{index} = 0")).collect();
    let variables = variables.join(", ");
    for (signature, arguments, steps) in [
        ("litmus_initial(uint location)", format!("v{CHOICE} = location;"), &body.initial),
        (
            "litmus_thread(uint variant, uint thread, global uint *globals, local uint *locals, \
             const uint *at, uint role)",
            format!("v{CHOICE} = variant, v{THREAD} = thread, v{ROLE} = role;"),
            &body.thread,
        ),
        ("litmus_final(global uint *globals, const uint *at)", String::new(), &body.last),
    ] {
        text += &format!("XESYNC_INLINE uint {signature} {{\nuint {variables};\n{arguments}\n");
        text += &format!("{}return v{RESULT};\n}}\n", block(steps));
    }
    text
}

fn block(steps: &[Lowered]) -> String {
    steps.iter().map(|step| statement(step) + "\n").collect()
}

fn statement(step: &Lowered) -> String {
    match step {
        Lowered::Set(variable, value) => format!("v{variable} = {};", term(value)),
        Lowered::Load(variable, word, None) => format!("v{variable} = {};", plain(word)),
        Lowered::Load(variable, word, Some(atomic)) => {
            format!("XESYNC_LOAD(v{variable}, {}, {});", place(word), manner(*atomic))
        }
        Lowered::Store(word, value, None) => format!("{} = {};", plain(word), term(value)),
        Lowered::Store(word, value, Some(atomic)) => {
            format!("XESYNC_STORE({}, {}, {});", place(word), term(value), manner(*atomic))
        }
        Lowered::Update(old, word, update, operand, atomic) => format!(
            "XESYNC_UPDATE(v{old}, {}, {}, {}, {});",
            operation(*update),
            place(word),
            term(operand),
            manner(*atomic)
        ),
        Lowered::CompareExchange { old, word, expected, desired, atomic, failure_order } => {
            format!(
                "XESYNC_COMPARE_EXCHANGE(v{old}, {}, {}, {}, {}, {}, {});",
                place(word),
                term(expected),
                term(desired),
                order(atomic.order),
                order(*failure_order),
                scope(atomic.scope)
            )
        }
        Lowered::Fence(fence, order) => {
            let manner = manner(Atomic { order: *order, scope: fence.scope });
            match (fence.global, fence.local) {
                (true, true) => format!("XESYNC_FENCE_BOTH({manner});"),
                (_, local) => format!("XESYNC_FENCE({}, {manner});", memory(local)),
            }
        }
        Lowered::Barrier(fence) => barrier(*fence),
        Lowered::If(condition, then, otherwise) => {
            format!(
                "if ({}) {{\n{}}} else {{\n{}}}",
                term(condition),
                block(then),
                block(otherwise)
            )
        }
        Lowered::Loop(test, condition, body) => {
            let (test, condition, body) = (block(test), term(condition), block(body));
            format!("for (;;) {{\n{test}if (!{condition}) break;\n{body}}}")
        }
    }
}

/// Not every driver has `work_group_barrier`, so a wider scope is spelled as the two fences that
/// it stands for.
fn barrier(fence: Fence) -> String {
    let flags =
        [(fence.global, " | CLK_GLOBAL_MEM_FENCE"), (fence.local, " | CLK_LOCAL_MEM_FENCE")];
    let flags: String = flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| *flag).collect();
    let wide = |order| match fence.global && fence.scope > Scope::WorkGroup {
        true => statement(&Lowered::Fence(fence, order)),
        false => String::new(),
    };
    format!("{}barrier(0{flags});{}", wide(MemoryOrder::Release), wide(MemoryOrder::Acquire))
}

/// A `uint`, so that arithmetic wraps.
fn term(expression: &Expression) -> String {
    let (operator, left, right) = match expression {
        Expression::Constant(value) => return format!("{}u", *value as u32),
        Expression::Register(variable) => return format!("v{variable}"),
        Expression::Binary(operator, left, right) => (operator, term(left), term(right)),
    };
    let (symbol, cast) = match operator {
        Operator::Add => ("+", ""),
        Operator::Sub => ("-", ""),
        Operator::Mul => ("*", ""),
        Operator::And => ("&", ""),
        Operator::Or => ("|", ""),
        Operator::Xor => ("^", ""),
        Operator::Eq => ("==", ""),
        Operator::Ne => ("!=", ""),
        Operator::Div => ("/", "(int)"),
        Operator::Rem => ("%", "(int)"),
        Operator::Lt => ("<", "(int)"),
        Operator::Le => ("<=", "(int)"),
        Operator::Gt => (">", "(int)"),
        Operator::Ge => (">=", "(int)"),
    };
    format!("(uint)({cast}{left} {symbol} {cast}{right})")
}

fn memory(local: bool) -> &'static str {
    if local { "LOCAL" } else { "GLOBAL" }
}

fn pointer(word: &Word) -> String {
    format!("{} + at[{}]", if word.local { "locals" } else { "globals" }, term(&word.slot))
}

/// What a plain load reads, or a plain store assigns to.
fn plain(word: &Word) -> String {
    let space = if word.local { "local" } else { "global" };
    let cast = if word.volatile { format!("(volatile {space} uint *)") } else { String::new() };
    format!("*{cast}({})", pointer(word))
}

fn place(word: &Word) -> String {
    format!("{}, {}", memory(word.local), pointer(word))
}

fn manner(atomic: Atomic) -> String {
    format!("{}, {}", order(atomic.order), scope(atomic.scope))
}

fn order(order: MemoryOrder) -> &'static str {
    match order {
        MemoryOrder::Relaxed => "relaxed",
        MemoryOrder::Acquire => "acquire",
        MemoryOrder::Release => "release",
        MemoryOrder::AcqRel => "acq_rel",
        MemoryOrder::SeqCst => "seq_cst",
    }
}

fn scope(scope: Scope) -> &'static str {
    match scope {
        Scope::WorkItem | Scope::WorkGroup => "work_group",
        Scope::Device => "device",
        Scope::AllDevices => "all_svm_devices",
    }
}

fn operation(update: Update) -> &'static str {
    match update {
        Update::Exchange => "exchange",
        Update::Add => "fetch_add",
        Update::Sub => "fetch_sub",
        Update::And => "fetch_and",
        Update::Or => "fetch_or",
        Update::Xor => "fetch_xor",
        Update::Min => "fetch_min",
        Update::Max => "fetch_max",
    }
}
