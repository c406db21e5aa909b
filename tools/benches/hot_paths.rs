//! The hot paths, for comparing one change with the next: `cargo bench -p hindsight-tools`.

use std::hint::black_box;
use std::sync::Arc;

use criterion::{Criterion, criterion_group, criterion_main};
use hindsight_game::character::{Rig, Stance, first_hit};
use hindsight_game::level::Level;
use hindsight_game::math::{Ray, Vec3};
use hindsight_tools::bench::battle::{Battle, Plan};
use hindsight_tools::bench::replay::ReplayClient;
use hindsight_tools::bench::replication::{hindsight, run::Running, workload::Kind};
use hindsight_tools::bench::shots::Range;
use hindsight_tools::sockets::TransportKind;

fn replication(criterion: &mut Criterion) {
    for (entry, path) in hindsight::entries().iter().zip(["quantised", "serde", "derived"]) {
        let mut running = None;
        criterion.bench_function(&format!("replicate 128/{path}"), |bencher| {
            let running =
                running.get_or_insert_with(|| Running::warmed_up(entry, Kind::Flat, 128, 1));
            bencher.iter_custom(|ticks| (0..ticks).map(|_| running.tick()).sum());
        });
    }
}

fn rewind(criterion: &mut Criterion) {
    for players in [64, 1024] {
        let mut range = Range::new(players);
        let shots: Vec<_> = (0..1000).map(|_| range.aimed_shot()).collect();
        let mut shots = shots.iter().cycle();
        criterion.bench_function(&format!("rewound shot/{players}"), |bencher| {
            bencher.iter(|| shots.next().and_then(|shot| range.judge(shot)));
        });
    }
}

fn hitboxes(criterion: &mut Criterion) {
    let rig = Rig::humanoid();
    let stance = Stance { velocity: Vec3::x() * 6.0, gait: 0.3, ..Stance::default() };
    let ray = Ray { origin: Vec3::new(0.0, 1.2, 20.0), direction: -Vec3::z() };
    let posed = rig.pose(&stance);
    criterion.bench_function("pose", |bencher| bencher.iter(|| rig.pose(black_box(&stance))));
    criterion.bench_function("trace hitboxes", |bencher| {
        bencher.iter(|| first_hit(&posed, black_box(&ray.trace(500.0))));
    });
}

fn movement(criterion: &mut Criterion) {
    let mut roamer = ReplayClient::new(Arc::new(Level::arena()));
    criterion.bench_function("predict and replay 30 moves", |bencher| {
        bencher.iter(|| {
            roamer.run_on();
            roamer.correct()
        });
    });
}

fn server(criterion: &mut Criterion) {
    criterion.bench_function("server tick/64", |bencher| {
        // A new battle for each sample, which is over before the ammunition is.
        let (level, transport) = (Level::arena(), TransportKind::Udp);
        let plan = Plan { players: 64, level, interest: None, transport, threads: 1 };
        let mut battle = Battle::begin(plan).expect("loopback sockets");
        bencher.iter_custom(|ticks| (0..ticks).map(|_| battle.tick().processor).sum());
    });
}

criterion_group!(quick, rewind, hitboxes, movement);
criterion_group! {
    name = slow;
    config = Criterion::default().sample_size(10);
    targets = replication, server
}
criterion_main!(quick, slow);
