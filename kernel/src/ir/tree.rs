//! The data structures of a shader. The methods that record operations on them are in the other
//! files.

use std::collections::HashMap;

use super::types::{BinaryFunction, Instruction, Precision, Type, UnaryFunction};

/// A scalar in a shader: a constant, or the result of an operation. A result may be used wherever
/// its operation is sure to have run.
///
/// `==` tells whether two `Value`s are the same constant or result. To compare numbers in the
/// shader, use [`Value::equals`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    /// Its type.
    pub ty: Type,
    /// Where it comes from.
    pub source: Source,
}

/// Where a [`Value`] comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    /// A constant with these bits.
    Constant(u64),
    /// The result with this number. Results are numbered from 0 within a shader.
    Computed(u32),
}

/// How an unsigned result relates to other values.
#[derive(Clone, Copy)]
pub(super) struct Relations {
    /// The first value that had this number. Copies and conversions that lose nothing keep it.
    pub original: Value,
    /// The original of a value that is known to be greater.
    pub end: Option<Value>,
    /// The two values of which it is the sum, if that cannot have wrapped.
    pub terms: Option<[Value; 2]>,
}

/// A mutable scalar of one invocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable {
    /// Its number within the shader.
    pub id: u32,
    /// The type of what it holds.
    pub ty: Type,
}

/// Scalars that are indexed at run time, with no bounds check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Array {
    /// Its number within the shader.
    pub id: u32,
    /// The type of what it holds.
    pub ty: Type,
}

/// One compute shader, ready to be compiled to SPIR-V.
#[derive(Debug, Default)]
pub struct Shader {
    /// The number of invocations in a workgroup, along each axis.
    pub workgroup_size: [u32; 3],
    /// The message of each fault code, starting with code 1.
    pub fault_sites: Vec<String>,
    /// Whether it has a loop whose length depends on the kernel or its data.
    pub has_user_loops: bool,
    /// Whether it needs every subgroup to have a thread in each lane.
    pub needs_full_subgroups: bool,
    /// How many bytes of push constants are read.
    pub argument_bytes: u32,
    /// What each invocation runs.
    pub body: Block,
    /// How many results it computes.
    pub values: u32,
    /// About how many more it will compute once its float functions are written out.
    pub function_values: u32,
    /// The precision of each float operation that need not be exact, by the number of its result.
    pub precisions: HashMap<u32, Precision>,
    /// The type of each [`Variable`], by its id.
    pub variables: Vec<Type>,
    /// The declaration of each [`Array`], by its id.
    pub arrays: Vec<ArrayDeclaration>,
}

impl Shader {
    /// The size of the arrays that each invocation has for itself.
    pub fn local_bytes(&self) -> u64 {
        let local = self.arrays.iter().filter(|array| array.storage == Storage::Local);
        local.map(|array| u64::from(array.len) * u64::from(array.ty.in_words().size())).sum()
    }
}

/// The size and place of an [`Array`].
#[derive(Debug)]
pub struct ArrayDeclaration {
    /// The type of what it holds.
    pub ty: Type,
    /// The number of scalars.
    pub len: u32,
    /// Where they are kept.
    pub storage: Storage,
}

/// Where an [`Array`] is kept.
#[derive(Debug, PartialEq)]
pub enum Storage {
    /// Each invocation has its own copy.
    Local,
    /// The invocations of a workgroup share one copy.
    Shared,
    /// It is a read-only table, whose scalars have these bits.
    Constant(Vec<u64>),
}

/// Statements that run in order.
pub type Block = Vec<Statement>;

/// One step of a shader. Unrolling repeats a block, so a value may be defined several times. A use
/// then refers to the latest definition.
#[derive(Debug, Clone)]
#[expect(missing_docs, reason = "the names say enough")]
pub enum Statement {
    /// Computes a value.
    Define(Value, Operation),
    /// Assigns to a variable.
    Set(Variable, Value),
    /// Assigns to an element of an array.
    SetElement { array: Array, index: Value, value: Value },
    /// Reads neighbouring scalars from device memory. A subword scalar comes alone, and as an
    /// unsigned integer. See [`load_lanes`](super::load_lanes).
    Load { lanes: Vec<Value>, address: Value, read_only: bool },
    /// Writes neighbouring scalars to device memory.
    Store { lanes: Vec<Value>, address: Value },
    /// Promises the [optimiser](crate::passes) that a `Bool` holds. It compiles to nothing.
    Assume(Value),
    /// Runs one of two blocks.
    If { condition: Value, then: Block, otherwise: Block },
    /// Compiles to `then` on a device that has the feature, and to `otherwise` on any other.
    IfSupported { feature: Feature, then: Block, otherwise: Block },
    /// Repeats a block until it breaks.
    Loop(Block),
    /// Leaves the innermost loop.
    Break,
    /// Jumps to the end of the open scope with this number. Closing the scope replaces the
    /// statement, so a finished shader has none.
    Leave(u32),
    /// Starts the [team](super::team)'s phase with this number. The end of the team's trace replaces
    /// the statement, so a finished shader has none.
    Phase(usize),
    /// Waits for all threads of the scope, and makes their writes to shared arrays visible to each
    /// other. With `orders_views` it does so for device memory too.
    Barrier { scope: Scope, orders_views: bool },
}

/// The threads that meet at a barrier.
#[derive(Debug, Clone, Copy, PartialEq)]
#[expect(missing_docs, reason = "the names say enough")]
pub enum Scope {
    Subgroup,
    Workgroup,
}

/// How a value is computed. The methods of [`Value`] and the functions of [`ir`](super) that record
/// each one describe it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say enough")]
pub enum Operation {
    Unary(Unary, Value),
    Binary(Binary, Value, Value),
    Compare(Comparison, Value, Value),
    Select {
        condition: Value,
        then: Value,
        otherwise: Value,
    },
    FusedMultiplyAdd([Value; 3]),
    Convert(Value),
    Bitcast(Value),
    /// See [`Value::opaque`].
    Opaque(Value),
    Shuffle {
        value: Value,
        lane: Value,
    },
    SubgroupAny(Value),
    Get(Variable),
    Element(Array, Value),
    Ballot {
        condition: Value,
        word: Value,
    },
    Argument {
        offset: u32,
    },
    /// A built-in input, along an axis.
    Builtin(Builtin, u32),
    AddToElement {
        array: Array,
        index: Value,
        value: Value,
    },
    AtomicLoad {
        address: Value,
    },
    Atomic {
        op: AtomicOp,
        address: Value,
        value: Value,
    },
    CompareExchange {
        address: Value,
        expected: Value,
        new: Value,
    },
    /// It never occurs in a shader for the GPU.
    Host(HostOperation, Value),
}

impl Operation {
    /// An operation that gives `value`, and costs nothing.
    pub fn copy(value: Value) -> Self {
        Self::Select { condition: Value::bool(true), then: value, otherwise: value }
    }
}

/// An operation that only [`build_for_host`](super::build_for_host) records.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum HostOperation {
    /// Ends the run unless the operand holds.
    Require,
    /// Marks the point after which the run only writes its results, and must not end early.
    Commit,
}

/// An operation on one scalar.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say enough")]
pub enum Unary {
    Negate,
    Not,
    Floor,
    Sqrt,
    /// The number of set bits in a `U32`.
    CountOnes,
    /// A `U32` with its bits in reverse order.
    ReverseBits,
    /// The position of the highest set bit of a `U32`, or all ones if there is none.
    HighestBit,
    Function(UnaryFunction),
    /// Only the code that replaces a function or a quotient for one device has these.
    Instruction(Instruction),
}

/// An operation on two scalars.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say enough")]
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
    /// In a shader that has been adapted to a device, only `Min` and `Max` are left.
    Function(BinaryFunction),
}

/// A comparison of two scalars. Each is false if an operand is NaN.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say enough")]
pub enum Comparison {
    Equal,
    Less,
    LessOrEqual,
}

/// An input that the device gives to each invocation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say enough")]
pub enum Builtin {
    WorkgroupId,
    WorkgroupCount,
    LocalId,
    SubgroupId,
    Lane,
}

/// An atomic read-modify-write with relaxed ordering, which returns the old value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say enough")]
pub enum AtomicOp {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Swap,
}

/// An instruction that only some devices have. The others get slower code in its place.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Feature {
    /// Atomic addition of floats of this type.
    AtomicAdd(Type),
    /// A multiply-add that rounds only once.
    FusedMultiplyAdd,
}

/// How deep branches and loops nest.
pub(crate) fn depth(block: &[Statement]) -> usize {
    let inner = |statement: &Statement| match statement {
        Statement::If { then, otherwise, .. } => 1 + depth(then).max(depth(otherwise)),
        Statement::IfSupported { then, otherwise, .. } => depth(then).max(depth(otherwise)),
        Statement::Loop(body) => 1 + depth(body),
        _ => 0,
    };
    block.iter().map(inner).max().unwrap_or(0)
}

/// The number of statements, at any depth.
pub fn size(block: &[Statement]) -> usize {
    count(block, true)
}

/// The same on a device that has every [`Feature`].
pub(super) fn size_without_fallbacks(block: &[Statement]) -> usize {
    count(block, false)
}

fn count(block: &[Statement], with_fallbacks: bool) -> usize {
    let size = |block: &Block| count(block, with_fallbacks);
    let inner = |statement: &Statement| match statement {
        Statement::IfSupported { then, .. } if !with_fallbacks => size(then),
        Statement::If { then, otherwise, .. } | Statement::IfSupported { then, otherwise, .. } => {
            size(then) + size(otherwise)
        }
        Statement::Loop(body) => size(body),
        _ => 0,
    };
    block.len() + block.iter().map(inner).sum::<usize>()
}

/// Whether `test` holds for a statement at any depth.
pub fn any(block: &[Statement], test: &dyn Fn(&Statement) -> bool) -> bool {
    block.iter().any(|statement| test(statement) || statement.blocks().any(|it| any(it, test)))
}
