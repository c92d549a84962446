//! SAN, EPD and FEN formatting.

use std::fmt::{NumBuffer, Write};

use shakmaty::{
    Bitboard, CastlingMode, CastlingSide, Color, Rank, Role, Square,
    san::{San, SanPlus, Suffix},
};

use super::{Chessboard, Ending, Ply, geometry};

impl Chessboard {
    /// Converts `ply`, which must be legal in this position, to SAN without a check suffix.
    #[inline]
    pub fn to_san(&self, ply: Ply) -> San {
        let turn = self.turn();
        let action = ply.decode_action();
        let role = action.role;
        let capture = action.captured.is_some();
        let (from, to) = ply.decode_squares(turn);
        if let Some((rook, _)) = ply.decode_castling_rook(turn) {
            return San::Castle(CastlingSide::from_king_side(from < rook));
        }
        let (needs_file, needs_rank) = self.compute_disambiguation(role, from, to);
        let file = (needs_file | (role == Role::Pawn) & capture).then_some(from.file());
        let rank = needs_rank.then_some(from.rank());
        San::Normal { role, file, rank, capture, to, promotion: ply.promotion() }
    }

    /// Converts `ply`, which must be legal in this position, to SAN with its check or checkmate suffix.
    pub fn to_san_plus(&self, ply: Ply) -> SanPlus {
        let suffix = ply.gives_check().then(|| {
            let mut next_board = self.clone();
            next_board.apply_ply(ply);
            if next_board.compute_ending() == Ending::Mate { Suffix::Checkmate } else { Suffix::Check }
        });
        SanPlus { san: self.to_san(ply), suffix }
    }

    /// Formats `ply` in UCI. Castling is the king's move onto its rook.
    pub(crate) fn format_uci(&self, ply: Ply) -> String {
        ply.to_move(self.turn()).to_uci(CastlingMode::Chess960).to_string()
    }

    /// Appends the legal `ply` to the movetext `line`, with a move number where PGN needs one.
    pub(crate) fn append_move_text(&self, ply: Ply, line: &mut String) {
        let is_first = line.is_empty();
        line.extend((!is_first).then_some(' '));
        if is_first || self.turn().is_white() {
            let _ = write!(line, "{}{} ", self.fullmoves(), self.turn().fold_wb(".", "..."));
        }
        let _ = write!(line, "{}", self.to_san_plus(ply));
    }

    /// Formats the legal `plies` as movetext, such as `1... c5 2. Nf3`.
    pub(crate) fn format_line(&self, plies: &[Ply]) -> String {
        let mut line = String::new();
        let mut board = self.clone();
        for &ply in plies {
            board.append_move_text(ply, &mut line);
            board.apply_ply(ply);
        }
        line
    }

    /// Returns the text that [`write_fen`](Chessboard::write_fen) writes.
    pub(crate) fn format_fen(&self) -> String {
        let mut fen = Vec::with_capacity(96);
        self.write_fen(&mut fen);
        String::from_utf8_lossy_owned(fen)
    }

    /// Returns `(needs_file, needs_rank)`: which coordinates of `from` the SAN must include.
    #[inline(always)]
    pub(crate) fn compute_disambiguation(&self, role: Role, from: Square, to: Square) -> (bool, bool) {
        let other_origins = geometry::get_origins(self.turn(), role, to) & self.by_role(role) & self.us.without(from);
        // One combined test, because a branch on the role alone is unpredictable.
        let other_origins = other_origins & Bitboard(u64::from(role == Role::Pawn).wrapping_sub(1));
        if other_origins.is_empty() { (false, false) } else { self.disambiguate_from(other_origins, from, to) }
    }

    /// `other_origins` has the other pieces of the same kind that could move to `to` on an empty board.
    fn disambiguate_from(&self, other_origins: Bitboard, from: Square, to: Square) -> (bool, bool) {
        let alternatives = self.filter_unblocked(other_origins, to).into_iter();
        let alternatives: Bitboard = alternatives.filter(|&origin| self.is_king_safe_after(origin, to)).collect();
        let shares_file = alternatives.intersects(Bitboard::from_file(from.file()));
        (alternatives.any() && (!shares_file || alternatives.intersects(Bitboard::from_rank(from.rank()))), shares_file)
    }

    /// Appends the first four FEN fields to `output`. Castling rights use X-FEN: `KQkq`, or the file of an inner rook.
    pub fn write_epd(&self, output: &mut Vec<u8>) {
        self.write_placement(output);
        output.extend_from_slice(self.turn().fold_wb(b" w ", b" b "));
        if self.castling_rights().is_empty() {
            output.push(b'-');
        }
        Color::ALL.into_iter().for_each(|color| self.write_castling(color, output));
        match self.find_en_passant_square() {
            Some(square) => output.extend_from_slice(&[b' ', square.file().char() as u8, square.rank().char() as u8]),
            None => output.extend_from_slice(b" -"),
        }
    }

    /// Appends the FEN to `output`. It includes the en passant square only if the capture is legal.
    pub fn write_fen(&self, output: &mut Vec<u8>) {
        self.write_epd(output);
        for counter in [self.halfmoves(), self.fullmoves()] {
            output.push(b' ');
            output.extend_from_slice(counter.format_into(&mut NumBuffer::new()).as_bytes());
        }
    }

    fn write_placement(&self, output: &mut Vec<u8>) {
        // Branchless: each count of empty squares is always written, and `length` advances only if it is nonzero.
        let mut text = [0; 73];
        let mut length = 0;
        for rank in Rank::ALL.into_iter().rev() {
            let mut file = 0;
            for square in self.occupied() & rank {
                let empty_count = square.file() as u8 - file;
                text[length] = b'0' + empty_count;
                length += usize::from(empty_count > 0);
                text[length] = self
                    .piece_at(square)
                    .map_or(b'1', |piece| b"?pnbrqk"[piece.role as usize] ^ piece.color.fold_wb(b'a' - b'A', 0));
                length += 1;
                file += empty_count + 1;
            }
            text[length] = b'8' - file;
            length += usize::from(file < 8);
            text[length] = b'/';
            length += 1;
        }
        output.extend_from_slice(&text[..length - 1]);
    }

    fn write_castling(&self, color: Color, output: &mut Vec<u8>) {
        let rooks = self.by_piece(color.rook()) & color.backrank();
        let king = self.by_piece(color.king()).first();
        for rook in (self.castling_rights() & color.backrank()).into_iter().rev() {
            let symbol = match Some(rook) {
                rook if rook == rooks.last() && king < rook => b'k',
                rook if rook == rooks.first() && rook < king => b'q',
                _ => rook.file().char() as u8,
            };
            output.push(color.fold_wb(symbol.to_ascii_uppercase(), symbol));
        }
    }
}
