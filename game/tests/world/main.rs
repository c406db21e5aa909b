//! Levels and movement, through their public interface.

mod files;
mod gltf_features;
mod gltf_files;
mod levels;
mod movers;
mod obstacles;
mod play_areas;
mod roaming;
mod routes;
mod running;
mod scale_hints;
mod test_levels;
mod textures;
