//! The rules of earlier releases, which are kept so that their recordings still verify.

use hindsight_net::MoveFlags;

use crate::input::MELEE;

/// Which rules a match is simulated by. A recording's header holds the number.
///
/// Add one whenever the same inboxes would give another match. Every difference between them is a
/// method below.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RuleSet {
    /// The first release's.
    Simulation1 = 1,
    #[default]
    Simulation2 = 2,
}

impl RuleSet {
    pub fn number(self) -> u32 {
        self as u32
    }

    pub fn from_number(number: u32) -> Option<RuleSet> {
        [RuleSet::Simulation1, RuleSet::Simulation2].into_iter().find(|set| set.number() == number)
    }

    /// The flags of a move that mean something. Simulation 1 had no melee.
    pub(super) fn flags(self) -> MoveFlags {
        if self == RuleSet::Simulation1 { MoveFlags::all() - MELEE } else { MoveFlags::all() }
    }

    /// In simulation 1 a move met only the level and its movers. The server alone pushed players apart,
    /// and pushed a rocket's owner.
    pub(super) fn predicts_the_world(self) -> bool {
        self != RuleSet::Simulation1
    }

    /// Simulation 1 caught a rocket up through all of history, whatever its owner had been sent.
    pub(super) fn catches_rockets_up_in_view(self) -> bool {
        self != RuleSet::Simulation1
    }

    /// In simulation 1 a blast did all or nothing, by one ray to the middle of the body.
    pub(super) fn weighs_blasts_by_exposure(self) -> bool {
        self != RuleSet::Simulation1
    }

    /// Simulation 1 might pick a spawn point that someone stood on.
    pub(super) fn seeks_a_free_spawn_point(self) -> bool {
        self != RuleSet::Simulation1
    }

    /// In simulation 1 a limb that poked through a wall could be shot from the far side.
    pub(super) fn cuts_limbs_off_at_walls(self) -> bool {
        self != RuleSet::Simulation1
    }

    /// In simulation 1 a player slid to and fro in a wide corner.
    pub(crate) fn stops_in_corners(self) -> bool {
        self != RuleSet::Simulation1
    }

    /// In simulation 1 every character's hitboxes were 1.8 m tall, whatever the tuning.
    pub(crate) fn sizes_the_rig(self) -> bool {
        self != RuleSet::Simulation1
    }
}
