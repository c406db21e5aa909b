//! The base-colour texture of each material.
//!
//! A texture that cannot be used refuses no file. Its material is drawn in its plain colour, with a warning.

use std::collections::HashMap;
use std::path::Path;

use gltf::{Primitive, Semantic};
use nalgebra::{Matrix3, Vector2};
use serde::Deserialize;
use serde_json::Value;

use super::{Elements, GltfFile, container};
use crate::texture::{MAX_TEXTURE_BYTES, MAX_TEXTURES, Texture, TextureIndex, Uv, Wrap};

const MAX_WARNINGS: usize = 8;
const NEAREST: u64 = 9728;
const CLAMP_TO_EDGE: u64 = 33071;
const MIRRORED_REPEAT: u64 = 33648;

#[derive(Default)]
pub(crate) struct Textures {
    pub list: Vec<Texture>,
    pub warnings: Vec<String>,
    /// Of every image that was looked at, used or not.
    bytes_read: usize,
    /// By the index of the material.
    placements: HashMap<usize, Placement>,
}

#[derive(Clone, Copy)]
struct Placement {
    texture: TextureIndex,
    coordinate_set: u32,
    transform: Matrix3<f32>,
}

/// How a texture lies on a primitive.
pub(crate) struct TextureMapping<'a> {
    pub texture: TextureIndex,
    coordinates: Elements<'a, 2>,
    transform: Matrix3<f32>,
}

/// `KHR_texture_transform`, by which tools also restore quantised coordinates.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Transform {
    offset: [f32; 2],
    rotation: f32,
    scale: Option<[f32; 2]>,
    tex_coord: Option<u32>,
}

/// Materials that agree on all of this share a texture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct TextureKey {
    image: Option<usize>,
    wrap: [Wrap; 2],
    is_pixelated: bool,
    alpha_cutoff: u8,
}

fn index(value: &Value) -> Option<usize> {
    usize::try_from(value.as_u64()?).ok()
}

impl Textures {
    /// `json` has the file's own `materials`, `textures`, `samplers` and `images`.
    pub(super) fn read(json: &Value, file: &GltfFile, folder: &Path) -> Textures {
        let mut textures = Textures::default();
        let mut known = HashMap::new();
        for (number, material) in json["materials"].as_array().into_iter().flatten().enumerate() {
            let used = material
                .pointer("/extensions/KHR_materials_pbrSpecularGlossiness/diffuseTexture")
                .or(material.pointer("/pbrMetallicRoughness/baseColorTexture"));
            let Some(used) = used else { continue };
            let key = TextureKey::of(json, material, used);
            // A file that names thousands of images is not read to its end.
            if known.len() >= 4 * MAX_TEXTURES && !known.contains_key(&key) {
                continue;
            }
            let texture = *known.entry(key).or_insert_with(|| {
                let added = textures.add(key, json, file, folder);
                added.map_err(|cause| textures.warn(number, material, &cause)).ok()
            });
            let Some(texture) = texture else { continue };
            let transform = Transform::deserialize(&used["extensions"]["KHR_texture_transform"]);
            let Transform { offset, rotation, scale, tex_coord } = transform.unwrap_or_default();
            textures.placements.insert(
                number,
                Placement {
                    texture,
                    coordinate_set: tex_coord
                        .or(u32::deserialize(&used["texCoord"]).ok())
                        .unwrap_or(0),
                    // The rotation is anticlockwise on a picture whose second axis points down.
                    transform: Matrix3::new_translation(&offset.into())
                        * Matrix3::new_rotation(-rotation)
                        * Matrix3::new_nonuniform_scaling(&Vector2::from(
                            scale.unwrap_or([1.0; 2]),
                        )),
                },
            );
        }
        textures
    }

    fn add(
        &mut self,
        key: TextureKey,
        json: &Value,
        file: &GltfFile,
        folder: &Path,
    ) -> Result<TextureIndex, String> {
        let too_large =
            || format!("the textures pass the limit of {} MiB", MAX_TEXTURE_BYTES >> 20);
        if self.bytes_read > MAX_TEXTURE_BYTES {
            return Err(too_large());
        }
        let number = u8::try_from(self.list.len())
            .map_err(|_| format!("there are more than the limit of {MAX_TEXTURES}"))?;
        let image =
            key.image.map(|image| &json["images"][image]).ok_or("it has no PNG or JPEG image")?;
        let bytes = match image["uri"].as_str() {
            Some(uri) => {
                let (name, bytes) = container::read_uri(uri, folder);
                bytes.map_err(|cause| format!("{name:?}: {cause}"))?
            }
            None => index(&image["bufferView"])
                .and_then(|view| file.view(view))
                .ok_or("its image is missing")?
                .to_vec(),
        };
        self.bytes_read += bytes.len();
        if self.bytes_read > MAX_TEXTURE_BYTES {
            return Err(too_large());
        }
        // Clients download these bytes, so no other kind of file may pass for a texture.
        if !bytes.starts_with(b"\x89PNG") && !bytes.starts_with(b"\xff\xd8\xff") {
            return Err("its image is neither PNG nor JPEG".into());
        }
        let TextureKey { wrap, is_pixelated, alpha_cutoff, .. } = key;
        self.list.push(Texture { file: bytes, wrap, is_pixelated, alpha_cutoff });
        Ok(TextureIndex(number))
    }

    fn warn(&mut self, number: usize, material: &Value, cause: &str) {
        let name =
            material["name"].as_str().map_or(format!("#{number}"), |name| format!("{name:?}"));
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings
                .push(format!("material {name:.80} is drawn without its texture: {cause}"));
        }
    }
}

impl TextureKey {
    fn of(json: &Value, material: &Value, used: &Value) -> TextureKey {
        let item = |array: &str, at: &Value| index(at).map_or(&Value::Null, |at| &json[array][at]);
        let texture = item("textures", &used["index"]);
        let sampler = item("samplers", &texture["sampler"]);
        let wrap = ["wrapS", "wrapT"].map(|axis| match sampler[axis].as_u64() {
            Some(CLAMP_TO_EDGE) => Wrap::Clamp,
            Some(MIRRORED_REPEAT) => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        let alpha_cutoff = match material["alphaMode"].as_str() {
            Some("MASK") => material["alphaCutoff"].as_f64().unwrap_or(0.5),
            // Nothing is blended, so all but the clearest texels are drawn as opaque.
            Some("BLEND") => 0.1,
            _ => 0.0,
        };
        TextureKey {
            image: index(&texture["source"]),
            wrap,
            is_pixelated: sampler["magFilter"].as_u64() == Some(NEAREST),
            alpha_cutoff: (alpha_cutoff * 255.0) as u8,
        }
    }
}

impl GltfFile {
    /// `None` if the primitive's material has no texture, or it has no coordinates for it.
    pub fn mapped(&self, primitive: &Primitive) -> Option<TextureMapping<'_>> {
        let placement = self.textures.placements.get(&primitive.material().index()?)?;
        let accessor = primitive.get(&Semantic::TexCoords(placement.coordinate_set))?;
        let coordinates = self.elements(accessor.index()).ok()?;
        Some(TextureMapping {
            texture: placement.texture,
            coordinates,
            transform: placement.transform,
        })
    }

    fn view(&self, index: usize) -> Option<&[u8]> {
        let view = self.document.views().nth(index)?;
        self.buffers[view.buffer().index()].get(view.offset()..)?.get(..view.length())
    }
}

impl TextureMapping<'_> {
    pub fn uv(&self, vertex: usize) -> Uv {
        let stored = self.coordinates.get(vertex).unwrap_or_default();
        self.transform.transform_point(&stored.into()).into()
    }
}
