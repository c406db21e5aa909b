// Whatever moves. Alpha is how much of the colour is lit; the rest glows.
VARYING vec3 shade;

#ifdef VERTEX
in vec3 position;
in vec3 normal;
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
    vec3 lit = paint.rgb * (skylight(normal) + SUNLIGHT * sunny * max(dot(normal, sun.xyz), 0.0))
        + HAZE * (rim * rim * rim * 0.09 + gloss * sunny * 0.2);
    shade = fogged(mix(paint.rgb, lit, paint.a), range * 0.6);
    gl_Position = projection * vec4(ray, 1.0);
}
#else
out vec4 pixel;

void main() {
    pixel = vec4(shade, 1.0);
}
#endif
