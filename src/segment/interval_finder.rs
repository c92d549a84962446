//! Finds the intervals during which each [`IntervalKey`] is true in one game.
//!
//! The kind of the next ply is unpredictable, so no loop branches on it. Every ply has the same effects, and one that
//! does not apply goes to a dummy key whose intervals are discarded. The code relies on the numbering of keys: the 64
//! squares of a piece are consecutive and aligned, and the counts of a class are consecutive.

use std::sync::LazyLock;

use aixq_index_format::{IntervalKey, PieceClass, intervals::MAX_COVERED_PLY_COUNT};
use shakmaty::{Bitboard, Board, ByColor, Color, File, Piece, Role, Square};

use super::{moves::get_turn, ply_table::PlyTable};
use crate::game::Ply;

/// The first of 64 dummy keys, one for each square. It is also the first key of the dummy class.
const DUMMY_KEY: u16 = IntervalKey::COUNT.next_multiple_of(64) as u16;
const KEY_COUNT: usize = DUMMY_KEY as usize + 64;
/// The number of keys that are reserved for each class.
const KEYS_PER_CLASS: u8 = 8;
/// A ply ends at most three intervals of squares, three of material, and those of all passed pawns.
const MAX_INTERVAL_COUNT: usize = MAX_COVERED_PLY_COUNT * (6 + 2 * KEYS_PER_CLASS as usize) + KEY_COUNT;

/// The plies `start..end` during which the key with index `key` is true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct KeyInterval {
    pub key: u16,
    pub start: u8,
    pub end: u8,
}

/// The keys that a ply changes, apart from the rook of castling and the passed pawns. A class is given by its first key.
#[derive(Clone, Copy)]
struct PlyEffects {
    origin: u16,
    destination: u16,
    victim: u16,
    decremented_classes: [u16; 3],
    incremented_class: u16,
    /// The [`PieceClass::max_count`] of `incremented_class`.
    max_count: u8,
    is_castling: bool,
    changes_classes: bool,
    changes_pawns: bool,
}

impl PlyEffects {
    fn new(ply: Ply, side: Color) -> PlyEffects {
        let role = ply.decode_action().role;
        let (from, to) = ply.decode_squares(side);
        let capture = ply.decode_capture(side);
        let mut decremented = [None; 3];
        let mut incremented = None;
        if let Some((victim, square)) = capture {
            decremented[0] = PieceClass::from_piece(victim.role, square).map(|class| to_class_key(!side, class));
            decremented[1] =
                (victim.role == Role::Pawn).then(|| to_class_key(!side, PieceClass::PawnsOnFile(square.file())));
        }
        if let Some(promotion) = ply.promotion() {
            // A promotion cannot capture a pawn, so this slot is free.
            decremented[1] = Some(to_class_key(side, PieceClass::Pawns));
            incremented = PieceClass::from_piece(promotion, to);
        } else if role == Role::Pawn && capture.is_some() {
            incremented = Some(PieceClass::PawnsOnFile(to.file()));
        }
        decremented[2] = incremented.map(|_| to_class_key(side, PieceClass::PawnsOnFile(from.file())));
        PlyEffects {
            origin: to_square_key(role.of(side), from),
            destination: to_square_key(ply.promotion().unwrap_or(role).of(side), to),
            victim: capture.map_or(DUMMY_KEY + to as u16, |(victim, square)| to_square_key(victim, square)),
            decremented_classes: decremented.map(|key| key.unwrap_or(DUMMY_KEY)),
            incremented_class: incremented.map_or(DUMMY_KEY, |class| to_class_key(side, class)),
            max_count: incremented.map_or(u8::MAX, PieceClass::max_count),
            is_castling: ply.decode_castling_rook(side).is_some(),
            changes_classes: capture.is_some() || incremented.is_some(),
            changes_pawns: role == Role::Pawn || capture.is_some_and(|(victim, _)| victim.role == Role::Pawn),
        }
    }
}

static PLY_EFFECTS: LazyLock<PlyTable<PlyEffects>> = LazyLock::new(|| PlyTable::new(PlyEffects::new));

#[inline(always)]
fn to_square_key(piece: Piece, square: Square) -> u16 {
    IntervalKey::Square(piece, square).to_index() as u16
}

#[inline(always)]
fn to_class_key(color: Color, class: PieceClass) -> u16 {
    IntervalKey::AtLeast(color, class, 1).to_index() as u16
}

pub(super) fn iter_all_classes() -> impl Iterator<Item = (Color, PieceClass)> {
    use PieceClass::*;
    let material_classes = [Pawns, PassedPawns, Knights, LightBishops, DarkBishops, Rooks, Queens];
    let classes = File::ALL.map(PawnsOnFile).into_iter().chain(material_classes);
    classes.flat_map(|class| Color::ALL.map(|color| (color, class)))
}

#[inline(always)]
fn find_passed_pawns(pawns: ByColor<Bitboard>, color: Color) -> Bitboard {
    let step = color.fold_wb(-8, 8);
    let enemies = pawns[!color];
    let mut blocked =
        (enemies | (enemies & !Bitboard::from(File::A)).shift(-1) | (enemies & !Bitboard::from(File::H)).shift(1))
            .shift(step);
    for stride in [1, 2, 4] {
        blocked |= blocked.shift(stride * step);
    }
    pawns[color] & !blocked
}

/// Counts the members of `class` on `board`.
fn count_pieces(board: &Board, color: Color, class: PieceClass) -> usize {
    let pawns = ByColor::new_with(|color| board.by_piece(color.pawn()));
    match class {
        PieceClass::PawnsOnFile(file) => (pawns[color] & Bitboard::from(file)).count(),
        PieceClass::PassedPawns => find_passed_pawns(pawns, color).count(),
        _ => {
            let is_member = |&(square, piece): &(Square, Piece)| {
                piece.color == color && PieceClass::from_piece(piece.role, square) == Some(class)
            };
            board.iter().filter(is_member).count()
        }
    }
}

/// The state of a game between two plies.
#[derive(Clone)]
struct GameState {
    /// For each key that is true, the ply at which its current interval started.
    start_plies: [u8; KEY_COUNT],
    /// The count of each class, at the index of its first key.
    class_counts: [u8; KEY_COUNT],
    /// The key that is true of each square. It is a dummy key if the square is empty.
    square_keys: [u16; 64],
}

/// The intervals of the selected keys, ordered by ply for each key.
struct IntervalBuffer {
    is_selected: [bool; KEY_COUNT],
    intervals: Box<[KeyInterval; MAX_INTERVAL_COUNT]>,
}

/// The scratch space for the intervals of one game.
pub(super) struct IntervalFinder {
    standard_start: GameState,
    /// The first key and the maximum count of each class.
    classes: Vec<(u16, u8)>,
    buffer: IntervalBuffer,
}

impl IntervalFinder {
    /// Creates a finder that reports only the keys with the indices `selected_keys`.
    pub fn new(selected_keys: impl IntoIterator<Item = usize>) -> IntervalFinder {
        let mut standard_start = GameState { start_plies: [0; _], class_counts: [0; _], square_keys: [DUMMY_KEY; _] };
        for (square, piece) in Board::new() {
            standard_start.square_keys[square as usize] = to_square_key(piece, square);
        }
        let mut classes = Vec::new();
        for (color, class) in iter_all_classes() {
            let key = to_class_key(color, class);
            standard_start.class_counts[usize::from(key)] = count_pieces(&Board::new(), color, class) as u8;
            classes.push((key, class.max_count()));
        }
        let mut is_selected = [false; KEY_COUNT];
        selected_keys.into_iter().for_each(|key| is_selected[key] = true);
        let buffer = IntervalBuffer { is_selected, intervals: Box::new([KeyInterval::default(); _]) };
        IntervalFinder { standard_start, classes, buffer }
    }

    /// Returns the intervals of a game from the standard start, ordered by ply for each key. Returns none if the lists
    /// do not cover the game.
    pub fn find_intervals(&mut self, plies: &[Ply]) -> &[KeyInterval] {
        if plies.len() > MAX_COVERED_PLY_COUNT {
            return &[];
        }
        let mut scan = GameScan { state: self.standard_start.clone(), buffer: &mut self.buffer, interval_count: 0 };
        let tables = [Color::White, Color::Black].map(|side| PLY_EFFECTS.for_side(side));
        let get_effects = |index: usize| &tables[index % 2][usize::from(plies[index].bits())];

        let mut class_plies = SelectedPlies::default();
        let mut pawn_plies = SelectedPlies::default();
        for (index, &ply) in plies.iter().enumerate() {
            let effects = get_effects(index);
            let moment = index as u8 + 1;
            scan.remove_piece(effects.victim, moment);
            scan.move_piece(effects.origin, effects.destination, moment);
            if effects.is_castling
                && let Some((from, to)) = ply.decode_castling_rook(get_turn(index))
            {
                let rook = get_turn(index).rook();
                scan.move_piece(to_square_key(rook, from), to_square_key(rook, to), moment);
            }
            class_plies.push_if(effects.changes_classes, index);
            pawn_plies.push_if(effects.changes_pawns, index);
        }

        let mut has_overflowed = false;
        for index in class_plies.iter() {
            let effects = get_effects(index);
            for class in effects.decremented_classes {
                scan.decrement_class(class, index as u8 + 1);
            }
            has_overflowed |= scan.increment_class(effects.incremented_class, index as u8 + 1) > effects.max_count;
        }
        if has_overflowed {
            return &[];
        }

        let mut pawns = ByColor::new_with(|color| Board::new().by_piece(color.pawn()));
        for index in pawn_plies.iter() {
            let effects = get_effects(index);
            for color in [Color::White, Color::Black] {
                let first_key = to_square_key(color.pawn(), Square::A1);
                let to_pawn_bit = |key: u16| u64::from(key & !63 == first_key) << (key % 64);
                pawns[color] ^=
                    to_pawn_bit(effects.origin) | to_pawn_bit(effects.destination) | to_pawn_bit(effects.victim);
            }
            for color in [Color::White, Color::Black] {
                let count = find_passed_pawns(pawns, color).count().min(KEYS_PER_CLASS.into());
                scan.set_class_count(to_class_key(color, PieceClass::PassedPawns), count as u8, index as u8 + 1);
            }
        }

        let interval_count = scan.finish(&self.classes, plies.len() as u8 + 1);
        &self.buffer.intervals[..interval_count]
    }
}

/// A selection vector of ply indices.
struct SelectedPlies {
    indices: [u8; 256],
    count: u8,
}

impl Default for SelectedPlies {
    fn default() -> SelectedPlies {
        SelectedPlies { indices: [0; _], count: 0 }
    }
}

impl SelectedPlies {
    #[inline(always)]
    fn push_if(&mut self, is_selected: bool, index: usize) {
        self.indices[usize::from(self.count)] = index as u8;
        self.count += u8::from(is_selected);
    }

    #[inline(always)]
    fn iter(&self) -> impl Iterator<Item = usize> {
        self.indices[..self.count.into()].iter().map(|&index| index.into())
    }
}

/// Applies changes to a [`GameState`], and records the intervals that they end.
struct GameScan<'a> {
    state: GameState,
    buffer: &'a mut IntervalBuffer,
    interval_count: usize,
}

impl GameScan<'_> {
    #[inline(always)]
    fn close_interval_if(&mut self, is_open: bool, key: u16, end: u8) {
        let start = self.state.start_plies[usize::from(key)];
        self.buffer.intervals[self.interval_count] = KeyInterval { key, start, end };
        self.interval_count += usize::from(is_open & self.buffer.is_selected[usize::from(key)]);
    }

    #[inline(always)]
    fn remove_piece(&mut self, key: u16, moment: u8) {
        self.state.square_keys[usize::from(key % 64)] = DUMMY_KEY;
        self.close_interval_if(true, key, moment);
    }

    #[inline(always)]
    fn move_piece(&mut self, origin: u16, destination: u16, moment: u8) {
        self.remove_piece(origin, moment);
        self.state.square_keys[usize::from(destination % 64)] = destination;
        self.state.start_plies[usize::from(destination)] = moment;
    }

    #[inline(always)]
    fn decrement_class(&mut self, class: u16, moment: u8) {
        let count = &mut self.state.class_counts[usize::from(class)];
        // The count is already 0 only for the dummy class, and in a game with illegal moves.
        *count = count.saturating_sub(1);
        let key = class + u16::from(*count);
        self.close_interval_if(true, key, moment);
    }

    /// Returns the new count.
    #[inline(always)]
    fn increment_class(&mut self, class: u16, moment: u8) -> u8 {
        let count = self.state.class_counts[usize::from(class)].min(KEYS_PER_CLASS - 1);
        self.state.start_plies[usize::from(class) + usize::from(count)] = moment;
        self.state.class_counts[usize::from(class)] = count + 1;
        count + 1
    }

    #[inline(always)]
    fn set_class_count(&mut self, class: u16, count: u8, moment: u8) {
        while self.state.class_counts[usize::from(class)] != count {
            if self.state.class_counts[usize::from(class)] < count {
                self.increment_class(class, moment);
            } else {
                self.decrement_class(class, moment);
            }
        }
    }

    /// Ends all open intervals at `end`, and returns the number of intervals.
    #[inline(always)]
    fn finish(&mut self, classes: &[(u16, u8)], end: u8) -> usize {
        for square in 0..64 {
            self.close_interval_if(true, self.state.square_keys[square], end);
        }
        for &(class, max_count) in classes {
            for count in 0..max_count {
                self.close_interval_if(
                    count < self.state.class_counts[usize::from(class)],
                    class + u16::from(count),
                    end,
                );
            }
        }
        self.close_interval_if(true, IntervalKey::InGame.to_index() as u16, end);
        self.interval_count
    }
}

#[cfg(test)]
mod tests {
    use shakmaty::{Chess, Position};

    use super::*;
    use crate::game::random::RandomGames;

    /// Evaluates every key at every moment.
    fn compute_expected_intervals(plies: &[Ply]) -> Vec<KeyInterval> {
        let mut position = Chess::new();
        let mut intervals_by_key = vec![Vec::<KeyInterval>::new(); IntervalKey::COUNT];
        for moment in 0..=plies.len() as u8 {
            let mut keys =
                Vec::from_iter(position.board().iter().map(|(square, piece)| IntervalKey::Square(piece, square)));
            for (color, class) in iter_all_classes() {
                let count = count_pieces(position.board(), color, class) as u8;
                if count > class.max_count() {
                    return Vec::new();
                }
                keys.extend((1..=count).map(|count| IntervalKey::AtLeast(color, class, count)));
            }
            for key in keys.into_iter().chain([IntervalKey::InGame]).map(IntervalKey::to_index) {
                match intervals_by_key[key].last_mut().filter(|last| last.end == moment) {
                    Some(last) => last.end += 1,
                    None => intervals_by_key[key].push(KeyInterval { key: key as u16, start: moment, end: moment + 1 }),
                }
            }
            plies.get(usize::from(moment)).inspect(|ply| position.play_unchecked(ply.to_move(position.turn())));
        }
        intervals_by_key.concat()
    }

    #[test]
    fn intervals_equal_those_of_the_replayed_positions() {
        let mut finder = IntervalFinder::new(0..IntervalKey::COUNT);
        let mut covered_count = 0;
        for game in RandomGames::new(1).filter(|game| game.start.is_none()).take(150) {
            let plies = &game.plies[..game.plies.len().min(MAX_COVERED_PLY_COUNT)];
            let mut actual = finder.find_intervals(plies).to_vec();
            actual.sort_by_key(|interval| interval.key);
            assert_eq!(actual, compute_expected_intervals(plies));
            covered_count += usize::from(!actual.is_empty());
        }
        assert!(covered_count > 75);
    }
}
