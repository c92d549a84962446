//! The board at every moment of a batch, as a quad-bitboard.

use std::sync::LazyLock;

use fearless_simd::{prelude::*, u8x64, u64x4};
use shakmaty::{Bitboard, Board, ByColor, ByRole, CastlingSide, Color, File, Piece, Position, Role, Square};

use super::{Batch, batch::QuadBitboard};
use crate::{
    plan::MoveKinds,
    segment::moves::get_turn,
    simd::{Buffer, splat_by_side, vectorized},
};

/// The role bits in each role plane: pawn, bishop, queen; knight, bishop, king; rook, queen, king.
const PLANE_ROLES: [u8; 3] = [0b01_0101, 0b10_0110, 0b11_1000];

/// Added to the king's destination, it indexes the squares that castling clears in [`UpdateTables::squares`].
const CASTLING_CLEARED: u8 = 64;
/// Added to the king's destination, it indexes the planes of the king and the rook after castling.
const CASTLING_PLACED: u8 = 128;
/// The index of all squares, which an end marker clears.
const START_CLEARED: u8 = 192;
/// The index of the planes of the standard start position, which an end marker places for the next game.
const START_PLACED: u8 = 193;
/// Added to a role bit, it indexes White's piece in [`UpdateTables::pieces`].
const WHITE_FLAG: u8 = 64;

/// With these tables, every regular ply is the same branch-free update: it clears `squares[cleared]` and
/// `squares[placed]`, and then sets `squares[placed] & pieces[piece]`.
#[repr(align(64))]
struct UpdateTables {
    squares: [QuadBitboard; 256],
    /// The planes of each piece, as full bitboards. Entry 0 has all planes.
    pieces: [QuadBitboard; 256],
}

static UPDATE_TABLES: LazyLock<UpdateTables> = LazyLock::new(|| {
    let mut tables = UpdateTables { squares: [[0; 4]; 256], pieces: [[u64::MAX; 4]; 256] };
    for square in Square::ALL {
        tables.squares[square as usize] = [Bitboard::from(square).0; 4];
    }
    for side in Color::ALL {
        for role in Role::ALL {
            let piece_index = side.fold_wb(WHITE_FLAG, 0) | 1 << (role as u8 - 1);
            tables.pieces[usize::from(piece_index)] = encode_pieces([(role.of(side), Bitboard::FULL)]);
        }
        for (wing, rook_file) in [(CastlingSide::KingSide, File::H), (CastlingSide::QueenSide, File::A)] {
            let king_to = wing.king_to(side);
            let origins = (Bitboard::from(File::E) | rook_file) & side.backrank();
            tables.squares[usize::from(CASTLING_CLEARED + king_to as u8)] = [origins.0; 4];
            tables.squares[usize::from(CASTLING_PLACED + king_to as u8)] =
                encode_pieces([(side.king(), king_to.into()), (side.rook(), wing.rook_to(side).into())]);
        }
    }
    tables.squares[usize::from(START_CLEARED)] = [u64::MAX; 4];
    tables.squares[usize::from(START_PLACED)] = encode_board(&Board::new());
    tables
});

fn toggle_piece(planes: &mut QuadBitboard, piece: Piece, squares: Bitboard) {
    let role = 1 << (piece.role as u8 - 1);
    let [in_plane_1, in_plane_2, in_plane_3] = PLANE_ROLES.map(|roles| role & roles != 0);
    for (plane, is_in_plane) in planes.iter_mut().zip([piece.color.is_white(), in_plane_1, in_plane_2, in_plane_3]) {
        *plane ^= if is_in_plane { squares.0 } else { 0 };
    }
}

fn encode_pieces(pieces: impl IntoIterator<Item = (Piece, Bitboard)>) -> QuadBitboard {
    let mut planes = [0; 4];
    pieces.into_iter().for_each(|(piece, squares)| toggle_piece(&mut planes, piece, squares));
    planes
}

pub(super) fn encode_board(board: &Board) -> QuadBitboard {
    encode_pieces(aixq_grammar::Pieces::ALL.iter().map(|piece| (piece, board.by_piece(piece))))
}

/// Returns `None` if invalid plies have made the planes inconsistent.
pub(super) fn decode_board([white, role_planes @ ..]: QuadBitboard) -> Option<Board> {
    let by_role = ByRole::new_with(|role| {
        let planes = role_planes.iter().zip(PLANE_ROLES);
        let is_in_plane = |roles: u8| roles >> (role as u8 - 1) & 1 == 1;
        Bitboard(
            planes.fold(u64::MAX, |squares, (&plane, roles)| squares & if is_in_plane(roles) { plane } else { !plane }),
        )
    });
    let occupied = role_planes.iter().fold(0, |occupied, plane| occupied | plane);
    Board::try_from_bitboards(by_role, ByColor { white: Bitboard(white), black: Bitboard(occupied ^ white) }).ok()
}

impl Batch<'_> {
    pub(super) fn get_boards(&self) -> &[QuadBitboard] {
        self.boards.get_or_init(|| self.compute_boards())
    }

    fn compute_boards(&self) -> Buffer<QuadBitboard> {
        let [cleared, placed, pieces] = self.compute_table_indices();
        let tables = &*UPDATE_TABLES;
        // The moments whose board does not follow from the tables: custom starts, and successors of irregular moves.
        let custom_starts =
            self.custom_starts.iter().map(|(game_index, start)| (self.get_span(*game_index).start, Some(start)));
        let irregular_successors = self.get_effects().irregular_indices.iter().map(|index| (index + 1, None));
        let mut exceptions: Vec<_> = custom_starts.chain(irregular_successors).chain([(self.len(), None)]).collect();
        exceptions.sort_by_key(|(index, _)| *index);

        let mut boards = Buffer::take_from_pool(self.len());
        let mut board = tables.squares[usize::from(START_PLACED)];
        let mut run_start = 0;
        for (run_end, custom_start) in exceptions {
            let run = run_start..run_end;
            vectorized!(self.level, simd => {
                let UpdateTables { squares: square_table, pieces: piece_table } = tables;
                let mut current = u64x4::load_array_ref(simd, &board);
                let updates = cleared[run.clone()].iter().zip(&placed[run.clone()]).zip(&pieces[run.clone()]);
                for (output, ((&cleared, &placed), &piece)) in boards[run].iter_mut().zip(updates) {
                    let cleared = u64x4::load_array_ref(simd, &square_table[usize::from(cleared)]);
                    let placed = u64x4::load_array_ref(simd, &square_table[usize::from(placed)]);
                    let piece = u64x4::load_array_ref(simd, &piece_table[usize::from(piece)]);
                    current.store_array(output);
                    current = current & !(cleared | placed) | placed & piece;
                }
            });
            if let Some(start) = custom_start {
                board = encode_board(start.board());
            } else {
                board = boards[run_end - 1];
                self.stream[run_end - 1].for_each_change(get_turn(run_end - 1), |piece, square, _| {
                    toggle_piece(&mut board, piece, square.into())
                });
            }
            run_start = run_end;
        }
        boards
    }

    /// Returns the `cleared`, `placed` and `piece` indices of each ply in [`UpdateTables`].
    fn compute_table_indices(&self) -> [Buffer<u8>; 3] {
        let paths = self.get_paths();
        let kinds = &self.get_effects().kind;
        let [mut cleared, mut placed, mut pieces] = std::array::from_fn(|_| Buffer::take_from_pool(self.len()));
        vectorized!(self.level, simd => {
            let zero = u8x64::splat(simd, 0);
            for block_index in 0..self.len() / 64 {
                let from = u8x64::load_array_ref(simd, &paths.from.as_blocks()[block_index]);
                let to = u8x64::load_array_ref(simd, &paths.to.as_blocks()[block_index]);
                let mover = u8x64::load_array_ref(simd, &paths.mover.as_blocks()[block_index]);
                let is_castling = u8x64::load_array_ref(simd, &kinds.as_blocks()[block_index]).simd_eq(MoveKinds::CASTLE.0);
                let is_marker = mover.simd_eq(0);
                is_marker
                    .select(zero + START_CLEARED, is_castling.select(to + CASTLING_CLEARED, from))
                    .store_array(&mut cleared.as_blocks_mut()[block_index]);
                is_marker
                    .select(zero + START_PLACED, is_castling.select(to + CASTLING_PLACED, to))
                    .store_array(&mut placed.as_blocks_mut()[block_index]);
                (is_marker | is_castling)
                    .select(zero, mover | splat_by_side(simd, WHITE_FLAG, 0))
                    .store_array(&mut pieces.as_blocks_mut()[block_index]);
            }
        });
        [cleared, placed, pieces]
    }
}
