//! Keys that are attributes of the position: its material, its pawns and its FEN.

use aixq_index_format::Interner;
use shakmaty::{Bitboard, ByColor, Color, Rank, Role};
use zerocopy::{FromBytes, IntoBytes};

use super::{Match, cursor::Cursor};
use crate::{
    Cell,
    eval::Batch,
    game::{Chessboard, Ply, PositionKey},
};

#[derive(Clone, Copy)]
pub(crate) enum PositionAttribute {
    Material { with_pawns: bool },
    Pawns,
    Fen,
}

/// The order in which `material` lists the pieces.
const MATERIAL_ORDER: [Role; 5] = [Role::Queen, Role::Rook, Role::Bishop, Role::Knight, Role::Pawn];

/// Returns the bit offset of the 4-bit count of `side`'s `role` in a material code.
fn get_count_shift(side: Color, role: Role) -> usize {
    4 * (8 * side as usize + role as usize)
}

fn encode_material(board: &Chessboard) -> u64 {
    let count = |side, role: Role| (board.by_piece(role.of(side)).count() as u64) << get_count_shift(side, role);
    MATERIAL_ORDER.into_iter().map(|role| count(Color::White, role) + count(Color::Black, role)).sum()
}

/// Applies the capture and promotion of `ply` to the material `code`.
#[inline]
fn update_material(code: &mut u64, ply: Ply, side: Color) {
    let get_unit = |side, role: Option<Role>| role.map_or(0, |role| 1u64 << get_count_shift(side, role));
    let removed = get_unit(!side, ply.decode_action().captured) + get_unit(side, ply.promotion().map(|_| Role::Pawn));
    *code = code.wrapping_add(get_unit(side, ply.promotion())).wrapping_sub(removed);
}

/// Applies `ply` to the bitboards of White's and Black's pawns.
#[inline]
fn update_pawns(pawns: &mut [u64; 2], ply: Ply, side: Color) {
    let action = ply.decode_action();
    if action.role == Role::Pawn || action.captured == Some(Role::Pawn) {
        ply.for_each_change(side, |piece, square, _| {
            pawns[piece.color.fold_wb(0, 1)] ^= u64::from(piece.role == Role::Pawn) << square as u32;
        });
    }
}

fn encode_pawn_structures(batch: &Batch, matches: &[Match], interner: &mut Interner) -> Vec<u64> {
    let get_start_pawns = |game_index| {
        let start = Chessboard::new(batch.get_custom_start(game_index));
        Color::ALL.map(|side| start.by_piece(side.pawn()).0)
    };
    let mut cursor = Cursor::new(batch, [0; 2]);
    // Most moves leave the pawns unchanged, and then the previous code is reused.
    let mut previous = None;
    let encode = |&location: &Match| {
        let pawns = *cursor.seek(location, get_start_pawns, update_pawns);
        previous.take_if(|(previous_pawns, _)| *previous_pawns != pawns);
        previous.get_or_insert_with(|| (pawns, u64::from(interner.intern(pawns.as_bytes())))).1
    };
    matches.iter().map(encode).collect()
}

/// Formats the FEN placement field of a board that has only pawns.
fn format_pawns(white: Bitboard, black: Bitboard) -> String {
    let mut text = String::with_capacity(48);
    for rank in Rank::ALL.into_iter().rev() {
        let mut file = 0;
        for square in (white | black) & rank {
            text.extend((square.file() as u8 > file).then(|| char::from(b'0' + square.file() as u8 - file)));
            text.push(if white.contains(square) { 'P' } else { 'p' });
            file = square.file() as u8 + 1;
        }
        text.extend((file < 8).then(|| char::from(b'8' - file)));
        text.push('/');
    }
    text.pop();
    text
}

impl PositionAttribute {
    pub(super) fn read_codes(self, batch: &Batch, matches: &[Match], interner: &mut Interner) -> Vec<u64> {
        if let PositionAttribute::Material { with_pawns } = self {
            let mut cursor = Cursor::new(batch, 0);
            let standard_code = encode_material(&Chessboard::new(None));
            let get_start_code = |game_index| {
                batch
                    .get_custom_start(game_index)
                    .map_or(standard_code, |start| encode_material(&Chessboard::new(Some(start))))
            };
            let excluded_bits: u64 =
                Color::ALL.iter().map(|&side| (15 * u64::from(!with_pawns)) << get_count_shift(side, Role::Pawn)).sum();
            return matches
                .iter()
                .map(|&location| cursor.seek(location, get_start_code, update_material) & !excluded_bits)
                .collect();
        }
        if let PositionAttribute::Pawns = self {
            return encode_pawn_structures(batch, matches, interner);
        }
        let mut cursor = Cursor::new(batch, Chessboard::new(None));
        let encode =
            |&location: &Match| interner.intern(cursor.seek_board(location).to_position_key().as_bytes()).into();
        matches.iter().map(encode).collect()
    }

    pub(super) fn decode_cell(self, code: u64, flipped: bool, interner: &Interner) -> Cell<'static> {
        match self {
            PositionAttribute::Material { .. } => {
                let piece_letters = ByColor::new_with(|side| {
                    let count = |role| (code >> get_count_shift(side ^ flipped, role) & 15) as usize;
                    MATERIAL_ORDER
                        .iter()
                        .flat_map(|&role| std::iter::repeat_n(role.upper_char(), count(role)))
                        .collect::<String>()
                });
                format!("K{}vK{}", piece_letters.white, piece_letters.black).into()
            }
            PositionAttribute::Pawns | PositionAttribute::Fen => {
                self.decode_placement(code, flipped, interner).map(PackedPlacement::to_text).into()
            }
        }
    }

    /// Decodes the code of `pawns` or `fen` without formatting it. Returns `None` for the other attributes.
    #[inline]
    pub fn decode_placement(self, code: u64, flipped: bool, interner: &Interner) -> Option<PackedPlacement> {
        match self {
            PositionAttribute::Material { .. } => None,
            PositionAttribute::Pawns => {
                let [white, black] = <[u64; 2]>::read_from_bytes(interner.get(code as u32)).ok()?;
                Some(PackedPlacement::Pawns(if flipped { [black, white].map(u64::swap_bytes) } else { [white, black] }))
            }
            PositionAttribute::Fen => {
                let key = PositionKey::read_from_bytes(interner.get(code as u32)).ok()?;
                Some(PackedPlacement::Position(if flipped { key.flip_colors() } else { key }))
            }
        }
    }
}

/// A value of `pawns` or `fen`. Statistics format only the few that they list.
#[derive(Clone, Copy)]
pub(crate) enum PackedPlacement {
    /// The bitboards of White's and Black's pawns.
    Pawns([u64; 2]),
    Position(PositionKey),
}

impl PackedPlacement {
    pub fn to_text(self) -> String {
        match self {
            PackedPlacement::Pawns([white, black]) => format_pawns(Bitboard(white), Bitboard(black)),
            PackedPlacement::Position(key) => {
                let mut epd = Vec::with_capacity(80);
                key.to_chessboard().write_epd(&mut epd);
                String::from_utf8_lossy_owned(epd)
            }
        }
    }
}
