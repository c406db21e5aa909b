//! One picture of the match, free of any renderer. The window paints it, bots aim at it and the
//! lab measures it.

use std::sync::Arc;
use std::time::Duration;

use hindsight_net::shots::Trace;
use hindsight_net::{Moment, Tick, TickRate};

use crate::character::{Rig, Stance, first_hit};
use crate::input::Aim;
use crate::item::ItemKind;
use crate::level::{Level, Openings};
use crate::math::{Ray, Vec3};
use crate::player::PlayerId;
use crate::prop::Prop;
use crate::replicated::MatchPhase;
use crate::weapon::{WeaponKind, WeaponSet};

#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// `None` only before the first frame.
    pub scene: Option<Scene>,
    pub camera: Camera,
    /// The time at which other players are drawn.
    pub view_time: Moment,
    /// The time at which the player and the movers are drawn.
    pub own_time: Moment,
    /// The length of the ticks that those times count.
    pub rate: TickRate,
    /// Everyone but the player whose eyes these are.
    pub characters: Vec<Character>,
    /// Where each of the level's movers is, as an offset from its shape.
    pub movers: Vec<Vec3>,
    pub doors: Openings,
    pub projectiles: Vec<Projectile>,
    pub props: Vec<Prop>,
    pub items: Vec<Item>,
    /// Effects that begin in this frame. Each appears in one frame only.
    pub cues: Vec<Cue>,
    pub hud: Hud,
    pub net: NetGraph,
    #[cfg(feature = "debug-draw")]
    pub debug: Vec<DebugShot>,
    /// The props that the player predicts, where the server last said that they were.
    #[cfg(feature = "debug-draw")]
    pub props_on_server: Vec<Prop>,
}

impl Frame {
    /// How far a ray gets through the level as this frame draws it, within `max`.
    pub fn cast_ray(&self, level: &Level, ray: &Ray, max: f32) -> Option<f32> {
        level.cast_ray_with_doors(ray, max, (self.own_time, self.rate), &self.doors)
    }

    /// How far along `trace` the first living character is drawn, other than `shooter`.
    pub fn first_character(&self, rig: &Rig, trace: &Trace, shooter: PlayerId) -> Option<f32> {
        let others = self.characters.iter().filter(|other| other.alive && other.player != shooter);
        let hits = others.filter_map(|other| {
            rig.reach().moved(other.stance.root).shape().cast(trace)?;
            Some(first_hit(&rig.pose(&other.stance), trace)?.1)
        });
        hits.min_by(f32::total_cmp)
    }
}

/// The parts of the picture that change only with the level.
#[derive(Clone, Debug)]
pub struct Scene {
    pub level: Arc<Level>,
    pub rig: Arc<Rig>,
}

impl Scene {
    /// Whether the two share their level and their rig.
    pub fn is_same(&self, other: &Scene) -> bool {
        Arc::ptr_eq(&self.level, &other.level) && Arc::ptr_eq(&self.rig, &other.rig)
    }
}

/// Where a spectator looks from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Viewpoint {
    /// While that player is not in the match, another's are shown.
    Eyes(PlayerId),
    Free {
        eye: Vec3,
        aim: Aim,
    },
}

/// What a client is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Connecting,
    Downloading { received_bytes: u64, total_bytes: u64 },
    Loading,
    Playing,
    Reconnecting,
    Disconnected,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Camera {
    pub eye: Vec3,
    pub aim: Aim,
    /// The player's own stance, for sights, sway and bob.
    pub stance: Stance,
    /// Whether `eye` still holds part of a correction.
    pub correction_fading: bool,
}

impl Camera {
    /// Above a level's first spawn point, for when there is nobody to look through.
    pub fn overlooking(level: &Level) -> Camera {
        let spawn = level.spawns()[0];
        let eye = spawn.feet + Vec3::y() * 3.0;
        Camera { eye, aim: Aim::from_radians(spawn.yaw, -0.2), ..Camera::default() }
    }
}

#[derive(Clone, Debug)]
pub struct Character {
    pub player: PlayerId,
    pub name: Arc<str>,
    /// The rig turns this into hitboxes, so a frame pays only for those that someone looks at.
    pub stance: Stance,
    pub weapon: WeaponKind,
    /// The dead cannot be hit.
    pub alive: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Projectile {
    pub owner: PlayerId,
    /// The move that fired it, which with `owner` names it from frame to frame.
    pub shot: Tick,
    pub position: Vec3,
    pub direction: Vec3,
}

#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub kind: ItemKind,
    /// On the ground.
    pub position: Vec3,
}

/// A one-off effect. `own_shot` is the move that fired it, for the player's own predicted shots.
#[derive(Clone, Debug, PartialEq)]
pub enum Cue {
    Muzzle {
        shooter: PlayerId,
        weapon: WeaponKind,
        own_shot: Option<Tick>,
    },
    Tracer {
        shooter: PlayerId,
        weapon: WeaponKind,
        from: Vec3,
        to: Vec3,
        own_shot: Option<Tick>,
    },
    Impact {
        at: Vec3,
        on_character: bool,
        own_shot: Option<Tick>,
    },
    Explosion {
        at: Vec3,
    },
    /// The server refused this shot: whatever still shows of it should go.
    Cancel {
        own_shot: Tick,
    },
    /// The server confirmed a hit by the player.
    HitMarker {
        damage: u16,
        head: bool,
        killed: bool,
    },
    /// The player was hit from there.
    Hurt {
        from: Vec3,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Hud {
    /// Whose eyes these are; the default for a free camera.
    pub player: PlayerId,
    pub health: u16,
    pub max_health: u16,
    pub weapon: WeaponKind,
    pub magazine: u16,
    /// `None` if it never runs out.
    pub reserve: Option<u16>,
    /// From 0 to 1 while reloading.
    pub reload: Option<f32>,
    /// Half the cone that the next round may take, in radians.
    pub spread: f32,
    pub health_packs: u8,
    /// With the one in hand.
    pub carried: WeaponSet,
    pub within_reach: Option<ItemKind>,
    pub usable: Option<Usable>,
    /// The share of the wait for the next grenade that is left.
    pub grenade_wait: f32,
    /// `Some` while dead.
    pub death: Option<Death>,
    pub phase: MatchPhase,
    /// `None` in a phase with no time limit.
    pub phase_left: Option<Duration>,
    pub round: u32,
    /// Kills that win the round; 0 for no limit.
    pub score_limit: u16,
    /// Best first.
    pub scoreboard: Arc<[ScoreLine]>,
    pub spectators: Arc<[String]>,
    /// Oldest first.
    pub kill_feed: Vec<Kill>,
    /// A line across the top of the picture, such as whose eyes a replay shows.
    pub banner: Option<String>,
}

/// What the use key would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usable {
    OpenDoor,
    BoardVehicle,
    LeaveVehicle,
}

#[derive(Clone, Debug, Default)]
pub struct Death {
    pub killer: Option<Arc<str>>,
    pub respawn_in: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ScoreLine {
    pub player: PlayerId,
    pub name: Arc<str>,
    pub kills: u16,
    pub deaths: u16,
    pub ping_ms: u16,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Kill {
    /// `None` for a fall out of the world.
    pub killer: Option<Arc<str>>,
    pub victim: Arc<str>,
    pub weapon: WeaponKind,
    pub head: bool,
}

/// The link as it is now. Counters only grow; a graph takes their differences.
#[derive(Clone, Copy, Debug, Default)]
pub struct NetGraph {
    pub rtt: Duration,
    /// The share of recent datagrams that were lost, from 0 to 1.
    pub loss: f32,
    pub corrections: u64,
    pub bytes_up: u64,
    pub bytes_down: u64,
    /// What each direction is estimated to carry, in bytes a second, while that is too little.
    pub bandwidth_up: Option<u32>,
    pub bandwidth_down: Option<u32>,
}

/// How the server judged one of the player's recent shots.
#[cfg(feature = "debug-draw")]
#[derive(Clone, Debug)]
pub struct DebugShot {
    /// Where the candidates were when the server ran the shot. Drawn blue.
    pub present: Vec<crate::character::Hitboxes>,
    /// Where it rewound them to. Drawn red.
    pub rewound: Vec<crate::character::Hitboxes>,
    /// Drawn white.
    pub trace: [Vec3; 2],
    /// The hitbox and the point on it. Drawn yellow.
    pub hit: Option<(crate::math::Capsule, Vec3)>,
}
