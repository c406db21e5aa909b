//! Reads the rules out of the game's scenes.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use godot::prelude::*;
use hindsight_net::dynamic::{Blend, Dynamic, FieldDef, FieldType, Schema};
use hindsight_net::{ClientId, EntityId, Rpc, Rule, Rules, Viewer};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Error;
use crate::fields::{Fields, Property};
use crate::hitboxes;
use crate::movement::PlayerKind;
use crate::nodes::{Audience, HindsightCall, HindsightProperties, Route};

/// The player's scene, and the others.
pub type Scenes = (Option<Gd<PackedScene>>, Array<Option<Gd<PackedScene>>>);

/// For the rule `When`: who may have a group of an entity in this tick. The netcode cannot ask a
/// script itself, because it may run on any thread.
pub type Allowed = Arc<Mutex<BTreeSet<(EntityId, ClientId)>>>;

pub struct Declaration {
    pub rules: Rules,
    pub player: PlayerKind,
    /// The player's is the first.
    pub kinds: Vec<Kind>,
    /// The component that tells an entity's kind, in its field `index`.
    pub kind_schema: Schema,
}

/// One scene.
pub struct Kind {
    pub scene: Gd<PackedScene>,
    pub groups: Vec<Group>,
    /// Each with the path of its node.
    pub calls: Vec<(NodePath, Schema)>,
    /// If it has hitboxes: the group that is rewound, and how far they reach.
    pub target: Option<(usize, f32)>,
}

/// One `HindsightProperties`.
pub struct Group {
    pub node: NodePath,
    pub schema: Schema,
    pub form: Form,
    pub allowed: Option<Allowed>,
    /// It says where the scene is drawn.
    pub has_position: bool,
}

pub enum Form {
    Interpolated(Fields),
    /// Any variants, as bytes.
    Plain(Vec<Property>),
}

impl Declaration {
    pub fn read((player, others): Scenes) -> Result<Declaration, Error> {
        let player = player.ok_or(Error::Scene("`player_scene` is not set".into()))?;
        let mut rules = Rules::new();
        let kind_schema = Schema::new("Scene", [FieldDef::new("index", FieldType::U16)])?;
        rules.describe_state(kind_schema, Rule::initial_only())?;
        let player_kind = with_instance(&player, |root| PlayerKind::read(root, &mut rules))?;
        let mut kinds = Vec::new();
        for scene in std::iter::once(Some(player)).chain(others.iter_shared()) {
            let scene = scene.ok_or(Error::Scene("one of the `scenes` is empty".into()))?;
            kinds.push(with_instance(&scene, |root| {
                Kind::read(&scene, kinds.len(), root, &mut rules)
            })?);
        }
        Ok(Declaration { rules, player: player_kind, kinds, kind_schema })
    }
}

fn with_instance<R>(
    scene: &Gd<PackedScene>,
    read: impl FnOnce(&Gd<Node>) -> Result<R, Error>,
) -> Result<R, Error> {
    let root = scene
        .instantiate()
        .ok_or_else(|| Error::Scene(format!("{} does not load", scene.get_path())))?;
    let outcome = read(&root);
    root.free();
    outcome
}

impl Kind {
    fn read(
        scene: &Gd<PackedScene>,
        index: usize,
        root: &Gd<Node>,
        rules: &mut Rules,
    ) -> Result<Kind, Error> {
        let mut kind =
            Kind { scene: scene.clone(), groups: Vec::new(), calls: Vec::new(), target: None };
        check_nodes(root)?;
        let has_hitboxes = !hitboxes::find(root).is_empty();
        for child in root.get_children().iter_shared() {
            let path = NodePath::from(&child.get_name());
            let name = format!("{index}/{}", child.get_name());
            if let Ok(node) = child.clone().try_cast::<HindsightProperties>() {
                let node = node.bind();
                if has_hitboxes && node.interpolated && node.properties.contains("position") {
                    kind.target.get_or_insert((kind.groups.len(), node.reach));
                }
                kind.groups.push(Group::read(&node, (path, &name), root, rules)?);
            } else if let Ok(node) = child.try_cast::<HindsightCall>() {
                let schema = Schema::bytes(&name)?;
                rules.describe_rpc(schema, rpc_of(&node.bind()))?;
                kind.calls.push((path, schema));
            }
        }
        let interpolated = kind.groups.iter().filter(|it| matches!(it.form, Form::Interpolated(_)));
        if has_hitboxes && (kind.target.is_none() || interpolated.count() > 1) {
            return Err(Error::Scene(format!(
                "{} has hitboxes, so it needs exactly one interpolated HindsightProperties, with \
                 `position` and whatever else moves them",
                root.get_name()
            )));
        }
        Ok(kind)
    }
}

/// Finds the nodes that would do nothing.
fn check_nodes(root: &Gd<Node>) -> Result<(), Error> {
    let fault = |node: &Node, fault: &str| {
        Err(Error::Scene(format!("{} in {} {fault}", node.get_name(), root.get_name())))
    };
    for class in ["HindsightProperties", "HindsightCall"] {
        let mut nodes = hitboxes::descendants::<Node>(root, class).into_iter();
        if let Some(nested) = nodes.find(|it| it.get_parent().as_ref() != Some(root)) {
            return fault(&nested, "must be a child of the scene's root");
        }
    }
    if let Some(empty) = hitboxes::find(root).iter().find(|it| it.bind().shape.is_none()) {
        return fault(empty, "has no shape");
    }
    for group in hitboxes::descendants::<HindsightProperties>(root, "HindsightProperties") {
        let node = group.bind();
        let is_usable = |(name, period): (Variant, Variant)| {
            node.properties.contains(&name.stringify()) && period.try_to_relaxed::<f64>().is_ok()
        };
        if !node.periods.iter_shared().all(is_usable) {
            return fault(
                &group,
                "has a period that is no number, or is for none of its properties",
            );
        }
    }
    Ok(())
}

fn rpc_of(node: &HindsightCall) -> Rpc<Dynamic> {
    let rpc = match node.route {
        Route::ToServer => Rpc::to_server().per_second(node.per_second),
        Route::ToOwner => Rpc::to_owner(),
        Route::Multicast => Rpc::multicast(),
        Route::MulticastSkipOwner => Rpc::multicast_skip_owner(),
    };
    if node.reliable { rpc } else { rpc.unreliable() }
}

impl Group {
    fn read(
        node: &HindsightProperties,
        (path, name): (NodePath, &str),
        root: &Gd<Node>,
        rules: &mut Rules,
    ) -> Result<Group, Error> {
        let allowed = (node.rule == Audience::When).then(Allowed::default);
        let rule = match (node.rule, allowed.clone()) {
            (_, Some(allowed)) => Rule::when(move |_: &Dynamic, viewer: Viewer| {
                allowed
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .contains(&(viewer.entity, viewer.client))
            }),
            (Audience::OwnerOnly, _) => Rule::owner_only(),
            (Audience::SkipOwner, _) => Rule::skip_owner(),
            (Audience::InitialOnly, _) => Rule::initial_only(),
            _ => Rule::everyone(),
        };
        let (schema, form, rule) = if node.interpolated {
            let fields = Fields::find(root, &node.properties)?;
            let period_of = |name: &str| node.periods.get(name)?.try_to_relaxed().ok();
            let has_velocity = node.properties.contains("velocity");
            let with_step = |def: FieldDef| match (def.element, def.blend) {
                _ if has_velocity && def.name == "position" => {
                    def.step(node.step).moved_by("velocity")
                }
                (FieldType::F32 | FieldType::F64, Blend::Linear) => def.step(node.step),
                _ => def,
            };
            (
                Schema::quantised(name, fields.defs(period_of).map(with_step))?,
                Form::Interpolated(fields),
                if allowed.is_some() {
                    rule.interpolated().on_change()
                } else {
                    rule.interpolated()
                },
            )
        } else {
            let names = node.properties.as_slice();
            let properties =
                names.iter().map(|name| Property::find(root, name)).collect::<Result<_, _>>()?;
            // Bytes have no fields for the handshake to compare, so the name stands for them.
            let hash =
                xxh3_64(Vec::from_iter(names.iter().map(GString::to_string)).join("\n").as_bytes());
            (
                Schema::bytes(&format!("{name} {:08x}", hash as u32))?,
                Form::Plain(properties),
                rule.on_change(),
            )
        };
        rules.describe_state(schema, rule)?;
        let has_position =
            ["position", "global_position"].iter().any(|&it| node.properties.contains(it));
        Ok(Group { node: path, schema, form, allowed, has_position })
    }
}
