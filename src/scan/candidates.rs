//! Cost-based selection of the candidate games in a segment.
//!
//! Posting lists are applied in order of cost and selectivity. A posting list is skipped if reading it costs more than
//! replaying the games that it would exclude.

use aixq_index_format::{PostingList, PostingLists};
use serde::Serialize;

use super::{Context, GameSet, signatures::SignatureFilter};
use crate::{
    Result,
    plan::{Lookup, MaterialDuration},
    segment::{match_list::MatchList, material::Signature},
    simd::vectorized,
};

/// The estimated cost in nanoseconds of locating one posting list.
const LIST_LOCATION_COST: f64 = 60.0;
/// The estimated cost in nanoseconds of decoding one game of a list that is not a bitmap.
const SPARSE_POSTING_COST: f64 = 1.2;
/// The estimated cost in nanoseconds of the cache misses and checksums in replaying a game that is not adjacent to another
/// candidate.
pub(crate) const RANDOM_ACCESS_COST: u64 = 180;

/// One lookup that the planner considered.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct PlanStep {
    /// A human-readable description of the lookup.
    #[serde(rename = "what")]
    pub description: String,
    /// The number of candidates after the lookup, or `None` if it was skipped because replay was estimated cheaper.
    #[serde(rename = "left")]
    pub remaining_game_count: Option<u64>,
}

/// The games of a segment that may match.
pub(crate) struct Candidates {
    pub games: GameSet,
    /// Whether `games` has no false positives.
    pub is_exact: bool,
    /// Empty unless [`CandidateOptions::records_steps`] is set.
    pub steps: Vec<PlanStep>,
}

pub(crate) struct CandidateOptions {
    /// The estimated cost of replaying one game, in nanoseconds.
    pub replay_cost: u64,
    /// The estimated cost in nanoseconds of deciding one game by positional posting lists, if they can. They are read for
    /// every game, so other posting lists help only if they leave few enough candidates to replay instead.
    pub interval_cost: Option<f64>,
    /// Whether the caller needs the matching moments, so that even exact candidates are replayed.
    pub needs_moments: bool,
    pub records_steps: bool,
}

/// A lookup whose posting lists have been located in one segment.
struct ResolvedLookup<'a> {
    lookup: &'a Lookup<'a>,
    access_path: AccessPath<'a>,
    /// The estimated fraction of games that pass.
    selectivity: f64,
    /// The estimated cost in nanoseconds.
    cost: f64,
}

enum AccessPath<'a> {
    /// The union of some posting lists of one table.
    PostingLists(PostingLists<'a>, Vec<PostingList>),
    MatchList(MatchList<'a>),
    /// The operands of `And`, `Or`, `Not` or `Inexact`, best first.
    Operands(Vec<ResolvedLookup<'a>>),
    /// No posting list applies: the lookup scans a header column, or the segment lacks the index that it needs.
    Scan,
}

struct Planner<'a> {
    context: &'a Context<'a>,
    fact_lists: Option<PostingLists<'a>>,
    /// The estimated cost of replaying one game, in nanoseconds.
    replay_cost: f64,
    /// The estimated cost in nanoseconds of the segment without any lookup.
    baseline_cost: f64,
    /// Whether an exact result makes replay unnecessary.
    can_skip_replay: bool,
}

impl Candidates {
    /// Filters `games` by the parts of `lookup` that are cheaper than replay.
    pub fn new(
        context: &Context,
        mut games: GameSet,
        lookup: &Lookup,
        options: CandidateOptions,
    ) -> Result<Candidates> {
        let game_count = context.segment.game_count() as f64;
        let planner = Planner {
            context,
            baseline_cost: game_count * options.interval_cost.unwrap_or(f64::INFINITY).min(options.replay_cost as f64),
            fact_lists: context.segment.open_fact_index()?,
            replay_cost: options.replay_cost as f64,
            can_skip_replay: !options.needs_moments && lookup.is_exact(),
        };
        let mut steps = options.records_steps.then(Vec::new);
        let resolved = planner.resolve_lookup(lookup)?;
        let sparse_cost = resolved.selectivity * (options.replay_cost + RANDOM_ACCESS_COST) as f64;
        let prefers_intervals = options.interval_cost.is_some_and(|cost| cost < sparse_cost) && !lookup.reads_headers();
        let is_exact = !prefers_intervals && planner.apply_conjunction(&[resolved], &mut games, &mut steps)?;
        Ok(Candidates { games, is_exact, steps: steps.unwrap_or_default() })
    }
}

impl<'a> Planner<'a> {
    fn game_count(&self) -> usize {
        self.context.segment.game_count()
    }

    fn resolve_lookup(&self, lookup: &'a Lookup<'a>) -> Result<ResolvedLookup<'a>> {
        self.context.options.check_interrupted()?;
        let segment = self.context.segment;
        let game_count = self.game_count() as f64;
        let use_scan =
            |selectivity, cost| Ok(ResolvedLookup { lookup, access_path: AccessPath::Scan, selectivity, cost });
        // Without the index that a lookup needs, any game may match.
        let use_replay = || use_scan(1.0, f64::INFINITY);
        let (table, posting_lists) = match lookup {
            Lookup::Header(_) => return use_scan(0.3, 0.3 * game_count),
            Lookup::And(operands) | Lookup::Or(operands) => return self.resolve_operands(lookup, operands),
            Lookup::Not(operand) | Lookup::Inexact(operand) => {
                return self.resolve_operands(lookup, std::slice::from_ref(operand));
            }
            Lookup::MatchList(fingerprint, fallback) => {
                let Some(list) = segment.find_match_list(*fingerprint)? else { return self.resolve_lookup(fallback) };
                let selectivity = list.rows.count_present_rows() as f64 / game_count;
                let access_path = AccessPath::MatchList(list);
                return Ok(ResolvedLookup { lookup, access_path, selectivity, cost: 0.05 * game_count });
            }
            Lookup::Facts(facts) => {
                let Some(table) = self.fact_lists else { return use_replay() };
                let keys = facts.iter().map(|fact| fact.to_key()).filter(|&key| key < table.key_count());
                (table, keys.map(|key| table.get_list(key)).collect::<Result<Vec<_>, _>>()?)
            }
            Lookup::Position(board) => {
                let Some((table, list)) = segment.find_position_list(board)? else { return use_replay() };
                (table, vec![list])
            }
            Lookup::PositionSet(set) => {
                // Longer lists would exclude few games.
                let lists = segment.find_position_lists(set.matcher().table(), 2 * self.game_count())?;
                let Some(lists) = lists else { return use_replay() };
                lists
            }
            Lookup::Pawns(pawns) => {
                let Some((table, list)) = segment.find_pawn_list(pawns)? else { return use_replay() };
                (table, vec![list])
            }
            Lookup::Signature(signature) => {
                let Some(material) = segment.open_material_index()? else { return use_replay() };
                (material.posting_lists, material.find_posting_lists(*signature)?)
            }
            Lookup::Material(predicates, duration) => {
                let Some(material) = segment.open_material_index()? else { return use_replay() };
                let duration_filter =
                    (*duration == MaterialDuration::MultipleMoments).then(SignatureFilter::exclude_transient);
                let filters = duration_filter.into_iter().chain([SignatureFilter::new(predicates.iter().copied())]);
                let filter = SignatureFilter::And(filters.collect());
                let key_range = 0..material.signatures.value_count::<Signature>();
                let mut keys = Vec::new();
                // Locating more posting lists would already cost a large part of what the search does without them.
                let max_key_count = if self.can_skip_replay {
                    usize::MAX
                } else {
                    (0.1 * self.baseline_cost / LIST_LOCATION_COST) as usize
                };
                filter.collect_matches(self.context.level, material.signatures, key_range, max_key_count, &mut keys)?;
                if keys.len() > max_key_count {
                    return use_replay();
                }
                (
                    material.posting_lists,
                    keys.into_iter().map(|key| material.posting_lists.get_list(key)).collect::<Result<_, _>>()?,
                )
            }
        };
        let posting_lists: Vec<PostingList> = posting_lists.into_iter().filter(|list| list.game_count() > 0).collect();
        let excluded_fraction =
            posting_lists.iter().map(|list| 1.0 - list.game_count() as f64 / game_count).product::<f64>();
        let read_costs = posting_lists.iter().map(|list| {
            let posting_cost = if table.is_dense(*list) { 0.0 } else { SPARSE_POSTING_COST };
            LIST_LOCATION_COST + 0.1 * list.byte_count() as f64 + posting_cost * list.game_count() as f64
        });
        let cost = read_costs.sum::<f64>() + 0.01 * game_count;
        let access_path = AccessPath::PostingLists(table, posting_lists);
        Ok(ResolvedLookup { lookup, access_path, selectivity: 1.0 - excluded_fraction, cost })
    }

    fn resolve_operands(&self, lookup: &'a Lookup<'a>, operands: &'a [Lookup<'a>]) -> Result<ResolvedLookup<'a>> {
        let mut operands = operands.iter().map(|operand| self.resolve_lookup(operand)).collect::<Result<Vec<_>>>()?;
        let selectivities = operands.iter().map(|operand| operand.selectivity);
        let costs = operands.iter().map(|operand| operand.cost);
        let (selectivity, cost) = match lookup {
            Lookup::Or(_) => (1.0 - selectivities.map(|selectivity| 1.0 - selectivity).product::<f64>(), costs.sum()),
            Lookup::Not(_) => (1.0 - selectivities.product::<f64>(), costs.sum()),
            _ => (selectivities.product(), costs.reduce(f64::min).unwrap_or(0.0)),
        };
        // The rank is proportional to the cost of each halving of the candidate count.
        let compute_rank = |operand: &ResolvedLookup| operand.cost / (1e-9 - operand.selectivity.max(1e-9).ln());
        operands.sort_by(|left, right| compute_rank(left).total_cmp(&compute_rank(right)));
        Ok(ResolvedLookup { lookup, access_path: AccessPath::Operands(operands), selectivity, cost })
    }

    /// Filters `games` by each operand that costs less than the replay it saves. Returns whether the result is exact.
    fn apply_conjunction(
        &self,
        operands: &[ResolvedLookup],
        games: &mut GameSet,
        steps: &mut Option<Vec<PlanStep>>,
    ) -> Result<bool> {
        let mut is_exact = true;
        let mut remaining_count = games.count_games(self.context.level);
        // Correlated posting lists exclude fewer games than their selectivities predict. This is the ratio of actual to
        // predicted exclusions for the previous posting list.
        let mut correction_factor = 1.0;
        for operand in operands {
            let is_nested = matches!(operand.lookup, Lookup::And(_) | Lookup::Inexact(_));
            let saved_fraction =
                if self.can_skip_replay && is_exact { 1.0 } else { correction_factor * (1.0 - operand.selectivity) };
            let sparseness = 1.0 - remaining_count as f64 / self.game_count() as f64;
            let game_cost = self.replay_cost + sparseness * RANDOM_ACCESS_COST as f64;
            // A header scan reads only the remaining games, so it is cheaper than replay regardless of `operand.cost`.
            let should_apply = is_nested
                || matches!(operand.lookup, Lookup::Header(_))
                || operand.cost < remaining_count as f64 * saved_fraction * game_cost;
            if should_apply {
                let mut no_steps = None;
                is_exact &= self.apply_lookup(operand, games, if is_nested { steps } else { &mut no_steps })?;
                let previous_count = std::mem::replace(&mut remaining_count, games.count_games(self.context.level));
                if matches!(operand.access_path, AccessPath::PostingLists(..)) {
                    let predicted_exclusions = 1.0 + previous_count as f64 * (1.0 - operand.selectivity);
                    correction_factor =
                        ((previous_count - remaining_count) as f64 / predicted_exclusions).clamp(0.05, 1.0);
                }
            } else {
                is_exact = false;
            }
            if let Some(steps) = steps.as_mut().filter(|_| !is_nested && (should_apply || operand.selectivity < 0.999))
            {
                steps.push(PlanStep {
                    description: operand.lookup.format_description(self.context.text_matchers),
                    remaining_game_count: should_apply.then_some(remaining_count as u64),
                });
            }
        }
        Ok(is_exact || remaining_count == 0)
    }

    /// Filters `games` by one lookup. Returns whether the result is exact.
    fn apply_lookup(
        &self,
        resolved: &ResolvedLookup,
        games: &mut GameSet,
        steps: &mut Option<Vec<PlanStep>>,
    ) -> Result<bool> {
        self.context.options.check_interrupted()?;
        match (resolved.lookup, &resolved.access_path) {
            (lookup, AccessPath::PostingLists(table, posting_lists)) => {
                if posting_lists.iter().all(|list| list.game_count() < self.game_count()) {
                    games.combine_with(&self.read_union(table, posting_lists)?, |left, right| left & right);
                }
                Ok(lookup.is_exact())
            }
            (_, AccessPath::MatchList(list)) => Ok(list.rows.retain_present_rows(&mut games.words).map(|()| true)?),
            (Lookup::Header(predicate), _) => self.context.retain_games(predicate, games).map(|()| true),
            (_, AccessPath::Scan) => Ok(false),
            (Lookup::Or(_), AccessPath::Operands(operands)) => {
                let mut is_exact = true;
                let mut union = GameSet::new_empty(self.game_count());
                for operand in operands {
                    let mut operand_games = games.clone();
                    is_exact &= self.apply_lookup(operand, &mut operand_games, steps)?;
                    union.combine_with(&operand_games, |left, right| left | right);
                }
                *games = union;
                Ok(is_exact)
            }
            (Lookup::Not(_), AccessPath::Operands(operands)) => {
                let mut excluded_games = games.clone();
                let planner = Planner { can_skip_replay: true, ..*self };
                let is_exact = planner.apply_conjunction(operands, &mut excluded_games, steps)?;
                games.combine_with(&excluded_games, |left, right| if is_exact { left & !right } else { left });
                Ok(is_exact)
            }
            (lookup, AccessPath::Operands(operands)) => {
                Ok(self.apply_conjunction(operands, games, steps)? && !matches!(lookup, Lookup::Inexact(_)))
            }
        }
    }

    fn read_union(&self, table: &PostingLists, posting_lists: &[PostingList]) -> Result<GameSet> {
        let mut union = GameSet::new_empty(self.game_count());
        vectorized!(self.context.level, {
            for (index, &list) in posting_lists.iter().enumerate() {
                posting_lists.get(index + 4).into_iter().for_each(|&later_list| table.prefetch(later_list));
                table.union_into(list, &mut union.words)?;
            }
            Ok(union)
        })
    }
}

impl Lookup<'_> {
    /// Whether the lookup scans a header column, whose selectivity is unknown until it is applied.
    fn reads_headers(&self) -> bool {
        match self {
            Lookup::And(operands) | Lookup::Or(operands) => operands.iter().any(Lookup::reads_headers),
            Lookup::Not(operand) | Lookup::Inexact(operand) => operand.reads_headers(),
            lookup => matches!(lookup, Lookup::Header(_)),
        }
    }
}
