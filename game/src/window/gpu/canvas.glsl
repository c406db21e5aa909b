// The HUD's shapes and letters.
VARYING vec2 spot;
VARYING vec4 paint;

#ifdef VERTEX
in vec3 position;
in vec2 uv;
in vec4 colour;

void main() {
    spot = uv;
    paint = colour / 255.0;
    gl_Position = vec4(position, 1.0);
}
#else
out vec4 pixel;

void main() {
    pixel = vec4(paint.rgb, 1.0) * paint.a * texelFetch(picture, ivec2(spot), 0).r;
}
#endif
