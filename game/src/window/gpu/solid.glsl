// Whatever moves. Alpha is how much of the colour is lit; the rest glows.
// The colour is `shade` times any texture, plus `sheen`.
VARYING vec3 shade;
VARYING vec3 sheen;
VARYING vec2 texture_uv;

#ifdef VERTEX
in vec3 position;
in vec3 normal;
in vec2 uv;
in vec4 colour;

void main() {
    vec3 ray = position - eye;
    float range = length(ray);
    vec3 back = -ray / range;
    vec4 paint = colour / 255.0;
    // Shadow only dims a body, so that nobody can hide in it.
    float sunny = 0.35 + 0.65 * sunlit(position + sun.xyz * sun.w * 2.0);
    float rim = 1.0 - abs(dot(normal, back));
    float gloss = pow(max(dot(normal, normalize(back + sun.xyz)), 0.0), 24.0);
    vec3 light = skylight(normal) + SUNLIGHT * sunny * max(dot(normal, sun.xyz), 0.0);
    vec3 shine = HAZE * (rim * rim * rim * 0.09 + gloss * sunny * 0.2) * paint.a;
    sheen = fogged(shine, range * 0.6);
    shade = fogged(paint.rgb * mix(vec3(1.0), light, paint.a) + shine, range * 0.6) - sheen;
    texture_uv = uv;
    gl_Position = projection * vec4(ray, 1.0);
}
#else
out vec4 pixel;

void main() {
#ifdef TEXTURED
    vec4 painted = texture(base_colour, texture_uv);
    if (painted.a < alpha_cutoff) discard;
    pixel = vec4(shade * painted.rgb + sheen, 1.0);
#else
    pixel = vec4(shade + sheen, 1.0);
#endif
}
#endif
