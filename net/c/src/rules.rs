//! The table of what is replicated.

use std::ffi::c_void;

use hindsight_net::dynamic::{Dynamic, Schema};
use hindsight_net::{Rpc, Rule, Rules, Viewer};

use crate::callbacks::{self, User};
use crate::handles::{self, Object};
use crate::pointers::{self, Out, Sized32, sized};
use crate::status::{Failure, Fallible, guard, refuse};
use crate::types::{CType, Lent};
use crate::{HS_NO_ID, HsStatus, HsType};

/// Every client that holds the entity gets the component.
pub const HS_EVERYONE: u32 = 0;
/// Only the entity's owner does.
pub const HS_OWNER_ONLY: u32 = 1;
/// Everyone but the owner, who predicts it instead.
pub const HS_SKIP_OWNER: u32 = 2;
/// Everyone, once: a client keeps the value that it first received.
pub const HS_INITIAL_ONLY: u32 = 3;
/// The clients for which the rule's `condition` holds.
pub const HS_WHEN: u32 = 4;

/// Clients draw the component between samples, and the server can rewind it.
pub const HS_INTERPOLATED: u32 = 1;
/// It is sent as deltas of whole numbers.
pub const HS_QUANTISED: u32 = 2;
/// Each change that reaches a client is an `HS_EVENT_CHANGED`.
pub const HS_ON_CHANGE: u32 = 4;
/// It is interpolated, and still drawn after a despawn until the client's view has got there.
pub const HS_DELAY_DESPAWN: u32 = 8;

/// An RPC from the entity's owner to the server.
pub const HS_TO_SERVER: u32 = 0;
/// From the server to the entity's owner.
pub const HS_TO_OWNER: u32 = 1;
/// From the server to every client that holds the entity.
pub const HS_MULTICAST: u32 = 2;
/// To those clients but the owner.
pub const HS_MULTICAST_SKIP_OWNER: u32 = 3;

const MAX_TYPES: usize = 1024;

/// A table of rules. A server and its clients must add the same, in the same order.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct HsRules {
    /// Opaque.
    pub id: u64,
}

/// The client for which a condition is asked.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsViewer {
    /// The size of this struct in the library.
    pub size: u32,
    /// Its id.
    pub client: u64,
    /// The entity whose component it is asked about.
    pub entity: u64,
    /// What `hs_server_set_team` gave it, or `HS_NO_ID`.
    pub team: u64,
    /// 1 if it owns the entity.
    pub is_owner: u8,
    /// 1 if it only watches.
    pub is_spectator: u8,
}

/// Returns 1 if the viewer may have this value, 0 if not, or below zero to fail, which hides it.
pub type HsConditionFn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        value: *const c_void,
        value_size: usize,
        viewer: *const HsViewer,
    ) -> i32,
>;

/// Who gets a component, and in what form.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsRule {
    /// `sizeof(HsRule)`
    pub size: u32,
    /// `HS_EVERYONE`, or another of the five.
    pub audience: u32,
    /// Any of `HS_INTERPOLATED`, `HS_QUANTISED`, `HS_ON_CHANGE` and `HS_DELAY_DESPAWN`.
    pub flags: u32,
    /// For `HS_WHEN`. A server asks it for each client in each snapshot.
    pub condition: HsConditionFn,
    /// For `condition`.
    pub user: *mut c_void,
}

/// Which way an RPC goes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsRpc {
    /// `sizeof(HsRpc)`
    pub size: u32,
    /// `HS_TO_SERVER`, or another of the four.
    pub route: u32,
    /// How often each client may call the server. 0 counts as 30.
    pub per_second: u32,
    /// With 1 it arrives at most once, in any order.
    pub is_unreliable: u8,
}

sized!(HsViewer, HsRule, HsRpc);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    Component,
    Rpc,
    StepEvent,
}

/// The caller's types. A type's id is one more than its index.
#[derive(Clone, Default)]
pub(crate) struct Types {
    all: Vec<(Role, CType)>,
    interpolated: Vec<u32>,
}

impl Types {
    pub fn get(&self, role: Role, id: u32) -> Fallible<&CType> {
        match self.all.get(id.wrapping_sub(1) as usize) {
            Some((its_role, of_type)) if *its_role == role => Ok(of_type),
            _ => refuse!("the rules have no type {id} that is a {role:?}"),
        }
    }

    pub fn is_interpolated(&self, id: u32) -> bool {
        self.interpolated.contains(&id)
    }

    pub fn all(&self, role: Role) -> impl Iterator<Item = (u32, &CType)> {
        (1..).zip(&self.all).filter(move |(_, it)| it.0 == role).map(|(id, it)| (id, &it.1))
    }

    pub fn find(&self, role: Role, schema: Schema) -> Option<(u32, &CType)> {
        self.all(role).find(|(_, of_type)| of_type.schema == schema)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Table {
    pub rules: Rules,
    pub types: Types,
    /// The state and the input.
    pub player: Option<[CType; 2]>,
}

impl Object for Table {
    const NAME: &'static str = "table of rules";
}

impl Table {
    /// A copy, for a server or a client to keep.
    pub fn of(rules: HsRules) -> Fallible<Table> {
        handles::with(rules.id, |table: &mut Table| Ok(table.clone()))
    }

    pub fn player(&self) -> Fallible<[CType; 2]> {
        let unset = || Failure::Argument("the rules need `hs_rules_set_player` first".into());
        self.player.clone().ok_or_else(unset)
    }
}

/// Makes an empty table.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_rules_create(rules: *mut HsRules) -> HsStatus {
    guard(|| {
        // SAFETY: the header's contract.
        let out = unsafe { Out::new(rules, "rules") }?;
        out.put(HsRules { id: handles::add(Table::default()) })
    })
}

/// Frees a table. Servers and clients have their own copies.
#[unsafe(no_mangle)]
pub extern "C" fn hs_rules_destroy(rules: HsRules) -> HsStatus {
    guard(|| handles::destroy(rules.id, |_: &mut Table| Ok(())))
}

/// Describes what a step remembers, in up to 1,000 bytes, and one tick of input, in up to 128. Both
/// need a `value_size`. A new player's state is all zeros, and so is the input that holds no keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_rules_set_player(
    rules: HsRules,
    state: *const HsType,
    input: *const HsType,
) -> HsStatus {
    guard(|| {
        // SAFETY: the header's contract.
        let player = unsafe { [CType::describe(state, false)?, CType::describe(input, false)?] };
        if player.iter().any(|of_type| of_type.size.is_none()) {
            return refuse!("a state and an input each need a `value_size`");
        }
        handles::with(rules.id, |table: &mut Table| {
            table.rules.describe_player(player[0].schema, player[1].schema)?;
            table.player = Some(player);
            Ok(())
        })
    })
}

/// Adds a replicated type, of which there may be 64, and gives its `id`, which is never 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_rules_add_component(
    rules: HsRules,
    of_type: *const HsType,
    rule: *const HsRule,
    id: *mut u32,
) -> HsStatus {
    guard(|| {
        // SAFETY: the header's contract.
        let (given, of_type, id) = unsafe {
            let given = pointers::read(rule)?;
            (given, CType::describe(of_type, given.flags & HS_QUANTISED != 0)?, Out::new(id, "id")?)
        };
        let mut rule = match (given.audience, given.condition) {
            (HS_EVERYONE, _) => Rule::everyone(),
            (HS_OWNER_ONLY, _) => Rule::owner_only(),
            (HS_SKIP_OWNER, _) => Rule::skip_owner(),
            (HS_INITIAL_ONLY, _) => Rule::initial_only(),
            (HS_WHEN, Some(_)) => conditional(&given, of_type.clone()),
            (HS_WHEN, None) => return refuse!("`HS_WHEN` needs a `condition`"),
            (other, _) => return refuse!("{other} is no audience"),
        };
        if given.flags >= 2 * HS_DELAY_DESPAWN {
            return refuse!("the rule's flags, {}, hold one that is unknown", given.flags);
        }
        let options: [(u32, fn(_) -> _); 3] = [
            (HS_INTERPOLATED, Rule::interpolated),
            (HS_ON_CHANGE, Rule::on_change),
            (HS_DELAY_DESPAWN, Rule::delay_despawn),
        ];
        for (_, option) in options.iter().filter(|(flag, _)| given.flags & flag != 0) {
            rule = option(rule);
        }
        add(rules, (Role::Component, of_type), id, |table, schema, id| {
            table.rules.describe_state(schema, rule)?;
            let is_interpolated = given.flags & (HS_INTERPOLATED | HS_DELAY_DESPAWN) != 0;
            table.types.interpolated.extend(is_interpolated.then_some(id));
            Ok(())
        })
    })
}

/// Adds an RPC, of which there may be 255, and gives its `id`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_rules_add_rpc(
    rules: HsRules,
    of_type: *const HsType,
    rpc: *const HsRpc,
    id: *mut u32,
) -> HsStatus {
    guard(|| {
        // SAFETY: the header's contract.
        let (given, of_type, id) = unsafe {
            (pointers::read(rpc)?, CType::describe(of_type, false)?, Out::new(id, "id")?)
        };
        let mut rpc = match given.route {
            HS_TO_SERVER => Rpc::to_server(),
            HS_TO_OWNER => Rpc::to_owner(),
            HS_MULTICAST => Rpc::multicast(),
            HS_MULTICAST_SKIP_OWNER => Rpc::multicast_skip_owner(),
            other => return refuse!("{other} is no route"),
        };
        if given.per_second > 0 {
            rpc = rpc.per_second(given.per_second);
        }
        if given.is_unreliable != 0 {
            rpc = rpc.unreliable();
        }
        add(rules, (Role::Rpc, of_type), id, |table, schema, _| {
            Ok(table.rules.describe_rpc(schema, rpc)?)
        })
    })
}

/// Adds a type of up to 128 bytes that a step may emit, and gives its `id`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hs_rules_add_step_event(
    rules: HsRules,
    of_type: *const HsType,
    id: *mut u32,
) -> HsStatus {
    guard(|| {
        // SAFETY: the header's contract.
        let (of_type, id) = unsafe { (CType::describe(of_type, false)?, Out::new(id, "id")?) };
        add(rules, (Role::StepEvent, of_type), id, |table, schema, _| {
            Ok(table.rules.describe_step_event(schema)?)
        })
    })
}

fn add(
    rules: HsRules,
    (role, of_type): (Role, CType),
    out: Out<u32>,
    describe: impl FnOnce(&mut Table, Schema, u32) -> Fallible,
) -> Fallible {
    handles::with(rules.id, |table: &mut Table| {
        if table.types.all.len() == MAX_TYPES {
            return refuse!("a table may have {MAX_TYPES} types");
        }
        let id = table.types.all.len() as u32 + 1;
        describe(table, of_type.schema, id)?;
        table.types.all.push((role, of_type));
        out.put(id)
    })
}

fn conditional(rule: &HsRule, of_type: CType) -> Rule<Dynamic> {
    let condition = rule.condition;
    let user = User::new(rule.user);
    Rule::when(move |value: &Dynamic, viewer: Viewer| {
        let viewer = HsViewer {
            size: HsViewer::SIZE,
            client: viewer.client.to_bits(),
            entity: viewer.entity.to_bits(),
            team: if viewer.is_on_team(viewer.team) { viewer.team.into() } else { HS_NO_ID },
            is_owner: viewer.is_owner.into(),
            is_spectator: viewer.is_spectator.into(),
        };
        let mut lent = Lent::default();
        let (value, size) = lent.fill(&of_type, value);
        // SAFETY: the caller gave this function for these arguments, which outlive the call.
        let answer =
            condition.map_or(0, |ask| unsafe { ask(user.pointer(), value, size, &viewer) });
        callbacks::checked("condition", answer).is_some_and(|answer| answer > 0)
    })
}
