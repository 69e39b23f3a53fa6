//! Collects the instructions of a function in nested blocks. It reuses a result that an enclosing
//! block already has, and moves work out of the loops that do not change it.

use foldhash::HashMap;

use super::instruction::*;

enum Item {
    Instruction(Instruction),
    Block(usize),
}

struct Block {
    items: Vec<Item>,
    parent: usize,
    /// How many blocks enclose it.
    depth: usize,
    is_loop: bool,
}

struct Register {
    class: Class,
    home: Option<Home>,
    /// The block within which it gets its value.
    block: usize,
    /// Whether it may change between two uses in one block, so that no result from it can be reused.
    is_mutable: bool,
}

pub(crate) struct Builder {
    /// The part of the batch that new instructions work on.
    pub part: Option<u8>,
    blocks: Vec<Block>,
    /// The block that is being written, after those that enclose it.
    open: Vec<usize>,
    registers: Vec<Register>,
    /// The block and the result of each instruction that may be reused.
    known: HashMap<(Op, Operands), (usize, Option<Reg>)>,
    homes: HashMap<Home, Reg>,
    constants: Vec<u8>,
    constant_offsets: HashMap<Vec<u8>, u32>,
    labels: u32,
    frame_bytes: u32,
}

impl Builder {
    /// Starts a function whose frame begins with this many bytes of inputs.
    pub fn new(frame_bytes: u32) -> Self {
        Self {
            part: None,
            blocks: vec![Block { items: Vec::new(), parent: 0, depth: 0, is_loop: false }],
            open: vec![0],
            registers: vec![Register {
                class: Class::Scalar,
                home: None,
                block: 0,
                is_mutable: false,
            }],
            known: HashMap::default(),
            homes: HashMap::default(),
            constants: Vec::new(),
            constant_offsets: HashMap::default(),
            labels: 0,
            frame_bytes,
        }
    }

    fn current(&self) -> usize {
        self.open[self.open.len() - 1]
    }

    /// Sends instructions to a new block until [`Self::close`]. Its results are not reused after
    /// that, so a jump may skip it.
    pub fn open(&mut self, is_loop: bool) {
        let (parent, depth) = (self.current(), self.open.len());
        self.open.push(self.blocks.len());
        self.blocks.push(Block { items: Vec::new(), parent, depth, is_loop });
    }

    pub fn close(&mut self) {
        let block = self.open.pop().expect("a block is open");
        let parent = self.current();
        self.blocks[parent].items.push(Item::Block(block));
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// The offset of this many new bytes of the frame.
    pub fn reserve(&mut self, bytes: u32) -> u32 {
        let offset = self.frame_bytes.next_multiple_of(VECTOR_BYTES);
        self.frame_bytes = offset + bytes;
        offset
    }

    /// The offset of these bytes among the constants.
    pub fn constant_bytes(&mut self, bytes: Vec<u8>) -> u32 {
        *self.constant_offsets.entry(bytes).or_insert_with_key(|bytes| {
            let offset = self.constants.len();
            self.constants.extend(bytes);
            self.constants.resize(self.constants.len().next_multiple_of(VECTOR_BYTES as usize), 0);
            offset as u32
        })
    }

    /// A register that nothing has set yet.
    pub fn register(&mut self, class: Class) -> Reg {
        let block = self.current();
        self.registers.push(Register { class, home: None, block, is_mutable: false });
        Reg(self.registers.len() as u32 - 1)
    }

    /// Notes that `reg` has a new value from here on, which stays for the rest of the block.
    pub fn settle(&mut self, reg: Reg) {
        let block = self.current();
        let register = &mut self.registers[reg.index()];
        (register.block, register.is_mutable) = (block, false);
    }

    /// Notes that `reg` may change at any point, until it is [settled](Self::settle).
    pub fn unsettle(&mut self, reg: Reg) {
        self.registers[reg.index()].is_mutable = true;
    }

    pub fn class(&self, reg: Reg) -> Class {
        self.registers[reg.index()].class
    }

    /// The register with the value that is at `home`.
    pub fn at_home(&mut self, home: Home) -> Reg {
        if let Some(&reg) = self.homes.get(&home) {
            return reg;
        }
        let class = if let Home::Constants(_) = home { Class::Vector } else { Class::Scalar };
        let reg = Reg(self.registers.len() as u32);
        self.registers.push(Register { class, home: Some(home), block: 0, is_mutable: false });
        self.homes.insert(home, reg);
        self.append(0, Op::Fetch, Some(reg), [None; 4]);
        reg
    }

    pub fn immediate(&mut self, number: i64) -> Reg {
        self.at_home(Home::Immediate(number))
    }

    /// The low 64 bits of a register that holds a constant.
    pub fn known_bits(&self, reg: Reg) -> Option<u64> {
        match self.registers[reg.index()].home? {
            Home::Immediate(number) => Some(number as u64),
            Home::Constants(at) => {
                self.constants[at as usize..].first_chunk().copied().map(u64::from_le_bytes)
            }
            Home::Frame(_) => None,
        }
    }

    /// The depth of the outermost open block that has the value of `reg`.
    pub fn depth_of(&self, reg: Reg) -> usize {
        let Register { mut block, is_mutable, .. } = self.registers[reg.index()];
        if is_mutable {
            return self.open.len() - 1;
        }
        while !self.is_open(block) {
            block = self.blocks[block].parent;
        }
        self.blocks[block].depth
    }

    /// The depth of the innermost open loop.
    pub fn loop_depth(&self) -> usize {
        self.open.iter().rposition(|&block| self.blocks[block].is_loop).unwrap_or(0)
    }

    fn is_open(&self, block: usize) -> bool {
        self.open.get(self.blocks[block].depth) == Some(&block)
    }

    /// The depth of the block just outside the loops that change none of `regs`.
    fn depth_outside_loops(&self, regs: impl Iterator<Item = Reg>) -> usize {
        let least = regs.map(|reg| self.depth_of(reg)).max().unwrap_or(0);
        let loops_next = |&depth: &usize| self.blocks[self.open[depth + 1]].is_loop;
        (least..self.open.len() - 1).find(loops_next).unwrap_or(self.open.len() - 1)
    }

    /// Leaves the loops that change none of `regs`, until [`Self::return_to`] gets the result.
    pub fn leave_loops(&mut self, regs: &[Reg]) -> Vec<usize> {
        self.open.split_off(self.depth_outside_loops(regs.iter().copied()) + 1)
    }

    pub fn return_to(&mut self, blocks: Vec<usize>) {
        self.open.extend(blocks);
    }

    /// Whether code here can use the result in `reg`, which no jump can have skipped.
    pub fn has(&self, reg: Reg) -> bool {
        self.is_open(self.registers[reg.index()].block)
    }

    /// The result of an operation that cannot fail, whatever its operands hold.
    pub fn pure(&mut self, op: Op, class: Class, operands: Operands) -> Reg {
        let depth = self.depth_outside_loops(operands.into_iter().flatten());
        self.once(depth, op, op, Some(class), operands).expect("it has a result")
    }

    /// The result of an operation that must not run early, but gives the same each time.
    pub fn repeatable(&mut self, op: Op, class: Class, operands: Operands) -> Reg {
        self.once(self.open.len() - 1, op, op, Some(class), operands).expect("it has a result")
    }

    /// The result of an operation that has to run here.
    pub fn fresh(&mut self, op: Op, class: Class, operands: Operands) -> Reg {
        let result = self.register(class);
        self.append(self.current(), op, Some(result), operands);
        result
    }

    /// Returns `exit` unless `a` and `b` are so related. It is always safe to return, so the test
    /// moves ahead of loops. It stays within branches, where it is more likely to fail in vain.
    pub fn guard(&mut self, relation: Relation, [a, b]: [Reg; 2], exit: u32) {
        let least = self.depth_of(a).max(self.depth_of(b));
        let is_constant = [a, b].iter().all(|&it| self.known_bits(it).is_some());
        let mut depth = self.open.len() - 1;
        while depth > least && self.blocks[self.open[depth]].is_loop && !is_constant {
            depth -= 1;
        }
        self.once(depth, Op::Guard(relation, 0), Op::Guard(relation, exit), None, operands([a, b]));
    }

    pub fn effect(&mut self, op: Op, operands: Operands) {
        self.append(self.current(), op, None, operands);
    }

    pub fn control(&mut self, op: Op) {
        self.effect(op, [None; 4]);
    }

    pub fn assign(&mut self, to: Reg, from: Reg) {
        if to != from {
            self.append(self.current(), Op::Move, Some(to), operands([from]));
        }
    }

    /// Appends `op` to the open block at `depth`, unless an instruction with this `key` has run.
    fn once(
        &mut self,
        depth: usize,
        key: Op,
        op: Op,
        class: Option<Class>,
        operands: Operands,
    ) -> Option<Reg> {
        let is_mutable = operands.iter().flatten().any(|it| self.registers[it.index()].is_mutable);
        if let Some(&(block, result)) = self.known.get(&(key, operands))
            && self.is_open(block)
            && !is_mutable
        {
            return result;
        }
        let (block, result) = (self.open[depth], class.map(|class| self.register(class)));
        if let Some(result) = result {
            self.registers[result.index()].block = block;
        }
        self.append(block, op, result, operands);
        if !is_mutable {
            self.known.insert((key, operands), (block, result));
        }
        result
    }

    fn append(&mut self, block: usize, op: Op, result: Option<Reg>, operands: Operands) {
        let is_scalar = |reg: Reg| self.class(reg) == Class::Scalar;
        let mut instruction = Instruction { op, result, operands, part: None };
        instruction.part = self.part.filter(|_| !instruction.mentions().all(is_scalar));
        self.blocks[block].items.push(Item::Instruction(instruction));
    }

    pub fn finish(self) -> Listing {
        let mut instructions = Vec::new();
        self.flatten(0, &mut instructions);
        Listing {
            instructions,
            registers: self.registers.iter().map(|it| (it.class, it.home)).collect(),
            labels: self.labels,
            constants: self.constants,
            frame_bytes: self.frame_bytes,
        }
    }

    fn flatten(&self, block: usize, all: &mut Vec<Instruction>) {
        for item in &self.blocks[block].items {
            match *item {
                Item::Instruction(instruction) => all.push(instruction),
                Item::Block(inner) => self.flatten(inner, all),
            }
        }
    }
}
