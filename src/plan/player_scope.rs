//! What a lowering assumes about the chosen player.

use shakmaty::Color;

/// The context in which terms that are relative to the chosen player are lowered.
#[derive(Clone, Copy)]
pub(crate) struct PlayerScope {
    /// The side of the player. It is not read if there is no player.
    pub side: Color,
    /// Whether the measures of the side to move, such as `loss`, are missing on the opponent's moves.
    pub describes_only_player: bool,
}

impl PlayerScope {
    pub const NO_PLAYER: PlayerScope = PlayerScope { side: Color::White, describes_only_player: false };
}
