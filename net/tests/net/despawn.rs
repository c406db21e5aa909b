//! A projectile's flight and its end: on the client's screen, and in later views on the server.

use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    CheckedView, ClientConfig, ClientEvent, DisconnectReason, EntityId, Moment, Rule, Rules,
};

use crate::walk::{Server, Spot, Stick, Walk, config, ids, seconds, seeds, settled};

const METRES_A_TICK: f32 = 0.5;
const LAST_METRE: f32 = 20.0;

/// A projectile that flies at 30 m/s, and is despawned in the tick in which it reaches its end.
#[derive(Default)]
struct Flight {
    flying: Option<(EntityId, f32)>,
    /// Where player 0 drew it in each frame, and whether it still held it.
    drawn: Vec<(f32, bool)>,
    despawn_events: usize,
    is_firing: bool,
    /// Player 0's views, as they were checked.
    views: Vec<CheckedView>,
}

impl Hooks<Walk> for Flight {
    fn server_tick(&mut self, server: &mut Server, walk: &mut Walk) {
        for (client, shot) in server.simulate(walk) {
            self.views.extend(server.check_view(client, &shot));
        }
        let Some((entity, x)) = &mut self.flying else { return };
        *x += METRES_A_TICK;
        server.set(*entity, &Spot { speed: METRES_A_TICK * 60.0, x: *x }).unwrap();
        if *x == LAST_METRE {
            server.despawn(*entity).unwrap();
            self.flying = None;
        }
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Walk>) {
        let client = &mut player.client;
        while let Some(event) = client.poll_event() {
            self.despawn_events += usize::from(matches!(event, ClientEvent::Despawned(_)));
        }
        for (entity, spot) in client.drawn::<Spot>() {
            let is_held = client.holds(entity);
            assert_eq!(client.get::<Spot>(entity).is_some(), is_held);
            assert_eq!(client.entities().any(|other| other == entity), is_held);
            assert_eq!(self.despawn_events, usize::from(!is_held));
            self.drawn.push((spot.x, is_held));
        }
        if self.is_firing && client.due_move().is_some_and(|due| due.is_newest) {
            client.predict(&mut Walk, Stick(0), client.view());
        }
    }
}

fn launch(rule: Rule<Spot>, link: LinkProfile, seed: u64) -> (Rig<Walk, Flight>, EntityId) {
    let mut rig = settled(config(Rules::new().state(rule)), &[link], seed, Flight::default());
    rig.players[0].fps = 144;
    let entity = rig.server.spawn().unwrap();
    rig.hooks.flying = Some((entity, 0.0));
    (rig, entity)
}

fn frames(rule: Rule<Spot>, link: LinkProfile, seed: u64) -> Vec<(f32, bool)> {
    let (mut rig, _) = launch(rule, link, seed);
    rig.run(seconds(2.0));
    assert_eq!(rig.players[0].client.drawn::<Spot>().count(), 0);
    assert_eq!(rig.hooks.despawn_events, 1);
    rig.hooks.drawn
}

#[test]
fn a_projectile_vanishes_short_of_its_end_unless_its_despawn_is_delayed() {
    let plain = frames(Rule::everyone().interpolated(), LinkProfile::AVERAGE, 1);
    assert!(plain.iter().all(|&(x, is_held)| is_held && x < LAST_METRE - METRES_A_TICK));

    let delayed = frames(Rule::everyone().delay_despawn(), LinkProfile::AVERAGE, 1);
    assert_eq!(delayed.last(), Some(&(LAST_METRE, false)));
    assert!(delayed.windows(2).all(|pair| (0.0..0.25).contains(&(pair[1].0 - pair[0].0))));
    assert!(delayed.iter().filter(|(x, _)| *x == LAST_METRE).count() <= 3, "for one tick only");
}

#[test]
fn a_delayed_projectile_is_drawn_all_the_way_under_loss() {
    let mut exact = 0;
    for seed in seeds(20) {
        let drawn = frames(Rule::everyone().delay_despawn(), LinkProfile::AWFUL, seed);
        let &(last, _) = drawn.last().unwrap();
        // If the despawn comes after the view time has passed it, the flight was extrapolated.
        assert!(last >= LAST_METRE, "it stopped at {last}");
        exact += u64::from(last == LAST_METRE);
    }
    assert!(exact * 10 >= seeds(20).end * 8, "only {exact} ended exactly");
}

#[test]
fn an_entity_that_leaves_a_clients_scope_is_not_delayed() {
    let mut config = config(Rules::new().state(Rule::<Spot>::everyone().delay_despawn()));
    config.interest = Some(hindsight_net::Interest::within(10.0));
    let mut rig = settled(config, &[LinkProfile::BAD], 1, Flight::default());
    rig.server.place(ids(&rig, 0).1, [0.0; 3]).unwrap();
    let entity = rig.server.spawn().unwrap();
    rig.hooks.flying = Some((entity, 0.0));
    rig.run(seconds(0.45));
    rig.server.place(entity, [99.0, 0.0, 0.0]).unwrap();
    rig.run(seconds(2.0));
    assert!(rig.hooks.drawn.len() > 10);
    assert!(rig.hooks.drawn.iter().all(|&(_, is_held)| is_held));
}

#[test]
fn both_ends_must_agree_on_the_delay() {
    let mut rig =
        Rig::new(config(Rules::new().state(Rule::<Spot>::everyone().delay_despawn())), Walk, 1);
    let other = Rules::new().state(Rule::<Spot>::everyone().interpolated());
    rig.join_with(ClientConfig::new(other), Walk, LinkProfile::PERFECT);
    rig.settle();
    assert_eq!(rig.players[0].client.ended(), Some(&DisconnectReason::OtherRules));
}

#[test]
fn a_later_view_follows_a_target_up_to_the_present_unsent_tick() {
    let (mut rig, entity) = launch(Rule::skip_owner().interpolated(), LinkProfile::BAD, 1);
    rig.hooks.is_firing = true;
    rig.run(seconds(0.6));
    let view = *rig.hooks.views.last().unwrap();
    let x_in = |server: &Server, view| server.rewind::<Spot>(&view, entity).map(|spot| spot.x);
    let (_, last_sent_x) = rig.hooks.flying.unwrap();
    let last_sent = rig.server.tick();
    assert!(x_in(&rig.server, view).unwrap() < last_sent_x - 10.0 * METRES_A_TICK);

    // It turns back in a tick that is not sent, which no extrapolation would find.
    assert!(rig.server.receive(rig.now() + seconds(1.0 / 60.0)));
    let now = rig.server.tick();
    assert_eq!(now, last_sent + 1);
    rig.server.set(entity, &Spot { speed: 0.0, x: -7.0 }).unwrap();
    assert_eq!(x_in(&rig.server, view.later(now.into())), Some(-7.0));
    assert_eq!(x_in(&rig.server, view.later(last_sent.into())), Some(last_sent_x));
    let earlier = Moment::from(last_sent).offset(-2.5);
    assert_eq!(x_in(&rig.server, view.later(earlier)), Some(last_sent_x - 2.5 * METRES_A_TICK));

    let had: Vec<_> = rig.server.ticks_seen(&view, entity).collect();
    let later: Vec<_> = rig.server.ticks_seen(&view.later(now.into()), entity).collect();
    assert!(later.ends_with(&had) && later.starts_with(&[now, now - 1, now - 2]));

    rig.server.set_owner(entity, Some(view.client)).unwrap();
    assert_eq!(x_in(&rig.server, view.later(now.into())), None, "the rule holds in that tick too");
}
