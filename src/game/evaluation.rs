//! Engine evaluations of positions.

/// An evaluation from White's perspective in Aix's 16-bit encoding: centipawns, with mate scores at both extremes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Evaluation(pub i16);

impl Evaluation {
    /// Values at or above this are mates for White, down from `i16::MAX` for a mate in one.
    pub const WHITE_MATE_THRESHOLD: i16 = i16::MAX - 511;
    /// Values at or below this are mates for Black, up from `i16::MIN` for a mate in one.
    pub const BLACK_MATE_THRESHOLD: i16 = i16::MIN + 511;

    /// Rounds `pawns` to centipawns and clamps it to the non-mate range. Returns `None` if `pawns` is not finite.
    pub fn from_pawns(pawns: f64) -> Option<Evaluation> {
        let centipawns = ((pawns * 100.0).round() as i16)
            .clamp(Evaluation::BLACK_MATE_THRESHOLD + 1, Evaluation::WHITE_MATE_THRESHOLD - 1);
        pawns.is_finite().then_some(Evaluation(centipawns))
    }

    /// A mate in `move_count` moves, negative if Black mates. Returns `None` for 0, which does not identify a side.
    pub fn from_mate_distance(move_count: i16) -> Option<Evaluation> {
        match move_count {
            0 => None,
            1.. => Some(Evaluation((i16::MAX - (move_count - 1)).max(Evaluation::WHITE_MATE_THRESHOLD))),
            _ => Some(Evaluation((i16::MIN - (move_count + 1)).min(Evaluation::BLACK_MATE_THRESHOLD))),
        }
    }

    /// Returns White's chance to win at `centipawns`, from 0 to `scale`, by Lichess's formula.
    pub(crate) fn compute_win_chance(centipawns: f64, scale: f64) -> f64 {
        scale / (1.0 + (-0.003_682_08 * centipawns).exp())
    }

    /// Returns the number of moves to mate, negative if Black mates, or `None` for a centipawn score.
    pub fn to_mate_distance(self) -> Option<i16> {
        match self.0 {
            Evaluation::WHITE_MATE_THRESHOLD.. => Some(i16::MAX - self.0 + 1),
            ..=Evaluation::BLACK_MATE_THRESHOLD => Some(i16::MIN - self.0 - 1),
            _ => None,
        }
    }
}
