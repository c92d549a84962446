//! The syntax tree. The parser expands names, `line` and `mirror`, so they have no nodes.

use std::ops::Range;
use std::sync::Arc;

use shakmaty::{Bitboard, Board, CastlingSide, Color, Role, Square};

use crate::{
    Attribute, AttributePredicate, Comparison, HeaderPredicate, Material, NumberHeader, Pieces, PlayerMeasure,
    PlayerUsage,
};

/// A parsed query.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    /// The pattern that a game must match.
    pub pattern: Pattern,
    /// The uses of clocks or evaluations in the query text, excluding those inside `has`.
    pub requirements: Vec<SeriesRequirement>,
    /// How the query depends on a chosen player.
    pub player_usage: PlayerUsage<Pattern>,
    /// Scoutfish's `skip`.
    pub skip: Option<u64>,
    /// Scoutfish's `limit`.
    pub limit: Option<u64>,
}

impl From<Pattern> for Query {
    fn from(pattern: Pattern) -> Query {
        Query { pattern, requirements: Vec::new(), player_usage: PlayerUsage::default(), skip: None, limit: None }
    }
}

/// A parsed key.
#[derive(Clone, Debug, PartialEq)]
pub struct ParsedKey {
    /// The syntax tree.
    pub key: Key,
    /// The uses of clocks or evaluations in the text, excluding those inside `has`.
    pub requirements: Vec<SeriesRequirement>,
    /// How the key depends on a chosen player.
    pub player_usage: PlayerUsage<Key>,
    /// The part of [`MAX_NODE_COUNT`](crate::MAX_NODE_COUNT) that the key uses, in its tree or in its definitions.
    pub node_count: usize,
}

/// A use of clocks or evaluations, which is an error on an index that does not store them.
#[derive(Clone, Debug, PartialEq)]
pub struct SeriesRequirement {
    /// The kind of series that is required.
    pub kind: SeriesKind,
    /// The byte range of the use in the query text.
    pub span: Range<usize>,
}

/// A temporal pattern: conditions over a sequence of moments.
#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    /// `C for N`, with N at least 1. A condition without `for` has N = 1.
    Step(Condition, u32),
    /// Patterns joined by `next` and `then`.
    Sequence(Box<Pattern>, Vec<(Gap, Pattern)>),
    /// Alternation. If several alternatives match equally early, the first has priority.
    Either(Vec<Pattern>),
    /// A pattern joined by `and` to a whole-game condition.
    Where(Box<Pattern>, Condition),
    /// `flipcolor(P)`: P and its color-flipped copy, in that order. A flipped condition at the root of a query, alone
    /// or joined to whole-game conditions, also takes this form, so that statistics can determine which copy matched.
    FlipColor(Box<[Pattern; 2]>),
}

/// Constraints on the moments between two consecutive patterns of a sequence. `next` is `within 1`.
#[derive(Clone, Debug, PartialEq)]
pub struct Gap {
    /// The maximum distance in moments from the end of the first pattern to the start of the second; at least 1.
    pub within: Option<u32>,
    /// A condition that must be false at every moment strictly between the two patterns.
    pub without: Option<Condition>,
}

/// A boolean expression that is evaluated at a moment.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    /// A boolean constant.
    Constant(bool),
    /// `not`.
    Not(Box<Condition>),
    /// `and`.
    And(Vec<Condition>),
    /// `or`.
    Or(Vec<Condition>),
    /// `fen` and `line`.
    Position(Box<Position>),
    /// `position in NAME`: the position is in the named set, which the caller binds, after these reflections of the set.
    InSet(Arc<str>, Reflections),
    /// `board`: the position contains at least these pieces.
    Board(Box<Board>),
    /// `pawns`: the exact pawn placement.
    Pawns {
        /// White's pawns.
        white: Bitboard,
        /// Black's pawns.
        black: Bitboard,
    },
    /// `material`.
    Material(Material),
    /// `imbalance`: the material that remains after equal pieces cancel.
    Imbalance(Material),
    /// `white_to_move`, `black_to_move`.
    Turn(Color),
    /// The chosen player has this side. `color`, `my_move`, `outcome` and `my NAME` expand to it.
    PlayerSide(Color),
    /// `check`.
    Check,
    /// `mate`.
    Mate,
    /// `stalemate`.
    Stalemate,
    /// `start`.
    Start,
    /// `end`.
    End,
    /// A set that is not empty.
    NotEmpty(Set),
    /// `any(x in SET, C)`. `all(x in SET, C)` is represented as `not any(x in SET, not C)`.
    Any(Set, Box<Condition>),
    /// A move is played and satisfies all of the facts.
    Move(Vec<MoveFact>),
    /// Some legal move satisfies all of the facts.
    Legal(Vec<MoveFact>),
    /// `route`: a piece of one of the given kinds visits the squares (two or more) in order.
    Route(Pieces, Vec<Square>),
    /// A comparison; false if either operand is missing. `N in A..B` expands to two comparisons.
    Compare(Box<Number>, Comparison, Box<Number>),
    /// `has(N)`.
    Has(Box<Number>),
    /// A predicate on a non-numeric header.
    Header(HeaderPredicate),
    /// A predicate on an annotation, the phase or the opening name.
    Attribute(AttributePredicate),
    /// `after`.
    After(Box<Condition>),
    /// `before`.
    Before(Box<Condition>),
    /// `later`.
    Later(Box<Condition>),
    /// `earlier`.
    Earlier(Box<Condition>),
    /// `ever`.
    Ever(Box<Pattern>),
    /// `never`, evaluated over the moments at which all the measures are present; false if there is no such moment.
    /// `always(C)` is represented as `never(not C)`.
    Never(Box<Pattern>, Vec<Measure>),
}

/// The combined effect of the enclosing `flipcolor` and `mirror` calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reflections {
    /// Whether the board is flipped vertically and the sides are swapped.
    pub flips_colors: bool,
    /// Whether the board is flipped horizontally.
    pub mirrors_files: bool,
}

/// The fields of a possibly partial FEN. A field that is `None` is not compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    /// The piece placement.
    pub board: Board,
    /// The side to move.
    pub turn: Option<Color>,
    /// The squares of the rooks with castling rights.
    pub castling: Option<Bitboard>,
    /// The legal en passant square; `Some(None)` requires that there is none.
    pub en_passant: Option<Option<Square>>,
}

/// A predicate on a move. Sets are evaluated in the position before the move.
#[derive(Clone, Debug, PartialEq)]
pub enum MoveFact {
    /// The side that moves.
    By(Color),
    /// The source square is in the set. Castling is a king move.
    From(Set),
    /// The destination square is in the set. For castling it is g1, c1, g8 or c8.
    To(Set),
    /// The square of the captured piece is in the set.
    Captures(Set),
    /// Whether the move is a capture.
    Capture(bool),
    /// The move promotes to one of the roles.
    Promotes(Vec<Role>),
    /// The move is castling, on the given side if there is one.
    Castle(Option<CastlingSide>),
    /// The move is not castling.
    NoCastle,
    /// The move is an en passant capture.
    EnPassant,
    /// The move gives check or mate.
    Check,
    /// The move gives mate.
    Mate,
}

/// A set of squares at a moment.
#[derive(Clone, Debug, PartialEq)]
pub enum Set {
    /// A constant set of squares.
    Squares(Bitboard),
    /// The squares occupied by one of the given kinds of piece.
    Pieces(Pieces),
    /// The unoccupied squares.
    Empty,
    /// `[X, Y]`.
    Union(Vec<Set>),
    /// `X on Y`.
    Intersection(Vec<Set>),
    /// `X except Y`.
    Except(Box<Set>, Box<Set>),
    /// `X attacks Y`.
    Attacks(Box<Set>, Box<Set>),
    /// `X attacked_by Y`.
    AttackedBy(Box<Set>, Box<Set>),
    /// `X attacks Y through Z`: the pieces on Z block no attack.
    AttacksThrough(Box<[Set; 3]>),
    /// `X attacked_by Y through Z`.
    AttackedThrough(Box<[Set; 3]>),
    /// `castling_rights`: the rooks that have them.
    CastlingRights,
    /// `passed`.
    Passed,
    /// `isolated`.
    Isolated,
    /// `doubled`.
    Doubled,
    /// `pinned`.
    Pinned,
    /// `ray`, with two or more sets.
    Ray(Vec<Set>),
    /// `origin`.
    Origin(Square),
    /// The square bound by an enclosing [`Condition::Any`], as a De Bruijn index: 0 is the innermost binding.
    Variable(usize),
    /// `from_square`: the source square of the move played. It is empty at the last moment.
    FromSquare,
    /// `to_square`: the destination of the move played, as in [`MoveFact::To`]. It is empty at the last moment.
    ToSquare,
    /// `after(SET)`: the squares of the set at the next moment, if there is one.
    After(Box<Set>),
    /// `before(SET)`: the squares of the set at the previous moment, if there is one. `moved` is `before(to_square)`.
    Before(Box<Set>),
    /// `between`: the squares strictly between a square of each set, on a rank, file or diagonal.
    Between(Box<[Set; 2]>),
    /// `worth_more`: the pieces whose value is above that of some piece in the set. The king has the highest value.
    WorthMore(Box<Set>),
    /// `worth_less`: the pieces whose value is below that of some piece in the set.
    WorthLess(Box<Set>),
    /// The pieces of both sides that have this safety.
    Safety(Safety),
}

/// A relation between a piece, its attackers and its defenders. Pins are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safety {
    /// `defended`: its own side attacks its square, directly or through an enemy slider that attacks along that line.
    Defended,
    /// `hanging`: it is attacked, is not defended, and is not a king.
    Hanging,
    /// `en_prise`: it is hanging, or has an attacker of lower value and is not a king.
    EnPrise,
}

/// A numeric expression that is evaluated at a moment. Its value may be missing.
#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    /// A literal, in hundredths, so that `0.29` is exactly 29 and evaluations compare without rounding.
    Hundredths(f64),
    /// `+`; `A - B` is represented as the sum of A and the negation of B.
    Sum(Vec<Number>),
    /// `*`.
    Product(Box<[Number; 2]>),
    /// `/`. It is missing if the divisor is 0.
    Quotient(Box<[Number; 2]>),
    /// `-N`.
    Negate(Box<Number>),
    /// `abs`.
    Abs(Box<Number>),
    /// `count`.
    Count(Set),
    /// `points`.
    Points(Set),
    /// `distance`.
    Distance(Box<Board>),
    /// A per-moment value.
    Measure(Measure),
    /// A numeric header.
    Header(NumberHeader),
    /// A per-game value that has no stored column.
    Game(GameNumber),
    /// An aggregate over the whole game.
    Aggregate(Box<Aggregate>),
}

/// A built-in per-moment value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// `ply`.
    Ply,
    /// `move_number`.
    MoveNumber,
    /// `balance`.
    Balance,
    /// `legal_moves`.
    LegalMoves,
    /// `halfmove_clock`.
    HalfmoveClock,
    /// `repetitions`.
    Repetitions,
    /// `mover_rating`.
    MoverRating,
    /// `eval`.
    Eval,
    /// `mate_in`.
    MateIn,
    /// `loss`.
    Loss,
    /// `white_clock`, `black_clock`.
    ClockOf(Color),
    /// `clock`.
    Clock,
    /// `spent`.
    Spent,
    /// `depth`.
    Depth,
    /// `win_percent`.
    WinPercent,
    /// `accuracy`.
    Accuracy,
    /// 1 if the move played is the stored engine move, and 0 if it is another. `best_move` compares it with 1.
    BestMove,
    /// `wdl`.
    Wdl,
    /// `dtz`.
    Dtz,
    /// A value from the side of the chosen player.
    Player(PlayerMeasure),
}

/// A built-in per-game value that is computed during a search.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GameNumber {
    /// `game`.
    Id,
    /// `month`.
    Month,
    /// `chess960`.
    Chess960,
    /// `my_rating`.
    MyRating,
    /// `opponent_rating`.
    OpponentRating,
    /// `previous_score`.
    PreviousScore,
    /// `seconds_since_previous_game`.
    SecondsSincePreviousGame,
    /// `streak`.
    Streak,
}

/// A kind of per-ply series, which only some games have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeriesKind {
    /// The remaining time after each move.
    Clocks,
    /// An engine's evaluation after each move.
    Evaluations,
    /// An engine's move in each position.
    BestMoves,
}

/// `times`, `longest`, `sum`, `avg`, `min` or `max`.
#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    /// The aggregate function.
    pub fold: Fold,
    /// Selects the moments that are aggregated.
    pub filter: Condition,
    /// Only moments at which all of these measures are present are aggregated. If a game has no such moment, the value
    /// is missing.
    pub required_measures: Vec<Measure>,
}

/// The function of an [`Aggregate`]. Moments at which the operand is missing are skipped.
#[derive(Clone, Debug, PartialEq)]
pub enum Fold {
    /// The number of selected moments.
    Times,
    /// The length of the longest run of consecutive selected moments.
    Longest,
    /// The sum.
    Sum(Number),
    /// The mean.
    Avg(Number),
    /// The minimum.
    Min(Number),
    /// The maximum.
    Max(Number),
}

/// An expression that `stats --by`, `--sort`, `--show` and `--distinct` evaluate at the moment of a match.
#[derive(Clone, Debug, PartialEq)]
pub enum Key {
    /// A numeric expression, including numeric headers.
    Number(Number),
    /// `bucket(N, WIDTH)`. The width is positive and in hundredths.
    Bucket(Number, f64),
    /// A pseudorandom integer for this seed, which depends only on the row.
    Random(u64),
    /// A boolean expression.
    Condition(Condition),
    /// A non-numeric header.
    Header(crate::HeaderKey),
    /// An annotation, the phase or the opening name.
    Attribute(Attribute),
    /// `square(SET)`: a row for each square.
    Square(Set),
    /// `move`: SAN without the check suffix.
    Move,
    /// `san`: SAN with the check suffix.
    San,
    /// `best_move`: the stored engine move, in SAN without the check suffix.
    BestMove,
    /// `piece`.
    Piece,
    /// `captured`.
    Captured,
    /// `promoted`.
    Promoted,
    /// `from`.
    From,
    /// `to`.
    To,
    /// `origin`: the initial square of the moving piece.
    Origin,
    /// `captured_origin`: the initial square of the captured piece.
    CapturedOrigin,
    /// `line`: the moves so far.
    Line,
    /// `start_ply`: the moment at which the match starts.
    StartPly,
    /// `material`.
    Material,
    /// `pieces`: the material without pawns.
    Pieces,
    /// `pawns`: the pawn placement.
    Pawns,
    /// `fen`, without the move counters.
    Fen,
    /// `game`.
    Game,
}
