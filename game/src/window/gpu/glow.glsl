// Light, smoke and blob shadows: colour, already multiplied by alpha, that fades from the middle.
VARYING vec2 spot;
VARYING vec4 paint;

#ifdef VERTEX
in vec3 position;
in vec2 uv;
in vec4 colour;

void main() {
    spot = uv;
    paint = colour / 255.0;
    gl_Position = projection * vec4(position - eye, 1.0);
}
#else
out vec4 pixel;

void main() {
    float inside = 1.0 - dot(spot, spot);
    if (inside < 0.05) discard;
    pixel = paint * inside * inside;
}
#endif
