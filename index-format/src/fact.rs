//! The keys of the fact index. Together, the facts cover every square that each piece occupies.

use shakmaty::{CastlingSide, Color, File, Piece, Role, Square};

use crate::ply::{ActionKind, Ending, Ply};

/// A boolean property of a game. Every move implies one fact of the first four variants, and one `Move` fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the documentation of each variant describes its fields")]
pub enum Fact {
    /// `piece` moves to `to` by a plain move.
    Destination { piece: Piece, to: Square, capture: bool },
    /// A pawn promotes to `piece` on `file`.
    Promotion { piece: Piece, file: File, capture: bool },
    /// The side captures en passant on the file.
    EnPassant(Color, File),
    /// The side castles.
    Castling(Color, CastlingSide),
    /// `piece` makes a move of any kind that captures `victim`, or that captures nothing if `victim` is `None`.
    Move { piece: Piece, victim: Option<Role>, check: bool },
    /// The final position has the given side to move and status.
    Ending(Color, Ending),
    /// The game has clocks or recorded move times.
    Clocks,
    /// The game has evaluations.
    Evaluations,
    /// The game begins in the standard start position.
    StandardStart,
    /// The game has a custom start position with the piece on the square.
    StartSquare(Piece, Square),
}

/// Returns an index in `0..12`.
fn encode_piece(piece: Piece) -> usize {
    6 * piece.color as usize + piece.role as usize - 1
}

fn encode_ending(ending: Ending) -> usize {
    match ending {
        Ending::Open => 0,
        Ending::Mate => 1,
        Ending::Stalemate => 2,
    }
}

impl Fact {
    /// Number of keys in a segment without custom start positions.
    pub const BASE_KEY_COUNT: usize = 1904;
    /// Number of keys in a segment with custom start positions.
    pub const MAX_KEY_COUNT: usize = Fact::BASE_KEY_COUNT + 12 * 64;
    /// A sentinel for plies that imply no fact. Its posting list is written empty.
    pub const UNUSED_KEY: usize = Fact::BASE_KEY_COUNT - 1;

    /// Returns the posting list key. The numbering is part of the index format.
    pub fn to_key(self) -> usize {
        match self {
            Fact::Destination { piece, to, capture } => {
                (encode_piece(piece) * 64 + to as usize) * 2 + usize::from(capture)
            }
            Fact::Promotion { piece, file, capture } => {
                1536 + (encode_piece(piece) * 8 + file as usize) * 2 + usize::from(capture)
            }
            Fact::EnPassant(side, file) => 1728 + side as usize * 8 + file as usize,
            Fact::Castling(side, castling_side) => 1744 + side as usize * 2 + usize::from(castling_side.is_king_side()),
            Fact::Move { piece, victim, check } => {
                1748 + (encode_piece(piece) * 6 + victim.map_or(0, |role| role as usize)) * 2 + usize::from(check)
            }
            Fact::Ending(side, ending) => 1892 + side as usize * 3 + encode_ending(ending),
            Fact::Clocks => 1898,
            Fact::Evaluations => 1899,
            Fact::StandardStart => 1900,
            Fact::StartSquare(piece, square) => Fact::BASE_KEY_COUNT + encode_piece(piece) * 64 + square as usize,
        }
    }

    /// Returns the facts that `ply` implies with `side` to move.
    pub fn from_ply(ply: Ply, side: Color) -> [Option<Fact>; 2] {
        let action = ply.decode_action();
        let (_, to) = ply.decode_squares(side);
        let piece = action.role.of(side);
        let file = to.file();
        let capture = action.captured.is_some();
        let destination_fact = match action.kind {
            ActionKind::Plain => Fact::Destination { piece, to, capture },
            ActionKind::Promotion(role) => Fact::Promotion { piece: role.of(side), file, capture },
            ActionKind::EnPassant => Fact::EnPassant(side, file),
            ActionKind::Castle | ActionKind::Castle960 => {
                Fact::Castling(side, CastlingSide::from_king_side(file == File::G))
            }
            ActionKind::End(Ending::Open) | ActionKind::Pad => return [None, None],
            ActionKind::End(ending) => return [Some(Fact::Ending(side, ending)), None],
        };
        [Some(destination_fact), Some(Fact::Move { piece, victim: action.captured, check: ply.gives_check() })]
    }
}
