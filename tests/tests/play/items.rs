//! Requests are validated, and items are neither duplicated nor lost.

use hindsight_game::item::ItemKind;
use hindsight_game::level::Level;
use hindsight_game::math::Vec3;
use hindsight_game::player::{PlayerId, PlayerState};
use hindsight_game::replicated::{Health, Inventory};
use hindsight_game::sim::{Item, ItemId, ItemState, Life, Request};
use hindsight_game::weapon::{WeaponKind, WeaponSet};
use hindsight_tests::{scenario, watch};
use hindsight_tools::lab::Step;

use crate::bare_sim::BareSim;

const LAUNCHER: ItemKind = ItemKind::Weapon(WeaponKind::Launcher);
const ITEM: ItemId = ItemId(0);

/// One item at the origin, two players beside it and one far off.
fn around(kind: ItemKind) -> (BareSim, [PlayerId; 3]) {
    let mut source = Level::flat().source().clone();
    source.item_spots.push((kind, Vec3::zeros()));
    let mut sim = BareSim::new(Level::from_source(source).unwrap(), |_| {});
    let players = [[1.0, 0.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, -9.0]].map(|at| sim.join(at));
    sim.run(5);
    (sim, players)
}

fn ask(sim: &mut BareSim, requests: &[(PlayerId, Request)]) -> ItemState {
    sim.inbox.requests.extend(requests);
    sim.run(1);
    sim.engine.world.query_mut::<&Item>().into_iter().next().unwrap().state
}

#[test]
fn of_two_who_grab_one_item_in_one_tick_exactly_one_owns_it() {
    let (mut sim, [a, b, _]) = around(LAUNCHER);
    assert_eq!(
        ask(&mut sim, &[(b, Request::PickUp(ITEM)), (a, Request::PickUp(ITEM))]),
        ItemState::Held(b)
    );
    assert_eq!(
        [a, b].map(|player| sim
            .get::<PlayerState>(player)
            .arms
            .rounds_of(WeaponKind::Launcher)
            .is_some()),
        [false, true]
    );
}

#[test]
fn the_far_and_the_dead_pick_up_nothing() {
    let (mut sim, [a, _, far]) = around(ItemKind::HealthPack);
    sim.kill(far, a);
    let requests = [
        (far, Request::PickUp(ITEM)),
        (a, Request::PickUp(ITEM)),
        (far, Request::PickUp(ItemId(9))),
    ];
    assert_eq!(ask(&mut sim, &requests), ItemState::Home);
}

#[test]
fn a_health_pack_heals_once_and_comes_back() {
    let (mut sim, [a, _, far]) = around(ItemKind::HealthPack);
    assert_eq!(
        ask(&mut sim, &[(a, Request::PickUp(ITEM)), (a, Request::UseHealthPack)]),
        ItemState::Held(a)
    );
    for bone in ["head", "pelvis"] {
        sim.fire(far, a, bone, sim.tick);
        sim.run(6);
    }
    let hurt = sim.get::<Life>(a).health.0;
    assert!(matches!(ask(&mut sim, &[(a, Request::UseHealthPack); 2]), ItemState::Used { .. }));
    assert!(hurt < 50 && sim.get::<Life>(a).health == Health(hurt + 50));
    sim.run(15 * 60);
    assert_eq!(ask(&mut sim, &[]), ItemState::Home);
}

#[test]
fn what_is_dropped_or_left_behind_lies_where_its_holder_stood() {
    for way in ["drop", "leave", "die"] {
        let (mut sim, [a, b, far]) = around(LAUNCHER);
        ask(&mut sim, &[(a, Request::PickUp(ITEM))]);
        match way {
            "drop" => sim.inbox.requests.push((a, Request::Drop)),
            "leave" => sim.inbox.leaves.push(a),
            _ => sim.kill(far, a),
        }
        assert!(
            matches!(ask(&mut sim, &[]), ItemState::Dropped { at, .. } if (at - Vec3::x()).norm() < 0.01),
            "{way}"
        );
        assert_eq!(ask(&mut sim, &[(b, Request::PickUp(ITEM))]), ItemState::Held(b));
    }
}

#[test]
fn a_long_bot_match_on_awful_duplicates_and_loses_nothing() {
    let text = "seconds = 240\nlevel = 'arena'\nlink = 'awful'\nmax_rewind_ms = 1000\ndamage = true\nbots = 8";
    let (mut held, mut used, mut lying_at_last) = (Vec::new(), Vec::new(), [0; 2]);
    let mut killed_with = WeaponSet::default();
    let report = watch(&scenario(text), |lab, step, _| {
        let Step::Tick(_) = step else { return };
        let (world, client) = (&lab.server.engine.world, &lab.actors[0].client);
        let items: Vec<Item> = world.query::<&Item>().iter().copied().collect();
        assert_eq!(items.len(), client.physics().level.item_spots().len());
        let journal = lab.server.journal();
        let kills = journal.damage.iter().filter(|it| it.killed && it.attacker.is_some());
        killed_with = killed_with.iter().chain(kills.map(|it| it.weapon)).collect();
        let mut carried = 0;
        for player in lab.actors.iter().filter_map(|actor| actor.player) {
            let has = |kind| {
                items
                    .iter()
                    .filter(|item| (item.kind, item.state) == (kind, ItemState::Held(player)))
                    .count()
            };
            let state: PlayerState = lab.server.get(player).unwrap();
            for weapon in WeaponKind::pickups() {
                assert_eq!(
                    usize::from(state.arms.carried().contains(weapon)),
                    has(ItemKind::Weapon(weapon))
                );
            }
            assert!(has(ItemKind::HealthPack) <= if state.alive { 2 } else { 0 });
            carried += ItemKind::all().map(has).sum::<usize>();
        }
        let kinds = |is_it: fn(&ItemState) -> bool| {
            items.iter().filter(move |item| is_it(&item.state)).map(|item| item.kind)
        };
        assert_eq!(carried, kinds(|place| matches!(place, ItemState::Held(_))).count());
        held.extend(kinds(|place| matches!(place, ItemState::Held(_))));
        used.extend(kinds(|place| matches!(place, ItemState::Used { .. })));
        lying_at_last =
            [items.iter().filter_map(Item::position).count(), client.frame().items.len()];
        // What only an owner may know is on no other entity that this client holds.
        let others =
            client.net().entities().filter(|&entity| Some(entity) != client.net().entity());
        assert_eq!(
            others.filter(|&entity| client.net().get::<Inventory>(entity).is_some()).count(),
            0
        );
    });
    assert_eq!(
        killed_with,
        WeaponKind::ALL.into_iter().collect(),
        "bots find and use every weapon"
    );
    assert!(held.contains(&LAUNCHER));
    assert!(used.contains(&ItemKind::HealthPack));
    assert!(used.contains(&ItemKind::Ammo));
    assert_eq!(lying_at_last[0], lying_at_last[1]);
    for bot in report.players.values() {
        assert!(bot.mispredictions == 0 && bot.kills > 0 && bot.distance_m > 400.0, "{bot:?}");
    }
}
