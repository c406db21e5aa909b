//! What each command does, from start to summary.

use std::time::Duration;

use hindsight_game::bot::Bot;
use hindsight_game::client::GameClient;
use hindsight_game::input::Controls;
use hindsight_game::play::Player;
use hindsight_net::transport::{Conditioned, Link};
use hindsight_net::{Credential, DisconnectReason};

use super::agones::{Agones, Sdk};
use super::cli::{Command, ControlFlags, Host, Join, Serve};
use super::clock::Clock;
use super::console::Console;
use super::failure::Failure;
use super::hosting::{Hosting, HostingConfig};
use super::output::{self, Summary};
use super::progress::Progress;
#[cfg(feature = "window")]
use super::screen::play as play_in_window;
use super::settings::Settings;
use super::{dial, logs, signals, sockets, tokens};

const DEFAULT_BIND: &str = "127.0.0.1:7777";
const SOLO_BOTS: u16 = 5;
const SOLO_WITHOUT_DISPLAY: Duration = Duration::from_secs(10);
/// How often a dedicated server's main thread checks its console, the signals and the end of `--seconds`.
const WATCH_INTERVAL: Duration = Duration::from_millis(20);
const NO_WINDOW_BUILT: &str = "this build has no window to display";

pub fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Solo(flags) => host(flags, true),
        Command::Host(flags) => host(flags, false),
        Command::Serve(flags) => serve(flags),
        Command::Join(flags) => join(flags),
        #[cfg(feature = "window")]
        Command::Watch(flags) => super::watching::watch(flags),
        #[cfg(not(feature = "window"))]
        Command::Watch(_) => Err(Failure::NothingToWatchIn(NO_WINDOW_BUILT.into())),
        Command::Secret { file } => tokens::write_secret(&file),
        Command::Token(flags) => output::print(&tokens::issue(&flags)?.to_string()),
    }
}

fn serve(flags: Serve) -> Result<(), Failure> {
    let sdk = flags.agones.then(Sdk::from_environment).transpose()?;
    let settings = Settings::load(flags.run, Some(flags.server), Default::default())?;
    let options = &settings.config.server;
    let bind = Some(options.bind.as_deref().unwrap_or(DEFAULT_BIND));
    let plan = HostingConfig {
        bind,
        bots: options.bots.unwrap_or(0).into(),
        has_host: false,
        record: flags.record,
    };
    let mut hosting = Hosting::start(&settings, plan, Clock::start())?;
    hosting.open(|| {})?;
    let agones = sdk.map(|sdk| Agones::start(sdk, hosting.info())).transpose()?;
    let is_match_over = || agones.as_ref().is_some_and(Agones::is_match_over);
    let mut console = Console::start(&settings, &hosting.server)?;
    let open_for = Clock::start();
    let seconds = settings.seconds.unwrap_or(Duration::MAX);
    while !hosting.should_stop()
        && open_for.now() < seconds
        && !console.has_quit
        && !is_match_over()
    {
        console.run_next_line();
        open_for.sleep_until(seconds.min(open_for.now() + WATCH_INTERVAL));
    }
    // Agones may end the process as soon as it is told, so the players and the recording come first.
    let summary = hosting.finish();
    agones.into_iter().for_each(Agones::shut_down);
    Summary { player: None, server: Some(summary?) }.print(settings.json)
}

fn host(flags: Host, is_solo: bool) -> Result<(), Failure> {
    let bind_flag = flags.server.bind.clone();
    let has_web_flag = flags.server.web.is_some();
    let mut settings = Settings::load(flags.run, Some(flags.server), flags.player)?;
    settings.config.server.web.take_if(|_| is_solo && !has_web_flag);
    let options = &settings.config.server;
    // A solo match ignores `bind` and `web` in the config file. The file may be shared with a public
    // server, and must not open a private match to the network.
    let (bind, bots) = if is_solo {
        let room = options.max_players.unwrap_or(u16::MAX).saturating_sub(1);
        (bind_flag.as_deref(), SOLO_BOTS.min(room))
    } else {
        (Some(options.bind.as_deref().unwrap_or(DEFAULT_BIND)), 0)
    };
    let plan = HostingConfig {
        bind,
        bots: options.bots.unwrap_or(bots).into(),
        has_host: true,
        record: flags.record,
    };
    let bot = asked_for_bot(flags.control, &settings);
    let clock = Clock::start();
    let mut hosting = Hosting::start(&settings, plan, clock)?;

    let local_server = &hosting.local_server;
    let link = Link::new(settings.link(), settings.seed);
    let mut setup = settings.client();
    setup.kill_cam = !flags.control.headless;
    setup.loading.shared_level = local_server.level.clone();
    // With no display a bot plays, whatever the flags say.
    setup.loading.builds_paths = true;
    setup.net.credential = local_server.admission.credential();
    let transport = Conditioned::new(local_server.network.bind(), link.clone());
    let client = GameClient::new(transport, local_server.server, setup);
    let mut client = dial::connect_first(vec![client], "its own server", clock)?;
    hosting.open(|| _ = client.draw(clock.now()))?;

    let mut player = Player::new(client, link, clock, settings.seconds);
    player.bot = bot;
    let (mut player, no_window) = play(player, flags.control, &settings, true)?;
    if let Some(why) = no_window {
        player.seconds = player.seconds.or(is_solo.then_some(SOLO_WITHOUT_DISPLAY));
        let span =
            player.seconds.map_or("until it is stopped".into(), |span| format!("for {span:?}"));
        logs::tell(&format!("hindsight: {why}, so a bot plays headless {span}"));
        player.bot = Some(Bot::new(settings.seed));
        play_headless(&mut player);
    }
    let ending = player.leave();
    Summary { player: Some(player.summary()), server: Some(hosting.finish()?) }
        .print(settings.json)?;
    ending.map(drop).map_err(Failure::from)
}

fn join(flags: Join) -> Result<(), Failure> {
    if !flags.control.headless && !cfg!(feature = "window") {
        return Err(Failure::NoWindow(NO_WINDOW_BUILT.into()));
    }
    let settings = Settings::load(flags.run, None, flags.player)?;
    let game = &settings.config.game;
    let bot = asked_for_bot(flags.control, &settings).filter(|_| !flags.spectate);
    let mut setup = settings.client();
    setup.kill_cam = !flags.control.headless;
    setup.net.is_spectator = flags.spectate;
    setup.loading.needs_own_level = settings.needs_level;
    setup.loading.needs_own_rig = game.rig.is_some();
    setup.loading.builds_paths = bot.is_some();
    let password = game.password.as_ref().map(Credential::password);
    setup.net.credential = flags.token.map(Credential::token).or(password).unwrap_or_default();
    let addresses = sockets::resolve(&flags.address)?;
    if addresses[0].port() == 0 {
        return Err(Failure::Usage(
            "port 0 cannot be joined: give the one that the server printed".into(),
        ));
    }
    let link = Link::new(settings.link(), settings.seed);
    let clients = dial::clients(&addresses, game.transport.unwrap_or_default(), &link, &setup)?;
    signals::listen()?;

    let clock = Clock::start();
    let client = dial::connect_first(clients, &flags.address, clock)?;
    let mut player = Player::new(client, link, clock, settings.seconds);
    player.bot = bot;
    let (mut player, no_window) = play(player, flags.control, &settings, false)?;
    let ending = player.leave();
    if let Some(why) = no_window {
        return Err(Failure::NoWindow(why));
    }
    if let Ok(reason @ DisconnectReason::ServerClosed) = ending {
        logs::tell(&format!("hindsight: {reason}"));
    }
    Summary { player: Some(player.summary()), server: None }.print(settings.json)?;
    ending.map(drop).map_err(Failure::from)
}

fn asked_for_bot(control: ControlFlags, settings: &Settings) -> Option<Bot> {
    (control.headless || control.autoplay).then(|| Bot::new(settings.seed))
}

/// If a window was wanted and none opened, the second value says why.
fn play(
    mut player: Player,
    control: ControlFlags,
    settings: &Settings,
    is_host: bool,
) -> Result<(Player, Option<String>), Failure> {
    if control.headless {
        play_headless(&mut player);
        return Ok((player, None));
    }
    play_in_window(player, settings, is_host)
}

fn play_headless(player: &mut Player) {
    let mut progress = Progress::default();
    while !player.is_done() && !signals::caught() {
        progress.show(player.client.status());
        player.play_frame(&Controls::default());
        player.sleep_to_next_tick();
    }
}

#[cfg(not(feature = "window"))]
fn play_in_window(
    player: Player,
    _: &Settings,
    _: bool,
) -> Result<(Player, Option<String>), Failure> {
    Ok((player, Some(NO_WINDOW_BUILT.into())))
}
