use godot::prelude::*;

#[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq)]
#[godot(via = i64)]
pub enum Audience {
    #[default]
    Everyone,
    OwnerOnly,
    SkipOwner,
    InitialOnly,
    When,
}

/// Properties that the server replicates, of the scene whose root is this node's parent.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct HindsightProperties {
    /// Each is a `name` on the root, or `Path/To/Node:name`, or a part such as `.:rotation:y`.
    #[export]
    pub properties: PackedStringArray,
    /// Who gets them. With `When`, that is each player for whom `condition` is true.
    #[export]
    pub rule: Audience,
    /// Clients draw them between samples, and the server can rewind them. They must be numbers or
    /// vectors. With `velocity` among them, `position` costs less, and is carried on when a sample
    /// is late.
    #[export]
    pub interpolated: bool,
    /// Interpolated floats are rounded to a multiple of this.
    #[export]
    #[init(val = 0.001)]
    pub step: f64,
    /// By name: the interpolated properties that wrap, each with its period. `rotation` needs none.
    #[export]
    pub periods: VarDictionary,
    /// If the scene has hitboxes: how far from `position` they can reach, in any pose.
    #[export]
    #[init(val = 2.5)]
    pub reach: f32,
    /// For the rule `When`: takes a player's `HindsightCharacter`, and returns whether that player
    /// may have the properties. The server asks it in every tick.
    #[var]
    #[init(val = Callable::invalid())]
    pub condition: Callable,
    base: Base<Node>,
}

#[godot_api]
impl HindsightProperties {
    /// On a client: a property that is not interpolated has been given another value.
    #[signal]
    pub fn changed(property: GString, old_value: Variant, new_value: Variant);

    /// On a client: the rule no longer lets it have these properties, which keep their last values.
    #[signal]
    pub fn lost();
}
