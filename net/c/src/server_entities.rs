//! Replicated entities and RPCs, on a server.

use std::ffi::c_void;

use hindsight_net::{ClientId, EntityId, ReplicationError, Tick};

use crate::pointers::Out;
use crate::rules::Role;
use crate::server::CServer;
use crate::{HS_NO_ID, HsServer, HsStatus};

/// Makes an entity, with no components and no owner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_spawn(server: HsServer, entity: *mut u64) -> HsStatus {
    // SAFETY: the header's contract.
    server.with(|server| unsafe { Out::new(entity, "entity") }?.put(server.net.spawn()?.to_bits()))
}

/// Removes an entity, here and from every client.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_despawn(server: HsServer, entity: u64) -> HsStatus {
    server.with(|server| Ok(server.net.despawn(EntityId::from_bits(entity))?))
}

/// Adds or writes a component. Writing the value that it already has sends nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_set(
    server: HsServer,
    entity: u64,
    of_type: u32,
    value: *const c_void,
    size: usize,
) -> HsStatus {
    server.with(|CServer { net, movement, .. }| {
        // SAFETY: the header's contract.
        let value = unsafe { movement.types.get(Role::Component, of_type)?.read(value, size) }?;
        Ok(net.set(EntityId::from_bits(entity), &value)?)
    })
}

/// Writes an interpolated component as of `tick`, in every tick. With a player's `state_tick`, a
/// wait for a late move is no stutter to others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_set_at(
    server: HsServer,
    entity: u64,
    of_type: u32,
    value: *const c_void,
    size: usize,
    tick: u32,
) -> HsStatus {
    server.with(|CServer { net, movement, .. }| {
        // SAFETY: the header's contract.
        let value = unsafe { movement.types.get(Role::Component, of_type)?.read(value, size) }?;
        Ok(net.set_at(EntityId::from_bits(entity), &value, Tick(tick))?)
    })
}

/// A component as clients receive it, or `HS_NONE`. `capacity` is your struct's size, or the room
/// for a type of any number of bytes. `length` may be null; it gets the value's size, even if that
/// is too large.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_get(
    server: HsServer,
    entity: u64,
    of_type: u32,
    value: *mut c_void,
    capacity: usize,
    length: *mut usize,
) -> HsStatus {
    server.with(|CServer { net, movement, .. }| {
        let of_type = movement.types.get(Role::Component, of_type)?;
        let found = net.get_dynamic(EntityId::from_bits(entity), of_type.schema);
        // SAFETY: the header's contract.
        unsafe { of_type.give(found.as_ref(), (value, capacity), length) }
    })
}

/// Takes a component away, if the entity has it.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_remove(server: HsServer, entity: u64, of_type: u32) -> HsStatus {
    server.with(|CServer { net, movement, .. }| {
        let schema = movement.types.get(Role::Component, of_type)?.schema;
        Ok(net.remove_dynamic(EntityId::from_bits(entity), schema)?)
    })
}

/// Says that the entity jumps in this tick, so nothing is drawn or rewound between the two ends.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_teleport(server: HsServer, entity: u64) -> HsStatus {
    server.with(|server| Ok(server.net.teleport(EntityId::from_bits(entity))?))
}

/// Gives an entity to a client, or with `HS_NO_ID` to nobody.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_set_owner(server: HsServer, entity: u64, client: u64) -> HsStatus {
    let owner = (client != HS_NO_ID).then(|| ClientId::from_bits(client));
    server.with(|server| Ok(server.net.set_owner(EntityId::from_bits(entity), owner)?))
}

/// Says where an entity is, for interest and for its share of a budget. `y` is up.
#[unsafe(no_mangle)]
pub extern "C" fn hs_server_place(
    server: HsServer,
    entity: u64,
    x: f32,
    y: f32,
    z: f32,
) -> HsStatus {
    server.with(|server| Ok(server.net.place(EntityId::from_bits(entity), [x, y, z])?))
}

/// Makes an RPC on an entity, to whomever its route names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_server_call(
    server: HsServer,
    entity: u64,
    of_type: u32,
    value: *const c_void,
    size: usize,
) -> HsStatus {
    server.with(|CServer { net, movement, behind, .. }| {
        // SAFETY: the header's contract.
        let value = unsafe { movement.types.get(Role::Rpc, of_type)?.read(value, size) }?;
        match net.call(EntityId::from_bits(entity), &value) {
            // Everyone else has it, so one client must not make this an error.
            Err(ReplicationError::ClientsBehind(clients)) => behind.extend(clients),
            other => other?,
        }
        Ok(())
    })
}
