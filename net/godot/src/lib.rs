//! Hindsight as a Godot 4 addon. `docs/godot.md` builds a game with it.
//!
//! | Files | Hold |
//! |---|---|
//! | `nodes/` | The classes that GDScript sees |
//! | `declaration`, `fields`, `payload` | What the game's scenes declare, as rules and dynamic values |
//! | `movement`, `hitboxes` | A character's step, and posing a target for the judge |
//! | `serving`, `playing` | A running server and a running client |
//!
//! A script may call back into any node from a step, a setter or a signal. So a node takes its
//! running end out of itself while that works, and its methods only read what is cached, or queue a
//! request.

mod clock;
mod declaration;
mod error;
mod fields;
mod hitboxes;
mod movement;
mod nodes;
mod payload;
mod playing;
mod replica;
mod serving;

use godot::prelude::*;

struct Hindsight;

// SAFETY: godot-rust asks this of every extension: that Godot calls it as its API documents.
#[gdextension]
unsafe impl ExtensionLibrary for Hindsight {}
