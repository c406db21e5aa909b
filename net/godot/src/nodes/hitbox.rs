use godot::classes::Shape3D;
use godot::prelude::*;

/// A part of a scene that can be hit. Put it under a `BoneAttachment3D` to follow a bone of a
/// `Skeleton3D`. Verdicts and the shot log call it by this node's name.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub struct HindsightHitbox {
    /// A `SphereShape3D`, a `CapsuleShape3D` or a `BoxShape3D`.
    #[export]
    pub shape: Option<Gd<Shape3D>>,
    base: Base<Node3D>,
}
