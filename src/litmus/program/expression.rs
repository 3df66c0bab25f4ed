//! Arithmetic on registers. It touches no memory and cannot trap.

use super::{RegisterId, Value};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expression {
    Constant(Value),
    Register(RegisterId),
    Binary(Operator, Box<Expression>, Box<Expression>),
}

/// C's operators on `int`. A comparison gives 1 or 0; `!`, `&&` and `||` are spelled with these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Sub,
    Mul,
    /// The right operand is a positive constant.
    Div,
    /// The right operand is a positive constant.
    Rem,
    And,
    Or,
    Xor,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Expression {
    /// Folds two constants into one.
    pub fn binary(operator: Operator, left: Expression, right: Expression) -> Expression {
        match (&left, &right) {
            (Self::Constant(a), Self::Constant(b)) => Self::Constant(operator.apply(*a, *b)),
            _ => Self::Binary(operator, Box::new(left), Box::new(right)),
        }
    }

    /// Its constants and registers.
    pub fn leaves(&self) -> impl Iterator<Item = &Expression> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Self::Binary(_, left, right) => pending.extend([&**right, &**left]),
                    leaf => return Some(leaf),
                }
            }
        })
    }
}

impl Operator {
    pub fn apply(self, a: Value, b: Value) -> Value {
        match self {
            Operator::Add => a.wrapping_add(b),
            Operator::Sub => a.wrapping_sub(b),
            Operator::Mul => a.wrapping_mul(b),
            Operator::Div => a.checked_div(b).unwrap_or(0),
            Operator::Rem => a.checked_rem(b).unwrap_or(0),
            Operator::And => a & b,
            Operator::Or => a | b,
            Operator::Xor => a ^ b,
            Operator::Eq => Value::from(a == b),
            Operator::Ne => Value::from(a != b),
            Operator::Lt => Value::from(a < b),
            Operator::Le => Value::from(a <= b),
            Operator::Gt => Value::from(a > b),
            Operator::Ge => Value::from(a >= b),
        }
    }
}
