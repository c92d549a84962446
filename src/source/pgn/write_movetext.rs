//! Writes the movetext of a game: its tree of lines, with their comments and NAGs.

use super::commands::{self, RecordedValues, Score};
use super::token_writer::TokenWriter;
use crate::game::{BranchCursor, Chessboard, Comment, Ending, Evaluation, Game, LineView, Nag};

/// A line that is being written.
struct OpenLine<'a> {
    variation_index: Option<usize>,
    view: LineView<'a>,
    board: Chessboard,
    written_ply_count: usize,
    /// The comments and NAGs that are not written yet.
    comments: &'a [Comment],
    nags: &'a [Nag],
    /// The evaluations that a `[%evp]` command among the line's comments gives.
    profile: Vec<Option<Evaluation>>,
    /// The comment that the caller inserts, and the number of plies before it.
    comment_at: Option<(usize, &'a str)>,
    /// Whether that comment marks a match, and so replaces the marks of earlier exports.
    replaces_match_comments: bool,
}

pub(super) fn write_movetext(game: &Game, comment_at: Option<(usize, &str)>, output: &mut Vec<u8>) {
    let mut writer = TokenWriter::new(output);
    let mut line = OpenLine::new(game, None, Chessboard::new(game.start.as_ref()));
    line.comment_at = comment_at;
    line.replaces_match_comments = comment_at.is_some_and(|(_, text)| is_match_comment(text));
    if !line.comments.is_empty() {
        let contents = line.comments.iter().map(|comment| comment.content.as_str());
        line.profile = commands::read_evaluation_profile(contents, game.plies.len());
    }
    line.write_annotations(&mut writer);
    let mut suspended_lines = Vec::new();
    let mut cursor = None;
    for (variation_index, variation) in game.annotations.variations.iter().enumerate() {
        while line.variation_index != variation.parent
            && let Some(parent) = suspended_lines.pop()
        {
            std::mem::replace(&mut line, parent).finish(&mut writer);
        }
        let Some(board) = cursor.get_or_insert_with(|| BranchCursor::new(game)).seek(variation_index) else { break };
        line.write_plies(variation.branch_ply + 1 - line.view.branch_ply, &mut writer);
        writer.open_variation();
        suspended_lines.push(std::mem::replace(&mut line, OpenLine::new(game, Some(variation_index), board)));
        line.write_annotations(&mut writer);
    }
    line.finish(&mut writer);
    suspended_lines.into_iter().rev().for_each(|line| line.finish(&mut writer));
    writer.finish(game.headers.result);
}

impl<'a> OpenLine<'a> {
    fn new(game: &'a Game, variation_index: Option<usize>, board: Chessboard) -> OpenLine<'a> {
        let view = game.get_line(variation_index);
        OpenLine {
            variation_index,
            view,
            board,
            written_ply_count: 0,
            comments: &view.annotations.comments,
            nags: &view.annotations.nags,
            profile: Vec::new(),
            comment_at: None,
            replaces_match_comments: false,
        }
    }

    /// Writes plies with their annotations until `ply_count` of them, or all, are written.
    fn write_plies(&mut self, ply_count: usize, writer: &mut TokenWriter<'_>) {
        let plies = self.view.plies;
        for &ply in plies.iter().take(ply_count).skip(self.written_ply_count) {
            self.written_ply_count += 1;
            let is_mate = self.view.ending == Ending::Mate && self.written_ply_count == plies.len();
            let suffix = ply.gives_check().then_some(if is_mate { b'#' } else { b'+' });
            writer.write_ply(&self.board, self.board.to_san(ply), suffix);
            self.board.apply_ply(ply);
            self.write_annotations(writer);
        }
    }

    fn finish(mut self, writer: &mut TokenWriter<'_>) {
        self.write_plies(usize::MAX, writer);
        if !self.view.annotations.remainder.is_empty() {
            writer.write_text(&self.view.annotations.remainder);
        }
        if self.variation_index.is_some() {
            writer.close_variation();
        }
    }

    /// Writes what follows the last ply written: NAGs, stored comments, and a comment with the values that those lack.
    #[inline(always)]
    fn write_annotations(&mut self, writer: &mut TokenWriter<'_>) {
        let annotations = self.view.annotations;
        let mut values = RecordedValues::default();
        if let Some(ply_index) = self.written_ply_count.checked_sub(1) {
            let evaluation = get_value(self.view.evaluations, ply_index);
            values.score =
                evaluation.map(|evaluation| Score { evaluation, depth: get_value(&annotations.depths, ply_index) });
            values.clock = self.view.get_clock(ply_index);
            values.move_time = get_value(&annotations.move_times, ply_index);
        }
        if !(self.comments.is_empty() && self.nags.is_empty() && self.profile.is_empty()) {
            self.write_stored_annotations(&mut values, writer);
        }
        let text = self.comment_at.filter(|&(ply_count, _)| ply_count == self.written_ply_count).map(|(_, text)| text);
        writer.write_values(values, text);
    }

    /// Writes the NAGs and comments after the last ply written, and removes from `values` what those record.
    fn write_stored_annotations(&mut self, values: &mut RecordedValues, writer: &mut TokenWriter<'_>) {
        while let [nag, rest @ ..] = self.nags
            && nag.ply_count <= self.written_ply_count
        {
            writer.write_nag(nag.code);
            self.nags = rest;
        }
        let profile_evaluation =
            self.written_ply_count.checked_sub(1).and_then(|index| get_value(&self.profile, index));
        let score = profile_evaluation.map(|evaluation| Score { evaluation, depth: None });
        let mut written = RecordedValues { score, ..RecordedValues::default() };
        while let [comment, rest @ ..] = self.comments
            && comment.ply_count <= self.written_ply_count
        {
            if !(self.replaces_match_comments && is_match_comment(&comment.content)) {
                writer.write_comment(&comment.content);
                written.read_comment(&comment.content, !self.board.turn());
            }
            self.comments = rest;
        }
        values.score.take_if(|score| Some(*score) == written.score);
        values.clock.take_if(|clock| Some(*clock) == written.clock);
        values.move_time.take_if(|move_time| Some(*move_time) == written.move_time);
    }
}

#[inline]
fn get_value<T: Copy>(series: &[Option<T>], ply_index: usize) -> Option<T> {
    *series.get(ply_index)?
}

/// Whether `content` is the comment that marks a match in an export: plain commands, `match`, and `, key: value`s.
fn is_match_comment(mut content: &str) -> bool {
    while let Some((_, length)) = commands::parse_plain_command(content.as_bytes()) {
        content = content[length..].trim_start();
    }
    let first_key = content.strip_prefix("match, ").and_then(|cells| cells.split_once(": ")).map(|(key, _)| key);
    // A key with spaces is an expression, which has an operator or a parenthesis. Prose does not.
    content == "match"
        || first_key
            .is_some_and(|key| !key.contains(' ') || key.contains(['(', '+', '-', '*', '/', '<', '=', '>', '~']))
}
