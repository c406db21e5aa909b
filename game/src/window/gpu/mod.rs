//! Every call to the graphics driver.
//!
//! For each frame, call [`Gpu::begin`], the `draw_*` methods for the world, [`Gpu::show_world`],
//! [`Gpu::draw_canvas`] for the HUD, and [`Gpu::finish`]. `program` compiles the shaders, and
//! defines the vertices and uniforms that they read.

mod program;

use std::ops::Range;

use miniquad::{
    BufferId, BufferSource, BufferType, BufferUsage, FilterMode, MipmapFilterMode, PassAction,
    Pipeline, RenderPass, RenderingBackend, ShaderError, TextureFormat, TextureId, TextureParams,
    TextureWrap, UniformsSource, window,
};

pub use program::{LevelVertex, SHADOW_TEXELS, SolidVertex, SpriteVertex};
use program::{Programs, Uniforms, Vertex};

use crate::texture::{Texture, Wrap};

/// The side of the texture that holds the letters.
pub const ATLAS_TEXELS: usize = 2048;

/// Triangles being built.
pub struct Mesh<V> {
    pub vertices: Vec<V>,
    pub indices: Vec<u32>,
}

impl<V> Default for Mesh<V> {
    fn default() -> Mesh<V> {
        Mesh { vertices: Vec::new(), indices: Vec::new() }
    }
}

impl<V> Mesh<V> {
    pub fn clear(&mut self) {
        self.vertices.clear();
        self.indices.clear();
    }

    /// A convex polygon.
    pub fn fan(&mut self, corners: impl IntoIterator<Item = V>) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(corners);
        let last = self.vertices.len() as u32;
        self.indices.extend((first + 2..last).flat_map(|corner| [first, corner - 1, corner]));
    }
}

/// A mesh that has been uploaded to the GPU.
#[derive(Clone, Copy)]
pub struct GpuMesh {
    vertices: BufferId,
    indices: BufferId,
}

#[derive(Clone, Copy)]
pub struct GpuTexture {
    id: TextureId,
    alpha_cutoff: f32,
}

pub struct Gpu {
    gl: Box<dyn RenderingBackend>,
    programs: Programs,
    shadows: TextureId,
    shadow_pass: RenderPass,
    height_map: TextureId,
    atlas: TextureId,
    /// The offscreen target for the world, and its size, while the world is drawn at reduced
    /// resolution.
    reduced: Option<(RenderPass, [u32; 2])>,
    pub uniforms: Uniforms,
}

impl Gpu {
    pub fn new() -> Result<Gpu, ShaderError> {
        let mut gl = window::new_rendering_backend();
        let programs = Programs::compile(&mut *gl)?;
        let mut square = |format, side, filter| texture(&mut *gl, format, [side; 2], filter);
        let shadows = square(TextureFormat::Depth32, SHADOW_TEXELS, FilterMode::Nearest);
        // A depth format is used because miniquad has no other with more than 8 bits in a single
        // channel.
        let height_map = square(TextureFormat::Depth32, 2, FilterMode::Linear);
        let atlas = square(TextureFormat::RGBA8, ATLAS_TEXELS as u32, FilterMode::Nearest);
        // Strict OpenGL 3.2 refuses a pass with no colour unless its draw buffer is turned off, which
        // miniquad cannot do. WebGL cannot draw into the smaller format.
        let is_webgl = cfg!(target_arch = "wasm32");
        let format = if is_webgl { TextureFormat::RGBA8 } else { TextureFormat::Alpha };
        let unused = square(format, SHADOW_TEXELS, FilterMode::Nearest);
        let shadow_pass = gl.new_render_pass(unused, Some(shadows));
        let uniforms = Uniforms::default();
        Ok(Gpu { gl, programs, shadows, shadow_pass, height_map, atlas, reduced: None, uniforms })
    }

    pub fn upload<V: Vertex>(&mut self, mesh: &Mesh<V>) -> GpuMesh {
        let mut buffer = |kind, data| self.gl.new_buffer(kind, BufferUsage::Immutable, data);
        GpuMesh {
            vertices: buffer(BufferType::VertexBuffer, BufferSource::slice(&mesh.vertices)),
            indices: buffer(BufferType::IndexBuffer, BufferSource::slice(&mesh.indices)),
        }
    }

    pub fn delete(&mut self, mesh: GpuMesh) {
        self.gl.delete_buffer(mesh.vertices);
        self.gl.delete_buffer(mesh.indices);
    }

    pub fn upload_texture(
        &mut self,
        texture: &Texture,
        [width, height]: [u32; 2],
        rgba: &[u8],
    ) -> GpuTexture {
        let mag_filter =
            if texture.is_pixelated { FilterMode::Nearest } else { FilterMode::Linear };
        let params = TextureParams {
            width,
            height,
            mag_filter,
            allocate_mipmaps: true,
            ..TextureParams::default()
        };
        let id = self.gl.new_texture_from_data_and_format(rgba, params);
        self.gl.texture_generate_mipmaps(id);
        self.gl.texture_set_min_filter(id, FilterMode::Linear, MipmapFilterMode::Linear);
        let [across, down] = texture.wrap.map(|wrap| match wrap {
            Wrap::Repeat => TextureWrap::Repeat,
            Wrap::Mirror => TextureWrap::Mirror,
            Wrap::Clamp => TextureWrap::Clamp,
        });
        self.gl.texture_set_wrap(id, across, down);
        GpuTexture { id, alpha_cutoff: f32::from(texture.alpha_cutoff) / 255.0 }
    }

    pub fn delete_texture(&mut self, texture: GpuTexture) {
        self.gl.delete_texture(texture.id);
    }

    /// Replaces a mesh's indices with the same number of new ones.
    pub fn reorder(&mut self, mesh: GpuMesh, indices: &[u32]) {
        self.gl.buffer_update(mesh.indices, BufferSource::slice(indices));
    }

    /// Heights run from 0 to 1.
    pub fn set_height_map(&mut self, side: usize, heights: &[f32]) {
        let bytes: Vec<u8> = heights.iter().flat_map(|height| height.to_ne_bytes()).collect();
        self.gl.texture_resize(self.height_map, side as u32, side as u32, Some(&bytes));
    }

    pub fn write_atlas(&mut self, [x, y]: [usize; 2], width: usize, coverage: &[u8]) {
        let bytes: Vec<u8> = coverage.iter().flat_map(|&value| [value; 4]).collect();
        let [x, y, width, height] = [x, y, width, coverage.len() / width].map(|n| n as i32);
        self.gl.texture_update_part(self.atlas, x, y, width, height, &bytes);
    }

    /// Starts a frame. The world is drawn at `scale` times the window's width and height.
    pub fn begin(&mut self, scale: f32) {
        let size =
            <[f32; 2]>::from(window::screen_size()).map(|side| ((side * scale) as u32).max(1));
        if let Some((pass, _)) = self.reduced.take_if(|(_, old)| *old != size || scale == 1.0) {
            self.gl.delete_render_pass(pass);
        }
        if scale < 1.0 && self.reduced.is_none() {
            let colour = texture(&mut *self.gl, TextureFormat::RGBA8, size, FilterMode::Linear);
            let depth = texture(&mut *self.gl, TextureFormat::Depth32, size, FilterMode::Nearest);
            self.reduced = Some((self.gl.new_render_pass(colour, Some(depth)), size));
        }
        self.begin_world(PassAction::clear_color(0.05, 0.07, 0.11, 1.0));
    }

    fn begin_world(&mut self, action: PassAction) {
        self.gl.begin_pass(self.reduced.map(|(pass, _)| pass), action);
    }

    /// Ends the world's pass, and scales it up to the window if need be. Later draws use the full
    /// resolution.
    pub fn show_world(&mut self) {
        let Some((pass, _)) = self.reduced else { return };
        self.gl.end_render_pass();
        self.gl.begin_default_pass(PassAction::Nothing);
        let mut cover = Mesh::default();
        cover.fan([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|uv: [f32; 2]| {
            SpriteVertex {
                position: [uv[0] * 2.0 - 1.0, uv[1] * 2.0 - 1.0, 0.0],
                uv,
                colour: [0; 4],
            }
        }));
        self.draw_once(self.programs.stretch, &cover, self.gl.render_pass_texture(pass));
    }

    pub fn finish(&mut self) {
        self.gl.end_render_pass();
        self.gl.commit_frame();
    }

    /// Renders the shadow map from these index ranges of `level`.
    pub fn cast_shadows(&mut self, level: GpuMesh, parts: &[Range<u32>]) {
        self.gl.end_render_pass();
        let clear = PassAction::Clear { color: None, depth: Some(1.0), stencil: None };
        self.gl.begin_pass(Some(self.shadow_pass), clear);
        self.draw(self.programs.depth, level, [self.height_map; 3], parts);
        self.gl.end_render_pass();
        self.begin_world(PassAction::Nothing);
    }

    pub fn draw_level(
        &mut self,
        level: GpuMesh,
        parts: &[Range<u32>],
        texture: Option<GpuTexture>,
    ) {
        self.draw_material(
            [self.programs.level, self.programs.textured_level],
            level,
            parts,
            texture,
        );
    }

    pub fn draw_solids(&mut self, mesh: &Mesh<SolidVertex>) {
        self.draw_once(self.programs.solid, mesh, self.atlas);
    }

    /// Unlike solids, these may be open or wound either way.
    pub fn draw_skins(
        &mut self,
        mesh: &Mesh<SolidVertex>,
        parts: &[(Range<u32>, Option<GpuTexture>)],
    ) {
        if mesh.indices.is_empty() {
            return;
        }
        let gpu_mesh = self.upload(mesh);
        for (part, texture) in parts {
            let programs = [self.programs.skin, self.programs.textured_skin];
            self.draw_material(programs, gpu_mesh, std::slice::from_ref(part), *texture);
        }
        self.delete(gpu_mesh);
    }

    fn draw_material(
        &mut self,
        [plain, textured]: [Pipeline; 2],
        mesh: GpuMesh,
        parts: &[Range<u32>],
        texture: Option<GpuTexture>,
    ) {
        let (program, base_colour) = texture.map_or((plain, self.atlas), |it| (textured, it.id));
        self.uniforms.alpha_cutoff = texture.map_or(0.0, |it| it.alpha_cutoff);
        self.draw(program, mesh, [self.shadows, self.height_map, base_colour], parts);
    }

    /// Each `uv` is a corner of the picture, and its `position` the direction seen there.
    pub fn draw_sky(&mut self, mesh: &Mesh<SpriteVertex>) {
        self.draw_once(self.programs.sky, mesh, self.atlas);
    }

    pub fn draw_glows(&mut self, mesh: &Mesh<SpriteVertex>) {
        self.draw_once(self.programs.glow, mesh, self.atlas);
    }

    pub fn draw_canvas(&mut self, mesh: &Mesh<SpriteVertex>) {
        self.draw_once(self.programs.canvas, mesh, self.atlas);
    }

    /// Uploads, draws and deletes a mesh. Using new buffers avoids waiting for the GPU to finish
    /// with the previous frame's.
    fn draw_once<V: Vertex>(&mut self, program: Pipeline, mesh: &Mesh<V>, picture: TextureId) {
        if mesh.indices.is_empty() {
            return;
        }
        let gpu_mesh = self.upload(mesh);
        let all = 0..mesh.indices.len() as u32;
        self.draw(program, gpu_mesh, [self.shadows, picture, picture], &[all]);
        self.delete(gpu_mesh);
    }

    fn draw(
        &mut self,
        program: Pipeline,
        mesh: GpuMesh,
        images: [TextureId; 3],
        parts: &[Range<u32>],
    ) {
        self.gl.apply_pipeline(&program);
        self.gl.apply_bindings_from_slice(&[mesh.vertices], mesh.indices, &images);
        self.gl.apply_uniforms(UniformsSource::table(&self.uniforms));
        for part in parts {
            self.gl.draw(part.start as i32, part.len() as i32, 1);
        }
    }
}

fn texture(
    gl: &mut dyn RenderingBackend,
    format: TextureFormat,
    [width, height]: [u32; 2],
    filter: FilterMode,
) -> TextureId {
    let min_filter = filter;
    let mag_filter = filter;
    gl.new_render_texture(TextureParams {
        format,
        width,
        height,
        min_filter,
        mag_filter,
        ..TextureParams::default()
    })
}
