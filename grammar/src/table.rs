//! The table of terms and keys: the name, type, range, flip rule, inputs, cost and help of each built-in word.
//!
//! The parser, the satisfiability check, `flipcolor`, the planner, completion and help all read it. The rows of an enum
//! expand to a `match` without a wildcard, so a variant that lacks a row does not compile.

use std::ops::RangeInclusive;

use shakmaty::{Bitboard, Color};

use crate::notation::PROMOTIONS;
use crate::player_terms::match_for_player;
use crate::properties::Flip::{Becomes, Complemented, Negated, Unchanged};
use crate::properties::{
    Category, Domain, GameNumberProperties, HeaderProperties, Input, MeasureProperties, TermInfo, ValueType,
};
use crate::{
    Attribute, AttributePredicate, Condition, GameNumber, HeaderKey, Key, Measure, MoveFact, NumberHeader,
    PlayerAttribute, PlayerMeasure, SeriesKind, Set, TextHeader,
};

const INFINITY: f64 = f64::INFINITY;
const EVALUATIONS: Input = Input::Series(SeriesKind::Evaluations);
const CLOCKS: Input = Input::Series(SeriesKind::Clocks);

const fn integers(range: RangeInclusive<f64>) -> Domain {
    Domain { range, is_integer: true }
}

const fn decimals(range: RangeInclusive<f64>) -> Domain {
    Domain { range, is_integer: false }
}

/// Expands the table to the list of its rows, a lookup by name for each section, and the accessors of the enums.
macro_rules! define_table {
    (
        $(constants $lookup:ident -> $output:ty, $category:ident { $($name:literal => $value:expr, $help:literal;)* })*
        measures {$(
            $measure_name:literal => $measure:ident $(($side:path))? { $($measure_field:tt)* }, $measure_help:literal;
        )*}
        number_headers {$($number_name:literal => $number:ident { $($number_field:tt)* }, $number_help:literal;)*}
        game_numbers {$($game_name:literal => $game:ident { $($game_field:tt)* }, $game_help:literal;)*}
        text_headers {$($text_name:literal => $text:ident, flip: $text_flip:ident, $text_help:literal;)*}
        keys {$($key_name:literal => $key:ident, $key_type:ident, $key_help:literal;)*}
        syntax {$($syntax_category:ident $syntax_name:literal $arguments:literal, $syntax_help:literal;)*}
    ) => {
        /// All rows of the table.
        pub const TERMS: &[TermInfo] = &[
            $($(TermInfo { name: $name, arguments: "", category: Category::$category, help: $help },)*)*
            $(TermInfo { name: $measure_name, arguments: "", category: Category::Number, help: $measure_help },)*
            $(TermInfo { name: $game_name, arguments: "", category: Category::Number, help: $game_help },)*
            $(TermInfo { name: $number_name, arguments: "", category: Category::Header, help: $number_help },)*
            $(TermInfo { name: $text_name, arguments: "", category: Category::Header, help: $text_help },)*
            $(TermInfo { name: $key_name, arguments: "", category: Category::Key, help: $key_help },)*
            $(TermInfo {
                name: $syntax_name, arguments: $arguments, category: Category::$syntax_category, help: $syntax_help,
            },)*
        ];

        $(pub(crate) fn $lookup(word: &str) -> Option<$output> {
            match word { $($name => Some($value),)* _ => None }
        })*

        pub(crate) fn lookup_measure(word: &str) -> Option<Measure> {
            match word { $($measure_name => Some(Measure::$measure $(($side))?),)* _ => None }
        }

        pub(crate) fn lookup_game_number(word: &str) -> Option<GameNumber> {
            match word { $($game_name => Some(GameNumber::$game),)* _ => None }
        }

        pub(crate) fn lookup_key(word: &str) -> Option<Key> {
            match word { $($key_name => Some(Key::$key),)* _ => None }
        }

        impl Measure {
            /// Returns the measure's row of the table.
            pub const fn get_properties(self) -> MeasureProperties {
                match self { $(Measure::$measure $(($side))? => MeasureProperties { $($measure_field)* },)* }
            }
        }

        impl GameNumber {
            /// Returns the number's row of the table.
            pub const fn get_properties(self) -> GameNumberProperties {
                match self { $(GameNumber::$game => GameNumberProperties { $($game_field)* },)* }
            }
        }

        impl NumberHeader {
            /// All variants, in discriminant order.
            pub const ALL: [NumberHeader; [$($number_name),*].len()] = [$(NumberHeader::$number),*];

            /// The name of the header in a query.
            pub const fn name(self) -> &'static str {
                match self { $(NumberHeader::$number => $number_name,)* }
            }

            /// Returns the header's row of the table.
            pub const fn get_properties(self) -> HeaderProperties {
                match self { $(NumberHeader::$number => HeaderProperties { $($number_field)* },)* }
            }
        }

        impl TextHeader {
            /// All variants, in discriminant order.
            pub const ALL: [TextHeader; [$($text_name),*].len()] = [$(TextHeader::$text),*];

            /// The name of the header in a query.
            pub const fn name(self) -> &'static str {
                match self { $(TextHeader::$text => $text_name,)* }
            }

            /// Returns the header that `flipcolor` replaces this one with.
            pub(crate) const fn swap_colors(self) -> TextHeader {
                match self { $(TextHeader::$text => TextHeader::$text_flip,)* }
            }
        }

        // Arrays that are indexed by a discriminant rely on the order of the rows.
        const _: () = {
            $(assert!(matches!(NumberHeader::ALL[NumberHeader::$number as usize], NumberHeader::$number));)*
            $(assert!(matches!(TextHeader::ALL[TextHeader::$text as usize], TextHeader::$text));)*
        };

        impl Key {
            /// Returns the type of the key's values.
            pub fn get_value_type(&self) -> ValueType {
                match self {
                    $(Key::$key => ValueType::$key_type,)*
                    Key::Number(number) if number.is_integer() => ValueType::Integer,
                    Key::Bucket(_, width) if width % 100.0 == 0.0 => ValueType::Integer,
                    Key::Number(_) | Key::Bucket(..) => ValueType::Decimal,
                    Key::Random(_) => ValueType::Integer,
                    Key::Condition(_) => ValueType::Bool,
                    Key::Header(_) | Key::Attribute(_) => ValueType::Text,
                    Key::Square(_) => ValueType::Square,
                }
            }
        }
    };
}

define_table! {
    constants lookup_condition -> Condition, Condition {
        "true" => Condition::Constant(true), "Any moment";
        "white_to_move" => Condition::Turn(Color::White), "White is to move";
        "black_to_move" => Condition::Turn(Color::Black), "Black is to move";
        "my_move" => match_for_player(Condition::Turn), "The chosen player is to move";
        "opponent_move" => match_for_player(|side| Condition::Turn(!side)), "The chosen player's opponent is to move";
        "check" => Condition::Check, "The side to move is in check";
        "mate" => Condition::Mate, "The side to move is checkmated";
        "stalemate" => Condition::Stalemate, "The side to move is stalemated";
        "start" => Condition::Start, "The first moment of the game";
        "end" => Condition::End, "The last moment of the game, which has no move";
        "truncated" => Condition::Attribute(AttributePredicate::Truncated),
            "The game goes on with a null, illegal or ambiguous move";
    }
    constants lookup_move_fact -> MoveFact, Condition {
        "capture" => MoveFact::Capture(true), "The move captures";
        "castle" => MoveFact::Castle(None), "The move castles";
        "en_passant" => MoveFact::EnPassant, "The move captures en passant";
        "promotion" => MoveFact::Promotes(PROMOTIONS.to_vec()), "The move promotes a pawn";
        "gives_check" => MoveFact::Check, "The move gives check or mate";
        "gives_mate" => MoveFact::Mate, "The move gives mate";
    }
    constants lookup_set -> Set, Set {
        "light" => Set::Squares(Bitboard::LIGHT_SQUARES), "The light squares";
        "dark" => Set::Squares(Bitboard::DARK_SQUARES), "The dark squares";
        "empty" => Set::Empty, "The squares without a piece";
        "passed" => Set::Passed, "The passed pawns";
        "isolated" => Set::Isolated, "The isolated pawns";
        "doubled" => Set::Doubled, "The doubled pawns";
        "pinned" => Set::Pinned, "The pieces that are pinned to their king";
        "defended" => Set::Safety(crate::Safety::Defended), "The pieces that their own side defends";
        "hanging" => Set::Safety(crate::Safety::Hanging), "The pieces that are attacked and not defended";
        "en_prise" => Set::Safety(crate::Safety::EnPrise), "The pieces that hang, or that a cheaper piece attacks";
        "from_square" => Set::FromSquare, "The square that the move leaves";
        "to_square" => Set::ToSquare, "The square that the move reaches";
        "moved" => Set::Before(Box::new(Set::ToSquare)), "The piece that made the previous move";
        "castling_rights" => Set::CastlingRights, "The rooks with which a side still has the right to castle";
    }
    constants lookup_attribute -> Attribute, Attribute {
        "comment" => Attribute::Comment, "The text of the comments after the move";
        "nag" => Attribute::Nag, "Each NAG of the move; !, ?, !!, ??, !? and ?! are 1 to 6";
        "variation" => Attribute::Variation, "In has(), the move has an alternative; as a key, the name of the line";
        "phase" => Attribute::Phase, "\"opening\", \"middlegame\" or \"endgame\", as Lichess divides a game";
        "opening_name" => Attribute::OpeningName, "The name of the game's last named position";
        "color" => Attribute::Player(PlayerAttribute::Color), "The side of the chosen player: \"white\" or \"black\"";
        "opponent" => Attribute::Player(PlayerAttribute::Opponent), "The name of the chosen player's opponent";
        "outcome" => Attribute::Player(PlayerAttribute::Outcome), "\"win\", \"draw\" or \"loss\" for the chosen player";
        "previous_outcome" => Attribute::Player(PlayerAttribute::PreviousOutcome),
            "The outcome of the chosen player's previous game";
    }
    constants lookup_special_header -> HeaderKey, Header {
        "player" => HeaderKey::Player, "The name of either player";
        "result" => HeaderKey::Result, "\"1-0\", \"0-1\", \"1/2-1/2\" or \"*\"";
        "speed" => HeaderKey::Speed, "The class of the time control, such as \"blitz\"";
        "date" => HeaderKey::Date, "The date, as in \"2024-03-15\"";
        "utc_timestamp" => HeaderKey::Timestamp, "The start of the game, as in \"2024-03-15 18:30:00\"";
    }
    measures {
        "ply" => Ply {
            domain: integers(0.0..=INFINITY), flip: Unchanged, inputs: &[], skips_without: None, cost: 40
        }, "The number of plies played so far";
        "move_number" => MoveNumber {
            domain: integers(1.0..=INFINITY), flip: Unchanged, inputs: &[], skips_without: None, cost: 40
        }, "The number of the next move";
        "balance" => Balance {
            domain: integers(-INFINITY..=INFINITY), flip: Negated, inputs: &[], skips_without: None, cost: 20
        }, "White's material minus Black's, at 1, 3, 3, 5 and 9";
        "legal_moves" => LegalMoves {
            domain: integers(0.0..=INFINITY), flip: Unchanged, inputs: &[], skips_without: None, cost: 8000
        }, "The number of legal moves";
        "halfmove_clock" => HalfmoveClock {
            domain: integers(0.0..=INFINITY), flip: Unchanged, inputs: &[], skips_without: None, cost: 40
        }, "The number of plies since a capture or a pawn move";
        "repetitions" => Repetitions {
            domain: integers(1.0..=INFINITY), flip: Unchanged, inputs: &[], skips_without: None, cost: 400
        }, "How often the position has occurred, including now";
        "mover_rating" => MoverRating {
            domain: integers(-INFINITY..=INFINITY), flip: Unchanged,
            inputs: &[Input::Header(NumberHeader::WhiteRating), Input::Header(NumberHeader::BlackRating)],
            skips_without: None, cost: 40
        }, "The rating of the side to move";
        "eval" => Eval {
            domain: decimals(-100.0..=100.0), flip: Negated, inputs: &[EVALUATIONS],
            skips_without: Some(Measure::Eval), cost: 40
        }, "The recorded evaluation in pawns, for White; a mate is 100";
        "mate_in" => MateIn {
            domain: integers(-INFINITY..=INFINITY), flip: Negated, inputs: &[EVALUATIONS],
            skips_without: Some(Measure::Eval), cost: 40
        }, "The moves to the recorded mate; positive if White mates";
        "loss" => Loss {
            domain: decimals(-20.0..=20.0), flip: Unchanged, inputs: &[EVALUATIONS, Input::Move],
            skips_without: Some(Measure::Loss), cost: 40
        }, "The evaluation that the move loses, in pawns";
        "depth" => Depth {
            domain: integers(0.0..=INFINITY), flip: Unchanged, inputs: &[EVALUATIONS],
            skips_without: Some(Measure::Depth), cost: 100
        }, "The search depth of eval";
        "win_percent" => WinPercent {
            domain: decimals(0.0..=100.0), flip: Complemented, inputs: &[EVALUATIONS],
            skips_without: Some(Measure::Eval), cost: 150
        }, "White's winning chance from eval, from 0 to 100";
        "accuracy" => Accuracy {
            domain: decimals(0.0..=100.0), flip: Unchanged, inputs: &[EVALUATIONS, Input::Move],
            skips_without: Some(Measure::Accuracy), cost: 600
        }, "The accuracy of the move, from 0 to 100";
        "best_move" => BestMove {
            domain: integers(0.0..=1.0), flip: Unchanged, inputs: &[Input::Series(SeriesKind::BestMoves), Input::Move],
            skips_without: Some(Measure::BestMove), cost: 100
        }, "A condition: the move played is the stored engine move";
        "white_clock" => ClockOf(Color::White) {
            domain: decimals(0.0..=INFINITY), flip: Becomes(Measure::ClockOf(Color::Black)), inputs: &[CLOCKS],
            skips_without: Some(Measure::ClockOf(Color::White)), cost: 40
        }, "White's remaining seconds";
        "black_clock" => ClockOf(Color::Black) {
            domain: decimals(0.0..=INFINITY), flip: Becomes(Measure::ClockOf(Color::White)), inputs: &[CLOCKS],
            skips_without: Some(Measure::ClockOf(Color::Black)), cost: 40
        }, "Black's remaining seconds";
        "clock" => Clock {
            domain: decimals(0.0..=INFINITY), flip: Unchanged, inputs: &[CLOCKS],
            skips_without: Some(Measure::Clock), cost: 40
        }, "The remaining seconds of the side to move";
        "spent" => Spent {
            domain: decimals(0.0..=INFINITY), flip: Unchanged,
            inputs: &[
                CLOCKS, Input::Move, Input::Header(NumberHeader::TimeInitial), Input::Header(NumberHeader::TimeIncrement),
            ],
            skips_without: Some(Measure::Spent), cost: 40
        }, "The seconds spent on the move";
        "wdl" => Wdl {
            domain: integers(-1.0..=1.0), flip: Negated, inputs: &[], skips_without: Some(Measure::Wdl), cost: 50_000
        }, "The tablebase result for White: 1, 0 or -1";
        "dtz" => Dtz {
            domain: integers(-INFINITY..=INFINITY), flip: Negated, inputs: &[], skips_without: Some(Measure::Dtz),
            cost: 200_000
        }, "The tablebase's plies to a capture, pawn move or mate, with the sign of wdl";
        "my_clock" => Player(PlayerMeasure::MyClock) {
            domain: decimals(0.0..=INFINITY), flip: Unchanged, inputs: &[CLOCKS],
            skips_without: Some(Measure::Player(PlayerMeasure::MyClock)), cost: 40
        }, "The remaining seconds of the chosen player";
        "opponent_clock" => Player(PlayerMeasure::OpponentClock) {
            domain: decimals(0.0..=INFINITY), flip: Unchanged, inputs: &[CLOCKS],
            skips_without: Some(Measure::Player(PlayerMeasure::OpponentClock)), cost: 40
        }, "The remaining seconds of the chosen player's opponent";
        "my_eval" => Player(PlayerMeasure::MyEval) {
            domain: decimals(-100.0..=100.0), flip: Unchanged, inputs: &[EVALUATIONS],
            skips_without: Some(Measure::Eval), cost: 40
        }, "The recorded evaluation in pawns, for the chosen player";
        "my_balance" => Player(PlayerMeasure::MyBalance) {
            domain: integers(-INFINITY..=INFINITY), flip: Unchanged, inputs: &[], skips_without: None, cost: 20
        }, "The chosen player's material minus the opponent's";
    }
    number_headers {
        "white_rating" => WhiteRating {
            domain: integers(-INFINITY..=INFINITY), flip: Becomes(NumberHeader::BlackRating)
        }, "White's rating";
        "black_rating" => BlackRating {
            domain: integers(-INFINITY..=INFINITY), flip: Becomes(NumberHeader::WhiteRating)
        }, "Black's rating";
        "white_rating_diff" => WhiteRatingDiff {
            domain: integers(-INFINITY..=INFINITY), flip: Becomes(NumberHeader::BlackRatingDiff)
        }, "The change of White's rating";
        "black_rating_diff" => BlackRatingDiff {
            domain: integers(-INFINITY..=INFINITY), flip: Becomes(NumberHeader::WhiteRatingDiff)
        }, "The change of Black's rating";
        "time_initial" => TimeInitial { domain: decimals(-INFINITY..=INFINITY), flip: Unchanged },
            "The initial time on each clock, in seconds";
        "time_increment" => TimeIncrement { domain: decimals(-INFINITY..=INFINITY), flip: Unchanged },
            "The increment, in seconds";
        "ply_count" => PlyCount { domain: integers(0.0..=INFINITY), flip: Unchanged }, "The length of the game";
        "average_rating" => AverageRating { domain: integers(-INFINITY..=INFINITY), flip: Unchanged },
            "The mean of both ratings, rounded down";
        "year" => Year { domain: integers(-INFINITY..=INFINITY), flip: Unchanged }, "The year of the date";
        "hour" => Hour { domain: integers(0.0..=23.0), flip: Unchanged }, "The hour of the start, in UTC";
        "weekday" => Weekday { domain: integers(1.0..=7.0), flip: Unchanged }, "The day in UTC, with Monday as 1";
    }
    game_numbers {
        "game" => Id {
            domain: integers(0.0..=INFINITY), flip: Unchanged, reads_date: false, requires_player: false
        }, "The number of the game";
        "month" => Month {
            domain: integers(1.0..=12.0), flip: Unchanged, reads_date: true, requires_player: false
        }, "The month of the date";
        "chess960" => Chess960 {
            domain: integers(0.0..=959.0), flip: Unchanged, reads_date: false, requires_player: false
        }, "The Chess960 number of the start position; 518 is the standard one";
        "my_rating" => MyRating {
            domain: integers(-INFINITY..=INFINITY), flip: Unchanged, reads_date: false, requires_player: true
        }, "The rating of the chosen player";
        "opponent_rating" => OpponentRating {
            domain: integers(-INFINITY..=INFINITY), flip: Unchanged, reads_date: false, requires_player: true
        }, "The rating of the chosen player's opponent";
        "previous_score" => PreviousScore {
            domain: decimals(0.0..=1.0), flip: Unchanged, reads_date: false, requires_player: true
        }, "The chosen player's points in the previous game: 1, 0.5 or 0";
        "seconds_since_previous_game" => SecondsSincePreviousGame {
            domain: integers(0.0..=INFINITY), flip: Unchanged, reads_date: false, requires_player: true
        }, "The seconds from the start of the chosen player's previous game";
        "streak" => Streak {
            domain: integers(-INFINITY..=INFINITY), flip: Unchanged, reads_date: false, requires_player: true
        }, "The chosen player's consecutive wins before this game; negative for losses";
    }
    text_headers {
        "white" => White, flip: Black, "White's name; as a set, White's pieces";
        "black" => Black, flip: White, "Black's name; as a set, Black's pieces";
        "white_title" => WhiteTitle, flip: BlackTitle, "White's title, such as \"GM\"";
        "black_title" => BlackTitle, flip: WhiteTitle, "Black's title";
        "event" => Event, flip: Event, "The Event tag";
        "site" => Site, flip: Site, "The Site tag";
        "round" => Round, flip: Round, "The Round tag";
        "eco" => Eco, flip: Eco, "The ECO tag";
        "opening" => Opening, flip: Opening, "The Opening tag";
        "termination" => Termination, flip: Termination, "The Termination tag";
        "tournament" => Tournament, flip: Tournament, "The ID of the Lichess tournament";
        "lichess_id" => LichessId, flip: LichessId, "The ID of the Lichess game";
    }
    keys {
        "move" => Move, Text, "The move played, in SAN without a check mark";
        "san" => San, Text, "The move played, in SAN with its check mark";
        "best_move" => BestMove, Text, "The stored engine move, in SAN without a check mark";
        "piece" => Piece, Text, "The piece that moves";
        "captured" => Captured, Text, "The piece that is captured";
        "promoted" => Promoted, Text, "The piece that a pawn promotes to";
        "from" => From, Square, "The square that the move leaves";
        "to" => To, Square, "The square that the move reaches";
        "origin" => Origin, Square, "The square on which the moving piece started the game";
        "captured_origin" => CapturedOrigin, Square, "The square on which the captured piece started the game";
        "line" => Line, Text, "The moves so far, as PGN writes them";
        "start_ply" => StartPly, Integer, "The ply at which the match starts";
        "material" => Material, Text, "The material, as in KRPvKR";
        "pieces" => Pieces, Text, "The material without pawns";
        "pawns" => Pawns, Text, "The placement of the pawns";
        "fen" => Fen, Text, "The position, without its move counters";
        "game" => Game, Integer, "The number of the game";
    }
    // The words with a syntax of their own. The parser builds their nodes.
    syntax {
        Condition "fen" " \"FEN\"", "The position is this one";
        Condition "position" " in NAME", "The position is in this position set";
        Condition "line" " \"MOVES\"", "The position after these moves, in any move order";
        Condition "board" " \"PLACEMENT\"", "The position has at least these pieces";
        Condition "pawns" " \"PLACEMENT\"", "The position has exactly these pawns";
        Condition "material" " KRP*vKR", "Exactly this material; ? is 0 or 1, * any number, + at least 1";
        Condition "imbalance" " RvBP", "The material that remains after equal pieces cancel";
        Condition "plays" " SAN", "The move is this one, with its mark if you write one";
        Condition "move" " from SET to SET", "The move fits each clause; also captures SET and promotes PIECE";
        Condition "legal" " CONDITION", "Such a move could be played";
        Condition "route" " PIECE SQUARES", "The last move of one piece's path over these squares";
        Condition "any" "(x in SET, CONDITION)", "The condition is true for some square of the set";
        Condition "all" "(x in SET, CONDITION)", "The condition is true for every square of the set";
        Condition "has" "(VALUE)", "The number, header or annotation is not missing";
        Condition "after" "(CONDITION)", "True at the next moment; for a set, its squares then";
        Condition "before" "(CONDITION)", "True at the previous moment; for a set, its squares then";
        Condition "later" "(CONDITION)", "True at some later moment";
        Condition "earlier" "(CONDITION)", "True at some earlier moment";
        Condition "ever" "(PATTERN)", "The pattern occurs in the game";
        Condition "never" "(PATTERN)", "The pattern does not occur in the game";
        Condition "always" "(CONDITION)", "True at every moment of the game";
        Condition "my" " NAME", "The named pattern, for the chosen player";
        Condition "opponent" " NAME", "The named pattern, for the chosen player's opponent";
        Condition "flipcolor" "(PATTERN)", "The pattern, or the same with the colors swapped";
        Condition "mirror" "(PATTERN)", "The pattern, or the same on the other wing";
        Set "ray" "(SET, SET, ...)", "The sliders of the first set that meet the others along one line";
        Set "between" "(SET, SET)", "The squares between a square of each set, along one line";
        Set "worth_more" "(SET)", "The pieces that are worth more than some piece of the set";
        Set "worth_less" "(SET)", "The pieces that are worth less than some piece of the set";
        Set "through" " SET", "After attacks or attacked_by: these pieces block no attack";
        Set "origin" "(SQUARE)", "The piece that started the game on the square";
        Number "count" "(SET)", "The number of squares in the set";
        Number "points" "(SET)", "The material on the squares, at 1, 3, 3, 5 and 9";
        Number "distance" "(\"PLACEMENT\")", "The number of squares on which the board differs";
        Number "abs" "(NUMBER)", "The absolute value";
        Number "times" "(CONDITION)", "The number of moments at which the condition is true";
        Number "longest" "(CONDITION)", "The longest run of such moments";
        Number "sum" "(NUMBER[, CONDITION])", "The sum over the game, or over the moments that fit";
        Number "avg" "(NUMBER[, CONDITION])", "The mean over the game";
        Number "min" "(NUMBER[, CONDITION])", "The minimum over the game";
        Number "max" "(NUMBER[, CONDITION])", "The maximum over the game";
        Header "tag" "(\"NAME\")", "Any other PGN tag";
        Key "bucket" "(NUMBER, WIDTH)", "The number, rounded down to a multiple of the width";
        Key "random" "(SEED)", "A pseudorandom integer, to sort rows in a reproducible random order";
        Key "square" "(SET)", "Each square of the set";
    }
}
