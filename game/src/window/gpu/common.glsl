// Shared by every shader. Positions reach `projection` relative to the eye.
uniform mat4 projection;
uniform mat4 sun_projection;
uniform vec3 eye;
// Where a mover is, from its shape.
uniform vec3 offset;
// The direction of the sun, and the size of a shadow texel in metres.
uniform vec4 sun;
// The height map's corner and the inverse of its size, along X and Z.
uniform vec4 height_map_area;
// The height map's lowest height and its range.
uniform vec2 height_map_range;
uniform sampler2D shadows;
uniform sampler2D picture;
// A material's texture, and the opacity below which it has holes.
uniform sampler2D base_colour;
uniform float alpha_cutoff;

const vec3 HAZE = vec3(0.80, 0.85, 0.90);
const vec3 SUNLIGHT = vec3(0.66, 0.58, 0.44);

vec3 skylight(vec3 normal) {
    return mix(vec3(0.56, 0.54, 0.55), vec3(0.62, 0.68, 0.80), normal.y * 0.5 + 0.5)
        + normal.x * 0.07 + normal.z * 0.03;
}

vec3 fogged(vec3 colour, float range) {
    return mix(colour, HAZE, range * range / (range * (range + 90.0) + 42000.0));
}

// From 0 in shadow to 1 in the sun, blended over the four nearest texels.
float sunlit(vec3 place) {
    vec3 seen = (sun_projection * vec4(place, 1.0)).xyz;
    vec2 texel = (clamp(seen.xy, -0.998, 0.998) * 0.5 + 0.5) * SHADOW_TEXELS - 0.5;
    ivec2 corner = ivec2(texel);
    vec4 nearest = vec4(
        texelFetch(shadows, corner, 0).r,
        texelFetch(shadows, corner + ivec2(1, 0), 0).r,
        texelFetch(shadows, corner + ivec2(0, 1), 0).r,
        texelFetch(shadows, corner + ivec2(1, 1), 0).r);
    vec4 lit = step(min(seen.z * 0.5 + 0.4998, 1.0), nearest);
    vec2 blend = fract(texel);
    vec2 rows = mix(lit.xz, lit.yw, blend.x);
    float beyond = clamp((max(abs(seen.x), abs(seen.y)) - 0.95) * 25.0, 0.0, 1.0);
    return max(mix(rows.x, rows.y, blend.y), beyond);
}
