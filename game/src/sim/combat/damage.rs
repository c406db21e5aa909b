//! The only path by which anyone is hurt: the body part's multiplier, health, death, kill credit.

use hindsight_engine::{Resources, World};
use hindsight_net::Tick;

use crate::character::{BodyPart, Rig};
use crate::math::Vec3;
use crate::player::{PlayerId, PlayerState};
use crate::replicated::{Dead, Health, Match, MatchPhase, Score};
use crate::sim::{Damage, Hit, Journal, Life, Player, Roster, Setup, items};
use crate::weapon::{Weapon, WeaponKind};

fn percent(part: BodyPart) -> u32 {
    match part {
        BodyPart::Head => 250,
        BodyPart::Torso => 100,
        BodyPart::Arm | BodyPart::Leg => 70,
    }
}

impl Damage {
    /// `None` if the life that was hit is already over.
    pub(super) fn direct(
        attacker: PlayerId,
        weapon: WeaponKind,
        from: Vec3,
        hit: Hit,
        rig: &Rig,
    ) -> Option<Damage> {
        let part = rig.bones()[hit.bone].part;
        let amount = (u32::from(Weapon::of(weapon).damage) * percent(part) / 100) as u16;
        let damage = Damage::new(Some(attacker), hit.player, weapon, from, amount);
        (!hit.is_too_late).then_some(Damage { part: Some(part), ..damage })
    }

    /// To no part in particular.
    pub(super) fn new(
        attacker: Option<PlayerId>,
        victim: PlayerId,
        weapon: WeaponKind,
        from: Vec3,
        amount: u16,
    ) -> Damage {
        Damage { attacker, victim, weapon, from, part: None, amount, dealt: 0, killed: false }
    }

    /// Adds another pellet of the same shot, so that the victim and the shooter hear of one hit.
    pub(super) fn add_pellet(&mut self, pellet: Damage) {
        self.amount = self.amount.saturating_add(pellet.amount);
        if pellet.part == Some(BodyPart::Head) {
            self.part = pellet.part;
        }
    }
}

pub fn apply_damage(world: &mut World, resources: &Resources, tick: Tick) {
    let (setup, roster) = (resources.get::<Setup>(), resources.get::<Roster>());
    let (phase, mut journal) = (resources.get::<Match>().phase, resources.get_mut::<Journal>());
    for (player, state) in world.query_mut::<(&Player, &PlayerState)>() {
        let feet = setup.physics.feet(state, player.time);
        if state.alive && feet.y < setup.physics.level.kill_height() {
            journal.damage.push(Damage::new(
                None,
                player.id,
                WeaponKind::default(),
                feet,
                Health::FULL.0,
            ));
        }
    }

    let weapons_hurt = setup.rules.damage && matches!(phase, MatchPhase::WarmUp | MatchPhase::Play);
    let scored = u16::from(phase == MatchPhase::Play);
    for damage in &mut journal.damage {
        let victim = roster.get::<(&mut Life, &mut PlayerState, &mut Score)>(world, damage.victim);
        let Some((life, state, score)) =
            victim.filter(|_| weapons_hurt || damage.attacker.is_none())
        else {
            continue;
        };
        damage.dealt = damage.amount.min(life.health.0);
        life.health.0 -= damage.dealt;
        damage.killed = state.alive && life.health.0 == 0;
        if !damage.killed {
            continue;
        }
        // Someone who fell has nothing to watch while waiting.
        let wait = if damage.attacker.is_some() { setup.rules.respawn_seconds } else { 1 };
        life.dead = Some(Dead { killer: damage.attacker, respawn_at: tick + setup.ticks(wait) });
        state.alive = false;
        score.deaths = score.deaths.saturating_add(scored);
        items::drop_all(world, resources, damage.victim, tick);
        let killer = damage.attacker.filter(|&attacker| attacker != damage.victim);
        if let Some(score) = killer.and_then(|killer| roster.get::<&mut Score>(world, killer)) {
            score.kills = score.kills.saturating_add(scored);
        }
    }
}
