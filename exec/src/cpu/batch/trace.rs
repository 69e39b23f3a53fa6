//! Records what one lane does: it loads the elements that the kernel may change, runs the kernel, and
//! only then stores them and its result.

use foldhash::HashSet;
use wakeline_kernel::ir::{
    self, Operation, Precision, Shader, Statement, Type, Unary, UnaryFunction, Value, Variable,
};
use wakeline_kernel::param::{Description, Kind};
use wakeline_kernel::{Binding, Program};

use super::frame;
use super::tuning::{MAX_INPUT_WORDS, MAX_LANE_BYTES, MAX_LOOP_DEPTH, MAX_RESULT_SCALARS};

/// What a kernel's code depends on, of a launch's arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Layouts {
    /// The axis along which the lanes' indices differ.
    pub axis: usize,
    /// A bit for each view, which is set if it is column-major.
    pub column_major: u64,
}

pub(super) struct Traced {
    pub shader: Shader,
    pub input_bytes: u32,
    /// The offset of each view's inputs.
    pub views: Vec<u32>,
    /// How many scalars the kernel returns.
    pub results: usize,
    /// The values of which the kernel takes both the sine and the cosine.
    pub angles: HashSet<Value>,
}

/// `None` if the kernel cannot run in batches.
pub(super) fn trace(program: &Program, layouts: Layouts) -> Option<Traced> {
    let params = program.params();
    let (mut views, mut next) = (Vec::new(), frame::VIEWS);
    for param in params.iter().filter(|it| it.kind != Kind::Uniform) {
        views.push(next);
        next += 8 * (2 + 2 * param.rank as u32);
    }
    let input_words = next as usize / 8 + params.iter().map(Description::words).sum::<usize>();
    if !params.iter().all(is_supported) || input_words > MAX_INPUT_WORDS {
        return None;
    }
    let mut results = 0;
    let shader =
        ir::build_for_host(|| results = lane(program, &params, layouts, &views, next)).ok()?;
    let is_small = results <= MAX_RESULT_SCALARS
        && shader.local_bytes() <= MAX_LANE_BYTES as u64
        && loop_depth(&shader.body) <= MAX_LOOP_DEPTH;
    let [sines, cosines] =
        [UnaryFunction::Sin, UnaryFunction::Cos].map(|it| operands_of(it, &shader));
    let (input_bytes, angles) = (8 * input_words as u32, &sines & &cosines);
    // Under `fast_math`, an index that runs again natively might write another element of a `Scatter`.
    let may_stray = params.iter().any(|it| it.kind == Kind::Scatters)
        && shader.precisions.values().any(|&it| it == Precision::Fast);
    (is_small && !may_stray).then_some(Traced { shader, input_bytes, views, results, angles })
}

fn is_supported(param: &Description) -> bool {
    let is_supported = match param.kind {
        Kind::ElementMut | Kind::ElementRef | Kind::RowRef | Kind::Slice | Kind::GridParam => true,
        // An index that runs again only repeats its writes to a `Scatter`.
        Kind::Uniform | Kind::Scatters => true,
        Kind::RowMut => param.element.is_some_and(|it| matches!(it.size(), 4 | 8)),
        _ => false,
    };
    is_supported && !param.types.contains(&Type::F16)
}

fn word(offset: u32) -> Value {
    ir::argument(Type::U64, offset)
}

/// Returns how many scalars the kernel returns. `words` is the offset of the arguments' words.
fn lane(
    program: &Program,
    params: &[Description],
    layouts: Layouts,
    views: &[u32],
    mut words: u32,
) -> usize {
    let position = word(frame::POSITION);
    let mut index =
        Vec::from_iter((0..program.rank as u32).map(|axis| word(frame::INDEX + 8 * axis)));
    index[layouts.axis] = index[layouts.axis] + position;

    let (mut views, mut elements) = (views.iter().enumerate(), Vec::new());
    let bind = |param: &Description| {
        let Some(element) = param.element else {
            let next = |&ty: &Type| ir::argument(ty, (words, words += 8).0);
            return Binding::Uniform(param.types.iter().map(next).collect());
        };
        let (number, &inputs) = views.next().expect("each view has inputs");
        let sizes = |first: usize| {
            Vec::from_iter((first..first + param.rank).map(|at| word(inputs + 8 * at as u32)))
        };
        let (mut address, extents, mut strides) = (word(inputs), sizes(2), sizes(2 + param.rank));
        strides[if layouts.column_major >> number & 1 == 1 { 0 } else { param.rank - 1 }] =
            Value::u64(1);
        if param.kind == Kind::RowMut {
            // The kernel gets a copy, in which the rows of a batch are interleaved.
            address = address + position * element.size();
            strides[..program.rank].fill(Value::u64(0));
        }
        let own = (param.kind == Kind::ElementMut).then(|| {
            let steps = index.iter().zip(&strides).map(|(&at, &stride)| at * stride);
            let first = steps.fold(address, |address, step| address + step * element.size());
            let load = |(ty, offset)| {
                let variable = Variable::new(ir::load_lanes(ty, 1, first + offset, true)[0]);
                elements.push((first + offset, variable));
                variable
            };
            element.scalars().into_iter().map(load).collect()
        });
        Binding::View {
            address,
            extents,
            strides,
            own,
            sums: None,
            colour_steps: None,
            margin: None,
            has_other_writers: false,
        }
    };
    let bindings = Vec::from_iter(params.iter().map(bind));
    let results = program.trace(&index, &bindings);

    let place = |(at, &value): (usize, &Value)| {
        (word(frame::RESULTS) + at * frame::RESULT_PITCH + position * value.ty.size(), value)
    };
    let elements = elements.iter().map(|&(address, variable)| (address, variable.get()));
    let stores = elements.chain(results.iter().enumerate().map(place));
    let in_memory = |value: Value| if value.ty.is_subword() { value.to_bits() } else { value };
    let stores = Vec::from_iter(stores.map(|(address, value)| (address, in_memory(value))));
    ir::commit();
    stores.into_iter().for_each(|(address, value)| ir::store(address, value));
    results.len()
}

fn loop_depth(block: &[Statement]) -> usize {
    let inner = |statement: &Statement| match statement {
        Statement::If { then, otherwise, .. } => loop_depth(then).max(loop_depth(otherwise)),
        Statement::Loop(body) => 1 + loop_depth(body),
        _ => 0,
    };
    block.iter().map(inner).max().unwrap_or(0)
}

fn operands_of(function: UnaryFunction, shader: &Shader) -> HashSet<Value> {
    let found = std::cell::RefCell::new(HashSet::default());
    ir::any(&shader.body, &|statement| {
        if let &Statement::Define(_, Operation::Unary(op, operand)) = statement
            && op == Unary::Function(function)
        {
            found.borrow_mut().insert(operand);
        }
        false
    });
    found.into_inner()
}
