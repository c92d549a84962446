//! Seeded grammar-based query generator. It covers every construct, and samples literals from the games so that queries
//! often match.

use aixq_grammar::{NumberHeader, TextHeader, get_named_patterns};
use fastrand::Rng;
use shakmaty::fen::Fen;
use shakmaty::san::SanPlus;
use shakmaty::{Board, ByRole, Color, EnPassantMode, Position, Role, Square};

use crate::reference::Replay;

/// Returns the productions of the nonterminal `name`, separated by `|`. `<name>` is another nonterminal or a literal
/// sampled from a game. Productions after `||` are non-recursive, and are the only ones used at the depth limit.
fn get_productions(name: &str) -> Option<&'static str> {
    Some(match name {
        "query" => {
            "<cond>|<cond>|<pattern>|<pattern>|flipcolor(<cond>)|\
             let one = <cond>; let two = (<pattern>); two then one||<leaf>|<named>|<named> and <leaf>|<derived>|<annotation>|<json>|<header>"
        }
        "pattern" => {
            "<step> next <step>|<step> then <step>|<step> <gap> <step> <gap> <step>|(<pattern>) or (<pattern>)|\
             (<pattern>) <gap> (<pattern>)|(<pattern>) and <game_cond>|flipcolor(<pattern>)|mirror(<pattern>)|\
             <cond> for <small_int> and <header>||<leaf> for <small_int>|<leaf> <gap> <leaf>"
        }
        // The constructs that positional posting lists can decide.
        "structure_query" => "<structure_pattern>|flipcolor(<structure_pattern>)|<structure>|flipcolor(<structure>)",
        "structure_pattern" => {
            "(<structure_pattern>) <gap> (<structure_pattern>)|(<structure_pattern>) or (<structure_pattern>)|\
             (<structure_pattern>) and <header>||(<structure>) for <small_int>|(<structure>) <gap> (<structure>)"
        }
        "structure" => {
            "<structure> and <structure>|<structure> and not (<structure>)|(<structure> or <structure>)|\
             before(<structure>)|after(<structure>)|earlier(<structure>)|later(<structure>)|mirror(<structure>)|\
             ever(<structure_pattern>)|never(<structure>)||<position>|<state>|<side> plays <san>|<side> plays O-O|\
             board \"<sparse>\"|<piece> on <region>|not <piece> on <square>|<square> on empty|move from <piece> to <square>|\
             count(<piece>) <op> <small_int>|count(<piece>) <op> count(<piece>)|count(<letter> on <region>) <op> 1|\
             count(<pawn> on <file>-<file>1-8) <op> <small_int>|<pawn> on <feature> on <file>1-8|<pawn> on <feature>|\
             <letter> on <square> attacked_by <leaper>|<leaper> attacks <square>|ply <op> <large_int>|\
             move_number <op> <medium_int>|count(<pawn> on passed) <op> <small_int>|<pawn> on passed attacked_by <letter>"
        }
        // With a player, these replace some of the expansions of the nonterminals without the prefix.
        "player_query" => {
            "<query>|<player_leaf>|<player_leaf> and <leaf>|flipcolor(<player_leaf> and <leaf>)|<game_cond>"
        }
        "player_leaf" => {
            "my_move|opponent_move|<player_measure> <op> <medium_int>|my_eval <op> <pawns>|my_balance <op> -<small_int>|\
             my_rating <op> <rating>|opponent_rating <op> my_rating|outcome <eq_op> \"<outcome>\"|has(outcome)|\
             previous_outcome <eq_op> \"<outcome>\"|previous_score <op> 0.5|streak <op> 1|streak <op> -1|\
             seconds_since_previous_game <op> <small_int>000000|color <eq_op> \"<side>\"|\
             opponent <text_op> \"<player>\"|has(previous_outcome)|loss <op> <pawns>|accuracy <op> <percent>|\
             always(<player_measure> <op> <medium_int>)|always(mover_rating <op> <rating>)|before(loss <op> <pawns>)|\
             never(loss > 1 next <move>)|<owner> underpromotion|<owner> time_trouble|<owner> blunder"
        }
        "player_measure" => "my_clock|opponent_clock|my_eval|my_balance|loss|clock|spent|mover_rating|streak",
        "player_named" => "<owner> <one_sided>",
        "one_sided" => "blunder|exchange_sacrifice|bishop_pair|rook_on_seventh|greek_gift|double_check",
        "owner" => "my|opponent",
        "outcome" => "win|draw|loss",
        "tablebase_query" => {
            "<probe>|<probe> and <leaf>|<probe> <gap> <probe>|flipcolor(<probe> and <state>)|not (<probe>)|\
             <probe> for <small_int>|before(<probe>) and capture|never(<probe>)|always(<probe>)|\
             times(<probe>) <op> <small_int>|<fold>(dtz) <op> 1"
        }
        "probe" => {
            "wdl <op> 0|wdl = 1|wdl = -1|dtz <op> 1|dtz <op> -2|abs(dtz) <op> 2|wdl * balance <op> 5|has(wdl)|has(dtz)"
        }
        "pawn" => "P|p|[Pp]",
        "leaper" => "P|p|N|n|K|k",
        "step" => "<cond>|<cond> for <small_int>||<leaf>|<move>|true",
        "gap" => {
            "then without (<cond>)|then within <small_int> without (<cond>)||\
             next|then|then within <small_int>|then without capture"
        }
        "cond" => {
            "<cond> and <cond>|(<cond> or <cond>)|not (<cond>)|not <leaf>|after(<cond>)|before(<cond>)|later(<cond>)|\
             earlier(<cond>)|flipcolor(<cond>)|mirror(<cond>)|<game_cond>|<set>|<numeric_cond>|<numeric_cond>|\
             move from (<set>) to (<set>)|move captures (<set>)|legal move from (<set>) captures (<set>)|\
             <quantified>||<leaf>|<leaf>|<leaf>|<leaf>"
        }
        "quantified" => {
            "any(x in <piece>, <quantifier_body>)|all(x in <piece> on <region>, <quantifier_body>)|\
             any(x in <piece>, any(y in <piece>, x attacks y and <quantifier_body>))|\
             any(x in <piece>, <quantifier_body> and <leaf>)"
        }
        "quantifier_body" => {
            "x attacks <basic_set>|x attacked_by <basic_set>|move from x|after(move captures x)|before(x on empty)|\
             later(move to x)|count(<basic_set> attacked_by x) >= <small_int>|ray(x, <basic_set>)|legal move from x|\
             x on <tactical_set>|to_square on after(<basic_set> attacked_by x)|<piece> on before(worth_more(x))|\
             ever(move from x next move to x)|times(x on <piece>) > <medium_int>"
        }
        "game_cond" => {
            "ever(<pattern>)|ever(<cond>)|never(<cond>)|never(<pattern>)|always(<cond>)|times(<cond>) <op> <small_int>|\
             longest(<cond>) <op> <small_int>|<fold>(<number>, <cond>) <op> <medium_int>||<header>|\
             <fold>(<measure>) <op> <medium_int>|longest(<move>) <op> <small_int>|\
             always(<clock> > <medium_int>)|never(loss >= <small_int>)"
        }
        "fold" => "sum|avg|min|max",
        "numeric_cond" => "<number> <op> <number>|<number> <op> <small_int>|has(<number>)||<comparison>",
        "number" => {
            "<number> + <number>|<number> - <small_int>|abs(<number>)|-(<number>)|count(<set>)|times(<cond>)|\
             <fold>(<measure>)||<measure>|<measure>|<measure>|count(<basic_set>)|<number_header>"
        }
        "comparison" => {
            "count(<basic_set>) <op> <small_int>|count(<piece>) <op> count(<piece>)|balance <op> -<small_int>|\
             abs(balance) in <small_int>..<medium_int>|ply <op> <large_int>|move_number <op> <medium_int>|\
             move_number in (<small_int>, <medium_int>)|eval <op> <pawns>|\
             loss <op> <pawns>|mate_in <op> <small_int>|<clock> <op> <large_int>|spent <op> <small_int>|\
             legal_moves <op> <medium_int>|halfmove_clock <op> <medium_int>|repetitions > 1|mover_rating <op> <rating>|\
             distance(\"<placement>\") <= <medium_int>|has(<measure>)|<derived>|<derived>|<derived>|\
             <annotation>|<annotation>|<annotation>"
        }
        "derived" => {
            "win_percent <op> <percent>|accuracy <op> <percent>|avg(accuracy, white_to_move) <op> <percent>|\
             <measure> * <measure> <op> <large_int>|ply / count(<piece>) <op> <small_int>|\
             <number_header> / <number_header> <op> <pawns>|points(<basic_set>) <op> <medium_int>|\
             points(<set>) <op> <small_int>|game <op> <medium_int>|month <op> <small_int>|chess960 <op> 518|\
             phase <eq_op> \"<phase>\"|opening_name ~ \"<opening_word>\""
        }
        "percent" => "<small_int>0.5|<small_int><small_int>.5|95.5",
        "phase" => "opening|middlegame|endgame",
        "opening_word" => "pawn|defense|open*",
        "annotation" => {
            "has(comment)|comment ~ \"elan\"|comment ~ \"to line\"|comment <eq_op> \"strong\"|has(nag)|\
             nag <op> 1<small_int>|nag in <medium_int>..1<small_int>0|nag in (1, 2, 19)|plays <san>!|has(variation)|\
             truncated|depth <op> <medium_int>|never(depth > 90)|best_move|has(best_move)|always(best_move)"
        }
        "measure" => {
            "ply|move_number|balance|legal_moves|halfmove_clock|repetitions|eval|mate_in|loss|<clock>|spent|\
             mover_rating"
        }
        "clock" => "clock|white_clock|black_clock",
        "set" => {
            "[<set>, <set>]|(<set>) on (<set>)|(<set>) except (<set>)|(<set>) attacks (<set>)|\
             (<set>) attacked_by (<set>)|ray(<set>, <set>)|\
             (<set>) attacks (<set>) through (<set>)|(<set>) attacked_by (<set>) through (<set>)|\
             ray([QRBqrb], <basic_set>, <basic_set>)|after(<set>)|before(<set>)|between(<set>, <set>)|\
             worth_more(<set>)|worth_less(<set>)||\
             <basic_set>|<basic_set>|<tactical_set>|<basic_set> on <tactical_set>|\
             <feature>|<piece> on <feature>|origin(<square>)"
        }
        "feature" => "passed|isolated|doubled|pinned|castling_rights",
        "tactical_set" => {
            "defended|hanging|en_prise|<move_square>|after(<basic_set>)|before(<basic_set>)|after(after(<move_square>))|\
             between(<move_square>, <basic_set>)|worth_more(<move_square>)|worth_less(<move_square>)"
        }
        "move_square" => "from_square|to_square|moved|before(from_square)",
        "basic_set" => "<piece>|<piece>|<piece> on <region>|<region>|white|black|empty|[<letter><letter>]",
        "piece" => "<letter>|<letter>|<letter>|[<letter>, <letter>]",
        "letter" => "K|Q|R|B|N|P|k|q|r|b|n|p",
        "region" => {
            "<square>|<file>-<file><rank>|<file><rank>-<rank>|<file>-<file><rank>-<rank>|[<square>, <square>]|light|\
             dark"
        }
        "square" => "<file><rank>",
        "file" => "a|b|c|d|e|f|g|h",
        "rank" => "1|2|3|4|5|6|7|8",
        "leaf" => {
            "<move>|<move>|<position>|<position>|<state>|<comparison>|<comparison>|<header>|<piece> on <region>|\
             <move_square> on <tactical_set>|<piece> on <tactical_set> on <region>|move to (<tactical_set>)|\
             position in few|position in many|legal <legal>|route <route>|origin(<square>) on <region>"
        }
        "move" => "<legal>|<legal>|<side> plays <san>|move",
        "legal" => {
            "plays <san>|move from <piece>|move to <region>|move from <piece> to <region> captures <piece>|\
             move captures <piece>|move promotes [<letter>N]|capture|castle|en_passant|promotion|gives_check|\
             gives_mate|plays O-O|<side> plays O-O-O"
        }
        "position" => {
            "fen \"<fen>\"|line \"<line>\"|board \"<sparse>\"|pawns \"<placement>\"|material <material>|\
             imbalance <imbalance>"
        }
        "state" => "white_to_move|black_to_move|check|check|mate|stalemate|start|end|true",
        "header" => {
            "<text>|<text>|<number_header> <op> <medium_int>|<rating_expr> <op> <rating>|year <op> <year>|\
             has(<number_header>)|player <text_op> \"<player>\"|result <eq_op> \"<result>\"|speed <eq_op> \"<speed>\"|\
             speed in (\"<speed>\", \"<speed>\")|date <op> \"<date>\"|date in \"<date>\"..\"2020\"|\
             utc_timestamp <op> \"<time>\"|tag(\"annotator\") <text_op> \"reti\"|eco in \"B20\"..\"d<small_int>\"|\
             has(<optional_header>)"
        }
        "optional_header" => "date|speed|utc_timestamp|player|white_title|tag(\"Board\")",
        "rating_expr" => "white_rating|black_rating|average_rating|white_rating + 200",
        "player" => "tal|M* TAL|Reti, Richard|*er e*|kelly|алехин|r*t*",
        "result" => "1-0|0-1|1/2-1/2|*",
        "speed" => "ultrabullet|bullet|blitz|rapid|classical|correspondence",
        "date" => "<year>|<year>-0<small_int>|<year>-01-01|<year>-12-31|<year>-0<small_int>-1<small_int>",
        "time" => "202<small_int>|2022-0<small_int>|2023-05-1<small_int> 1<small_int>:30",
        "year" => "199<small_int>|201<small_int>|202<small_int>|202<small_int>",
        "json" => {
            concat!(
                r#"{"sub-fen": ["<sparse>", "<sparse>"], "stm": "<side>"}|{"<side>-move": "<san>"}|"#,
                r#"{"sequence": [{"moved": "<letter>N"}, {"streak": [{"captured": ""}, {"captured": "<letter>P"}]}]}"#
            )
        }
        "side" => "white|black",
        "op" => "=|!=|<|<=|>|>=",
        "eq_op" => "=|!=",
        "text_op" => "=|!=|~|~",
        "small_int" => "1|2|2|3|4|6",
        "medium_int" => "<small_int>|0|1<small_int>|2<small_int>",
        "large_int" => "<medium_int>|63|64|65|128|2<small_int>0|256|300",
        "rating" => "1<small_int>00|2<small_int>50",
        "pawns" => "0|0.29|-1.5|<small_int>|-<small_int>.07|100|99.99",
        _ => return None,
    })
}

fn select_round_robin<T: Copy>(counter: &mut usize, items: &[T]) -> T {
    *counter += 1;
    items[*counter % items.len()]
}

pub struct RandomQueries<'a> {
    rng: Rng,
    games: &'a [Replay],
    /// Round-robin counter over `TextHeader::ALL`, so that every header is used.
    text_header_count: usize,
    /// Round-robin counter over `NumberHeader::ALL`.
    number_header_count: usize,
    /// Whether to generate the terms that require a player.
    has_player: bool,
}

impl Iterator for RandomQueries<'_> {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        let depth = self.rng.usize(1..5);
        Some(self.expand_rule("query", depth))
    }
}

impl<'a> RandomQueries<'a> {
    pub fn new(seed: u64, games: &'a [Replay]) -> RandomQueries<'a> {
        RandomQueries {
            rng: Rng::with_seed(seed),
            games,
            text_header_count: 0,
            number_header_count: 0,
            has_player: false,
        }
    }

    /// Yields queries for a search with a player.
    pub fn iter_player_queries(mut self) -> impl Iterator<Item = String> {
        self.has_player = true;
        (2..5).cycle().map(move |depth| self.expand_rule("player_query", depth))
    }

    pub fn expand_rule(&mut self, name: &str, depth: usize) -> String {
        if self.has_player && matches!(name, "leaf" | "measure" | "named") && self.rng.u32(..3) == 0 {
            return self.expand_rule(&format!("player_{name}"), depth);
        }
        let Some(rule) = get_productions(name) else { return self.sample_literal(name) };
        let productions = if depth == 0 { rule.rsplit("||").next().unwrap() } else { rule };
        let productions: Vec<_> = productions.split('|').filter(|production| !production.is_empty()).collect();
        let mut fragments = self.rng.choice(productions).unwrap().split('<');
        let mut text = fragments.next().unwrap().to_owned();
        for fragment in fragments {
            text += &match fragment.split_once('>').filter(|_| fragment.starts_with(char::is_alphabetic)) {
                Some((name, rest)) => self.expand_rule(name, depth.saturating_sub(1)) + rest,
                None => format!("<{fragment}"),
            };
        }
        text
    }

    /// Samples a game and a ply at which a move is played.
    fn sample_moment(&mut self) -> (&'a Replay, usize) {
        let game = self.rng.choice(self.games).unwrap();
        let ply_limit = if self.rng.u32(..4) == 0 { game.moves.len().min(5) } else { game.moves.len() };
        if ply_limit == 0 { self.sample_moment() } else { (game, self.rng.usize(..ply_limit)) }
    }

    fn sample_literal(&mut self, name: &str) -> String {
        let (game, ply) = self.sample_moment();
        let position = &game.positions[ply];
        let board = game.positions[ply].board();
        let format_san = |ply: usize| SanPlus::from_move(game.positions[ply].clone(), game.moves[ply]).to_string();
        match name {
            "san" => format_san(ply).trim_end_matches(|c| c == '+' && self.rng.bool()).to_owned(),
            "line" if game.game.start.is_none() => {
                (0..ply.min(self.rng.usize(..12))).map(|ply| format_san(ply) + " ").collect()
            }
            "line" => "1. e4".to_owned(),
            "fen" => {
                let fen = Fen::from_position(position, EnPassantMode::Always).to_string();
                fen.split(' ').take(self.rng.usize(1..7)).collect::<Vec<_>>().join(" ")
            }
            "placement" => board.to_string(),
            "sparse" => self
                .rng
                .choose_multiple(board.iter(), self.rng.clone().usize(1..6))
                .into_iter()
                .collect::<Board>()
                .to_string(),
            "material" => self.sample_material(board, |own, _| own),
            "imbalance" => self.sample_material(board, u8::saturating_sub),
            "route" => self.sample_route(game, ply),
            "text" => self.sample_text_predicate(game),
            "number_header" => select_round_robin(&mut self.number_header_count, &NumberHeader::ALL).name().to_owned(),
            "named" => self.rng.choice(get_named_patterns()).unwrap().name.to_owned(),
            _ => panic!("undefined nonterminal `{name}`"),
        }
    }

    fn sample_material(&mut self, board: &Board, get_effective_count: fn(u8, u8) -> u8) -> String {
        let mut format_side = |own: ByRole<u8>, opponent: ByRole<u8>| {
            let mut letters = String::new();
            for &role in &Role::ALL[..5] {
                let letter = role.upper_char().to_string();
                let count = get_effective_count(*own.get(role), *opponent.get(role));
                letters += &match self.rng.u32(..8) {
                    0 | 1 => letter + "*",
                    2 => letter.repeat(usize::from(count) + 1) + "?",
                    3 if count > 0 => letter + "+",
                    _ => letter.repeat(count.into()),
                };
            }
            letters
        };
        let [white, black] = Color::ALL.map(|color| board.material_side(color));
        format!("{}v{}", format_side(white, black), format_side(black, white))
    }

    /// Formats the last 2 to 4 squares of the piece that moves at `ply`. If the game has castling, it often uses the
    /// castled rook instead.
    fn sample_route(&mut self, game: &Replay, ply: usize) -> String {
        let castling_ply = game.moves.iter().position(|chess_move| chess_move.is_castle()).filter(|_| self.rng.bool());
        let find_next_rook_move = |castling_ply: usize| {
            let (_, rook) = game.get_displacements(game.moves[castling_ply], castling_ply)[1];
            (castling_ply + 1..game.moves.len()).find(|&move_ply| game.moves[move_ply].from() == Some(rook))
        };
        let ply = castling_ply.and_then(find_next_rook_move).unwrap_or(ply);
        let (from, to) = game.get_displacements(game.moves[ply], ply)[0];
        let earlier_moves =
            std::iter::successors(Some((ply, from)), |&(move_ply, from)| game.find_last_arrival(from, move_ply));
        let mut squares: Vec<Square> =
            [to].into_iter().chain(earlier_moves.map(|(_, from)| from)).take(self.rng.usize(2..5)).collect();
        squares.reverse();
        let piece = game.positions[ply].board().piece_at(from).unwrap().char();
        squares.iter().fold(piece.to_string(), |text, square| format!("{text} {square}"))
    }

    fn sample_text_predicate(&mut self, game: &Replay) -> String {
        let header = select_round_robin(&mut self.text_header_count, &TextHeader::ALL);
        let value = game.game.headers.get(header).unwrap_or("nobody").to_uppercase();
        let name = header.name();
        // A whole name also matches its abbreviations.
        let word = if header == TextHeader::White { &value } else { value.split(' ').next().unwrap() };
        match self.rng.u32(..4) {
            0 => format!("{name} = {value:?}"),
            1 => format!("{name} != {value:?}"),
            2 => format!("{name} in (\"GM\", {value:?})"),
            _ => format!("{name} ~ {word:?}"),
        }
    }
}
