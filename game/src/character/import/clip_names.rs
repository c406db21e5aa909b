//! Picks a clip for each motion by its name.

use std::fmt;

use gltf::{Animation, Document};

use super::tree::Tree;
use super::words::{is_number, words};

const STILL: &[&str] = &["idle", "idling", "stand", "standing"];
const RUNNING: &[&str] = &["run", "running", "jog", "jogging"];
const SPRINTING: &[&str] = &["sprint", "sprinting"];
const MOVING: &[&str] = &["walk", "walking", "move", "fwd", "forward", "forwards"];
const CROUCHING: &[&str] = &["crouch", "crouching", "crouched", "duck", "sneak", "sneaking"];
const JUMPING: &[&str] = &["jump", "jumping", "fall", "falling", "air", "airborne"];
/// Neutral words, which do not count against a clip's name.
const PLAIN: &[&str] = &["loop", "cycle", "anim", "armature", "in", "place", "rifle", "f"];
/// Words for transitions, other directions and other activities.
const UNSUITED: &str = "to start stop end enter exit turn land landing anticipation up down back \
    backward backwards bwd left right l r strafe swim swimming sit sitting lie lying prone crawl \
    climb attack hit death die dead roll flip slide wall";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Idle,
    Run,
    Sprint,
    Crouch,
    CrouchRun,
    Jump,
}

impl Role {
    pub const ALL: [Role; 6] =
        [Role::Idle, Role::Run, Role::Sprint, Role::Crouch, Role::CrouchRun, Role::Jump];

    /// Its name in a mapping file.
    pub fn key(self) -> &'static str {
        match self {
            Role::Idle => "idle",
            Role::Run => "run",
            Role::Sprint => "sprint",
            Role::Crouch => "crouch",
            Role::CrouchRun => "crouch_run",
            Role::Jump => "jump",
        }
    }

    /// Picks the clip whose name matches this role with the fewest other words. The first wins a
    /// tie. The clips of a character in another scene are passed over.
    pub fn pick<'a>(self, document: &'a Document, tree: &Tree) -> Option<Animation<'a>> {
        let is_ours = |clip: &Animation| {
            clip.channels().any(|channel| tree.nodes[channel.target().node().index()].in_scene)
        };
        let suited = document.animations().filter(is_ours).filter_map(|clip| {
            let (role, other_words) = Role::read(clip.name()?)?;
            (role == self).then_some((other_words, clip))
        });
        suited.min_by_key(|(other_words, _)| *other_words).map(|(_, clip)| clip)
    }

    /// The role that a name matches, and how many other words it has.
    fn read(name: &str) -> Option<(Role, usize)> {
        // Exporters put the action's name in any of the parts between bars: `Armature|Run|Base
        // Layer`.
        let words = words(&name.replace(['|', ':'], " "));
        let says = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        if says(&UNSUITED.split(' ').collect::<Vec<_>>()) {
            return None;
        }
        let role = match () {
            _ if says(JUMPING) => Role::Jump,
            _ if says(CROUCHING) && (says(MOVING) || says(RUNNING)) => Role::CrouchRun,
            _ if says(CROUCHING) => Role::Crouch,
            _ if says(SPRINTING) => Role::Sprint,
            _ if says(RUNNING) => Role::Run,
            _ if says(STILL) && !says(MOVING) => Role::Idle,
            _ => return None,
        };
        let known = [STILL, RUNNING, SPRINTING, MOVING, CROUCHING, JUMPING, PLAIN].concat();
        let other = words.iter().filter(|word| !is_number(word) && !known.contains(&word.as_str()));
        Some((role, other.count()))
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.key())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_say_roles() {
        for (name, expected) in [
            ("Armature|Running|Base Layer", Some((Role::Run, 2))),
            ("Jog_Fwd_Loop", Some((Role::Run, 0))),
            ("CrouchIdle", Some((Role::Crouch, 0))),
            ("Crouched Walking", Some((Role::CrouchRun, 0))),
            ("Jump_Idle", Some((Role::Jump, 0))),
            ("Idle_Talking.001", Some((Role::Idle, 1))),
            ("idle_to_fight", None),
            ("RunBackward", None),
            ("Drunk", None),
        ] {
            assert_eq!(Role::read(name), expected, "{name}");
        }
    }
}
