//! What a finished shader holds.

use super::types::Type;

/// A constant, or the result of an operation. A result may be used wherever its operation is
/// sure to have run. `==` asks whether two handles are the same; [`Value::equals`] compares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    pub ty: Type,
    pub source: Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Constant(u64),
    Computed(u32),
}

/// A mutable scalar of one invocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Variable {
    pub id: u32,
    pub ty: Type,
}

/// Scalars that are indexed at run time, with no bounds check.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Array {
    pub id: u32,
    pub ty: Type,
}

/// One compute shader, ready to be lowered.
#[derive(Debug, Default)]
pub struct Shader {
    pub workgroup_size: [u32; 3],
    /// What went wrong at each fault code, from code 1.
    pub fault_sites: Vec<String>,
    /// Whether some loop's length is up to the kernel or its data.
    pub has_user_loops: bool,
    /// Whether it needs every subgroup to have a thread in each lane.
    pub needs_full_subgroups: bool,
    /// How many bytes of push constants are read.
    pub argument_bytes: u32,
    pub body: Block,
    pub values: u32,
    pub variables: Vec<Type>,
    pub arrays: Vec<ArrayDeclaration>,
}

impl Shader {
    /// The size of the arrays that each invocation has for itself.
    pub fn local_bytes(&self) -> u64 {
        let local = self.arrays.iter().filter(|array| array.storage == Storage::Local);
        local.map(|array| u64::from(array.len) * u64::from(array.ty.size())).sum()
    }
}

#[derive(Debug)]
pub struct ArrayDeclaration {
    pub ty: Type,
    pub len: u32,
    pub storage: Storage,
}

#[derive(Debug, PartialEq)]
pub enum Storage {
    Local,
    Shared,
    Constant(Vec<u64>),
}

pub type Block = Vec<Statement>;

/// A block may appear several times. A use then refers to the latest definition.
#[derive(Debug, Clone)]
pub enum Statement {
    Define(Value, Operation),
    Set(Variable, Value),
    SetElement {
        array: Array,
        index: Value,
        value: Value,
    },
    Load {
        lanes: Vec<Value>,
        address: Value,
        read_only: bool,
    },
    Store {
        lanes: Vec<Value>,
        address: Value,
    },
    If {
        condition: Value,
        then: Block,
        otherwise: Block,
    },
    /// Only the side that fits the device is lowered.
    IfSupported {
        feature: Feature,
        then: Block,
        otherwise: Block,
    },
    Loop(Block),
    Break,
    /// A jump to the end of an open scope. None is left once that scope has closed.
    Leave(u32),
    Barrier,
}

#[derive(Debug, Clone)]
pub enum Operation {
    Unary(Unary, Value),
    Binary(Binary, Value, Value),
    Compare(Comparison, Value, Value),
    Select { condition: Value, then: Value, otherwise: Value },
    FusedMultiplyAdd([Value; 3]),
    Convert(Value),
    Bitcast(Value),
    Opaque(Value),
    Shuffle { value: Value, lane: Value },
    Get(Variable),
    Element(Array, Value),
    Argument { offset: u32 },
    Builtin(Builtin, u32),
    AddToElement { array: Array, index: Value, value: Value },
    AtomicLoad { address: Value },
    Atomic { op: AtomicOp, address: Value, value: Value },
    CompareExchange { address: Value, expected: Value, new: Value },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unary {
    Negate,
    Not,
    Floor,
    Sqrt,
    // These three take a `u32` only.
    CountOnes,
    ReverseBits,
    /// The position of the highest one, or all ones for zero.
    HighestBit,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binary {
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
}

/// All are false if an operand is NaN.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    Less,
    LessOrEqual,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Builtin {
    WorkgroupId,
    WorkgroupCount,
    LocalId,
    SubgroupId,
    Lane,
}

/// A relaxed read-modify-write that gives the old value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AtomicOp {
    Add,
    Min,
    Max,
}

/// What some devices have, and others get a slower stand-in for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Feature {
    AtomicAdd(Type),
    FusedMultiplyAdd,
}

/// How deep branches and loops nest.
pub(super) fn depth(block: &[Statement]) -> usize {
    let inner = |statement: &Statement| match statement {
        Statement::If { then, otherwise, .. } => 1 + depth(then).max(depth(otherwise)),
        Statement::IfSupported { then, otherwise, .. } => depth(then).max(depth(otherwise)),
        Statement::Loop(body) => 1 + depth(body),
        _ => 0,
    };
    block.iter().map(inner).max().unwrap_or(0)
}

/// Whether `test` holds for a statement at any depth.
pub fn any(block: &[Statement], test: &dyn Fn(&Statement) -> bool) -> bool {
    block.iter().any(|statement| {
        test(statement)
            || match statement {
                Statement::If { then, otherwise, .. }
                | Statement::IfSupported { then, otherwise, .. } => {
                    any(then, test) || any(otherwise, test)
                }
                Statement::Loop(body) => any(body, test),
                _ => false,
            }
    })
}
