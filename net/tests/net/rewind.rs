//! The server judges the very values that the shooter drew, and sees through forged views.

use std::collections::HashMap;

use hindsight_net::testkit::{Hooks, Player, Rig, cheat};
use hindsight_net::transport::LinkProfile;
use hindsight_net::{
    CheckedView, EntityId, History, Interest, Moment, Rule, Rules, ServerConfig, Tick, TickRate,
    View, ViewFault,
};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

use crate::walk::{LINKS, Server, Spot, Stick, Walk, config, ids, seconds, seeds, settled};

struct Target {
    entity: EntityId,
    spot: Spot,
    /// An embedder's own record of the plain component.
    own: History<f32>,
}

type Picture = Vec<(Option<[u32; 2]>, Option<u32>)>;

fn bits(spot: Option<Spot>, plain: Option<f32>) -> (Option<[u32; 2]>, Option<u32>) {
    (spot.map(|spot| [spot.speed, spot.x].map(f32::to_bits)), plain.map(f32::to_bits))
}

/// Player 0 shoots in every frame, at targets that run, rest and teleport, and at player 1.
struct Range {
    random: Pcg32,
    rate: TickRate,
    targets: Vec<Target>,
    runner: Option<EntityId>,
    is_firing: bool,
    forge: Option<Box<dyn FnMut(View) -> View>>,
    drawn: HashMap<Tick, Picture>,
    verdicts: Vec<(Moment, Result<CheckedView, ViewFault>)>,
    exact: usize,
}

impl Range {
    fn move_targets(&mut self, server: &mut Server) {
        for Target { entity, spot, own } in &mut self.targets {
            match self.random.random_range(0..150) {
                0..3 => spot.speed = 0.0,
                3..9 => spot.speed = self.random.random_range(-600.0..600.0),
                9 => {
                    spot.x += 5000.0;
                    server.teleport(*entity).unwrap();
                    own.teleport();
                }
                _ => {}
            }
            spot.x += spot.speed / 60.0;
            server.set(*entity, spot).unwrap();
            server.set(*entity, &spot.x).unwrap();
            own.record(server.tick(), server.tick(), spot.x);
        }
        for client in server.clients() {
            let (entity, body) = (server.entity_of(client).unwrap(), server.state(client).unwrap());
            let spot = Spot { speed: body.speed as f32 * 60.0, x: body.x as f32 };
            server.set_at(entity, &spot, server.state_time(client)).unwrap();
        }
    }

    fn entities(&self) -> impl Iterator<Item = EntityId> {
        self.targets.iter().map(|target| target.entity).chain(self.runner)
    }

    fn compare(&mut self, server: &Server, view: &CheckedView, drawn: &Picture) {
        for (entity, drawn) in self.entities().zip(drawn) {
            let judged = (server.rewind(view, entity), server.rewind(view, entity));
            assert_eq!(bits(judged.0, judged.1), *drawn, "{entity} as {judged:?} in {view:?}");
        }
        for (target, drawn) in self.targets.iter().zip(drawn) {
            let between = target.own.among(server.ticks_seen(view, target.entity), view.time);
            let judged = between.map(|between| between.map(|&&x| x).value(self.rate));
            assert_eq!(judged.map(f32::to_bits), drawn.1, "in a history of the game's own");
        }
        self.exact += drawn.iter().filter(|drawn| drawn.0.is_some()).count();
    }
}

impl Hooks<Walk> for Range {
    fn server_tick(&mut self, server: &mut Server, walk: &mut Walk) {
        let shots = server.simulate(walk);
        self.move_targets(server);
        for (client, shot) in shots {
            let (verdict, drawn) =
                (server.check_view(client, &shot), self.drawn.remove(&shot.tick));
            if let (Ok(view @ CheckedView { clamped: None, .. }), Some(drawn)) = (verdict, drawn) {
                self.compare(server, &view, &drawn);
            }
            self.verdicts.push((server.tick().into(), verdict));
        }
    }

    fn client_frame(&mut self, index: usize, player: &mut Player<Walk>) {
        if self.random.random_ratio(1, 20) {
            player.input = Stick(self.random.random_range(-1..=1) * 9);
        }
        let client = &mut player.client;
        while client.due_move().is_some_and(|due| !due.is_newest && !due.is_missed) {
            client.predict(&mut Walk, player.input, None);
        }
        let due = client.due_move().filter(|_| index == 0 && self.is_firing);
        let Some((due, mut view)) = due.zip(client.view()) else { return };
        if let Some(forge) = &mut self.forge {
            view = forge(view);
        } else {
            let draw = |entity| bits(client.interpolated(entity), client.interpolated(entity));
            self.drawn.insert(due.tick, self.entities().map(draw).collect());
        }
        client.predict(&mut Walk, player.input, Some(view));
    }
}

fn range(link: LinkProfile, seed: u64, change: impl FnOnce(&mut ServerConfig)) -> Rig<Walk, Range> {
    let rules = Rules::new()
        .state(Rule::<Spot>::everyone().quantised().interpolated())
        .state(Rule::<f32>::everyone().interpolated());
    let mut config = config(rules);
    change(&mut config);
    let range = Range {
        random: Pcg32::seed_from_u64(seed),
        rate: config.tick_rate,
        targets: Vec::new(),
        runner: None,
        is_firing: false,
        forge: None,
        drawn: HashMap::new(),
        verdicts: Vec::new(),
        exact: 0,
    };
    let mut rig = settled(config, &[link, LinkProfile::AWFUL], seed, range);
    rig.server.place(ids(&rig, 0).1, [0.0; 3]).unwrap();
    rig.hooks.runner = Some(ids(&rig, 1).1);
    for index in 0..20 {
        let (entity, own) = (rig.server.spawn().unwrap(), History::new(rig.server.history_ticks()));
        rig.server.place(entity, [index as f32, 0.0, 0.0]).unwrap();
        rig.hooks.targets.push(Target { entity, spot: Spot { speed: 0.0, x: 0.0 }, own });
    }
    rig.hooks.is_firing = true;
    rig
}

fn faults(rig: &Rig<Walk, Range>) -> Vec<ViewFault> {
    let faults = rig
        .hooks
        .verdicts
        .iter()
        .map(|(_, verdict)| verdict.map_or_else(Some, |view| view.clamped));
    faults.flatten().collect()
}

/// Every unclamped shot is compared as it is judged; this makes sure that they were nearly all.
fn assert_exact(change: impl Fn(&mut ServerConfig), mut meddle: impl FnMut(&mut Rig<Walk, Range>)) {
    for seed in seeds(4) {
        let mut rig = range(LINKS[seed as usize % 4], seed, &change);
        rig.players[0].fps = [60, 144, 37][seed as usize % 3];
        for _ in 0..20 {
            rig.run(seconds(1.0));
            meddle(&mut rig);
        }
        let (faults, shots) = (faults(&rig), rig.hooks.verdicts.len());
        assert!(
            faults.len() * 100 <= shots,
            "{} of {shots} clamped: {:?}",
            faults.len(),
            &faults[..5]
        );
        assert!(rig.hooks.exact > 5000, "only {} values were compared", rig.hooks.exact);
    }
}

#[test]
fn a_rewind_is_exact_under_loss_and_reordering() {
    assert_exact(|_| {}, |_| {});
}

#[test]
fn a_rewind_is_exact_at_low_snapshot_rates() {
    for rate in [20, 7] {
        assert_exact(
            |config| (config.snapshot_rate, config.max_rewind) = (Some(rate), seconds(2.0)),
            |_| {},
        );
    }
}

#[test]
fn a_rewind_is_exact_for_far_targets_that_are_sent_seldom() {
    let mut interest = Interest::within(100.0);
    (interest.near, interest.far_ticks) = (5.0, 12);
    assert_exact(|config| config.interest = Some(interest), |_| {});
}

#[test]
fn a_rewind_is_exact_under_a_budget_that_forces_skips() {
    for budget in [1500, 5000] {
        assert_exact(
            |config| (config.bytes_per_second, config.max_rewind) = (Some(budget), seconds(2.0)),
            |_| {},
        );
    }
}

#[test]
fn a_rewind_is_exact_for_a_target_that_stalls() {
    let mut spans = [0.1, 0.2, 0.5, 0.0].into_iter().cycle();
    assert_exact(|_| {}, |rig| rig.players[1].stall(seconds(spans.next().unwrap())));
}

#[test]
fn a_rewind_is_exact_as_targets_change_owner_and_come_and_go() {
    let mut round = 0;
    let interest = |config: &mut ServerConfig| config.interest = Some(Interest::within(100.0));
    assert_exact(interest, |rig| {
        round += 1;
        let [given, wanderer] = [0, 1].map(|index| rig.hooks.targets[index].entity);
        rig.server.set_owner(given, Some(ids(rig, round % 2).0)).unwrap();
        rig.server.place(wanderer, [if round % 4 < 2 { 0.0 } else { 200.0 }, 0.0, 0.0]).unwrap();
    });
}

#[test]
fn a_rewind_is_exact_for_a_target_that_flickers_at_the_edge_of_sight() {
    let mut random = Pcg32::seed_from_u64(1);
    let interest = |config: &mut ServerConfig| config.interest = Some(Interest::within(100.0));
    assert_exact(interest, |rig| {
        for _ in 0..10 {
            for target in &rig.hooks.targets[..8] {
                let x = if random.random_ratio(1, 4) { 200.0 } else { 0.0 };
                rig.server.place(target.entity, [x, 0.0, 0.0]).unwrap();
            }
            rig.run(seconds(0.1));
        }
    });
}

#[test]
fn an_honest_shooter_is_trusted_again_soon_after_any_trouble() {
    let troubles: [fn(&mut Rig<Walk, Range>); 6] = [
        |rig| rig.players[0].stall(seconds(0.2)),
        |rig| rig.players[0].stall(seconds(1.0)),
        |rig| rig.players[0].link.outage_until(rig.now() + seconds(0.5)),
        |rig| rig.stall_server(seconds(0.5)),
        |rig| rig.players[0].link.set_profile(LinkProfile::PERFECT),
        |rig| rig.players[0].link.set_profile(LinkProfile::AWFUL),
    ];
    for (seed, trouble) in (0..).zip(troubles) {
        let mut rig = range(LinkProfile::BAD, seed, |_| {});
        rig.run(seconds(2.0));
        trouble(&mut rig);
        rig.run(seconds(6.0));
        println!("clamped meanwhile: {:?}", faults(&rig));
        rig.hooks.verdicts.clear();
        rig.run(seconds(3.0));
        assert!(rig.hooks.verdicts.len() > 150);
        assert_eq!(faults(&rig), []);
    }
}

/// What the server makes of one shot whose view is forged, and the server's time then.
fn judged(
    link: LinkProfile,
    forge: impl FnMut(View) -> View + 'static,
) -> (Moment, Result<CheckedView, ViewFault>) {
    let mut rig = range(link, 1, |config| config.max_rewind = seconds(0.5));
    rig.hooks.is_firing = false;
    rig.run(seconds(2.0));
    rig.hooks.is_firing = true;
    rig.hooks.forge = Some(Box::new(forge));
    assert!(rig.run_until(seconds(1.0), |rig| !rig.hooks.verdicts.is_empty()));
    rig.hooks.verdicts[0]
}

#[test]
fn a_shifted_view_is_clamped_to_the_usual_delay_with_its_reason() {
    let honest = judged(LinkProfile::AVERAGE, |view| view).1.unwrap();
    assert_eq!(honest.clamped, None);
    for (ticks, fault) in [
        (-60.0, ViewFault::Future),
        (600.0, ViewFault::TooOld),
        (9.0, ViewFault::OutOfStep),
        (-6.0, ViewFault::OutOfStep),
    ] {
        let forge = move |view| cheat::older_view(view, ticks);
        let view = judged(LinkProfile::AVERAGE, forge).1.unwrap();
        assert_eq!(view.clamped, Some(fault));
        assert!(view.time.since(honest.time).abs() < 1.0, "{view:?} against {honest:?}");
    }
}

#[test]
fn an_honest_view_beyond_the_cap_is_clamped_to_it() {
    let (now, verdict) = judged(LinkProfile::AWFUL, |view| view);
    assert_eq!(verdict.unwrap().clamped, Some(ViewFault::TooOld));
    assert_eq!(now.since(verdict.unwrap().time), 30.0);
}

#[test]
fn a_view_that_denies_its_datagrams_is_judged_with_them() {
    let verdict = judged(LinkProfile::AVERAGE, |view| cheat::view_with_gap(view, 30)).1;
    assert_eq!(verdict.unwrap().clamped, Some(ViewFault::InventedGap));
}

#[test]
fn a_view_kept_from_an_earlier_frame_is_clamped() {
    let mut rig = range(LinkProfile::PERFECT, 1, |_| {});
    rig.run(seconds(1.0));
    let kept = rig.players[0].client.view().unwrap();
    rig.hooks.forge = Some(Box::new(move |_| kept));
    rig.run(seconds(0.5));
    let (now, verdict) = *rig.hooks.verdicts.last().unwrap();
    assert!(faults(&rig).contains(&ViewFault::EyeOutOfStep));
    assert!(faults(&rig).len() > 20 && now.since(verdict.unwrap().time) < 8.0);
    assert!(now.since(verdict.unwrap().own_time) <= 3.0);
}

#[test]
fn a_view_of_datagrams_never_sent_is_refused() {
    let mut later = range(LinkProfile::PERFECT, 1, |_| {});
    later.run(seconds(10.0));
    let stolen = later.players[0].client.view().unwrap();
    assert_eq!(judged(LinkProfile::PERFECT, move |_| stolen).1, Err(ViewFault::Malformed));
}
