// The level: flat-shaded panels or textures, in sun and shadow.
VARYING vec3 shape;
VARYING vec3 ray;
VARYING vec2 texture_uv;
flat VARYING vec3 paint;

#ifdef VERTEX
in vec3 position;
in vec2 uv;
in vec4 colour;

void main() {
    shape = position;
    texture_uv = uv;
    ray = position + (offset - eye);
    paint = colour.rgb / 255.0;
    gl_Position = projection * vec4(ray, 1.0);
}
#else
out vec4 pixel;

void main() {
    // This always faces the eye, so a file may be wound either way.
    vec3 along = dFdx(ray);
    vec3 across = dFdy(ray);
    vec3 normal = normalize(cross(along, across));
    float range = length(ray);
    vec3 place = shape + offset;

#ifdef TEXTURED
    vec4 painted = texture(base_colour, texture_uv);
    if (painted.a < alpha_cutoff) discard;
    vec3 surface = paint * painted.rgb;
#else
    // Two-metre panels, with seams that fade before they would shimmer.
    vec3 facing = abs(normal);
    vec3 span = abs(along) + abs(across);
    bool ground = facing.y > 0.6;
    bool side = facing.x > facing.z;
    vec2 panel = (ground ? shape.xz : side ? shape.zy : shape.xy) * 0.5;
    vec2 blur = (ground ? span.xz : side ? span.zy : span.xy) * 0.5 + 0.0005;
    vec2 seam = clamp((abs(fract(panel) - 0.5) - 0.492) / blur + 0.5, 0.0, 1.0)
        * clamp(1.0 - blur * 7.0, 0.0, 1.0);
    vec2 cell = floor(panel);
    float tint = fract(cell.x * (cell.y * 0.137 + 0.618) + cell.y * 0.414) - 0.5;
    tint *= clamp(1.0 - max(blur.x, blur.y), 0.0, 1.0);
    vec3 surface = paint * (1.0 + tint * 0.085 - max(seam.x, seam.y) * 0.2);
#endif

    // Whatever lies below the average height around it sees less of the sky.
    vec2 spot = (place.xz + normal.xz * 0.4 - height_map_area.xy) * height_map_area.zw;
    float around = height_map_range.x + texture(picture, spot).r * height_map_range.y;
    float sunken = max(around - place.y, 0.0);
    float open = 1.0 - 0.36 * sunken / (sunken + 0.7);

    float sunny = max(dot(normal, sun.xyz), 0.0)
        * sunlit(place + normal * (sun.w * 1.6 + range * 0.002));
    // Indoors there is no sun, and only this parts one wall from the next.
    float head_on = 0.84 - 0.22 * dot(normal, ray) / range;
    vec3 light = skylight(normal) * open * head_on + SUNLIGHT * sunny * (0.5 + 0.5 * open);
    pixel = vec4(fogged(surface * light, range), 1.0);
}
#endif
