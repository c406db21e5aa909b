//! Judging shots, and flying projectiles.

use std::collections::VecDeque;
use std::ffi::{CString, c_char};

use hindsight_net::dynamic::Dynamic;
use hindsight_net::shots::{self, Contact, Projectile, Shot, Target, fan};
use hindsight_net::{ClientId, EntityId, Move, Tick};

use crate::callbacks;
use crate::pointers::{self, Out, Sized32, c_text, optional_text, sized};
use crate::scene::CScene;
use crate::server::CServer;
use crate::status::{Failure, Fallible, refuse};
use crate::{HS_NO_ID, HsScene, HsServer, HsShape, HsStatus};

/// It hit the target.
pub const HS_HIT: u32 = 1;
/// It would have hit the target, but the level was in the way.
pub const HS_BLOCKED: u32 = 2;
/// It hit nothing. If there is a target, that is what it came nearest to.
pub const HS_MISSED: u32 = 3;
/// It was not judged, and the text says why.
pub const HS_REFUSED: u32 = 4;

const MAX_PELLETS: u32 = 256;
const MAX_PROJECTILES: usize = 4096;

/// One use of a weapon. It starts at the shooter's eye, and never hits the shooter.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsShot {
    /// `sizeof(HsShot)`
    pub size: u32,
    /// The move that fired it, which ran in this tick and held a trigger.
    pub tick: u32,
    /// Whose move that was.
    pub client: u64,
    /// Of any length. One that is zero or not finite gets the shot refused.
    pub direction: [f32; 3],
    /// How far it goes.
    pub range: f32,
    /// Above 0, it is a swept sphere.
    pub radius: f32,
    /// Above 1, it is that many rays in a cone, up to 256.
    pub pellets: u32,
    /// How far the outermost pellet goes to the side for each unit ahead. Pellets have no radius.
    pub spread: f32,
    /// For `hs_server_launch`: units a second.
    pub speed: f32,
    /// For `hs_server_launch`: units a second squared.
    pub gravity: [f32; 3],
    /// If it is not null, the shot hits every target that this touches. It is relative to the eye.
    pub overlap: *const HsShape,
    /// Null, or the weapon's name in the shot log.
    pub weapon: *const c_char,
}

/// What came of a shot.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsVerdict {
    /// `sizeof(HsVerdict)`
    pub size: u32,
    /// `HS_HIT`, `HS_BLOCKED`, `HS_MISSED` or `HS_REFUSED`.
    pub outcome: u32,
    /// Who fired.
    pub client: u64,
    /// For a landing, what `hs_server_launch` gave. Otherwise `HS_NO_ID`.
    pub projectile: u64,
    /// An entity, which may be gone by now, or `HS_NO_ID`.
    pub target: u64,
    /// Its hitbox.
    pub label: u32,
    /// How many pellets hit, or how many targets an overlap did.
    pub hit_count: u32,
    /// On the hitbox. For a projectile, where its flight ended.
    pub point: [f32; 3],
    /// How far the shot had gone.
    pub distance: f32,
    /// By how much it missed the hitbox.
    pub gap: f32,
    /// 1 if the shooter's view was too old or not believed, so the shot met another picture. It is
    /// 0 for a landing.
    pub is_clamped: u8,
    /// The verdict in plain words. It lasts until the server's next verdict.
    pub text: *const c_char,
}

sized!(HsShot, HsVerdict);

type NetOutcome = shots::Outcome<EntityId, u32>;

struct Flying {
    id: u64,
    client: ClientId,
    flown_in: Option<Tick>,
    projectile: Projectile<EntityId, u32, Target<Dynamic>>,
}

/// A server's scene, its projectiles, and its last verdict.
#[derive(Default)]
pub(crate) struct Shooting {
    scene: Option<CScene>,
    /// Those that have yet to fly in this tick are at the front.
    flying: VecDeque<Flying>,
    launched: u64,
    last: LastVerdict,
    /// A landing that the caller has yet to be given.
    untold: Option<(LastVerdict, Landed)>,
}

/// The outcome of a projectile, where its flight ended, and how long that was.
type Landed = (NetOutcome, [f32; 3], f32);

#[derive(Default)]
struct LastVerdict {
    /// The client and the projectile.
    ids: [u64; 2],
    hits: Vec<Contact<EntityId, u32>>,
    is_clamped: bool,
    text: CString,
}

impl Shooting {
    pub fn forget_projectiles(&mut self) {
        self.flying.clear();
        self.untold = None;
    }
}

impl LastVerdict {
    fn about(&self, outcome: NetOutcome) -> HsVerdict {
        let (outcome, contact) = match outcome {
            NetOutcome::Hit(contact) => (HS_HIT, Some(contact)),
            NetOutcome::Blocked(contact) => (HS_BLOCKED, Some(contact)),
            NetOutcome::Missed(nearest) => (HS_MISSED, nearest),
            _ => (HS_REFUSED, None),
        };
        HsVerdict {
            size: HsVerdict::SIZE,
            outcome,
            client: self.ids[0],
            projectile: self.ids[1],
            target: contact.map_or(HS_NO_ID, |it| it.target.to_bits()),
            label: contact.map_or(0, |it| it.label),
            hit_count: self.hits.len() as u32,
            point: contact.map_or([0.0; 3], |it| it.point),
            distance: contact.map_or(0.0, |it| it.distance),
            gap: contact.map_or(0.0, |it| it.gap),
            is_clamped: self.is_clamped.into(),
            text: self.text.as_ptr(),
        }
    }
}

fn need(scene: &Option<CScene>) -> Fallible<&CScene> {
    scene.as_ref().map_or_else(|| refuse!("the server needs `hs_server_set_scene` first"), Ok)
}

fn find_move<'a>(
    fired: &'a [(ClientId, Move<Dynamic>)],
    shot: &HsShot,
) -> Fallible<&'a (ClientId, Move<Dynamic>)> {
    let is_it = |(client, next): &&(ClientId, Move<_>)| {
        (client.to_bits(), next.tick.0) == (shot.client, shot.tick)
    };
    fired.iter().find(is_it).ok_or(Failure::Nothing)
}

unsafe fn instant(given: &HsShot) -> Fallible<Shot> {
    let shot = if !given.overlap.is_null() {
        // SAFETY: our caller's promise.
        let shape = unsafe { given.overlap.read_unaligned() }.to_net();
        Shot::overlap(shape.map_or_else(|| refuse!("the overlap is no shape"), Ok)?)
    } else if given.pellets > MAX_PELLETS {
        return refuse!("a shot may have {MAX_PELLETS} pellets, not {}", given.pellets);
    } else if given.pellets > 1 {
        Shot::pellets(fan(given.direction, given.spread, given.pellets as usize), given.range)
    } else {
        Shot::sphere(given.direction, given.range, given.radius)
    };
    // SAFETY: our caller's promise.
    Ok(match unsafe { optional_text(given.weapon, "the weapon") }? {
        Some(weapon) => shot.named(weapon.to_owned()),
        None => shot,
    })
}

/// Says what shots can hit. Call it before the first shot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_set_scene(server: HsServer, scene: *const HsScene) -> HsStatus {
    server.with(|server| {
        // SAFETY: the header's contract.
        server.shooting.scene = Some(unsafe { CScene::new(scene, server.movement.types.clone()) }?);
        Ok(())
    })
}

/// Judges a shot against exactly what its client drew. What a hit does is up to you. `HS_NONE` if
/// no such move has run in this tick with the client's view, as when it held none of the client's
/// `triggers`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_judge(
    server: HsServer,
    shot: *const HsShot,
    verdict: *mut HsVerdict,
) -> HsStatus {
    server.with(|CServer { net, fired, shooting, .. }| {
        // SAFETY: the header's contract.
        let (given, shot, out) = unsafe {
            let given = pointers::read(shot)?;
            (given, instant(&given)?, Out::sized(verdict)?)
        };
        let scene = need(&shooting.scene)?;
        let (client, fired_in) = find_move(fired, &given)?;
        let verdict = net.judge(scene, *client, fired_in, shot);
        shooting.last = LastVerdict {
            ids: [given.client, HS_NO_ID],
            hits: verdict.hits().collect(),
            is_clamped: verdict.view().is_some_and(|view| view.clamped.is_some()),
            text: c_text(&verdict.in_words(scene)),
        };
        out.put(shooting.last.about(verdict.outcome()))
    })
}

/// One of the last verdict's `hit_count` hits, or `HS_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_hit(
    server: HsServer,
    index: u32,
    verdict: *mut HsVerdict,
) -> HsStatus {
    server.with(|CServer { shooting: Shooting { last, .. }, .. }| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::sized(verdict) }?;
        out.put(
            last.about(NetOutcome::Hit(*last.hits.get(index as usize).ok_or(Failure::Nothing)?)),
        )
    })
}

/// Launches a projectile in the picture that its client drew, and gives its id. 4,096 can be in
/// flight. `HS_NONE` if there is no such move, or the shot is refused, which the shot log then
/// explains.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_launch(
    server: HsServer,
    shot: *const HsShot,
    projectile: *mut u64,
) -> HsStatus {
    server.with(|CServer { net, fired, shooting, .. }| {
        // SAFETY: the header's contract.
        let (given, weapon, out) = unsafe {
            let given = pointers::read(shot)?;
            (given, optional_text(given.weapon, "the weapon")?, Out::new(projectile, "projectile")?)
        };
        need(&shooting.scene)?;
        if shooting.flying.len() == MAX_PROJECTILES {
            return refuse!(
                "{MAX_PROJECTILES} projectiles are in flight: poll their landings in every tick"
            );
        }
        let &(client, ref fired_in) = find_move(fired, &given)?;
        let launched = net.launch(client, fired_in, given.direction, given.speed, given.range);
        let mut projectile = launched.or(Err(Failure::Nothing))?;
        projectile.gravity = given.gravity;
        projectile.path = projectile.path.with_radius(given.radius);
        projectile.weapon = weapon.map_or(projectile.weapon, |name| name.to_owned().into());
        shooting.launched += 1;
        shooting.flying.push_front(Flying {
            id: shooting.launched,
            client,
            flown_in: None,
            projectile,
        });
        out.put(shooting.launched)
    })
}

/// Flies projectiles on to the present until one lands, and gives its verdict. In every tick, once
/// the targets' components are written, call it until it returns `HS_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_poll_landing(
    server: HsServer,
    verdict: *mut HsVerdict,
) -> HsStatus {
    server.with(|CServer { net, shooting, .. }| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::sized(verdict) }?;
        let now = Some(net.tick());
        while shooting.untold.is_none()
            && let Some(mut flying) = shooting.flying.pop_front_if(|next| next.flown_in != now)
        {
            let scene = need(&shooting.scene)?;
            let Some(landing) = net.fly(scene, &mut flying.projectile) else {
                shooting.flying.push_back(Flying { flown_in: now, ..flying });
                continue;
            };
            let last = LastVerdict {
                ids: [flying.client.to_bits(), flying.id],
                hits: Vec::from_iter(landing.outcome.hit()),
                is_clamped: false,
                text: c_text(&landing.in_words(scene)),
            };
            shooting.untold = Some((last, (landing.outcome, landing.point, landing.distance)));
        }
        // A caller's loop ends at an error, so the landing waits for the next call.
        let told = shooting.untold.take_if(|_| !callbacks::has_failed());
        let (last, (outcome, point, distance)) = told.ok_or(Failure::Nothing)?;
        shooting.last = last;
        out.put(HsVerdict { point, distance, ..shooting.last.about(outcome) })
    })
}

/// Adds what the last verdict's shot did to a victim, for the shot log.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_log_damage(
    server: HsServer,
    victim: u64,
    dealt: u32,
    killed: u8,
) -> HsStatus {
    server.with(|server| {
        server.net.log_damage(EntityId::from_bits(victim), dealt, killed != 0);
        Ok(())
    })
}
