//! Judging shots against what the shooter saw, bone by bone.
//!
//! The game describes itself once, as a [`Scene`]: the [`Hitbox`]es of a replicated sample, and how
//! far the level lets a [`Trace`] go. One call then turns a [`Shot`] into a [`Verdict`]:
//!
//! 1. The shot starts at the shooter's eye, at the fraction of a move that its frame drew.
//! 2. The level says how far the shot can go.
//! 3. The broad phase finds the *candidates*: whatever has recently been near that path.
//! 4. Each candidate is rewound to the two samples that the shooter drew it from.
//! 5. Those whose [bounds](Scene::bounds) the shot meets are posed, and their hitboxes are traced.
//!
//! | Your hitboxes come from | Use |
//! |---|---|
//! | a replicated, interpolated component | [`Server::judge`](crate::Server::judge), and [`Server::launch`](crate::Server::launch) for a [`Projectile`] |
//! | bones that you store, or a recording with no server | a [`Judge`], which those two call |
//!
//! A verdict prints itself in plain words, and the [shot log](crate::shot_log) keeps them all.
//!
//! Points and directions are plain arrays. The default distances suit a game that counts in metres,
//! and the broad phase works best when the second axis is up.

mod candidates;
mod eyes;
mod geometry;
mod judge;
mod projectile;
mod scene;
mod shape;
mod shot;
mod trace;
mod vector;
mod verdict;
mod words;

pub(crate) use eyes::{EyeHistory, eye_between};
pub use judge::Judge;
pub use projectile::{Landing, Projectile};
pub use scene::Scene;
pub use shape::{Hitbox, Shape};
pub(crate) use shot::Form;
pub use shot::{Shot, ShotView, fan};
pub use trace::Trace;
pub use verdict::{Contact, Outcome, Posed, Refusal, Traced, Verdict};

pub use crate::rewind::Target;
