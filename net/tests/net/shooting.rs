//! From the click to the verdict: the input latch, and the server's own judge.

use std::time::Duration;

use hindsight_net::shots::{Hitbox, Outcome, Projectile, Refusal, Scene, Shape, Shot};
use hindsight_net::testkit::{Hooks, Player, Rig};
use hindsight_net::transport::{Link, LinkProfile, MemoryNetwork};
use hindsight_net::{
    Client, ClientConfig, EntityId, InputLatch, Move, MoveFlags, Movement, Rule, Rules, Server,
    StepContext, ViewFault,
};

use crate::walk::{LINKS, config, seconds};

type Point = [f32; 3];
/// The buttons, the aim, and the eye of the frame that the aim is from.
type Input = (MoveFlags, Point, Point);

const SWING: MoveFlags = MoveFlags::CUSTOM_0;

/// Always runs along X.
struct Run;

impl Movement for Run {
    type State = f32;
    type Input = Input;

    fn step(&mut self, x: &mut f32, _: &Input, _: StepContext) {
        *x += 0.05;
    }
}

fn eye(&x: &f32) -> Point {
    [x, 0.0, 0.0]
}

/// Balls of 2 cm.
struct Balls;

impl Scene for Balls {
    type Sample = Point;
    type Label = ();

    fn bounds(&self, &centre: &Point) -> Shape {
        Shape::Sphere { centre, radius: 0.01 }
    }

    fn pose(&self, centre: &Point, hitboxes: &mut Vec<Hitbox<()>>) {
        hitboxes.push(Hitbox { label: (), shape: self.bounds(centre) });
    }
}

fn latch() -> InputLatch<Input> {
    InputLatch::new(|input| &mut input.0, MoveFlags::FIRE | SWING)
}

/// What is held, aimed at the first ball that is drawn.
fn aimed(client: &Client<f32, Input>, flags: MoveFlags) -> Input {
    let Some(((_, ball), from)) = client.drawn::<Point>().next().zip(client.eye(eye)) else {
        return (flags, [0.0, 0.0, -1.0], [0.0; 3]);
    };
    (flags, std::array::from_fn(|axis| ball[axis] - from[axis]), from)
}

/// The ball leaps by half a metre in every tick, so a blend of other samples is far from the right one.
fn bounce(server: &mut Server<f32, Input>, ball: EntityId) {
    let x = server.clients().find_map(|client| server.state(client).copied()).unwrap_or(0.0);
    let y = (server.tick().0 % 2) as f32 * 0.5;
    _ = server.set(ball, &[x, y, -1.0]);
}

/// One move that the server ran.
struct Ran {
    flags: MoveFlags,
    outcome: Option<Outcome<EntityId, ()>>,
    clamped: Option<ViewFault>,
    is_from_the_drawn_eye: bool,
}

fn run_moves(server: &mut Server<f32, Input>, ran: &mut Vec<Ran>) {
    for client in server.clients() {
        while let Some(next) = server.poll_move(client) {
            server
                .run_move(client, |x| Run.step(x, &Input::default(), StepContext::new(next.tick)));
            ran.push(judged(server, client, &next));
        }
    }
}

fn judged(
    server: &mut Server<f32, Input>,
    client: hindsight_net::ClientId,
    next: &Move<Input>,
) -> Ran {
    let (flags, aim, drawn_eye) = next.input.unwrap_or_default();
    let verdict = next.view.map(|_| server.judge(&Balls, client, next, Shot::ray(aim, 50.0)));
    let trace = verdict.as_ref().and_then(|verdict| verdict.traces().first());
    Ran {
        flags,
        outcome: verdict.as_ref().map(|verdict| verdict.outcome()),
        clamped: verdict.as_ref().and_then(|verdict| verdict.view()?.clamped),
        is_from_the_drawn_eye: trace.is_some_and(|traced| traced.trace.origin == drawn_eye),
    }
}

/// A server and a client that calls nothing but `update_latched`. `keys` says what is held in the
/// frame with each number. Returns the moves of those frames.
fn play(link: LinkProfile, fps: u32, frames: u32, keys: impl Fn(u32) -> MoveFlags) -> Vec<Ran> {
    println!("{fps} fps on {link:?}");
    let rules = Rules::new().state(Rule::<Point>::everyone().interpolated());
    let network = MemoryNetwork::new();
    let mut server = Server::new(network.bind(), config(rules.clone())).unwrap();
    server.track_eyes(eye);
    let ball = server.spawn().unwrap();
    let transport = network.bind_through(Link::new(link, fps.into()));
    let mut client = Client::new(transport, server.local_addr(), ClientConfig::new(rules));
    let mut latch = latch();
    let mut ran = Vec::new();
    let first = 10 * fps;
    let mut frame = 0;
    for now in (0..).map(|steps| Duration::from_micros(steps * 250)) {
        network.set_time(now);
        if server.receive(now) {
            run_moves(&mut server, &mut ran);
            bounce(&mut server, ball);
            server.send();
        }
        if now >= Duration::from_secs(frame.into()) / fps + Duration::from_millis(3) {
            let held = if (first..first + frames).contains(&frame) {
                keys(frame - first)
            } else {
                MoveFlags::empty()
            };
            let input = aimed(&client, held);
            client.update_latched(now, &mut Run, &mut latch, input);
            frame += 1;
        }
        if frame == first + frames + 2 * fps {
            break;
        }
    }
    ran
}

fn assert_exact_hits(ran: &[Ran], trigger: MoveFlags) -> usize {
    let shots: Vec<_> = ran.iter().filter(|it| it.flags.contains(trigger)).collect();
    for (index, shot) in shots.iter().enumerate() {
        assert_eq!(shot.clamped, None, "shot {index}");
        assert!(
            shot.outcome.is_some_and(|it| it.hit().is_some()),
            "shot {index}: {:?}",
            shot.outcome
        );
        assert!(shot.is_from_the_drawn_eye, "shot {index}");
    }
    shots.len()
}

#[test]
fn a_tap_of_one_frame_fires_once_and_hits_what_that_frame_showed() {
    for link in [LinkProfile::PERFECT, LinkProfile::BAD] {
        for fps in [20, 30, 60, 144, 1000] {
            let every = fps / 7 + 1;
            let taps = |frame| {
                if frame % every == 0 {
                    MoveFlags::FIRE | MoveFlags::JUMP
                } else {
                    MoveFlags::empty()
                }
            };
            let ran = play(link, fps, 20 * every, taps);
            // A slow frame's trigger is down for all of its moves.
            let moves_a_frame = 60u32.div_ceil(fps) as usize;
            let most = 20 * moves_a_frame + usize::from(fps <= 60) * 4;
            assert!((20..=most).contains(&assert_exact_hits(&ran, MoveFlags::FIRE)));
            let presses = |flag| {
                ran.windows(2).filter(|two| (two[1].flags - two[0].flags).contains(flag)).count()
            };
            assert_eq!([MoveFlags::FIRE, MoveFlags::JUMP].map(presses), [20; 2]);
            assert!(
                ran.iter().all(|it| it.outcome.is_some() == it.flags.contains(MoveFlags::FIRE))
            );
        }
    }
}

#[test]
fn two_triggers_that_are_tapped_within_one_tick_each_get_a_move() {
    let taps =
        |frame| [MoveFlags::FIRE, SWING].get(frame as usize % 101).copied().unwrap_or_default();
    let ran = play(LinkProfile::AVERAGE, 1000, 1010, taps);
    assert_eq!([MoveFlags::FIRE, SWING].map(|trigger| assert_exact_hits(&ran, trigger)), [10; 2]);
}

#[test]
fn every_tick_of_a_swing_is_exact_at_30_fps() {
    for link in &LINKS[..3] {
        let ran =
            play(*link, 30, 150, |frame| if frame % 15 < 3 { SWING } else { MoveFlags::empty() });
        assert!((58..=62).contains(&assert_exact_hits(&ran, SWING)));
    }
}

/// A shooter whose every frame runs `frame`, and a server whose every tick runs `tick`.
struct Scripted<F, T> {
    frame: F,
    tick: T,
}

impl<F: FnMut(&mut Player<Run>), T: FnMut(&mut Server<f32, Input>)> Hooks<Run> for Scripted<F, T> {
    fn server_tick(&mut self, server: &mut Server<f32, Input>, _: &mut Run) {
        (self.tick)(server);
    }

    fn client_frame(&mut self, _: usize, player: &mut Player<Run>) {
        (self.frame)(player);
    }
}

/// Holds `SWING` for two seconds. The ball exists from the first tick, under `rule`.
fn scripted(
    rule: Rule<Point>,
    link: LinkProfile,
    fps: u32,
    frame: impl FnMut(&mut Player<Run>),
    mut tick: impl FnMut(&mut Server<f32, Input>, &mut EntityId),
) {
    let mut ball = None;
    let tick = |server: &mut Server<f32, Input>| {
        let ball = ball.get_or_insert_with(|| server.spawn().unwrap());
        tick(server, ball);
    };
    let mut rig =
        Rig::with_hooks(config(Rules::new().state(rule)), Run, 1, Scripted { frame, tick });
    rig.server.track_eyes(eye);
    rig.join(Run, link);
    rig.players[0].fps = fps;
    rig.settle();
    rig.run(seconds(3.0));
    rig.players[0].input.0 = SWING;
    rig.run(seconds(2.0));
    rig.players[0].input.0 = MoveFlags::empty();
    rig.run(seconds(2.0));
}

fn latching() -> impl FnMut(&mut Player<Run>) {
    let mut latch = latch();
    move |player| {
        player.client.predict_latched(&mut Run, &mut latch);
        latch.record(aimed(&player.client, player.input.0), player.client.view());
    }
}

fn everyone() -> Rule<Point> {
    Rule::everyone().interpolated()
}

/// The first move of each slow frame then has to take the frame before.
#[test]
fn a_swing_is_exact_when_each_frame_is_recorded_before_its_moves() {
    let mut latch = latch();
    let frame = |Player { client, input, .. }: &mut Player<Run>| {
        let ball = client.drawn::<Point>().next().map(|(_, ball)| ball).unwrap_or_default();
        latch.record((input.0, ball, [0.0; 3]), client.view());
        client.predict_latched(&mut Run, &mut latch);
    };
    let mut compared = 0;
    scripted(everyone(), LinkProfile::BAD, 30, frame, |server, ball| {
        for (client, next) in server.simulate(&mut Run) {
            let view = server.check_view(client, &next).unwrap();
            assert_eq!(
                (view.clamped, Some(view.own_time)),
                (None, next.view.map(|it| it.own_time()))
            );
            assert_eq!(server.rewind(&view, *ball), next.input.map(|input| input.1));
            compared += 1;
        }
        bounce(server, *ball);
    });
    assert!((117..=121).contains(&compared), "{compared}");
}

#[test]
fn a_slow_frame_that_gives_its_view_to_all_of_its_moves_is_not_flagged() {
    let mut ran = Vec::new();
    let frame = |Player { client, input, .. }: &mut Player<Run>| {
        while input.0 == SWING && client.due_move().is_some() {
            client.predict(&mut Run, aimed(client, SWING), client.view());
        }
    };
    scripted(everyone(), LinkProfile::BAD, 30, frame, |server, ball| {
        run_moves(server, &mut ran);
        bounce(server, *ball);
    });
    let flags: Vec<_> = ran.iter().filter(|it| it.outcome.is_some()).map(|it| it.clamped).collect();
    assert!(flags.len() > 115 && flags.iter().all(Option::is_none), "{flags:?}");
}

#[test]
fn a_target_that_has_since_been_despawned_is_hit() {
    let mut ran = Vec::new();
    let mut hits_on_the_gone = 0;
    let mut frame = latching();
    let frame = |player: &mut Player<Run>| {
        let held = player.input.0;
        player.input.0.set(SWING, held == SWING && player.client.drawn::<Point>().count() == 1);
        frame(player);
        player.input.0 = held;
    };
    scripted(everyone(), LinkProfile::BAD, 60, frame, |server, ball| {
        let before = ran.len();
        run_moves(server, &mut ran);
        let hits = ran[before..].iter().filter_map(|it| it.outcome?.hit());
        hits_on_the_gone += hits.filter(|hit| hit.target != *ball).count();
        if server.tick().0 % 40 == 0 {
            server.despawn(*ball).unwrap();
            *ball = server.spawn().unwrap();
        }
        bounce(server, *ball);
    });
    assert!(assert_exact_hits(&ran, SWING) > 60 && hits_on_the_gone > 30, "{hits_on_the_gone}");
}

#[test]
fn a_target_that_its_rule_hides_from_the_shooter_is_not_there() {
    for (rule, is_seen) in
        [(Rule::owner_only(), false), (Rule::when(|_, _| false), false), (Rule::skip_owner(), true)]
    {
        let mut outcomes = Vec::new();
        scripted(rule.interpolated(), LinkProfile::AVERAGE, 60, latching(), |server, ball| {
            server.set(*ball, &[0.0f32, 0.0, -1.0]).unwrap();
            for (client, next) in server.simulate(&mut Run) {
                let straight_at_it = Shot::ray([0.0, 0.0, -1.0], 5.0).from([0.0; 3]);
                outcomes.push(server.judge(&Balls, client, &next, straight_at_it).outcome());
            }
        });
        let is_right = |it: &Outcome<_, _>| {
            if is_seen { it.hit().is_some() } else { *it == Outcome::Missed(None) }
        };
        assert!(outcomes.len() > 100 && outcomes.iter().all(is_right), "{:?}", outcomes[0]);
    }
}

/// What comes of the last shot on a server that does not track eyes.
fn last_outcome(rule: Rule<Point>, has_view: bool) -> Outcome<EntityId, ()> {
    let mut last = None;
    let frame = |Player { client, .. }: &mut Player<Run>| {
        client.predict(&mut Run, Input::default(), client.view().filter(|_| has_view));
    };
    let tick = |server: &mut Server<f32, Input>| {
        for client in server.clients() {
            let Some(next) = server.poll_move(client) else { continue };
            last = Some(server.judge(&Balls, client, &next, Shot::ray([1.0; 3], 1.0)).outcome());
        }
    };
    let mut rig =
        Rig::with_hooks(config(Rules::new().state(rule)), Run, 1, Scripted { frame, tick });
    rig.join(Run, LinkProfile::PERFECT);
    rig.settle();
    drop(rig);
    last.unwrap()
}

#[test]
fn a_shot_that_cannot_be_judged_says_what_to_mend() {
    assert_eq!(last_outcome(everyone(), true), Outcome::Refused(Refusal::NoEye));
    assert_eq!(
        last_outcome(everyone(), false),
        Outcome::Refused(Refusal::View(ViewFault::Malformed))
    );
    let Outcome::Refused(why) = last_outcome(Rule::everyone(), true) else { panic!("not refused") };
    assert_eq!(
        why.to_string(),
        "[f32; 3] cannot be rewound: give it a rule that is .interpolated()"
    );
}

/// At 7 snapshots a second the shooter draws a straight line between two far-apart samples, while
/// the ball's true path zigzags. Only the shooter's picture has the ball where it is aimed at.
#[test]
fn a_projectile_is_caught_up_through_the_snapshots_that_its_shooter_had() {
    let mut outcomes = Vec::new();
    let mut ball = None;
    let tick = |server: &mut Server<f32, Input>| {
        let ball = *ball.get_or_insert_with(|| server.spawn().unwrap());
        bounce(server, ball);
        for (client, next) in server.simulate(&mut Run) {
            let (_, aim, _) = next.input.unwrap();
            let mut dart: Projectile<_, _, Point> =
                server.launch(client, &next, aim, 200.0, 9.0).unwrap();
            dart.path = dart.path.with_radius(0.05);
            outcomes.push(server.fly(&Balls, &mut dart).map(|landing| landing.outcome));
        }
    };
    let mut config = config(Rules::new().state(everyone()));
    config.snapshot_rate = Some(7);
    let mut rig = Rig::with_hooks(config, Run, 1, Scripted { frame: latching(), tick });
    rig.server.track_eyes(eye);
    rig.join(Run, LinkProfile::AVERAGE);
    rig.settle();
    rig.players[0].input.0 = SWING;
    rig.run(seconds(5.0));
    drop(rig);
    let hits =
        outcomes.iter().filter(|it| it.is_some_and(|outcome| outcome.hit().is_some())).count();
    assert!(outcomes.len() > 250 && hits == outcomes.len(), "{hits} of {}", outcomes.len());
}

#[test]
fn after_its_catch_up_a_projectile_meets_what_is_there_now() {
    let mut darts: Vec<Projectile<_, _, Point>> = Vec::new();
    let mut hits = 0;
    let mut launched = 0;
    scripted(
        Rule::owner_only().interpolated(),
        LinkProfile::BAD,
        60,
        latching(),
        |server, ball| {
            // The shooter never sees this ball, which is a second's flight ahead of it.
            server.set(*ball, &[100.0f32, 0.0, 0.0]).unwrap();
            for (client, next) in server.simulate(&mut Run) {
                darts.extend(server.launch(client, &next, [1.0, 0.0, 0.0], 70.0, 200.0));
                launched += 1;
            }
            darts.retain_mut(|dart| {
                let landing = server.fly(&Balls, dart);
                hits += landing.and_then(|landing| landing.outcome.hit()).map_or(0, |_| 1);
                landing.is_none()
            });
        },
    );
    assert!(launched > 100 && hits == launched, "{hits} of {launched}");
}
