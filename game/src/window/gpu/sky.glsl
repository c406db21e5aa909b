// Drawn last, at the far plane, so that it costs nothing where the level covers it.
VARYING vec3 ray;

#ifdef VERTEX
in vec3 position;
in vec2 uv;

void main() {
    ray = position;
    gl_Position = vec4(uv, 1.0, 1.0);
}
#else
out vec4 pixel;

void main() {
    vec3 towards = normalize(ray);
    float height = max(towards.y, 0.0);
    vec3 colour = mix(HAZE, vec3(0.13, 0.36, 0.80), height / (height + 0.32));

    vec2 deck = towards.xz / (height + 0.16);
    deck += 0.3 * sin(deck.yx * vec2(2.3, 3.1) + 1.0);
    vec3 waves = sin(vec3(deck.x * 0.9, deck.y * 1.9 + 2.0, deck.x * 4.1 + deck.y * 6.3));
    float cloud = smoothstep(0.15, 1.2, waves.x * waves.y + waves.z * 0.16);
    colour = mix(colour, vec3(0.98, 0.97, 0.96), cloud * min(height * 5.0, 0.8));

    float from_sun = 1.0 - dot(towards, sun.xyz);
    colour += vec3(1.0, 0.85, 0.6) * 0.0016 / (from_sun + 0.0012);
    pixel = vec4(colour, 1.0);
}
#endif
