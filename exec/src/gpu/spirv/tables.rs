//! Long tables of constants, which a shader reads from device memory. Declared in the shader, they
//! would be slow to compile, and each thread would get a copy.

use rspirv::spirv::{Op, Word};
use wakeline_kernel::ir::{Array, ArrayDeclaration, Shader, Storage, Type, Value};

use super::module::Module;
use crate::gpu::abi::TABLES_WORD;
use crate::gpu::tuning;

/// A shader's long tables, one after another, with a word for each entry.
pub(crate) fn tables(shader: &Shader) -> Vec<u64> {
    shader.arrays.iter().flat_map(entries_in_memory).copied().collect()
}

fn entries_in_memory(array: &ArrayDeclaration) -> &[u64] {
    match &array.storage {
        Storage::Constant(entries) if entries.len() > tuning::MAX_DECLARED_TABLE_LEN => entries,
        _ => &[],
    }
}

impl Module<'_> {
    /// Reads an element, if the array is one of the [`tables`].
    pub fn table_entry(&mut self, array: Array, index: Value) -> Option<Word> {
        let (earlier, own) = self.shader.arrays.split_at(array.id as usize);
        entries_in_memory(&own[0]).first()?;
        let start: usize = earlier.iter().map(|it| entries_in_memory(it).len()).sum();
        let all = self.argument(Type::U64, 8 * TABLES_WORD as u32);
        let skipped = self.constant(Type::U64, 8 * start as u64);
        let first = self.compute(Op::IAdd, Type::U64, &[all, skipped]);
        let (index, size) = (self.id(index), self.constant(Type::U64, 8));
        let index = self.compute(Op::UConvert, Type::U64, &[index]);
        let offset = self.compute(Op::IMul, Type::U64, &[index, size]);
        let address = self.compute(Op::IAdd, Type::U64, &[first, offset]);
        if array.ty != Type::Bool {
            let word = self.load_constant(array.ty.in_words(), address);
            return Some(self.wrap(array.ty, word));
        }
        let operands = [self.load_constant(Type::U32, address), self.word(0)];
        Some(self.compute(Op::INotEqual, Type::Bool, &operands))
    }
}
