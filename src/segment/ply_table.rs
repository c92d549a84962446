//! Lookup tables indexed by color and ply encoding, for the scans that build a segment's posting lists.

use shakmaty::Color;

use crate::game::Ply;

const ENCODING_COUNT: usize = 1 << 16;

/// A precomputed value for every 16-bit ply encoding: White's first, then Black's.
pub(super) struct PlyTable<T>(Vec<T>);

impl<T: Copy> PlyTable<T> {
    pub fn new(compute_value: impl Fn(Ply, Color) -> T) -> PlyTable<T> {
        let iter_plies = |side| (0..=u16::MAX).map(move |bits| (zerocopy::transmute!(bits), side));
        let plies = iter_plies(Color::White).chain(iter_plies(Color::Black));
        PlyTable(plies.map(|(ply, side)| compute_value(ply, side)).collect())
    }

    /// Returns the values for `side`, indexed by [`Ply::bits`].
    #[inline(always)]
    pub fn for_side(&self, side: Color) -> &[T; ENCODING_COUNT] {
        &self.0.as_chunks().0[side.fold_wb(0, 1)]
    }

    /// Looks up each ply of `stream`, a padded game, and yields the values as `[white, black]` pairs.
    #[inline(always)]
    pub fn lookup_pairs(&self, stream: &[Ply]) -> impl Iterator<Item = [T; 2]> {
        let white = self.for_side(Color::White);
        let black = self.for_side(Color::Black);
        let pairs = stream.as_chunks().0.iter();
        pairs.map(|[first, second]: &[Ply; 2]| [white[usize::from(first.bits())], black[usize::from(second.bits())]])
    }
}
