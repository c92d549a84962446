//! Operations on the game tree: validating decoded annotations, and expanding each line to a full game.

use super::annotation_codec::InvalidAnnotations;
use super::annotations::{Annotations, Comment, LineAnnotations, Nag, Variation};
use super::{Chessboard, Ending, Evaluation, Game, Milliseconds, Ply};

/// A borrowed view of the main line or of one variation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LineView<'a> {
    /// The number of plies from the start of the game to the line's first position.
    pub branch_ply: usize,
    /// The line's own plies.
    pub plies: &'a [Ply],
    /// Whether the final position is mate, stalemate or neither.
    pub ending: Ending,
    /// The mover's remaining time after each of `plies`, in whole seconds.
    pub clocks: &'a [Option<u32>],
    /// The evaluation after each of `plies`.
    pub evaluations: &'a [Option<Evaluation>],
    /// The line's comments, NAGs and remainder.
    pub annotations: &'a LineAnnotations,
}

impl LineView<'_> {
    /// Returns the mover's exact remaining time after `plies[ply_index]`.
    #[inline]
    pub fn get_clock(&self, ply_index: usize) -> Option<Milliseconds> {
        let whole_seconds = Milliseconds::from_seconds((*self.clocks.get(ply_index)?)?);
        let fraction = self.annotations.clock_fractions.get(ply_index).copied().flatten();
        Some(Milliseconds(whole_seconds.0 + fraction.map_or(0, u64::from)))
    }
}

/// One line of a game tree, as a game from the starting position.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GameLine {
    /// `main`, or the first move of each variation that leads to the line, as in `1... c5 / 2. c3`.
    pub name: String,
    /// The number of leading plies that the line shares with its parent, and 0 for the main line. The positions after
    /// more plies than this, and the moves from this index on, occur in no earlier line.
    pub branch_ply: usize,
    /// The line, with the headers of the whole game and the clocks, evaluations and annotations along its path. Its
    /// variations are only one alternative ply for each moment at which the tree has an alternative to the line's move.
    pub game: Game,
}

impl Game {
    /// Returns the variation at `variation_index` of [`Annotations::variations`], or the main line for `None`.
    #[inline]
    pub(crate) fn get_line(&self, variation_index: Option<usize>) -> LineView<'_> {
        match variation_index.map(|index| &self.annotations.variations[index]) {
            Some(Variation { branch_ply, plies, ending, clocks, evaluations, annotations, parent: _ }) => {
                LineView { branch_ply: *branch_ply, plies, ending: *ending, clocks, evaluations, annotations }
            }
            None => LineView {
                branch_ply: 0,
                plies: &self.plies,
                ending: self.ending,
                clocks: &self.clocks,
                evaluations: &self.evaluations,
                annotations: &self.annotations.main_line,
            },
        }
    }

    /// Replaces the annotations with those that `bytes` encode, and verifies that they fit `start` and `plies`, which
    /// must be set already. After an error the game has no annotations.
    pub fn decode_annotations(&mut self, bytes: &[u8]) -> Result<(), InvalidAnnotations> {
        self.annotations.clear();
        if bytes.is_empty() {
            return Ok(());
        }
        self.annotations = Annotations::decode(bytes)?;
        self.validate_tree().inspect_err(|_| self.annotations.clear())
    }

    pub(super) fn validate_tree(&self) -> Result<(), InvalidAnnotations> {
        validate_lengths(self.get_line(None))?;
        let mut cursor = BranchCursor::new(self);
        for (variation_index, variation) in self.annotations.variations.iter().enumerate() {
            validate_lengths(self.get_line(Some(variation_index)))?;
            let mut board =
                cursor.seek(variation_index).ok_or(InvalidAnnotations("a variation is outside its parent"))?;
            if !variation.plies.iter().all(|&ply| try_play_ply(&mut board, ply)) {
                return Err(InvalidAnnotations("a variation has an illegal move"));
            }
        }
        Ok(())
    }

    /// Iterates over the main line and then, in PGN order, over each variation that has a legal move. If the
    /// annotations do not fit the plies, the only item is the main line without annotations.
    pub fn iter_lines(&self) -> impl Iterator<Item = GameLine> {
        let mut expander = self.validate_tree().ok().map(|()| LineExpander::new(self));
        let name = "main".to_owned();
        let main_line = match &expander {
            Some(expander) => expander.build_line(None, name),
            None => {
                GameLine { name, branch_ply: 0, game: Game { annotations: Annotations::default(), ..self.clone() } }
            }
        };
        let variations =
            (0..self.annotations.variations.len()).filter_map(move |index| expander.as_mut()?.expand_variation(index));
        std::iter::once(main_line).chain(variations)
    }
}

fn validate_lengths(line: LineView<'_>) -> Result<(), InvalidAnnotations> {
    let LineAnnotations { comments, nags, depths, clock_fractions, move_times, remainder: _ } = line.annotations;
    let lengths = [
        comments.last().map_or(0, |comment| comment.ply_count),
        nags.last().map_or(0, |nag| nag.ply_count),
        depths.len(),
        clock_fractions.len(),
        move_times.len(),
        line.clocks.len(),
        line.evaluations.len(),
    ];
    match lengths.iter().all(|&length| length <= line.plies.len()) {
        true => Ok(()),
        false => Err(InvalidAnnotations("an annotation is past the end of its line")),
    }
}

/// Plays `ply` on `board`. Returns whether it is legal and correctly encoded.
pub(super) fn try_play_ply(board: &mut Chessboard, ply: Ply) -> bool {
    if !ply.is_move() {
        return false;
    }
    let (from, to) = ply.decode_squares(board.turn());
    let target = ply.decode_castling_rook(board.turn()).map_or(to, |(rook, _)| rook);
    board.play_move(from, target, ply.promotion()) == Some(ply)
}

/// Computes the starting position of each variation of a game, in time linear in the size of the tree.
pub(crate) struct BranchCursor<'a> {
    game: &'a Game,
    /// The lines from the main line to the last variation visited.
    path: Vec<OpenLine>,
}

struct OpenLine {
    variation_index: Option<usize>,
    board: Chessboard,
    /// The number of the line's own plies that `board` has played.
    played_count: usize,
}

impl<'a> BranchCursor<'a> {
    pub(crate) fn new(game: &'a Game) -> BranchCursor<'a> {
        let main_line =
            OpenLine { variation_index: None, board: Chessboard::new(game.start.as_ref()), played_count: 0 };
        BranchCursor { game, path: vec![main_line] }
    }

    /// Returns the starting position of a variation, or `None` if it is outside its parent. It must be called for
    /// every `variation_index` in ascending order.
    pub(crate) fn seek(&mut self, variation_index: usize) -> Option<Chessboard> {
        let variation = &self.game.annotations.variations[variation_index];
        while self.path.pop_if(|line| line.variation_index != variation.parent).is_some() {}
        let parent = self.path.last_mut()?;
        let parent_line = self.game.get_line(variation.parent);
        let shared_count = variation.branch_ply.checked_sub(parent_line.branch_ply)?;
        parent_line.plies.get(parent.played_count..shared_count)?.iter().for_each(|&ply| parent.board.apply_ply(ply));
        parent.played_count = shared_count;
        let board = parent.board.clone();
        self.path.push(OpenLine { variation_index: Some(variation_index), board: board.clone(), played_count: 0 });
        Some(board)
    }
}

/// Builds a [`GameLine`] for each line of a game.
struct LineExpander<'a> {
    game: &'a Game,
    cursor: BranchCursor<'a>,
    /// For the main line and then each variation, the first child at each `branch_ply`.
    alternatives: Vec<Vec<&'a Variation>>,
    /// The first move of each variation visited, with its move number.
    first_moves: Vec<String>,
}

fn to_line_index(variation_index: Option<usize>) -> usize {
    variation_index.map_or(0, |index| index + 1)
}

impl<'a> LineExpander<'a> {
    fn new(game: &'a Game) -> LineExpander<'a> {
        let variations = &game.annotations.variations;
        let mut alternatives: Vec<Vec<&Variation>> = vec![Vec::new(); variations.len() + 1];
        for variation in variations {
            let siblings = &mut alternatives[to_line_index(variation.parent)];
            if siblings.last().is_none_or(|sibling| sibling.branch_ply < variation.branch_ply) {
                siblings.push(variation);
            }
        }
        LineExpander { game, cursor: BranchCursor::new(game), alternatives, first_moves: Vec::new() }
    }

    /// Returns the lines from the main line to `variation_index`.
    fn get_path(&self, variation_index: Option<usize>) -> Vec<Option<usize>> {
        let get_parent = |line: &Option<usize>| line.map(|index| self.game.annotations.variations[index].parent);
        let mut path: Vec<_> = std::iter::successors(Some(variation_index), get_parent).collect();
        path.reverse();
        path
    }

    fn expand_variation(&mut self, variation_index: usize) -> Option<GameLine> {
        self.first_moves.push(String::new());
        let board = self.cursor.seek(variation_index)?;
        let first_ply = *self.game.annotations.variations[variation_index].plies.first()?;
        let dots = board.turn().fold_wb(".", "...");
        self.first_moves[variation_index] = format!("{}{dots} {}", board.fullmoves(), board.to_san_plus(first_ply));
        let path = self.get_path(Some(variation_index));
        let first_moves = path.iter().flatten().map(|&index| self.first_moves[index].as_str());
        let name = first_moves.filter(|first_move| !first_move.is_empty()).collect::<Vec<_>>().join(" / ");
        Some(self.build_line(Some(variation_index), name))
    }

    fn build_line(&self, variation_index: Option<usize>, name: String) -> GameLine {
        let source = self.game;
        let leaf = source.get_line(variation_index);
        let mut game = Game {
            headers: source.headers.clone(),
            start: source.start.clone(),
            ending: leaf.ending,
            offset: source.offset,
            ..Game::default()
        };
        game.annotations.tag_spellings.clone_from(&source.annotations.tag_spellings);
        game.annotations.main_line.remainder.clone_from(&leaf.annotations.remainder);
        let path = self.get_path(variation_index);
        let shared_moment_count = path.get(1).map_or(usize::MAX, |&child| source.get_line(child).branch_ply + 1);
        append_series(&mut game.best_moves, 0, &source.best_moves, shared_moment_count);
        for (depth, &line_index) in path.iter().enumerate() {
            let line = source.get_line(line_index);
            let end_ply = path.get(depth + 1).map(|&child| source.get_line(child).branch_ply);
            let ply_count = end_ply.map_or(line.plies.len(), |end_ply| end_ply - line.branch_ply);
            if ply_count > 0 || line_index.is_none() {
                append_line(&mut game, line, ply_count);
            }
            let children = self.alternatives[to_line_index(line_index)].iter();
            for child in children.take_while(|child| end_ply.is_none_or(|end_ply| child.branch_ply < end_ply)) {
                push_alternative(&mut game, child.branch_ply, child.plies.first());
            }
            if let Some(end_ply) = end_ply {
                push_alternative(&mut game, end_ply, line.plies.get(ply_count));
            }
        }
        GameLine { name, branch_ply: leaf.branch_ply, game }
    }
}

/// Appends the first `ply_count` plies of `line` to the main line of `game`, with their annotations.
fn append_line(game: &mut Game, line: LineView<'_>, ply_count: usize) {
    let offset = game.plies.len();
    // What precedes the first move of a variation belongs to the moment of that move.
    let to_absolute = |count: usize| offset + count.max(usize::from(offset > 0));
    let target = &mut game.annotations.main_line;
    let comments = line.annotations.comments.iter().take_while(|comment| comment.ply_count <= ply_count);
    target.comments.extend(
        comments.map(|comment| Comment { ply_count: to_absolute(comment.ply_count), content: comment.content.clone() }),
    );
    let nags = line.annotations.nags.iter().take_while(|nag| nag.ply_count <= ply_count);
    target.nags.extend(nags.map(|nag| Nag { ply_count: to_absolute(nag.ply_count), code: nag.code }));
    append_series(&mut target.depths, offset, &line.annotations.depths, ply_count);
    append_series(&mut target.clock_fractions, offset, &line.annotations.clock_fractions, ply_count);
    append_series(&mut target.move_times, offset, &line.annotations.move_times, ply_count);
    append_series(&mut game.clocks, offset, line.clocks, ply_count);
    append_series(&mut game.evaluations, offset, line.evaluations, ply_count);
    game.plies.extend_from_slice(&line.plies[..ply_count]);
}

/// Writes the first `ply_count` of `values`, without trailing `None`s, to `series` at `offset`.
fn append_series<T: Copy>(series: &mut Vec<Option<T>>, offset: usize, values: &[Option<T>], ply_count: usize) {
    if let Some(last_index) = values.iter().take(ply_count).rposition(Option::is_some) {
        series.resize(offset, None);
        series.extend_from_slice(&values[..=last_index]);
    }
}

/// Records that `game` has an alternative at `branch_ply`, unless it has one there already.
fn push_alternative(game: &mut Game, branch_ply: usize, first_ply: Option<&Ply>) {
    let variations = &mut game.annotations.variations;
    if variations.last().is_none_or(|last| last.branch_ply < branch_ply) {
        variations.push(Variation {
            branch_ply,
            plies: first_ply.into_iter().copied().collect(),
            ..Variation::default()
        });
    }
}
