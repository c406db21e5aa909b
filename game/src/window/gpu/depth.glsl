// The level as the sun sees it.
#ifdef VERTEX
in vec3 position;

void main() {
    gl_Position = sun_projection * vec4(position, 1.0);
}
#else
out vec4 pixel;

void main() {
    pixel = vec4(0.0);
}
#endif
