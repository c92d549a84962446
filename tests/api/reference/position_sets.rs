//! The position sets that generated queries use, and `position in NAME` by comparison with each of their members.

use std::sync::LazyLock;

use aixq::{PositionSet, Query};
use aixq_grammar::Reflections;
use shakmaty::{Chess, EnPassantMode, Position, Setup, Square};

/// The name and the positions of each set: `few` can use posting lists, and `many` has whole openings.
static SETS: LazyLock<[(&str, Vec<Chess>); 2]> = LazyLock::new(|| {
    let games = crate::language::generate_replays(crate::language::get_seed());
    let few = games.iter().step_by(9).filter_map(|game| game.positions.get(game.positions.len() / 2));
    let openings = games.iter().step_by(3).flat_map(|game| game.positions.iter().skip(1).take(8));
    let many = openings.chain(games.iter().step_by(2).flat_map(|game| game.positions.iter().rev().step_by(20)));
    [("few", few.cloned().collect()), ("many", many.cloned().collect())]
});

/// Binds all sets.
pub fn bind_sets(query: Query) -> Query {
    static BOUND_SETS: LazyLock<[PositionSet; 2]> =
        LazyLock::new(|| SETS.each_ref().map(|(_, positions)| positions.iter().cloned().collect()));
    SETS.iter().zip(&*BOUND_SETS).fold(query, |query, ((name, _), set)| query.with_positions(*name, set.clone()))
}

/// Whether the set `name` under `reflections` has `position`.
pub(super) fn contains_position(name: &str, reflections: Reflections, position: &Chess) -> bool {
    let to_setup = |position: &Chess| {
        let Setup { board, turn, castling_rights, ep_square, .. } = position.to_setup(EnPassantMode::Legal);
        Setup { board, turn, castling_rights, ep_square, ..Setup::empty() }
    };
    // Each reflection is its own inverse, so it can be applied to the position.
    let mut setup = to_setup(position);
    if reflections.flips_colors {
        setup.mirror();
    }
    if reflections.mirrors_files {
        setup.board.flip_horizontal();
        setup.castling_rights = setup.castling_rights.flip_horizontal();
        setup.ep_square = setup.ep_square.map(Square::flip_horizontal);
    }
    let (_, members) = SETS.iter().find(|(set_name, _)| *set_name == name).unwrap();
    members.iter().any(|member| *member.board() == setup.board && to_setup(member) == setup)
}
