//! The sim's inbox, to a stored tick and back.

use hindsight_net::shots::ShotView;
use hindsight_net::{Moment, MoveFlags, Tick, ViewFault};

use super::encounters;
use super::format::{self, STEPS_PER_TICK};
use crate::input::{Aim, MoveInput};
use crate::math::Vec3;
use crate::player::PlayerId;
use crate::sim::{Command, Inbox, ItemId, Journal, Placement, PlayerMove, Request};
use crate::weapon::WeaponKind;

const FAULTS: [(ViewFault, format::ViewFault); 9] = [
    (ViewFault::Malformed, format::ViewFault::Malformed),
    (ViewFault::Future, format::ViewFault::Future),
    (ViewFault::TooOld, format::ViewFault::TooOld),
    (ViewFault::OutOfStep, format::ViewFault::OutOfStep),
    (ViewFault::BeyondDelay, format::ViewFault::BeyondDelay),
    (ViewFault::InventedGap, format::ViewFault::InventedGap),
    (ViewFault::EyeOutOfStep, format::ViewFault::EyeOutOfStep),
    (ViewFault::Outage, format::ViewFault::Outage),
    (ViewFault::Starved, format::ViewFault::Starved),
];

pub(super) fn stored_fault(fault: ViewFault) -> format::ViewFault {
    FAULTS.iter().find(|pair| pair.0 == fault).map_or(format::ViewFault::Other, |pair| pair.1)
}

fn live_fault(fault: format::ViewFault) -> ViewFault {
    FAULTS.iter().find(|pair| pair.1 == fault).map_or(ViewFault::Malformed, |pair| pair.0)
}

pub(super) fn stored_view(view: ShotView, move_tick: Tick) -> format::View {
    let steps = |later: Moment, earlier: Moment| (later.since(earlier) * STEPS_PER_TICK) as i64;
    format::View {
        eye_age: steps(move_tick.into(), view.own_time),
        lag: steps(view.own_time, view.time),
        moved_by: steps(view.time, view.claimed_time),
        clamped: view.clamped.map(stored_fault),
    }
}

fn live_view(view: format::View, move_tick: Tick) -> ShotView {
    let earlier = |than: Moment, steps: i64| than.offset(-(steps as f64) / STEPS_PER_TICK);
    let own_time = earlier(move_tick.into(), view.eye_age);
    let time = earlier(own_time, view.lag);
    let mut live = ShotView::new(time, own_time);
    live.claimed_time = earlier(time, view.moved_by);
    live.clamped = view.clamped.map(live_fault);
    live
}

/// With no hashes yet.
pub(super) fn stored_tick(tick: Tick, inbox: &Inbox, journal: &Journal) -> format::Tick {
    let moves = inbox.moves.iter().map(|next| format::Move {
        player: next.player.0,
        late: tick.since(next.tick),
        input: next.input.map(|MoveInput { stick, aim, flags }| format::Input {
            flags: flags.bits(),
            stick,
            aim: [aim.yaw as i16, aim.pitch],
        }),
        view: next.view.map(|view| view.map(|it| stored_view(it, next.tick)).map_err(stored_fault)),
    });
    let request = |request| match request {
        Request::Reload => format::Request::Reload,
        Request::PickUp(item) => format::Request::PickUp(item.0),
        Request::UseHealthPack => format::Request::UseHealthPack,
        Request::Drop => format::Request::Drop,
    };
    let command = |command| match command {
        Command::Push(velocity) => format::Command::Push(velocity.into()),
        Command::Teleport(Placement::At(feet)) => format::Command::TeleportTo(feet.into()),
        Command::Teleport(Placement::OnMover(mover)) => format::Command::TeleportOnto(mover),
        Command::Give(weapon) => format::Command::GiveWeapon(weapon.index()),
    };
    let samples = journal.shots.iter().flat_map(|shot| {
        shot.candidates.iter().map(|candidate| format::Samples {
            shooter: shot.shooter.0,
            late: tick.since(shot.tick),
            target: candidate.player.0,
            before: tick.since(candidate.before),
            after: candidate.after.map(|after| tick.since(after)),
        })
    });
    let caught_up = journal.caught_up.iter().map(|used| format::Samples {
        shooter: used.owner.0,
        late: tick.since(used.shot),
        target: used.target.0,
        before: tick.since(used.before),
        after: used.after.map(|after| tick.since(after)),
    });
    format::Tick {
        number: tick.0,
        leaves: inbox.leaves.iter().map(|player| player.0).collect(),
        joins: inbox.joins.iter().map(|(player, name)| (player.0, name.clone())).collect(),
        moves: moves.collect(),
        requests: inbox.requests.iter().map(|&(player, it)| (player.0, request(it))).collect(),
        commands: inbox.commands.iter().map(|&(player, it)| (player.0, command(it))).collect(),
        samples: samples.chain(caught_up).collect(),
        hashes: format::Hashes::default(),
        encounters: (0..)
            .zip(&inbox.moves)
            .filter_map(|(at, it)| Some((at, encounters::stored(it)?)))
            .collect(),
    }
}

pub(super) fn inbox(stored: &format::Tick) -> Inbox {
    let moves = stored.moves.iter().map(|next| {
        let tick = Tick(stored.number) - next.late as u32;
        PlayerMove {
            player: PlayerId(next.player),
            tick,
            input: next.input.map(|format::Input { flags, stick, aim: [yaw, pitch] }| MoveInput {
                stick,
                aim: Aim { yaw: yaw as u16, pitch },
                flags: MoveFlags::from_bits_retain(flags),
            }),
            view: next.view.map(|view| view.map(|it| live_view(it, tick)).map_err(live_fault)),
            ..PlayerMove::default()
        }
    });
    let mut moves: Vec<_> = moves.collect();
    for (at, met) in &stored.encounters {
        moves.get_mut(*at as usize).into_iter().for_each(|next| encounters::restore(next, met));
    }
    let request = |request| match request {
        format::Request::Reload => Request::Reload,
        format::Request::PickUp(item) => Request::PickUp(ItemId(item)),
        format::Request::UseHealthPack => Request::UseHealthPack,
        format::Request::Drop => Request::Drop,
    };
    let command = |command| match command {
        format::Command::Push(velocity) => Command::Push(Vec3::from(velocity)),
        format::Command::TeleportTo(feet) => Command::Teleport(Placement::At(feet.into())),
        format::Command::TeleportOnto(mover) => Command::Teleport(Placement::OnMover(mover)),
        format::Command::GiveLauncher => Command::Give(WeaponKind::Launcher),
        format::Command::GiveWeapon(index) => {
            Command::Give(WeaponKind::from_index(index).unwrap_or_default())
        }
    };
    Inbox {
        leaves: stored.leaves.iter().copied().map(PlayerId).collect(),
        joins: stored.joins.iter().map(|(id, name)| (PlayerId(*id), name.clone())).collect(),
        moves,
        requests: stored.requests.iter().map(|&(id, it)| (PlayerId(id), request(it))).collect(),
        commands: stored.commands.iter().map(|&(id, it)| (PlayerId(id), command(it))).collect(),
    }
}
