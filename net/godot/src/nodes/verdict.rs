use godot::prelude::*;

/// What came of a shot.
#[derive(GodotClass)]
#[class(init, base = RefCounted)]
pub struct HindsightVerdict {
    /// The player who fired.
    #[var]
    pub shooter: Option<Gd<Node>>,
    /// The root of the scene that was hit, or null.
    #[var]
    pub target: Option<Gd<Node>>,
    /// The name of the `HindsightHitbox` that was hit.
    #[var]
    pub hitbox: GString,
    /// Where the shooter saw the hit.
    #[var]
    pub point: Vector3,
    /// For each pellet that hit: a dictionary with its `target`, `hitbox` and `point`.
    #[var]
    pub hits: Array<VarDictionary>,
    /// The verdict in plain words, which tell of a near miss or a refusal too.
    #[var]
    pub text: GString,
    pub damage: Vec<(Gd<Node>, u32, bool)>,
}

#[godot_api]
impl HindsightVerdict {
    /// While handling `shot_judged`: adds what the shot did to a victim, for the shot log.
    #[func]
    fn log_damage(&mut self, victim: Gd<Node>, dealt: u32, killed: bool) {
        self.damage.push((victim, dealt, killed));
    }
}
