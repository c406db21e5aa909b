// A duel with no window: each player strafes, bobs its head, and shoots at the other's.
//
//   duel serve IP:PORT SECONDS LOG [REWIND_MS]
//   duel join HOST:PORT SECONDS

#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "hindsight.h"

typedef struct { float x, z, seconds; uint8_t reload; } Walker;
typedef struct { float aim[3]; int8_t stick; uint8_t buttons; } Keys;
typedef struct { float x, z, seconds; } Body;
typedef struct { float aim[3]; } Fired;
enum { FIRE = 1 };
enum { HEAD, TORSO };

#define FIELD(T, member, ...) {sizeof(HsField), #member, offsetof(T, member), __VA_ARGS__}
#define TYPE(T, fields) &(HsType){sizeof(HsType), #T, sizeof(T), fields, sizeof fields / sizeof *fields}

static uint32_t body_type, fired_type;

// Ends the program on an error, and otherwise says whether there was something.
static int ok(HsStatus status) {
    if (status >= HS_OK) return status == HS_OK;
    fprintf(stderr, "duel: %s\n", hs_last_error());
    exit(1);
}

static HsRules make_rules(void) {
    HsField walker[] = {FIELD(Walker, x, .element = HS_F32), FIELD(Walker, z, .element = HS_F32),
                        FIELD(Walker, seconds, .element = HS_F32), FIELD(Walker, reload, .element = HS_U8)};
    HsField keys[] = {FIELD(Keys, aim, .element = HS_F32, .count = 3), FIELD(Keys, stick, .element = HS_I8),
                      FIELD(Keys, buttons, .element = HS_BUTTONS)};
    HsField body[] = {FIELD(Body, x, .element = HS_F32), FIELD(Body, z, .element = HS_F32),
                      FIELD(Body, seconds, .element = HS_F32)};
    HsField fired[] = {FIELD(Fired, aim, .element = HS_F32, .count = 3)};
    HsRule to_others = {.size = sizeof to_others, .audience = HS_SKIP_OWNER, .flags = HS_INTERPOLATED | HS_QUANTISED};
    HsRules rules;
    ok(hs_rules_create(&rules));
    ok(hs_rules_set_player(rules, TYPE(Walker, walker), TYPE(Keys, keys)));
    ok(hs_rules_add_component(rules, TYPE(Body, body), &to_others, &body_type));
    ok(hs_rules_add_step_event(rules, TYPE(Fired, fired), &fired_type));
    return rules;
}

static int32_t step(void *user, void *state, const void *input, const HsStep *tick) {
    Walker *walker = state;
    const Keys *keys = input;
    // A client may send any input, so the step is where it is limited.
    walker->x += (float)((keys->stick > 0) - (keys->stick < 0)) * 5 * tick->dt_seconds;
    walker->seconds += tick->dt_seconds;
    walker->reload -= walker->reload > 0;
    if (!(keys->buttons & FIRE) || walker->reload > 0) return 0;
    walker->reload = 8;
    return hs_emit(fired_type, keys->aim, sizeof(Fired), 1);
}

static int32_t eye(void *user, const void *state, float *out) {
    const Walker *walker = state;
    memcpy(out, (float[]){walker->x, 1.7f, walker->z}, sizeof(float[3]));
    return 0;
}

static const HsMovement movement = {.size = sizeof movement, .step = step, .eye = eye};

static HsShape head(const Body *body) {
    float x = body->x + 0.3f * sinf(body->seconds * 7);
    return (HsShape){.kind = HS_SPHERE, .a = {x, 1.7f, body->z}, .radius = 0.11f};
}

static int32_t bounds(void *user, const HsTarget *target, HsShape *out) {
    const Body *body = target->value;
    *out = (HsShape){.kind = HS_SPHERE, .a = {body->x, 1, body->z}, .radius = 1};
    return 0;
}

static int32_t pose(void *user, const HsTarget *target, HsHitbox *out) {
    const Body *body = target->value;
    out[0] = (HsHitbox){HEAD, head(body)};
    out[1] = (HsHitbox){TORSO, {HS_CAPSULE, {body->x, 0.4f, body->z}, {body->x, 1.3f, body->z}, .radius = 0.25f}};
    return 2;
}

// Waits a millisecond, and gives the microseconds since the first call.
static uint64_t next_frame(void) {
    static uint64_t start;
    struct timespec now;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t us = (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
    return us - (start = start ? start : us);
}

static void server_tick(HsServer server) {
    static int joined;
    ok(hs_server_simulate(server));
    for (HsEvent event = {.size = sizeof event}; ok(hs_server_poll_event(server, &event));) {
        if (event.kind == HS_EVENT_CONNECTED) {
            ok(hs_server_alter(server, event.client, &(Walker){.z = 12.0f * (float)joined++}, sizeof(Walker)));
        } else if (event.kind == HS_EVENT_STEP && event.of_type == fired_type) {
            HsShot shot = {.size = sizeof shot, .tick = event.tick, .client = event.client, .range = 100};
            HsVerdict verdict = {.size = sizeof verdict};
            memcpy(shot.direction, event.value, sizeof shot.direction);
            if (ok(hs_server_judge(server, &shot, &verdict))) puts(verdict.text);
        }
    }
    uint64_t clients[64];
    size_t count;
    ok(hs_server_clients(server, clients, 64, &count));
    for (size_t i = 0; i < count; i++) {
        HsPlayer player = {.size = sizeof player};
        Walker walker;
        ok(hs_server_player(server, clients[i], &player));
        ok(hs_server_state(server, clients[i], &walker, sizeof walker));
        Body body = {walker.x, walker.z, walker.seconds};
        ok(hs_server_set_at(server, player.entity, body_type, &body, sizeof body, player.state_tick));
    }
    ok(hs_server_send(server));
}

static void serve(HsRules rules, const char *address, double seconds, const char *log, int rewind_ms) {
    HsServerConfig config = {.size = sizeof config, .rules = rules, .movement = &movement, .address = address,
                             .max_rewind_ms = rewind_ms > 0 ? rewind_ms : HS_NO_REWIND};
    HsScene scene = {.size = sizeof scene, .target_types = &body_type, .target_type_count = 1, .bounds = bounds,
                     .pose = pose, .label_names = (const char *[]){"head", "torso"}, .label_count = 2};
    HsServerInfo info = {.size = sizeof info};
    HsServer server;
    ok(hs_server_create(&config, &server));
    ok(hs_server_set_scene(server, &scene));
    ok(hs_server_log_shots(server, log));
    ok(hs_server_info(server, &info));
    printf("listening on %s\n", info.address);
    fflush(stdout);
    for (uint64_t now; (now = next_frame()) < seconds * 1e6;) {
        if (ok(hs_server_receive(server, now))) server_tick(server);
    }
    ok(hs_server_destroy(server));
}

static void join(HsRules rules, const char *address, double seconds) {
    HsClientConfig config = {.size = sizeof config, .rules = rules, .movement = &movement, .address = address,
                             .triggers = FIRE};
    HsClientInfo info = {.size = sizeof info};
    Keys keys = {0};
    HsClient client;
    ok(hs_client_create(&config, &client));
    for (uint64_t now; !info.has_ended && (now = next_frame()) < seconds * 1e6;) {
        ok(hs_client_update(client, now, &keys, sizeof keys));
        ok(hs_client_info(client, &info));
        for (HsEvent event = {.size = sizeof event}; ok(hs_client_poll_event(client, &event));) {
            if (*event.text) puts(event.text);
        }
        // A real game would draw the other player, and take its keys from a person.
        keys = (Keys){.stick = now / 1500000 % 2 ? 1 : -1};
        uint64_t other;
        size_t count;
        Body body;
        float from[3];
        ok(hs_client_entities(client, body_type, &other, 1, &count));
        if (count == 0 || !info.is_settled) continue;
        ok(hs_client_get(client, other, body_type, &body, sizeof body, NULL));
        ok(hs_client_eye(client, from));
        for (int axis = 0; axis < 3; axis++) keys.aim[axis] = head(&body).a[axis] - from[axis];
        keys.buttons = FIRE;
    }
    printf("%.0f moves, %.0f mispredictions\n", (double)info.moves, (double)info.mispredictions);
    ok(hs_client_destroy(client));
}

int main(int argc, char **argv) {
    int is_server = argc >= 5 && !strcmp(argv[1], "serve");
    if (!is_server && (argc != 4 || strcmp(argv[1], "join"))) {
        fputs("usage: duel serve IP:PORT SECONDS LOG [REWIND_MS] | duel join HOST:PORT SECONDS\n", stderr);
        return 2;
    }
    HsRules rules = make_rules();
    if (is_server) serve(rules, argv[2], atof(argv[3]), argv[4], argc > 5 ? atoi(argv[5]) : 1000);
    else join(rules, argv[2], atof(argv[3]));
    ok(hs_rules_destroy(rules));
    return 0;
}
