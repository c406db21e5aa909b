//! The byte of compressed flags that rides in a move.

use serde::{Deserialize, Serialize};

bitflags::bitflags! {
    /// Buttons held during one move, in one byte.
    ///
    /// Whatever changes movement belongs here or elsewhere in the input: a replay sees only what
    /// the saved move holds. The crate gives no bit a meaning, so a game may rename any of them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    #[serde(transparent)]
    pub struct MoveFlags: u8 {
        /// Jump.
        const JUMP = 1;
        /// Crouch.
        const CROUCH = 1 << 1;
        /// Sprint.
        const SPRINT = 1 << 2;
        /// Aim down sights.
        const AIM = 1 << 3;
        /// Fire.
        const FIRE = 1 << 4;
        /// Reload.
        const RELOAD = 1 << 5;
        /// Free for an ability of your own.
        const CUSTOM_0 = 1 << 6;
        /// Free for another.
        const CUSTOM_1 = 1 << 7;
    }
}
