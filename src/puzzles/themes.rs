//! Tags a solution with the names of Lichess's puzzle themes.

use std::num::NonZeroUsize;

use shakmaty::{ByColor, Color};

use crate::{
    Index, Options, Query, Result, SegmentOptions,
    game::{Evaluation, Game},
};

/// The evaluation above which an advantage has the theme `crushing`.
const CRUSHING_CENTIPAWNS: u16 = 600;

/// Each theme and its query. `SIDE` stands for the solver's color.
const THEME_QUERIES: &[(&str, &str)] = &[
    ("anastasiaMate", "SIDE anastasia_mate"),
    ("arabianMate", "SIDE arabian_mate"),
    ("attraction", "SIDE attraction"),
    ("backRankMate", "SIDE back_rank_mate"),
    ("bodenMate", "SIDE boden_mate"),
    ("castling", "SIDE_to_move and castle"),
    ("deflection", "SIDE deflection"),
    ("discoveredAttack", "SIDE discovered_attack"),
    ("discoveredCheck", "SIDE discovered_check"),
    ("doubleBishopMate", "SIDE double_bishop_mate"),
    ("doubleCheck", "SIDE double_check"),
    ("dovetailMate", "SIDE dovetail_mate"),
    ("enPassant", "SIDE_to_move and en_passant"),
    ("endgame", "start and phase = \"endgame\""),
    ("epauletteMate", "SIDE epaulette_mate"),
    ("fork", "SIDE fork"),
    ("hangingPiece", "SIDE hanging_piece"),
    ("hookMate", "SIDE hook_mate"),
    ("interference", "SIDE interference"),
    ("middlegame", "start and phase = \"middlegame\""),
    ("opening", "start and phase = \"opening\""),
    ("overloading", "SIDE overloaded_piece"),
    ("pawnEndgame", "start and pawn_ending"),
    ("pin", "SIDE pin"),
    ("promotion", "SIDE_to_move and promotion"),
    ("queenEndgame", "start and queen_ending"),
    ("rookEndgame", "start and rook_ending"),
    ("skewer", "SIDE skewer"),
    ("smotheredMate", "SIDE smothered_mate"),
    ("trappedPiece", "SIDE trapped_piece"),
    ("underPromotion", "SIDE underpromotion"),
    ("xRayAttack", "SIDE x_ray"),
];

/// The parsed [`THEME_QUERIES`] for each solver.
pub(super) struct ThemeTagger(ByColor<Vec<Query>>);

impl ThemeTagger {
    pub fn new() -> Result<ThemeTagger> {
        let parse_queries = |side: &str| -> Result<Vec<Query>> {
            THEME_QUERIES.iter().map(|(_, query)| Ok(Query::parse(&query.replace("SIDE", side))?)).collect()
        };
        Ok(ThemeTagger(ByColor { white: parse_queries("white")?, black: parse_queries("black")? }))
    }

    /// Returns the themes of the named patterns in `line`, which is the opponent's last move and the solution.
    pub fn list_pattern_themes(&self, line: &Game, solver: Color) -> Result<Vec<String>> {
        let index = Index::from_games([line], SegmentOptions { build_posting_lists: false, ..Default::default() })?;
        let options = Options { threads: NonZeroUsize::new(1), ..Options::default() };
        let mut themes = Vec::new();
        for ((theme, _), query) in THEME_QUERIES.iter().zip(&self.0[solver]) {
            if index.search(query).options(options.clone()).count()? > 0 {
                themes.push((*theme).to_owned());
            }
        }
        Ok(themes)
    }
}

/// Returns the themes for the goal and the length of a solution with `move_count` moves of the solver.
pub(super) fn list_outcome_themes(evaluation: Evaluation, move_count: usize) -> Vec<String> {
    let length_theme = match move_count {
        ..=1 => "oneMove",
        2 => "short",
        3 => "long",
        _ => "veryLong",
    };
    match evaluation.to_mate_distance() {
        Some(_) => vec![length_theme.into(), "mate".into(), format!("mateIn{}", move_count.min(5))],
        None if evaluation.0.unsigned_abs() > CRUSHING_CENTIPAWNS => vec![length_theme.into(), "crushing".into()],
        None => vec![length_theme.into(), "advantage".into()],
    }
}
