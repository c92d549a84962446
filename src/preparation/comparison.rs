//! Compares a repertoire with the games of an index.

use std::cmp::Reverse;

use super::{
    Conflict, Gap, Repertoire, RepertoireLine, Report, ReportRow, deviations::DeviationChunks, repertoire::Line,
};
use crate::{
    Index, Options, Query, Result,
    explorer::{BatchExplorer, PositionTotals, ResultCounts, format_last_date, restrict_to_color},
    game::{Ply, PositionId},
    segment::totals::MoveTotals,
};

/// The rows of a report. They are formatted as they are read.
pub type ReportRows<'a> = Box<dyn Iterator<Item = Result<ReportRow>> + Send + 'a>;

impl Index {
    /// Compares `repertoire` with the games in which `filter` matches. If `filter` has a player, only the games in which
    /// the player has the color of the repertoire are used. An unindexed file is loaded into memory.
    ///
    /// ```
    /// use aixq::{Index, Options, preparation::{Repertoire, Report, ReportRow}, shakmaty::Color};
    ///
    /// let index = Index::open("sample/classics.parquet")?;
    /// let repertoire = Repertoire::parse("example", "1. e4 c5 2. Nf3 *", Color::White)?;
    /// let options = Options::default();
    /// let first_row = index.compare_repertoire(&repertoire, Report::Gaps, None, &options)?.next().transpose()?;
    /// assert!(matches!(first_row, Some(ReportRow::Gap(gap)) if gap.line.line == "1. e4 e5"));
    /// # Ok::<(), aixq::Error>(())
    /// ```
    pub fn compare_repertoire<'a>(
        &self,
        repertoire: &'a Repertoire,
        report: Report,
        filter: Option<&Query>,
        options: &'a Options,
    ) -> Result<ReportRows<'a>> {
        let filter = restrict_to_color(filter, Some(repertoire.color));
        let selection = self.load_into_memory(options)?.select_games(filter.as_ref(), options)?;
        let explore_repertoire = || {
            let totals = BatchExplorer::new(&selection, options).explore_positions(repertoire.matcher.table());
            totals.map(|totals| Comparison { repertoire, totals })
        };
        let rows: Box<dyn Iterator<Item = ReportRow> + Send> = match report {
            Report::Gaps => Box::new(explore_repertoire()?.into_gaps().map(ReportRow::Gap)),
            Report::Lines => Box::new(explore_repertoire()?.into_lines().map(ReportRow::Line)),
            Report::Conflicts => Box::new(explore_repertoire()?.into_conflicts().map(ReportRow::Conflict)),
            Report::Deviations => {
                let mut chunks = DeviationChunks::new(repertoire, selection, options);
                let rows = std::iter::from_fn(move || chunks.read_chunk().transpose()).flat_map(|chunk| match chunk {
                    Ok(deviations) => deviations.into_iter().map(ReportRow::Deviation).map(Ok).collect(),
                    Err(error) => vec![Err(error)],
                });
                // An error ends the rows.
                let mut has_failed = false;
                return Ok(Box::new(rows.take_while(move |row| !std::mem::replace(&mut has_failed, row.is_err()))));
            }
        };
        Ok(Box::new(rows.map(|row| options.check_interrupted().map(|()| row))))
    }
}

/// A repertoire, with the explorer's totals for each of its positions.
struct Comparison<'a> {
    repertoire: &'a Repertoire,
    totals: Vec<PositionTotals>,
}

/// A [`Gap`] before it is formatted.
struct MissingMove {
    position: PositionId,
    totals: MoveTotals,
    share: f64,
    probability: f64,
}

impl<'a> Comparison<'a> {
    fn get_moves(&self, position: PositionId) -> &[MoveTotals] {
        &self.totals[position as usize].totals.moves
    }

    fn find_move(&self, position: PositionId, ply: Ply) -> MoveTotals {
        self.get_moves(position).iter().copied().find(|totals| totals.to_ply() == ply).unwrap_or_default()
    }

    /// Returns the probability that `ply` is played in `position`: its share for the opponent, and 1 for one's own side.
    fn compute_move_probability(&self, position: PositionId, ply: Ply) -> f64 {
        if self.repertoire.is_own_turn(position) {
            return 1.0;
        }
        let game_count = ResultCounts::from_moves(self.get_moves(position)).game_count();
        self.find_move(position, ply).game_count() as f64 / game_count.max(1) as f64
    }

    /// Returns the probability of reaching each position: the sum over the lines to it, without repetitions.
    fn compute_position_probabilities(&self) -> Vec<f64> {
        let repertoire = self.repertoire;
        let starts = repertoire.nodes.iter().filter(|node| node.edge.is_none()).map(|node| node.position);
        // `None` until a line leads to the position. A start position that no other line leads to is certain.
        let mut sums: Vec<Option<f64>> = vec![None; repertoire.positions.len()];
        let mut probabilities = vec![0.0; sums.len()];
        for position in repertoire.sort_positions(starts) {
            // Alternatives of one's own side that transpose can add up to more than 1.
            let probability = sums[position as usize].unwrap_or(1.0).min(1.0);
            probabilities[position as usize] = probability;
            for &(ply, target) in &repertoire.positions[position as usize].moves {
                *sums[target as usize].get_or_insert(0.0) += probability * self.compute_move_probability(position, ply);
            }
        }
        probabilities
    }

    fn summarize_line(&self, line: Line, totals: &MoveTotals, probability: f64) -> RepertoireLine {
        let results = ResultCounts::new(totals.result_counts);
        RepertoireLine {
            line: line.text,
            probability,
            games: results.game_count(),
            results,
            score: results.compute_score(self.repertoire.color),
            last_date: format_last_date(totals),
            opening_name: line.opening_name,
            fen: line.board.format_fen(),
        }
    }

    fn into_gaps(self) -> impl Iterator<Item = Gap> + 'a {
        let repertoire = self.repertoire;
        let mut missing_moves = Vec::new();
        for (position, probability) in (0..).zip(self.compute_position_probabilities()) {
            let prepared_moves = &repertoire.positions[position as usize].moves;
            for &totals in self.get_moves(position).iter().filter(|_| !repertoire.is_own_turn(position)) {
                if prepared_moves.iter().all(|&(ply, _)| ply != totals.to_ply()) {
                    let share = self.compute_move_probability(position, totals.to_ply());
                    missing_moves.push(MissingMove { position, totals, share, probability: probability * share });
                }
            }
        }
        let get_tie_breaker = |gap: &MissingMove| (Reverse(gap.totals.game_count()), gap.position, gap.totals.ply);
        missing_moves.sort_unstable_by(|left, right| {
            right.probability.total_cmp(&left.probability).then(get_tie_breaker(left).cmp(&get_tie_breaker(right)))
        });
        missing_moves.into_iter().map(move |MissingMove { position, totals, share, probability }| {
            let prepared = &repertoire.positions[position as usize];
            let line = repertoire.build_line(prepared.node, Some(totals.to_ply()));
            let cause = match repertoire.matcher.table().find(&line.board) {
                Some(_) => "transposition",
                None if prepared.moves.is_empty() => "repertoire_ends",
                None => "opponent_move",
            };
            let san = repertoire.get_board(position).to_san_plus(totals.to_ply()).to_string();
            Gap { line: self.summarize_line(line, &totals, probability), san, share, cause }
        })
    }

    fn into_lines(self) -> impl Iterator<Item = RepertoireLine> + 'a {
        let nodes = &self.repertoire.nodes;
        let position_probabilities = self.compute_position_probabilities();
        let mut probabilities: Vec<f64> = Vec::with_capacity(nodes.len());
        for node in nodes {
            probabilities.push(match node.edge {
                Some((parent, ply)) => {
                    probabilities[parent] * self.compute_move_probability(nodes[parent].position, ply)
                }
                None => position_probabilities[node.position as usize],
            });
        }
        nodes.iter().enumerate().filter(|(_, node)| !node.has_children).filter_map(move |(index, node)| {
            let (parent, ply) = node.edge?;
            let totals = self.find_move(nodes[parent].position, ply);
            Some(self.summarize_line(self.repertoire.build_line(index, None), &totals, probabilities[index]))
        })
    }

    fn into_conflicts(self) -> impl Iterator<Item = Conflict> + 'a {
        let repertoire = self.repertoire;
        let positions = (0..).zip(&repertoire.positions);
        positions.filter(|&(id, position)| position.moves.len() > 1 && repertoire.is_own_turn(id)).map(
            move |(id, position)| {
                let line = repertoire.build_line(position.node, None);
                Conflict {
                    fen: line.board.format_fen(),
                    line: line.text,
                    moves: repertoire.format_moves(id),
                    games: self.totals[id as usize].game_count,
                    opening_name: line.opening_name,
                }
            },
        )
    }
}
