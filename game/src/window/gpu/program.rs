//! The shaders, and the vertices and uniforms that they read.

use miniquad::{
    BlendFactor, BlendState, BlendValue, BufferLayout, Comparison, CullFace, Equation, Pipeline,
    PipelineParams, RenderingBackend, ShaderError, ShaderMeta, ShaderSource, UniformBlockLayout,
    UniformDesc, UniformType, VertexAttribute, VertexFormat,
};

pub const SHADOW_TEXELS: u32 = 2048;

const VERSION: &str = match cfg!(target_arch = "wasm32") {
    true => {
        "#version 300 es\nprecision highp float;\nprecision highp int;\nprecision highp sampler2D;"
    }
    false => "#version 150",
};

pub trait Vertex: Copy {
    /// The fields, in order.
    const ATTRIBUTES: &[VertexAttribute];
}

const POSITION: VertexAttribute = VertexAttribute::new("position", VertexFormat::Float3);
const UV: VertexAttribute = VertexAttribute::new("uv", VertexFormat::Float2);
const COLOUR: VertexAttribute = VertexAttribute::new("colour", VertexFormat::Byte4);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct LevelVertex {
    pub position: [f32; 3],
    pub uv: [f32; 2],
    pub colour: [u8; 4],
}

impl Vertex for LevelVertex {
    const ATTRIBUTES: &[VertexAttribute] = &[POSITION, UV, COLOUR];
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SolidVertex {
    pub position: [f32; 3],
    pub normal: [f32; 3],
    pub uv: [f32; 2],
    pub colour: [u8; 4],
}

impl Vertex for SolidVertex {
    const ATTRIBUTES: &[VertexAttribute] =
        &[POSITION, VertexAttribute::new("normal", VertexFormat::Float3), UV, COLOUR];
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct SpriteVertex {
    pub position: [f32; 3],
    pub uv: [f32; 2],
    pub colour: [u8; 4],
}

impl Vertex for SpriteVertex {
    const ATTRIBUTES: &[VertexAttribute] = &[POSITION, UV, COLOUR];
}

/// Described in `common.glsl`, and in the order of `UNIFORMS`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Uniforms {
    pub projection: [f32; 16],
    pub sun_projection: [f32; 16],
    pub eye: [f32; 3],
    pub offset: [f32; 3],
    pub sun: [f32; 4],
    pub height_map_area: [f32; 4],
    pub height_map_range: [f32; 2],
    pub alpha_cutoff: f32,
}

const UNIFORMS: [(&str, UniformType); 8] = [
    ("projection", UniformType::Mat4),
    ("sun_projection", UniformType::Mat4),
    ("eye", UniformType::Float3),
    ("offset", UniformType::Float3),
    ("sun", UniformType::Float4),
    ("height_map_area", UniformType::Float4),
    ("height_map_range", UniformType::Float2),
    ("alpha_cutoff", UniformType::Float1),
];

pub struct Programs {
    pub depth: Pipeline,
    pub level: Pipeline,
    pub textured_level: Pipeline,
    pub solid: Pipeline,
    pub skin: Pipeline,
    pub textured_skin: Pipeline,
    pub stretch: Pipeline,
    pub sky: Pipeline,
    pub glow: Pipeline,
    pub canvas: Pipeline,
}

impl Programs {
    pub fn compile(gl: &mut dyn RenderingBackend) -> Result<Programs, ShaderError> {
        let opaque = PipelineParams {
            depth_test: Comparison::LessOrEqual,
            depth_write: true,
            ..PipelineParams::default()
        };
        let closed = PipelineParams { cull_face: CullFace::Back, ..opaque };
        let behind = BlendFactor::OneMinusValue(BlendValue::SourceAlpha);
        let color_blend = Some(BlendState::new(Equation::Add, BlendFactor::One, behind));
        // miniquad cannot test depth without also writing it, so glows must be sorted from far to
        // near.
        let blended = PipelineParams { color_blend, ..opaque };
        let on_top = PipelineParams { color_blend, ..PipelineParams::default() };
        // Shaders of their own, so that a software driver pays for textures only where there are some.
        let textured = |source: &str| format!("#define TEXTURED\n{source}");
        Ok(Programs {
            depth: compile::<LevelVertex>(gl, include_str!("depth.glsl"), opaque)?,
            level: compile::<LevelVertex>(gl, include_str!("level.glsl"), opaque)?,
            textured_level: compile::<LevelVertex>(
                gl,
                &textured(include_str!("level.glsl")),
                opaque,
            )?,
            solid: compile::<SolidVertex>(gl, include_str!("solid.glsl"), closed)?,
            skin: compile::<SolidVertex>(gl, include_str!("solid.glsl"), opaque)?,
            textured_skin: compile::<SolidVertex>(
                gl,
                &textured(include_str!("solid.glsl")),
                opaque,
            )?,
            stretch: compile::<SpriteVertex>(
                gl,
                include_str!("stretch.glsl"),
                PipelineParams::default(),
            )?,
            sky: compile::<SpriteVertex>(gl, include_str!("sky.glsl"), opaque)?,
            glow: compile::<SpriteVertex>(gl, include_str!("glow.glsl"), blended)?,
            canvas: compile::<SpriteVertex>(gl, include_str!("canvas.glsl"), on_top)?,
        })
    }
}

/// `source` holds both stages, parted by `#ifdef VERTEX`.
fn compile<V: Vertex>(
    gl: &mut dyn RenderingBackend,
    source: &str,
    params: PipelineParams,
) -> Result<Pipeline, ShaderError> {
    let stage = |defines: &str| {
        let common = include_str!("common.glsl");
        format!("{VERSION}\n#define SHADOW_TEXELS {SHADOW_TEXELS}.0\n{defines}\n{common}{source}")
    };
    let vertex = &stage("#define VERTEX\n#define VARYING out");
    let fragment = &stage("#define VARYING in");
    let uniforms = UNIFORMS.map(|(name, kind)| UniformDesc::new(name, kind)).to_vec();
    let meta = ShaderMeta {
        uniforms: UniformBlockLayout { uniforms },
        images: vec!["shadows".into(), "picture".into(), "base_colour".into()],
    };
    let shader = gl.new_shader(ShaderSource::Glsl { vertex, fragment }, meta)?;
    Ok(gl.new_pipeline(&[BufferLayout::default()], V::ATTRIBUTES, shader, params))
}
