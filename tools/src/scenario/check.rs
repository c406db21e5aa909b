//! Checks what a scenario's keys say about each other, and opens the files that it names.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use hindsight_game::character::Rig;
use hindsight_game::input::{Action, Controls, Extras, MELEE, SWAP_WEAPON};
use hindsight_game::level::Level;
use hindsight_game::math::Vec3;
use hindsight_game::server::ServerSetup;
use hindsight_game::sim::{Command, Placement};
use hindsight_game::weapon::{Weapon, WeaponKind};
use hindsight_net::{Interest, MoveFlags, Tick};
use toml::Spanned;

use super::file::{self, File, Key, Kind, Point};
use super::trace_files::TraceFiles;
use super::{Event, Fault, Forgery, LinkPlan, PlayerPlan, Scenario, ScriptStep};

const MAX_PLAYERS: usize = 1024;

pub(super) fn fault<T>(place: &Spanned<T>, cause: impl ToString) -> Fault {
    Fault { at: Some(place.span().start), cause: cause.to_string() }
}

/// The index of a name among the choices.
fn choose<'a>(
    what: &str,
    name: &Spanned<String>,
    choices: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize, Fault> {
    choices.clone().position(|choice| choice == name.get_ref()).ok_or_else(|| {
        let listed: Vec<_> = choices.take(32).map(|choice| format!("{choice:?}")).collect();
        let expected = if listed.is_empty() {
            "and there are none".into()
        } else {
            format!("expected one of {}", listed.join(", "))
        };
        fault(name, format!("unknown {what} {:?}, {expected}", name.get_ref()))
    })
}

fn vector(point: Point) -> Vec3 {
    point.map(|axis| axis.0 as f32).into()
}

pub(super) fn check(file: File, folder: &Path) -> Result<Scenario, Fault> {
    let length = file.seconds.get_ref().seconds();
    if length.is_zero() {
        return Err(fault(&file.seconds, "`seconds` must be above 0"));
    }
    let mut server = server_setup(&file, folder)?;
    let bots = file.bots.as_ref().map_or(0, |bots| *bots.get_ref());
    if bots.saturating_add(file.player.len()) > MAX_PLAYERS {
        let at = file.bots.as_ref().map(|bots| bots.span().start);
        return Err(Fault {
            at,
            cause: format!("`bots` and players may be at most {MAX_PLAYERS} together"),
        });
    }

    let mut names: Vec<String> =
        file.player.iter().map(|player| player.name.get_ref().clone()).collect();
    names.extend((1..=bots).map(|bot| format!("bot{bot}")));
    server.net.max_clients = names.len().max(1);
    let mut traces = TraceFiles::new(folder);
    let link = file.link.unwrap_or_default().open(&mut traces)?;
    let mut players: Vec<_> = names.iter().map(|name| bot(name, &link, &server)).collect();
    for (index, player) in file.player.iter().enumerate() {
        if names[index + 1..].contains(&names[index]) {
            return Err(fault(&player.name, format!("two players are named {:?}", names[index])));
        }
        let own_link = player.link.as_ref().map(|own| own.open(&mut traces)).transpose()?;
        players[index] = scripted(player, own_link.as_ref().unwrap_or(&link), &names, &server)?;
    }
    let mut links = Vec::new();
    let events = file.event.iter().map(|one| event(one, &names, &mut traces, &mut links));
    let mut events = events.collect::<Result<Vec<_>, _>>()?;
    events.sort_by_key(|&(at, _)| at);
    Ok(Scenario { length, server, players, events, links })
}

fn server_setup(file: &File, folder: &Path) -> Result<ServerSetup, Fault> {
    let level = match &file.level {
        Some(name) => crate::level::open(name.get_ref(), folder, file.level_scale.unwrap_or(1.0))
            .map_err(|error| {
            let is_a_word = Path::new(name.get_ref()).extension().is_none();
            fault(
                name,
                format!(
                    "{error}{}",
                    if is_a_word {
                        "; a level is \"flat\", \"arena\", \"field\" or a file"
                    } else {
                        ""
                    }
                ),
            )
        })?,
        None => Level::flat(),
    };
    let rig = match &file.rig {
        Some(name) => {
            Rig::load(&folder.join(name.get_ref())).map_err(|error| fault(name, error))?
        }
        None => Rig::humanoid(),
    };
    let mut setup = ServerSetup::new(Arc::new(level), Arc::new(rig));
    setup.seed = file.seed.unwrap_or(1);
    (setup.rules.damage, setup.rules.spread, setup.rules.rounds) = (file.damage, false, false);
    if let Some(tuning) = &file.movement {
        tuning.get_ref().validate().map_err(|error| fault(tuning, error))?;
        setup.tuning = tuning.get_ref().clone();
    }

    let (net, hz) = (&mut setup.net, file.tick_rate.hz());
    (net.tick_rate, net.start_tick) = (file.tick_rate, Tick(file.start_tick));
    net.max_rewind = file.max_rewind_ms.map_or(net.max_rewind, |cap| cap.millis());
    net.move_timeout = file.move_timeout_ms.map_or(net.move_timeout, |wait| wait.millis());
    net.interest =
        Some(file.interest_m.0 as f32).filter(|&metres| metres > 0.0).map(Interest::within);
    if let Some(rate) = &file.snapshot_rate {
        let given = Some(*rate.get_ref()).filter(|rate| (5..=hz).contains(rate));
        net.snapshot_rate = Some(given.ok_or_else(|| {
            fault(rate, format!("`snapshot_rate` must be from 5 to the tick rate, {hz}"))
        })?);
    }
    if let Some(budget) = file.budget_bytes_per_s.as_ref().filter(|budget| *budget.get_ref() > 0) {
        let given = Some(*budget.get_ref()).filter(|&bytes| bytes >= 1000);
        net.bytes_per_second =
            Some(given.ok_or_else(|| {
                fault(budget, "`budget_bytes_per_s` must be 0, or at least 1000")
            })?);
    }
    Ok(setup)
}

fn bot(name: &str, link: &LinkPlan, server: &ServerSetup) -> PlayerPlan {
    PlayerPlan {
        name: name.to_owned(),
        is_bot: true,
        start: None,
        fps: server.net.tick_rate.hz().into(),
        clock_ppm: 0.0,
        ignore_pacing: false,
        link: link.profile,
        traces: link.traces.clone(),
        weapon: WeaponKind::default(),
        aim: None,
        script: Vec::new(),
        smoothing: true,
    }
}

fn scripted(
    player: &file::Player,
    link: &LinkPlan,
    names: &[String],
    server: &ServerSetup,
) -> Result<PlayerPlan, Fault> {
    let start = match (player.at, &player.on) {
        (Some(_), Some(on)) => return Err(fault(on, "give `at` or `on`, not both")),
        (None, Some(on)) => {
            let movers = server.level.movers().iter().map(|mover| mover.name.as_str());
            Some(Placement::OnMover(choose("platform", on, movers)? as u8))
        }
        (at, None) => at.map(|at| Placement::At(vector(at))),
    };
    let aim = player.aim.as_ref().map(|aim| {
        if aim.player.get_ref() == player.name.get_ref() {
            return Err(fault(&aim.player, "a player cannot aim at itself"));
        }
        let target = choose("player", &aim.player, names.iter().map(String::as_str))?;
        Ok((target, choose("bone", &aim.bone, server.rig.bones().iter().map(|bone| bone.name))?))
    });
    let weapon = player.weapon.as_ref().map(|name| {
        let held =
            WeaponKind::ALL.map(Weapon::of).into_iter().filter(|it| it.slot.is_held_in_hand());
        let chosen = choose("weapon", name, held.clone().map(|it| it.name))?;
        Ok(held.map(|it| it.kind).nth(chosen).unwrap_or_default())
    });
    Ok(PlayerPlan {
        name: player.name.get_ref().clone(),
        is_bot: false,
        start,
        fps: player.fps.map_or(60.0, |fps| fps.0),
        clock_ppm: player.clock_ppm.0,
        ignore_pacing: player.ignore_pacing,
        link: link.profile,
        traces: link.traces.clone(),
        weapon: weapon.transpose()?.unwrap_or_default(),
        aim: aim.transpose()?,
        script: player.script.iter().map(step).collect(),
        smoothing: player.smoothing.unwrap_or(true),
    })
}

fn step(step: &file::Step) -> ScriptStep {
    let axis =
        |more, less| f32::from(step.hold.contains(&more)) - f32::from(step.hold.contains(&less));
    let stick = [axis(Key::Right, Key::Left), axis(Key::Forward, Key::Back)];
    let mut controls = Controls { stick, ..Controls::default() };
    for key in &step.hold {
        match key {
            Key::Forward | Key::Back | Key::Left | Key::Right => {}
            Key::Jump => controls.held |= MoveFlags::JUMP,
            Key::Crouch => controls.held |= MoveFlags::CROUCH,
            Key::Sprint => controls.held |= MoveFlags::SPRINT,
            Key::Aim => controls.held |= MoveFlags::AIM,
            Key::Fire => controls.held |= MoveFlags::FIRE,
            Key::Melee => controls.held |= MELEE,
            Key::Grenade => controls.extras |= Extras::GRENADE,
            Key::Use => controls.extras |= Extras::USE,
            Key::Reload => controls.held |= MoveFlags::RELOAD,
            Key::Swap => controls.held |= SWAP_WEAPON,
            Key::PickUp => controls.action = Some(Action::PickUp),
            Key::Heal => controls.action = Some(Action::UseHealthPack),
            Key::Drop => controls.action = Some(Action::Drop),
        }
    }
    ScriptStep {
        controls,
        length: step.seconds.seconds(),
        turn_radians_per_second: step.turn_deg_s.0.to_radians(),
    }
}

/// A link that the event changes to is appended to `links`.
fn event(
    spanned: &Spanned<file::Event>,
    names: &[String],
    traces: &mut TraceFiles,
    links: &mut Vec<LinkPlan>,
) -> Result<(Duration, Event), Fault> {
    let given = spanned.get_ref();
    let needed = match given.kind {
        Kind::Push => "velocity",
        Kind::Teleport => "to",
        Kind::ForgeView => "shift_ms",
        Kind::ForgeGap => "datagrams",
        Kind::Link => "link",
        Kind::Stall | Kind::Outage | Kind::HoldMoves | Kind::ServerStall | Kind::Pause => "seconds",
    };
    let keys = [
        ("player", given.player.is_some()),
        ("velocity", given.velocity.is_some()),
        ("to", given.to.is_some()),
        ("shift_ms", given.shift_ms.is_some()),
        ("datagrams", given.datagrams.is_some()),
        ("seconds", given.seconds.is_some()),
        ("link", given.link.is_some()),
    ];
    if given.way.is_some() && given.kind != Kind::Pause {
        return Err(fault(spanned, "this kind of event takes no `way`"));
    }
    for (key, is_given) in keys {
        if is_given != (key == needed || key == "player" && given.kind != Kind::ServerStall) {
            return Err(fault(
                spanned,
                format!(
                    "this kind of event {} `{key}`",
                    if is_given { "takes no" } else { "needs" }
                ),
            ));
        }
    }
    let player = given
        .player
        .as_ref()
        .map_or(Ok(0), |name| choose("player", name, names.iter().map(String::as_str)))?;
    let (span, point) = (
        given.seconds.unwrap_or_default().seconds(),
        vector(given.velocity.or(given.to).unwrap_or_default()),
    );
    let event = match given.kind {
        Kind::Push => Event::Command(player, Command::Push(point)),
        Kind::Teleport => Event::Command(player, Command::Teleport(Placement::At(point))),
        Kind::Stall => Event::Stall(player, span),
        Kind::Outage => Event::Outage(player, span),
        Kind::HoldMoves => Event::HoldMoves(player, span),
        Kind::ForgeView => {
            Event::ForgeView(player, Forgery::Older { ms: given.shift_ms.unwrap_or_default() })
        }
        Kind::ForgeGap => Event::ForgeView(
            player,
            Forgery::Gap { datagrams: given.datagrams.unwrap_or_default() },
        ),
        Kind::ServerStall => Event::ServerStall(span),
        Kind::Pause => Event::Pause(player, given.way.unwrap_or_default(), span),
        Kind::Link => {
            let link = links.len();
            links.extend(given.link.as_ref().map(|link| link.open(traces)).transpose()?);
            Event::ChangeLink { player, link }
        }
    };
    Ok((given.at_s.seconds(), event))
}
