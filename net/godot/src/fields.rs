//! Properties of nodes, as the fields of a dynamic value.

use std::f64::consts::TAU;

use godot::prelude::*;
use hindsight_net::dynamic::{Blend, Dynamic, FieldDef, FieldType, SchemaError};

use crate::error::{Error, complain};

/// `name` on a scene's root, or `Path/To/Node:name`, which may go on to a part of it, as
/// `.:rotation:y` does.
#[derive(Clone)]
pub struct Property {
    pub name: String,
    node: NodePath,
    part: NodePath,
}

impl Property {
    /// `root` is an instance of the scene.
    pub fn find(root: &Gd<Node>, name: &GString) -> Result<Property, Error> {
        let name = name.to_string();
        let (node, part) = name.split_once(':').unwrap_or((".", &name));
        let property = Property { node: node.into(), part: part.into(), name: name.clone() };
        let first = part.split(':').next().unwrap_or_default();
        let has_it = |node: Gd<Node>| {
            node.get_property_list()
                .iter_shared()
                .any(|it| it.get_or_nil("name").to_string() == first)
        };
        match root.get_node_or_null(&property.node).is_some_and(has_it) {
            true => Ok(property),
            false => Err(Error::Scene(format!("{} has no property `{name}`", root.get_name()))),
        }
    }

    pub fn get(&self, root: &Gd<Node>) -> Variant {
        self.node_in(root).map(|node| node.get_indexed(&self.part)).unwrap_or_default()
    }

    pub fn set(&self, root: &Gd<Node>, value: &Variant) {
        if let Some(mut node) = self.node_in(root) {
            node.set_indexed(&self.part, value);
        }
    }

    /// An earlier property's setter may have freed the scene.
    fn node_in(&self, root: &Gd<Node>) -> Option<Gd<Node>> {
        root.is_instance_valid().then(|| root.get_node_or_null(&self.node))?
    }

    /// Godot's own angles wrap.
    fn period(&self) -> Option<f64> {
        match self.part.to_string().split(':').next()? {
            "rotation" | "global_rotation" => Some(TAU),
            "rotation_degrees" | "global_rotation_degrees" => Some(360.0),
            _ => None,
        }
    }
}

/// Properties that each have a fixed size.
#[derive(Clone, Default)]
pub struct Fields(Vec<(Property, VariantType)>);

/// The types that a field can have, each with what it is in a dynamic value, and the conversions.
macro_rules! field_types {
    ($($kind:ident: $type:ty, [$element:ident; $count:literal], $to:expr, $from:expr;)*) => {
        fn shape_of(kind: VariantType) -> Option<(FieldType, usize)> {
            match kind {
                $(VariantType::$kind => Some((FieldType::$element, $count)),)*
                _ => None,
            }
        }

        /// False if the variant is not of this kind.
        fn write(
            value: &mut Dynamic,
            name: &str,
            kind: VariantType,
            variant: &Variant,
        ) -> Result<bool, SchemaError> {
            match kind {
                $(VariantType::$kind => {
                    let converted = variant.try_to_relaxed::<$type>().ok().map($to);
                    converted.map_or(Ok(false), |it| value.set(name, it).map(|()| true))
                })*
                _ => Ok(false),
            }
        }

        fn read(value: &Dynamic, name: &str, kind: VariantType) -> Result<Variant, SchemaError> {
            match kind {
                $(VariantType::$kind => value.get(name).map($from).map(|it: $type| it.to_variant()),)*
                _ => Ok(Variant::nil()),
            }
        }
    };
}

field_types! {
    BOOL: bool, [Bool; 1], |it| it, |it| it;
    INT: i64, [I64; 1], |it| it, |it| it;
    FLOAT: f64, [F64; 1], |it| it, |it| it;
    VECTOR2: Vector2, [F32; 2], |it| it.to_array(), Vector2::from_array;
    VECTOR3: Vector3, [F32; 3], |it| it.to_array(), Vector3::from_array;
    VECTOR4: Vector4, [F32; 4], |it| it.to_array(), Vector4::from_array;
    VECTOR2I: Vector2i, [I32; 2], |it| it.to_array(), Vector2i::from_array;
    VECTOR3I: Vector3i, [I32; 3], |it| it.to_array(), Vector3i::from_array;
    QUATERNION: Quaternion, [F32; 4], |it| [it.x, it.y, it.z, it.w],
        |[x, y, z, w]: [f32; 4]| Quaternion::new(x, y, z, w);
    COLOR: Color, [F32; 4], |it| [it.r, it.g, it.b, it.a],
        |[r, g, b, a]: [f32; 4]| Color::from_rgba(r, g, b, a);
}

impl Fields {
    /// Each has the type of its value in `root`, which is a new instance of the scene.
    pub fn find(root: &Gd<Node>, names: &PackedStringArray) -> Result<Fields, Error> {
        let find = |name| {
            let property = Property::find(root, name)?;
            let kind = property.get(root).get_type();
            match shape_of(kind) {
                Some(_) => Ok((property, kind)),
                None => Err(Error::Scene(format!(
                    "`{name}` of {} is a {kind:?}. To be predicted or interpolated, it must begin \
                     as a bool, an int, a float, a vector, a Quaternion or a Color",
                    root.get_name()
                ))),
            }
        };
        names.as_slice().iter().map(find).collect::<Result<_, _>>().map(Fields)
    }

    /// `period_of` says which properties wrap, besides Godot's own angles.
    pub fn defs(&self, period_of: impl Fn(&str) -> Option<f64>) -> impl Iterator<Item = FieldDef> {
        self.0.iter().filter_map(move |(property, kind)| {
            let (element, count) = shape_of(*kind)?;
            let blend = match period_of(&property.name).or(property.period()) {
                _ if *kind == VariantType::QUATERNION => Blend::Rotation,
                Some(period) => Blend::Wrapping(period),
                None => Blend::Linear,
            };
            Some(FieldDef::new(&property.name, element).array(count).blend(blend))
        })
    }

    pub fn properties(&self) -> impl Iterator<Item = &Property> {
        self.0.iter().map(|(property, _)| property)
    }

    /// From the nodes into `value`, whose schema has these fields.
    pub fn capture(&self, root: &Gd<Node>, value: &mut Dynamic) {
        for (property, kind) in &self.0 {
            match write(value, &property.name, *kind, &property.get(root)) {
                Ok(false) => godot_error!("Hindsight: `{}` must stay a {kind:?}", property.name),
                written => complain(written.map(drop)),
            }
        }
    }

    /// From `value` into the nodes.
    pub fn apply(&self, root: &Gd<Node>, value: &Dynamic) {
        for (property, kind) in &self.0 {
            complain(
                read(value, &property.name, *kind).map(|variant| property.set(root, &variant)),
            );
        }
    }
}
