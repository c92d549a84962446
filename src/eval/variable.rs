//! The binding of a variable of `any`.

use std::rc::Rc;

use super::chunk::Chunk;
use crate::simd::Buffer;

#[derive(Clone)]
pub(super) struct Variable {
    /// The bound square at each moment.
    pub squares: Rc<Buffer<u8>>,
    /// The distance in plies from the evaluated moment to the moment of its binding.
    pub offset: isize,
}

impl Variable {
    /// Intersects each row of `rows` with the bound square.
    pub fn intersect_rows(&self, chunk: &Chunk, rows: Buffer<u64>) -> Buffer<u64> {
        let squares = &self.squares[..];
        let offset = self.offset;
        // An index can be out of bounds only if all moments have the same binding.
        chunk
            .intersect_rows(rows, |index| 1 << (squares[index.wrapping_add_signed(offset).min(squares.len() - 1)] & 63))
    }
}
