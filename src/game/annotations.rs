//! The annotations of a game: comments, NAGs, variations and whatever else its typed fields cannot hold.
//!
//! The game tree is stored flat, so that no operation on it recurses.

use std::borrow::Cow;

use super::comment::extract_comment_text;
use super::{Ending, Evaluation, Milliseconds, Ply};

/// The maximum nesting depth of variations.
pub const MAX_NESTING: usize = 1000;

/// Everything in a game beyond its headers, plies, clocks and evaluations. It allocates nothing for a plain game.
///
/// [`encode_into`](Annotations::encode_into) serializes all of it, depths, clock fractions and move times included.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Annotations {
    /// The annotations of the main line.
    pub main_line: LineAnnotations,
    /// All variations in PGN order: each is followed by its descendants, and siblings ascend by `branch_ply`.
    pub variations: Vec<Variation>,
    /// `(name, value)` of each standard tag whose typed header cannot hold its value, such as `WhiteElo "1500?"`.
    pub tag_spellings: Vec<(String, String)>,
}

/// The annotations of one line. Ply indices and counts are relative to the line's own first ply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LineAnnotations {
    /// The comments, in ascending order of `ply_count`.
    pub comments: Vec<Comment>,
    /// The NAGs, in ascending order of `ply_count`.
    pub nags: Vec<Nag>,
    /// The search depth of the evaluation after each ply. It may be shorter than the line.
    pub depths: Vec<Option<u16>>,
    /// The milliseconds that the clock after each ply has beyond whole seconds. It is empty if all clocks are whole.
    pub clock_fractions: Vec<Option<u16>>,
    /// The recorded duration of each ply, from `[%emt]` or an engine comment. It may be shorter than the line.
    pub move_times: Vec<Option<Milliseconds>>,
    /// The movetext from the first null, illegal or ambiguous move to the end of the line, without the result or the
    /// closing parenthesis. It is empty unless the line is truncated.
    pub remainder: String,
}

/// A comment as written. One that has only what the clocks and evaluations reproduce is not stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    /// The number of the line's plies that precede the comment.
    pub ply_count: usize,
    /// The content between the braces, including `[%…]` commands and engine scores, without surrounding
    /// whitespace. That of a `;` comment ends with a line break.
    pub content: String,
}

/// A numeric annotation glyph. The marks `!`, `?`, `!!`, `??`, `!?` and `?!` have the codes 1 to 6.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Nag {
    /// The number of the line's plies that precede the NAG.
    pub ply_count: usize,
    /// The number after the `$`.
    pub code: u8,
}

/// A line that is an alternative to one ply of its parent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Variation {
    /// The index of the parent in [`Annotations::variations`], or `None` for the main line.
    pub parent: Option<usize>,
    /// The number of plies from the start of the game to the position in which the variation starts.
    pub branch_ply: usize,
    /// The variation's own plies, each with its check flag.
    pub plies: Vec<Ply>,
    /// Whether the final position is mate, stalemate or neither.
    pub ending: Ending,
    /// The mover's remaining time after each ply, in whole seconds. Its length is at most `plies.len()`.
    pub clocks: Vec<Option<u32>>,
    /// The evaluation after each ply. Its length is at most `plies.len()`.
    pub evaluations: Vec<Option<Evaluation>>,
    /// The variation's comments, NAGs and remainder.
    pub annotations: LineAnnotations,
}

impl Annotations {
    /// Whether there is nothing to store.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.main_line.is_empty() && self.variations.is_empty() && self.tag_spellings.is_empty()
    }

    /// Removes all annotations.
    #[inline]
    pub fn clear(&mut self) {
        if !self.is_empty() {
            *self = Annotations::default();
        }
    }

    /// Iterates in ascending order over the main line's moments at which the source gives an alternative to the move
    /// played. A moment occurs once for each alternative.
    pub fn iter_variation_moments(&self) -> impl Iterator<Item = usize> {
        self.variations.iter().filter(|variation| variation.parent.is_none()).map(|variation| variation.branch_ply)
    }
}

impl LineAnnotations {
    /// Whether there is nothing to store.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.comments.is_empty()
            && self.nags.is_empty()
            && self.depths.is_empty()
            && self.clock_fractions.is_empty()
            && self.move_times.is_empty()
            && self.remainder.is_empty()
    }

    /// Returns the comments that belong to `moment`: those after the ply at that index, and for moment 0 also those
    /// before the first ply.
    pub fn get_comments(&self, moment: usize) -> &[Comment] {
        let start = self.comments.partition_point(|comment| comment.get_moment() < moment);
        &self.comments[start..self.comments.partition_point(|comment| comment.get_moment() <= moment)]
    }

    /// Joins the text of the comments that belong to `moment` with spaces. Returns `None` if they have no text.
    ///
    /// ```
    /// use aixq::game::{Comment, LineAnnotations};
    ///
    /// let comment = Comment { ply_count: 3, content: "[%csl Ge5] Attacks the pawn".into() };
    /// let line = LineAnnotations { comments: vec![comment], ..LineAnnotations::default() };
    /// assert_eq!(line.get_comment_text(2).as_deref(), Some("Attacks the pawn"));
    /// ```
    pub fn get_comment_text(&self, moment: usize) -> Option<Cow<'_, str>> {
        let texts = self.get_comments(moment).iter().map(Comment::get_text).filter(|text| !text.is_empty());
        texts.reduce(|joined, text| joined + " " + text)
    }

    /// Returns the NAGs that belong to `moment`, which are those of the ply at that index.
    pub fn get_nags(&self, moment: usize) -> &[Nag] {
        let start = self.nags.partition_point(|nag| nag.get_moment() < moment);
        &self.nags[start..self.nags.partition_point(|nag| nag.get_moment() <= moment)]
    }
}

impl Comment {
    /// Returns the moment that the comment belongs to: the one whose move it follows, or 0 before the first move.
    pub fn get_moment(&self) -> usize {
        self.ply_count.saturating_sub(1)
    }

    /// Returns the content without `[%…]` commands, engine scores and surrounding whitespace. It may be empty.
    pub fn get_text(&self) -> Cow<'_, str> {
        extract_comment_text(&self.content)
    }
}

impl Nag {
    /// The move marks, in the order of their codes from 1.
    pub const MARKS: [&str; 6] = ["!", "?", "!!", "??", "!?", "?!"];

    /// Returns the moment that the NAG belongs to: the one whose move it follows, or 0 before the first move.
    pub fn get_moment(self) -> usize {
        self.ply_count.saturating_sub(1)
    }
}
