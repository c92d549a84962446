//! Cuts a game to a range of its plies.

use std::ops::Range;

use super::{Annotations, Chessboard, Comment, Ending, Game, LineAnnotations, Nag, Variation};

impl Game {
    /// Returns the plies in `range` as a game with the same headers, and with their clocks, evaluations and
    /// annotations. `range` is clamped to the game.
    ///
    /// ```
    /// let index = aixq::Index::open("sample/classics.pgn")?;
    /// let game = index.search(&"start".parse()?).rows()?.get(0).unwrap().to_game()?;
    /// let excerpt = game.to_excerpt(3..5);
    /// assert!(excerpt.start.is_some() && excerpt.plies == game.plies[3..5]);
    /// # Ok::<(), aixq::Error>(())
    /// ```
    pub fn to_excerpt(&self, range: Range<usize>) -> Game {
        let end = range.end.min(self.plies.len());
        let range = range.start.min(end)..end;
        let reaches_end = end == self.plies.len();
        let mut board = Chessboard::new(self.start.as_ref());
        self.plies[..range.start].iter().for_each(|&ply| board.apply_ply(ply));
        let mut headers = self.headers.clone();
        headers.tags.retain(|(name, _)| range.len() == self.plies.len() || name != "PlyCount");

        let line = &self.annotations.main_line;
        // An annotation after the last omitted ply belongs to that ply.
        let rebase = |ply_count: usize| {
            ((range.start == 0 || ply_count > range.start) && ply_count <= end).then(|| ply_count - range.start)
        };
        let rebase_comment =
            |comment: &Comment| Some(Comment { ply_count: rebase(comment.ply_count)?, ..comment.clone() });
        let main_line = LineAnnotations {
            comments: line.comments.iter().filter_map(rebase_comment).collect(),
            nags: line.nags.iter().filter_map(|nag| Some(Nag { ply_count: rebase(nag.ply_count)?, ..*nag })).collect(),
            depths: slice_series(&line.depths, &range),
            clock_fractions: slice_series(&line.clock_fractions, &range),
            move_times: slice_series(&line.move_times, &range),
            remainder: if reaches_end { line.remainder.clone() } else { String::new() },
        };
        Game {
            headers,
            start: if range.start == 0 { self.start.clone() } else { board.to_chess() },
            plies: self.plies[range.clone()].to_vec(),
            ending: if reaches_end { self.ending } else { Ending::Open },
            clocks: slice_series(&self.clocks, &range),
            evaluations: slice_series(&self.evaluations, &range),
            best_moves: slice_series(&self.best_moves, &(range.start..end + 1)),
            annotations: Annotations {
                main_line,
                variations: select_variations(&self.annotations.variations, &range),
                tag_spellings: self.annotations.tag_spellings.clone(),
            },
            offset: self.offset,
        }
    }
}

fn slice_series<T: Copy>(series: &[Option<T>], range: &Range<usize>) -> Vec<Option<T>> {
    let mut values = Vec::from_iter(series.iter().copied().take(range.end).skip(range.start));
    while values.pop_if(|value| value.is_none()).is_some() {}
    values
}

/// Returns the alternatives to the main line's plies in `range`, with their descendants.
fn select_variations(variations: &[Variation], range: &Range<usize>) -> Vec<Variation> {
    let find_first_root = |min_ply: usize| {
        let is_root = |variation: &Variation| variation.parent.is_none() && variation.branch_ply >= min_ply;
        variations.iter().position(is_root).unwrap_or(variations.len())
    };
    let first_index = find_first_root(range.start);
    let rebase = |variation: &Variation| Variation {
        parent: variation.parent.map(|parent| parent - first_index),
        branch_ply: variation.branch_ply - range.start,
        ..variation.clone()
    };
    variations[first_index..find_first_root(range.end)].iter().map(rebase).collect()
}
