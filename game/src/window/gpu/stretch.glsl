// Fills the window with a world that was painted smaller.
VARYING vec2 spot;

#ifdef VERTEX
in vec3 position;
in vec2 uv;

void main() {
    spot = uv;
    gl_Position = vec4(position, 1.0);
}
#else
out vec4 pixel;

void main() {
    pixel = texture(picture, spot);
}
#endif
