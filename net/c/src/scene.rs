//! The caller's hitboxes and level.

use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::sync::Arc;

use hindsight_net::Moment;
use hindsight_net::dynamic::{Dynamic, Schema};
use hindsight_net::shots::{Hitbox, Scene, Shape, Target, Trace};

use crate::callbacks::{self, Fault, User};
use crate::pointers::{self, Sized32, sized, text};
use crate::rules::{Role, Types};
use crate::status::{Fallible, refuse};
use crate::types::Lent;

/// Every point within `radius` of `a`.
pub const HS_SPHERE: u32 = 0;
/// Every point within `radius` of the segment from `a` to `b`.
pub const HS_CAPSULE: u32 = 1;
/// A box with its centre at `a` and half extents `b`, turned by `rotation`.
pub const HS_BOX: u32 = 2;

/// The most hitboxes that one target can have.
pub const HS_MAX_HITBOXES: usize = 64;

const MAX_TARGET_TYPES: usize = 64;
const MAX_LABELS: usize = 1024;

/// A solid in the world. Like `HsHitbox`, it has no `size`, because it will never change.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct HsShape {
    /// `HS_SPHERE`, `HS_CAPSULE` or `HS_BOX`.
    pub kind: u32,
    /// A point.
    pub a: [f32; 3],
    /// A point, or half extents.
    pub b: [f32; 3],
    /// Of a sphere or a capsule.
    pub radius: f32,
    /// A unit quaternion: x, y, z and w. All zeros count as no rotation.
    pub rotation: [f32; 4],
}

/// A part of a target that can be hit.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct HsHitbox {
    /// Your number for it, and its index among the scene's `label_names`.
    pub label: u32,
    /// Where it is.
    pub shape: HsShape,
}

/// A target as a shooter drew it. It lasts until the callback returns.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsTarget {
    /// The size of this struct in the library.
    pub size: u32,
    /// The id of its component's type.
    pub of_type: u32,
    /// Its entity, which may be gone by now.
    pub entity: u64,
    /// Its component, as your struct.
    pub value: *const c_void,
    /// The size of that.
    pub value_size: usize,
}

/// A ray, or a sphere that is swept along one.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsTrace {
    /// The size of this struct in the library.
    pub size: u32,
    /// Where it starts.
    pub origin: [f32; 3],
    /// Of unit length.
    pub direction: [f32; 3],
    /// How far it goes.
    pub range: f32,
    /// You may ignore it.
    pub radius: f32,
}

/// Writes a cheap shape that holds the target's hitboxes in any pose at that place, and returns 0.
pub type HsBoundsFn = Option<
    unsafe extern "C" fn(user: *mut c_void, target: *const HsTarget, bounds: *mut HsShape) -> i32,
>;

/// Writes up to `HS_MAX_HITBOXES` of the target's hitboxes, in the world, and returns how many.
pub type HsPoseFn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        target: *const HsTarget,
        hitboxes: *mut HsHitbox,
    ) -> i32,
>;

/// If the level stops the trace, writes how far along that is and returns 1. Otherwise it returns
/// 0.
pub type HsLevelFn = Option<
    unsafe extern "C" fn(user: *mut c_void, trace: *const HsTrace, distance: *mut f32) -> i32,
>;

/// What shots can hit. Clients must draw a target from the same component with the same pose. A
/// callback that returns below zero has failed: that target cannot be hit, or the level stops the
/// shot at once.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct HsScene {
    /// `sizeof(HsScene)`
    pub size: u32,
    /// The ids of the interpolated components that make an entity a target.
    pub target_types: *const u32,
    /// From 1 to 64.
    pub target_type_count: usize,
    /// It is asked for each target in each tick in which a shot is judged, and for the ticks
    /// before.
    pub bounds: HsBoundsFn,
    /// It is asked only for a target that a shot passes near.
    pub pose: HsPoseFn,
    /// It may be null.
    pub level: HsLevelFn,
    /// For all three.
    pub user: *mut c_void,
    /// What verdicts and the shot log call each label. A label with no name goes by its number.
    pub label_names: *const *const c_char,
    /// At most 1,024.
    pub label_count: usize,
    /// 0.01 if you count in centimetres. 0 counts as 1.
    pub metres_per_unit: f32,
}

sized!(HsTarget, HsTrace, HsScene);

impl HsShape {
    /// `None` if it is of no kind, or has a number that is not finite or a size below zero.
    pub(crate) fn to_net(self) -> Option<Shape> {
        let HsShape { kind, a, b, radius, rotation } = self;
        let is_finite = a.iter().chain(&b).chain(&rotation).all(|number| number.is_finite());
        let rotation = if rotation == [0.0; 4] { [0.0, 0.0, 0.0, 1.0] } else { rotation };
        match kind {
            _ if !is_finite || !(0.0..f32::INFINITY).contains(&radius) => None,
            HS_SPHERE => Some(Shape::Sphere { centre: a, radius }),
            HS_CAPSULE => Some(Shape::Capsule { a, b, radius }),
            HS_BOX if b.iter().all(|&half| half >= 0.0) => {
                Some(Shape::Box { centre: a, half_extents: b, rotation })
            }
            _ => None,
        }
    }
}

type Ask<Out> = unsafe extern "C" fn(*mut c_void, *const HsTarget, *mut Out) -> i32;

pub(crate) struct CScene {
    bounds: Ask<HsShape>,
    pose: Ask<HsHitbox>,
    level: HsLevelFn,
    user: User,
    types: Arc<Types>,
    schemas: Vec<Schema>,
    label_names: Vec<String>,
    metres_per_unit: f32,
    lent: RefCell<Lent>,
}

impl CScene {
    pub unsafe fn new(scene: *const HsScene, types: Arc<Types>) -> Fallible<CScene> {
        // SAFETY: our caller's promise covers the struct and both of its lists.
        let (scene, schemas, label_names) = unsafe {
            let it = pointers::read(scene)?;
            let schema =
                |id: *const u32| Ok(types.get(Role::Component, id.read_unaligned())?.schema);
            let name = |name: *const *const c_char| {
                Ok(text(name.read_unaligned(), "a label's name")?.to_owned())
            };
            let ids = (it.target_types, it.target_type_count);
            let schemas = pointers::each(ids, ("target types", MAX_TARGET_TYPES), schema)?;
            (
                it,
                schemas,
                pointers::each(
                    (it.label_names, it.label_count),
                    ("label names", MAX_LABELS),
                    name,
                )?,
            )
        };
        let (Some(bounds), Some(pose), false) = (scene.bounds, scene.pose, schemas.is_empty())
        else {
            return refuse!("a scene needs `bounds`, `pose` and a target type");
        };
        let metres_per_unit = match scene.metres_per_unit {
            0.0 => 1.0,
            metres if metres > 0.0 && metres.is_finite() => metres,
            metres => return refuse!("`metres_per_unit` cannot be {metres}"),
        };
        let user = User::new(scene.user);
        let lent = RefCell::default();
        Ok(CScene {
            bounds,
            pose,
            level: scene.level,
            user,
            types,
            schemas,
            label_names,
            metres_per_unit,
            lent,
        })
    }

    /// `out` has room for whatever `callback` may write.
    fn ask<Out>(
        &self,
        name: &'static str,
        callback: Ask<Out>,
        target: &Target<Dynamic>,
        out: &mut [Out],
    ) -> Option<u32> {
        let (id, of_type) = self.types.find(Role::Component, target.sample.schema())?;
        let mut lent = self.lent.borrow_mut();
        let (value, value_size) = lent.fill(of_type, &target.sample);
        let target = HsTarget {
            size: HsTarget::SIZE,
            of_type: id,
            entity: target.entity.to_bits(),
            value,
            value_size,
        };
        // SAFETY: the caller gave this function for these arguments, which outlive the call.
        callbacks::checked(name, unsafe {
            callback(self.user.pointer(), &target, out.as_mut_ptr())
        })
    }
}

fn checked_shape(name: &'static str, shape: HsShape) -> Option<Shape> {
    let converted = shape.to_net();
    if converted.is_none() {
        callbacks::note(Fault::Gave(name, "a shape of no kind, not finite, or of a negative size"));
    }
    converted
}

impl Scene for CScene {
    type Sample = Target<Dynamic>;
    type Label = u32;

    fn schemas(&self) -> &[Schema] {
        &self.schemas
    }

    fn bounds(&self, target: &Target<Dynamic>) -> Shape {
        let mut bounds = [HsShape::default()];
        let given = self.ask("bounds", self.bounds, target, &mut bounds);
        let nothing = Shape::Sphere { centre: [0.0; 3], radius: 0.0 };
        given.and_then(|_| checked_shape("bounds", bounds[0])).unwrap_or(nothing)
    }

    fn pose(&self, target: &Target<Dynamic>, hitboxes: &mut Vec<Hitbox<u32>>) {
        let mut given = [HsHitbox::default(); HS_MAX_HITBOXES];
        let count = self.ask("pose", self.pose, target, &mut given).unwrap_or(0);
        let Some(given) = given.get(..count as usize) else {
            return callbacks::note(Fault::Gave("pose", "a count of more than HS_MAX_HITBOXES"));
        };
        let convert = |it: &HsHitbox| {
            Some(Hitbox { label: it.label, shape: checked_shape("pose", it.shape)? })
        };
        hitboxes.extend(given.iter().filter_map(convert));
    }

    fn level(&self, trace: &Trace, _: Moment) -> Option<f32> {
        let Trace { origin, direction, range, radius, .. } = *trace;
        let trace = HsTrace { size: HsTrace::SIZE, origin, direction, range, radius };
        let mut distance = 0.0;
        // SAFETY: the caller gave this function for these arguments, which outlive the call.
        match callbacks::checked("level", unsafe {
            self.level?(self.user.pointer(), &trace, &mut distance)
        }) {
            Some(0) => None,
            Some(_) if distance >= 0.0 => Some(distance).filter(|&distance| distance <= range),
            Some(_) => {
                callbacks::note(Fault::Gave("level", "a distance that is not 0 or more"));
                Some(0.0)
            }
            None => Some(0.0),
        }
    }

    fn bone_name(&self, label: u32) -> String {
        self.label_names.get(label as usize).cloned().unwrap_or_else(|| label.to_string())
    }

    fn metres_per_unit(&self) -> f32 {
        self.metres_per_unit
    }
}
