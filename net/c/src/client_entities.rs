//! Replicated entities and RPCs, on a client.

use std::ffi::c_void;

use hindsight_net::EntityId;

use crate::client::CClient;
use crate::pointers::{Out, write_ids};
use crate::rules::Role;
use crate::status::Failure;
use crate::{HsClient, HsStatus};

/// Lists the entities that have a component of this type to draw, as far as `capacity` goes, and
/// gives the `count` of all. With type 0 it lists every entity that the client holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_client_entities(
    client: HsClient,
    of_type: u32,
    entities: *mut u64,
    capacity: usize,
    count: *mut usize,
) -> HsStatus {
    client.with(|CClient { net, movement, .. }| {
        let list = |ids: &mut dyn Iterator<Item = EntityId>| {
            // SAFETY: the header's contract.
            unsafe { write_ids(ids.map(EntityId::to_bits), (entities, capacity), count) }
        };
        if of_type == 0 {
            return list(&mut net.entities());
        }
        let schema = movement.types.get(Role::Component, of_type)?.schema;
        match movement.types.is_interpolated(of_type) {
            true => list(&mut net.drawn_dynamic(schema).map(|(entity, _)| entity)),
            false => list(&mut net.entities().filter(|&it| net.get_dynamic(it, schema).is_some())),
        }
    })
}

/// A component as this frame draws it, or `HS_NONE`. An interpolated one is between two samples,
/// exactly as the server rewinds it, and any other is the newest. The other arguments are as for
/// `hs_server_get`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_client_get(
    client: HsClient,
    entity: u64,
    of_type: u32,
    value: *mut c_void,
    capacity: usize,
    length: *mut usize,
) -> HsStatus {
    client.with(|CClient { net, movement, .. }| {
        let described = movement.types.get(Role::Component, of_type)?;
        let entity = EntityId::from_bits(entity);
        let found = match movement.types.is_interpolated(of_type) {
            true => net.interpolated_dynamic(entity, described.schema),
            false => net.get_dynamic(entity, described.schema),
        };
        // SAFETY: the header's contract.
        unsafe { described.give(found.as_ref(), (value, capacity), length) }
    })
}

/// The client that owns an entity, or `HS_NONE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_client_owner(
    client: HsClient,
    entity: u64,
    owner: *mut u64,
) -> HsStatus {
    client.with(|client| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::new(owner, "owner") }?;
        out.put(client.net.owner(EntityId::from_bits(entity)).ok_or(Failure::Nothing)?.to_bits())
    })
}

/// Makes an RPC to the server, on an entity that this client owns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_client_call(
    client: HsClient,
    entity: u64,
    of_type: u32,
    value: *const c_void,
    size: usize,
) -> HsStatus {
    client.with(|CClient { net, movement, .. }| {
        // SAFETY: the header's contract.
        let value = unsafe { movement.types.get(Role::Rpc, of_type)?.read(value, size) }?;
        Ok(net.call(EntityId::from_bits(entity), &value)?)
    })
}
