//! Computing with operands whose types the macro cannot know.
//!
//! These functions have no trait bounds, so a call to one always compiles and never sways inference. They find out at
//! run time whether they were given primitives.

use std::any::TypeId;
use std::cmp::Ordering;
use std::fmt;
use std::marker::PhantomData;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Lt,
    Le,
    Gt,
    Ge,
    /// This and the rest use the left operand alone.
    Not,
    Neg,
    Keep,
}

impl Op {
    /// Generated code gives an operator as one character, which costs less to compile than a path.
    pub(crate) fn written(symbol: char) -> Op {
        match symbol {
            '+' => Op::Add,
            '-' => Op::Sub,
            '*' => Op::Mul,
            '/' => Op::Div,
            '%' => Op::Rem,
            '&' => Op::And,
            '|' => Op::Or,
            '^' => Op::Xor,
            '«' => Op::Shl,
            '»' => Op::Shr,
            '<' => Op::Lt,
            '≤' => Op::Le,
            '>' => Op::Gt,
            '≥' => Op::Ge,
            '!' => Op::Not,
            '~' => Op::Neg,
            _ => Op::Keep,
        }
    }
}

/// A reference with its type erased, so that everything past it is compiled once, and optimised.
#[derive(Clone, Copy)]
pub struct Operand<'a> {
    address: *const (),
    type_id: fn() -> TypeId,
    lifetime: PhantomData<&'a ()>,
}

impl<'a> Operand<'a> {
    #[inline(always)]
    pub fn of<T: ?Sized>(value: &'a T) -> Self {
        Operand {
            address: value as *const T as *const (),
            type_id: typeid::of::<T>,
            lifetime: PhantomData,
        }
    }
}

macro_rules! primitives {
    (integers: $($Int:ident $int:ty),*; floats: $($Float:ident $float:ty),*; all: $($Any:ident $any:ty),*) => {
        #[derive(Clone, Copy, PartialEq, PartialOrd)]
        pub enum Value {
            $($Any($any),)*
        }

        impl fmt::Display for Value {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Value::$Any(value) => write!(f, "{value:?}"),)*
                }
            }
        }

        pub fn is_primitive(id: TypeId) -> bool {
            [$(TypeId::of::<$any>()),*].contains(&id)
        }

        impl Operand<'_> {
            /// The value of a primitive, or of a reference to one.
            pub fn read(self) -> Option<Value> {
                let id = (self.type_id)();
                $(if id == TypeId::of::<$any>() {
                    // SAFETY: the address is that of a live reference, and its type was just checked.
                    return Some(Value::$Any(unsafe { *self.address.cast::<$any>() }));
                })*
                $(if id == TypeId::of::<&$any>() {
                    // SAFETY: as above, and the inner reference outlives the outer one.
                    return Some(Value::$Any(unsafe { **self.address.cast::<&$any>() }));
                })*
                None
            }
        }

        impl Value {
            fn location(&self) -> (TypeId, *const ()) {
                match self {
                    $(Value::$Any(value) => (TypeId::of::<$any>(), std::ptr::from_ref(value).cast()),)*
                }
            }

            /// Rough, for measuring how near two values are.
            pub fn magnitude(self) -> f64 {
                match self {
                    $(Value::$Int(value) => value as f64,)*
                    $(Value::$Float(value) => value.into(),)*
                    Value::Bool(value) => value.into(),
                    Value::Char(value) => u32::from(value).into(),
                }
            }

            /// Whether no code could tell the two apart. `==` would take `-0.0` for `0.0`.
            #[inline(always)]
            pub fn is_identical(self, other: Value) -> bool {
                match (self, other) {
                    (Value::Bool(a), Value::Bool(b)) => a == b,
                    $((Value::$Float(a), Value::$Float(b)) => a.to_bits() == b.to_bits(),)*
                    _ => self == other,
                }
            }
        }

        impl Op {
            /// Whether the result is undefined, so that the operator panics or wraps as the profile says.
            pub fn overflows(self, left: Value, right: Value) -> bool {
                match (self, left, right) {
                    $((Op::Add, Value::$Int(a), Value::$Int(b)) => a.checked_add(b).is_none(),
                    (Op::Sub, Value::$Int(a), Value::$Int(b)) => a.checked_sub(b).is_none(),
                    (Op::Mul, Value::$Int(a), Value::$Int(b)) => a.checked_mul(b).is_none(),
                    (Op::Div | Op::Rem, Value::$Int(a), Value::$Int(b)) => a.checked_div(b).is_none(),
                    (Op::Shl | Op::Shr, Value::$Int(_), by) => !(0.0..<$int>::BITS.into()).contains(&by.magnitude()),
                    (Op::Neg, Value::$Int(a), _) => a.checked_neg().is_none(),)*
                    _ => false,
                }
            }

            /// `None` if these types lack the operator.
            #[track_caller]
            pub fn apply(self, left: Value, right: Value) -> Option<Value> {
                let order = left.partial_cmp(&right);
                Some(match (self, left, right) {
                    (Op::Keep, ..) => left,
                    (Op::Lt, ..) => Value::Bool(order.is_some_and(Ordering::is_lt)),
                    (Op::Le, ..) => Value::Bool(order.is_some_and(Ordering::is_le)),
                    (Op::Gt, ..) => Value::Bool(order.is_some_and(Ordering::is_gt)),
                    (Op::Ge, ..) => Value::Bool(order.is_some_and(Ordering::is_ge)),
                    $((Op::Shl, Value::$Int(a), by) => Value::$Int(a << by.magnitude() as i64),
                    (Op::Shr, Value::$Int(a), by) => Value::$Int(a >> by.magnitude() as i64),
                    (op, Value::$Int(a), Value::$Int(b)) => Value::$Int(match op {
                        Op::And => a & b,
                        Op::Or => a | b,
                        Op::Xor => a ^ b,
                        Op::Not => !a,
                        Op::Neg => a.wrapping_neg(),
                        _ => primitives!(@arithmetic op a b),
                    }),)*
                    $((Op::Neg, Value::$Float(a), _) => Value::$Float(-a),
                    (op, Value::$Float(a), Value::$Float(b)) => Value::$Float(primitives!(@arithmetic op a b)),)*
                    (Op::And, Value::Bool(a), Value::Bool(b)) => Value::Bool(a & b),
                    (Op::Or, Value::Bool(a), Value::Bool(b)) => Value::Bool(a | b),
                    (Op::Xor, Value::Bool(a), Value::Bool(b)) => Value::Bool(a ^ b),
                    (Op::Not, Value::Bool(a), _) => Value::Bool(!a),
                    _ => return None,
                })
            }
        }
    };
    (@arithmetic $op:ident $a:ident $b:ident) => {
        match $op {
            Op::Add => $a + $b,
            Op::Sub => $a - $b,
            Op::Mul => $a * $b,
            Op::Div => $a / $b,
            Op::Rem => $a % $b,
            _ => return None,
        }
    };
    (integers: $($Int:ident $int:ty),*; floats: $($Float:ident $float:ty),*) => {
        primitives!(
            integers: $($Int $int),*;
            floats: $($Float $float),*;
            all: $($Int $int,)* $($Float $float,)* Bool bool, Char char
        );
    };
}

primitives!(
    integers: Usize usize, U8 u8, U16 u16, U32 u32, U64 u64, U128 u128,
        Isize isize, I8 i8, I16 i16, I32 i32, I64 i64, I128 i128;
    floats: F32 f32, F64 f64
);

impl Op {
    /// As [`Op::apply`], with `None` for an overflow too.
    pub(crate) fn defined(self, left: Value, right: Value) -> Option<Value> {
        (!self.overflows(left, right)).then(|| self.apply(left, right))?
    }
}

/// `left op right`, for operands that a guard has found to be primitives.
#[track_caller]
pub fn compute<L, R, Output>(op: char, left: &L, right: &R) -> Output {
    let (left, right) = Operand::of(left)
        .read()
        .zip(Operand::of(right).read())
        .expect("the guard checked them");
    let result = Op::written(op)
        .apply(left, right)
        .expect("primitives that have one operator have its twin");
    let (type_id, address) = result.location();
    assert!(
        type_id == typeid::of::<Output>(),
        "an operator on primitives gives a primitive"
    );
    // SAFETY: `address` points into `result`, at a value of the type just checked.
    unsafe { address.cast::<Output>().read() }
}

/// `*place op= right`, for operands that a guard has found to be primitives.
///
/// # Safety
/// `place` must be valid for a read and a write. It may be unaligned, as a packed struct's field is.
#[track_caller]
pub unsafe fn assign<L, R>(op: char, right: &R, place: *mut L) {
    assert!(
        is_primitive(typeid::of::<L>()),
        "the guard checked the place"
    );
    // SAFETY: the caller vouches for the pointer, and a primitive may be copied.
    unsafe { place.write_unaligned(compute(op, &place.read_unaligned(), right)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn primitives_and_references_to_them_compute_as_the_operator_does() {
        assert_eq!(compute::<_, _, u8>('-', &7u8, &&2u8), 5);
        assert_eq!(compute::<_, _, i64>('»', &-8i64, &1u8), -4);
        assert_eq!(compute::<_, _, f32>('%', &7f32, &4f32), 3.0);
        assert!(compute::<_, _, bool>('|', &true, &false));
    }

    #[test]
    fn other_types_are_not_read() {
        assert!(Operand::of("text").read().is_none());
        assert!(Operand::of(&std::num::Wrapping(1u8)).read().is_none());
    }

    #[test]
    fn an_undefined_result_is_an_overflow() {
        assert!(Op::Sub.overflows(Value::U8(0), Value::U8(1)));
        assert!(Op::Rem.overflows(Value::I8(1), Value::I8(0)));
        assert!(Op::Shl.overflows(Value::U8(1), Value::I32(8)));
        assert!(!Op::Shl.overflows(Value::U8(1), Value::I32(7)));
    }

    #[test]
    fn the_two_zeroes_differ() {
        assert!(!Value::F64(0.0).is_identical(Value::F64(-0.0)));
    }
}
