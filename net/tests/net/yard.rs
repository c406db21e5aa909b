//! The small game for tests of a step's world: a player on a line, carts to drive and balls to throw.

use hindsight_net::testkit::{Hooks, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    EntityId, Field, Interpolate, Located, Predicted, Quantised, Rule, Rules, StepWorld,
    WorldMovement,
};
use serde::{Deserialize, Serialize};

use crate::walk::config;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cart {
    pub x: f32,
    pub speed: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ball {
    pub x: f32,
    pub ticks_left: u16,
    /// Only makes it large.
    pub ballast: Vec<u8>,
}

impl Interpolate for Cart {
    fn interpolate(&self, next: &Cart, fraction: f32) -> Cart {
        Cart { x: self.x.interpolate(&next.x, fraction), ..*self }
    }
}

impl Interpolate for Ball {
    fn interpolate(&self, next: &Ball, fraction: f32) -> Ball {
        Ball { x: self.x.interpolate(&next.x, fraction), ..self.clone() }
    }
}

impl Located for Cart {
    fn position(&self) -> [f32; 3] {
        [self.x, 0.0, 0.0]
    }
}

impl Located for Ball {
    fn position(&self) -> [f32; 3] {
        [self.x, 0.0, 0.0]
    }
}

impl Predicted for Cart {
    /// The speed, in hundredths a tick.
    type Input = i8;
}

impl Predicted for Ball {
    /// Whether it is held still.
    type Input = bool;
}

impl Quantised for Cart {
    const FIELDS: &[Field] = &[Field::changing_by(8), Field::changing_by(8)];

    fn to_fields(&self, fields: &mut [i32]) {
        fields.copy_from_slice(&[self.x, self.speed].map(|value| (value * 64.0).round() as i32));
    }

    fn from_fields(fields: &[i32]) -> Cart {
        Cart { x: fields[0] as f32 / 64.0, speed: fields[1] as f32 / 64.0 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Walker {
    pub x: f32,
    pub balls: u16,
    pub cooldown: u8,
    pub last_ball: Option<EntityId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Keys {
    pub wants_cart: bool,
    pub throws: bool,
}

pub const BALL_SPEED: f32 = 0.25;

#[derive(Clone, Copy)]
pub struct Yard {
    pub ball_ticks: u16,
    pub ballast: usize,
    /// A ball that has flown is released and not despawned.
    pub drops_balls: bool,
}

pub const YARD: Yard = Yard { ball_ticks: 90, ballast: 0, drops_balls: false };

impl WorldMovement for Yard {
    type State = Walker;
    type Input = Keys;

    fn step_in(&mut self, me: &mut Walker, keys: &Keys, world: &mut StepWorld) {
        if let Some((id, mut cart)) = world.predicted::<Cart>().next() {
            cart.speed = f32::from(world.input::<Cart>(id)) / 100.0;
            cart.x += cart.speed;
            me.x = cart.x;
            world.set(id, &cart);
            if !keys.wants_cart {
                world.release(id);
            }
        } else if keys.wants_cart {
            world.near::<Cart>([me.x, 0.0, 0.0], 3.0).any(|(id, _)| world.possess::<Cart>(id));
        }

        me.cooldown = me.cooldown.saturating_sub(1);
        if keys.throws && me.cooldown == 0 && me.balls > 0 {
            let ball =
                Ball { x: me.x, ticks_left: self.ball_ticks, ballast: vec![7; self.ballast] };
            me.last_ball = world.spawn(&ball);
            me.balls -= u16::from(me.last_ball.is_some());
            me.cooldown = 6;
        }
        for (id, mut ball) in world.predicted::<Ball>() {
            ball.x += if world.input::<Ball>(id) { 0.0 } else { BALL_SPEED };
            ball.ticks_left -= 1;
            world.set(id, &ball);
            match ball.ticks_left {
                0 if self.drops_balls => world.release(id),
                0 => world.despawn(id),
                _ => {}
            }
        }
    }
}

pub fn rules() -> Rules {
    rules_with(Rule::everyone())
}

pub fn rules_with(carts: Rule<Cart>) -> Rules {
    Rules::new()
        .state(carts.predicted())
        .state(Rule::<Ball>::everyone().predicted().delay_despawn())
}

/// A rig with one settled player on each of `links`.
pub fn settled<M, H>(
    rules: Rules,
    movement: M,
    links: &[LinkProfile],
    seed: u64,
    hooks: H,
) -> Rig<M, H>
where
    M: WorldMovement<State: hindsight_net::Networked, Input: hindsight_net::Networked> + Clone,
    H: Hooks<M>,
{
    println!("seed {seed}, {links:?}");
    let mut rig = Rig::with_hooks(config(rules), movement.clone(), seed, hooks);
    for &link in links {
        rig.join(movement.clone(), link);
    }
    rig.settle();
    rig
}

/// Counts each player's corrections from now on.
pub fn counting<
    M: WorldMovement<State: hindsight_net::Networked, Input: hindsight_net::Networked>,
    H,
>(
    rig: &Rig<M, H>,
) -> impl Fn(&Rig<M, H>) -> Vec<usize> + use<M, H> {
    let counts = |rig: &Rig<M, H>| rig.players.iter().map(|it| it.corrections().len()).collect();
    let before: Vec<_> = counts(rig);
    move |rig| {
        counts(rig).iter().zip(&before).map(|(now, before): (&usize, _)| now - before).collect()
    }
}
