//! A client: its life, its frame and its own player.

use std::ffi::{c_char, c_void};

use hindsight_net::dynamic::{Dynamic, FieldType};
use hindsight_net::transport::{Conditioned, Link, LinkProfile, Transport, UdpTransport, route};
use hindsight_net::{
    Client, ClientConfig, ClientId, Credential, EntityId, InputLatch, Interpolate, MoveFlags, Token,
};

use crate::events::Translator;
use crate::handles::{self, Object};
use crate::movement::CMovement;
use crate::pointers::{self, Clock, Out, Sized32, optional_text, sized, text};
use crate::rules::Table;
use crate::status::{Failure, Fallible, guard, refuse};
use crate::testkit::Network;
use crate::{HS_NO_ID, HsEvent, HsMovement, HsNetwork, HsRules, HsStatus};

/// Far more than a token takes.
const MAX_TOKEN_BYTES: usize = 1024;

/// A client. Each frame is `hs_client_update`, its events, and then drawing.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct HsClient {
    /// Opaque.
    pub id: u64,
}

/// A client's settings.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsClientConfig {
    /// `sizeof(HsClientConfig)`
    pub size: u32,
    /// The same as the server's.
    pub rules: HsRules,
    /// The same as the server's.
    pub movement: *const HsMovement,
    /// The server's HOST:PORT. A name is looked up before `hs_client_create` returns.
    pub address: *const c_char,
    /// If it is not zero, the client is on this test network.
    pub network: HsNetwork,
    /// Null, or a link to simulate: "perfect", "average", "bad", "awful", "mobile" or "wifi".
    pub link: *const c_char,
    /// For that link's delays and losses.
    pub seed: u64,
    /// Null, or the player's name. Its first 64 bytes are sent.
    pub name: *const c_char,
    /// Null, or the server's password.
    pub password: *const c_char,
    /// Null, or in place of a password, a token that the server's owner issued.
    pub token: *const u8,
    /// Its size.
    pub token_size: usize,
    /// The same as the server's.
    pub version: u64,
    /// The same as the server's, unless the client takes any.
    pub level: u64,
    /// With 1 it joins on any level, and begins with an `HS_EVENT_LOAD_LEVEL`.
    pub takes_any_level: u8,
    /// With 1 it only watches.
    pub is_spectator: u8,
    /// The bits of the input's `HS_BUTTONS` that fire. A move that holds one tells what was on
    /// screen.
    pub triggers: u8,
}

/// A client as it is now.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsClientInfo {
    /// `sizeof(HsClientInfo)`
    pub size: u32,
    /// 1 once the connection is over.
    pub has_ended: u8,
    /// 1 once it is playing, and its clocks have had three seconds to settle.
    pub is_settled: u8,
    /// The server's id for it, or `HS_NO_ID`.
    pub client: u64,
    /// Its own entity, or `HS_NO_ID`.
    pub entity: u64,
    /// Moves made.
    pub moves: u64,
    /// Times that its prediction was corrected.
    pub corrections: u64,
    /// Those among them in which the two ends ran the same moves differently.
    pub mispredictions: u64,
    /// The round trip.
    pub rtt_ms: f32,
    /// The share of datagrams that is lost, from 0 to 1.
    pub loss: f32,
}

sized!(HsClientConfig, HsClientInfo);

type EyeOf = Box<dyn Fn(&Dynamic) -> [f32; 3] + Send>;

pub(crate) struct CClient {
    pub net: Client<Dynamic, Dynamic>,
    pub movement: CMovement,
    eye_of: Option<EyeOf>,
    latch: InputLatch<Dynamic>,
    translator: Translator,
    network: Option<Network>,
    clock: Clock,
}

impl Object for CClient {
    const NAME: &'static str = "client";
}

impl HsClient {
    pub(crate) fn with(self, work: impl FnOnce(&mut CClient) -> Fallible) -> HsStatus {
        guard(|| handles::with(self.id, work))
    }
}

impl HsClientConfig {
    unsafe fn to_net(self, table: Table) -> Fallible<ClientConfig> {
        // SAFETY: our caller's promise covers both texts and the token.
        let (name, password, token) = unsafe {
            let token = (self.token, self.token_size);
            let token =
                pointers::each(token, ("bytes of token", MAX_TOKEN_BYTES), |byte| Ok(*byte))?;
            (
                optional_text(self.name, "the name")?,
                optional_text(self.password, "the password")?,
                token,
            )
        };
        let mut config = ClientConfig::new(table.rules);
        config.credential = match (password, &token[..]) {
            (None, []) => Credential::none(),
            (Some(password), []) => Credential::password(password),
            (None, token) => {
                Credential::token(Token::from_bytes(token).map_err(Failure::argument)?)
            }
            (Some(_), _) => return refuse!("give a password or a token, not both"),
        };
        config.name = name.unwrap_or_default().to_owned();
        config.version = self.version;
        config.level = self.level;
        config.takes_any_level = self.takes_any_level != 0;
        config.is_spectator = self.is_spectator != 0;
        config.explain_corrections = true;
        Ok(config)
    }
}

/// Makes a client, which starts to connect at its first update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_client_create(
    config: *const HsClientConfig,
    client: *mut HsClient,
) -> HsStatus {
    guard(|| {
        // SAFETY: the header's contract.
        let (given, out) = unsafe { (pointers::read(config)?, Out::new(client, "client")?) };
        let table = Table::of(given.rules)?;
        // SAFETY: the header's contract.
        let (movement, config, address, link) = unsafe {
            let movement = CMovement::new(given.movement, &table)?;
            (
                movement,
                given.to_net(table)?,
                text(given.address, "the address")?,
                optional_text(given.link, "the link")?,
            )
        };
        let mut fields = movement.input.schema.fields();
        if given.triggers != 0 && fields.all(|(field, _)| field.element != FieldType::Buttons) {
            return refuse!("the client has `triggers`, but its input has no field of buttons");
        }
        let profile = link.map(str::parse::<LinkProfile>).transpose().map_err(Failure::argument)?;
        let link = profile.map(|profile| Link::new(profile, given.seed));

        let unreachable = |error| Failure::Io(format!("cannot reach {address}"), error);
        let (local, server) = route(address).map_err(unreachable)?;
        let socket = || UdpTransport::bind(local).map_err(unreachable);
        let network = Network::of(given.network)?;
        let transport: Box<dyn Transport + Send> = match (&network, link) {
            (Some(network), Some(link)) => Box::new(network.memory.bind_through(link)),
            (Some(network), None) => Box::new(network.memory.bind()),
            (None, Some(link)) => Box::new(Conditioned::new(socket()?, link)),
            (None, None) => Box::new(socket()?),
        };
        let client = CClient {
            net: Client::new(transport, server, config),
            eye_of: movement.eye_of().map(|eye_of| Box::new(eye_of) as _),
            latch: InputLatch::dynamic(
                movement.input.schema,
                MoveFlags::from_bits_retain(given.triggers),
            ),
            movement,
            translator: Translator::default(),
            network,
            clock: Clock::default(),
        };
        out.put(HsClient { id: handles::add(client) })
    })
}

/// Leaves, tells the server, and frees the client.
#[unsafe(no_mangle)]
pub extern "C" fn hs_client_destroy(client: HsClient) -> HsStatus {
    guard(|| {
        handles::destroy(client.id, |client: &mut CClient| {
            client.net.disconnect();
            Ok(())
        })
    })
}

/// One frame at `now_us`, in microseconds on any steady clock: receives, replays if corrected,
/// makes the moves that are due, and sends. `input` is the player's answer to the frame that is on
/// screen, so a shot is judged against what you drew after the last call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_client_update(
    client: HsClient,
    now_us: u64,
    input: *const c_void,
    size: usize,
) -> HsStatus {
    client.with(|CClient { net, movement, latch, network, clock, .. }| {
        // SAFETY: the header's contract.
        let input = unsafe { movement.input.read(input, size) }?;
        let now = clock.advance(now_us)?;
        network.iter().for_each(|network| network.advance(now));
        latch.record(input, net.view());
        net.receive(now, movement);
        // The server has told both before the first move is due.
        movement.rate = net.tick_rate().unwrap_or_default();
        movement.client = net.id().map_or(HS_NO_ID, ClientId::to_bits);
        net.predict_latched(movement, latch);
        net.send();
        Ok(())
    })
}

/// The next event of this frame, or `HS_NONE`. The next update drops what is unread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_client_poll_event(client: HsClient, event: *mut HsEvent) -> HsStatus {
    client.with(|CClient { net, movement, translator, .. }| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::sized(event) }?;
        let mut events = std::iter::from_fn(|| net.poll_event());
        out.put(
            events
                .find_map(|event| translator.of_client(event, movement))
                .ok_or(Failure::Nothing)?,
        )
    })
}

/// Fills in `info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_client_info(client: HsClient, info: *mut HsClientInfo) -> HsStatus {
    client.with(|CClient { net, .. }| {
        let stats = net.stats();
        // SAFETY: the header's contract.
        unsafe { Out::sized(info) }?.put(HsClientInfo {
            size: HsClientInfo::SIZE,
            has_ended: net.ended().is_some().into(),
            is_settled: net.is_settled().into(),
            client: net.id().map_or(HS_NO_ID, ClientId::to_bits),
            entity: net.entity().map_or(HS_NO_ID, EntityId::to_bits),
            moves: stats.moves_sent,
            corrections: stats.corrections,
            mispredictions: stats.mispredictions,
            rtt_ms: stats.link.rtt.as_secs_f32() * 1000.0,
            loss: stats.link.loss,
        })
    })
}

/// The player's state after the newest move, or `HS_NONE` before play has begun.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_client_state(
    client: HsClient,
    state: *mut c_void,
    size: usize,
) -> HsStatus {
    client.with(|CClient { net, movement, .. }| {
        // SAFETY: the header's contract.
        unsafe { movement.state.give(net.state(), (state, size), std::ptr::null_mut()) }
    })
}

/// The player's state to draw in this frame, which is blended between two moves, or `HS_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_client_drawn_state(
    client: HsClient,
    state: *mut c_void,
    size: usize,
) -> HsStatus {
    client.with(|CClient { net, movement, .. }| {
        let drawn = net
            .between_moves()
            .map(|(before, after, fraction)| before.interpolate(after, fraction));
        // SAFETY: the header's contract.
        unsafe { movement.state.give(drawn.as_ref(), (state, size), std::ptr::null_mut()) }
    })
}

/// Writes three floats: where to put the camera in this frame, which is where the server starts the
/// frame's shots. `HS_NONE` before play has begun.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_client_eye(client: HsClient, eye: *mut f32) -> HsStatus {
    client.with(|CClient { net, eye_of, .. }| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::new(eye.cast::<[f32; 3]>(), "eye") }?;
        let Some(eye_of) = eye_of else { return refuse!("the movement has no `eye` callback") };
        out.put(net.eye(&*eye_of).ok_or(Failure::Nothing)?)
    })
}

/// Says that the level of an `HS_EVENT_LOAD_LEVEL` is loaded.
#[unsafe(no_mangle)]
pub extern "C" fn hs_client_finish_loading(client: HsClient, level: u64) -> HsStatus {
    client.with(|client| {
        client.net.finish_loading(level);
        Ok(())
    })
}
