// Uses the library through its header alone: rightly, on a test network, and then wrongly.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hindsight.h"

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == HS_OK)
// The call fails in this way, and its message holds these words.
#define FAILS(call, status, words) CHECK((call) == status && strstr(hs_last_error(), words))

static void check(int holds, const char *text, int line) {
    if (holds) return;
    fprintf(stderr, "api.c:%d: %s\nthe last error: %s\n", line, text, hs_last_error());
    exit(1);
}

// The state has padding, and a member that is not described.
typedef struct { uint8_t reload; double x; int32_t unsent; } Walker;
typedef struct { float aim[3]; int8_t stick; uint8_t buttons; } Keys;
typedef struct { float x; } Body;
enum { FIRE = 1 };

static const HsField walker_fields[] = {
    {sizeof(HsField), "reload", offsetof(Walker, reload), .element = HS_U8},
    {sizeof(HsField), "x", offsetof(Walker, x), .element = HS_F64}};
static const HsField keys_fields[] = {
    {sizeof(HsField), "aim", offsetof(Keys, aim), .element = HS_F32, .count = 3},
    {sizeof(HsField), "stick", offsetof(Keys, stick), .element = HS_I8},
    {sizeof(HsField), "buttons", offsetof(Keys, buttons), .element = HS_BUTTONS}};
static const HsField body_field = {sizeof(HsField), "x", 0, .element = HS_F32};
static const HsType walker_type = {sizeof(HsType), "Walker", sizeof(Walker), walker_fields, 2};
static const HsType keys_type = {sizeof(HsType), "Keys", sizeof(Keys), keys_fields, 3};
static const HsType body_type = {sizeof(HsType), "Body", sizeof(Body), &body_field, 1};

typedef struct {
    HsRules rules;
    HsNetwork network;
    HsServer server;
    HsClient clients[2];
    HsMovement movement;
    Keys keys[2];
    uint32_t body, motto, secret, say, said, fired;
    uint64_t now_us;
    // What the callbacks return, and whether the step misbehaves.
    int32_t step_code, pose_code;
    double hidden_speed, wall;
    int reenters, level_fails_once;
    HsStatus reentered[2], worst;
    // How the server fires, and what has happened.
    HsShot shot;
    int hits, blocked, others, stages[4];
    char heard[2][64], verdict[256], ended[2][128];
} Game;

static int32_t step(void *user, void *state, const void *input, const HsStep *tick) {
    Game *game = user;
    Walker *walker = state;
    const Keys *keys = input;
    walker->x += keys->stick * 0.125 + game->hidden_speed;
    game->hidden_speed *= 2;
    if (game->reenters) {
        game->reentered[0] = hs_server_send(game->server);
        game->reentered[1] = hs_server_destroy(game->server);
    }
    walker->reload -= walker->reload > 0;
    if (keys->buttons & FIRE && walker->reload == 0) {
        walker->reload = 15;
        OK(hs_emit(game->fired, keys->aim, sizeof keys->aim, 1));
    }
    return game->step_code;
}

static int32_t eye(void *user, const void *state, float *out) {
    memcpy(out, (float[]){(float)((const Walker *)state)->x, 0, 10}, sizeof(float[3]));
    return 0;
}

static int32_t bounds(void *user, const HsTarget *target, HsShape *out) {
    *out = (HsShape){.kind = HS_SPHERE, .a = {((const Body *)target->value)->x}, .radius = 0.05f};
    return 0;
}

static int32_t pose(void *user, const HsTarget *target, HsHitbox *out) {
    out->label = 1;
    bounds(user, target, &out->shape);
    return ((Game *)user)->pose_code;
}

static int32_t level(void *user, const HsTrace *trace, float *distance) {
    Game *game = user;
    if (game->level_fails_once) return --game->level_fails_once - 1;
    *distance = (float)game->wall;
    return *distance != 0;
}

static int32_t is_on_team(void *user, const void *value, size_t size, const HsViewer *viewer) {
    return size == 1 && viewer->team == *(const uint8_t *)value;
}

static HsStatus note(Game *game, HsStatus status) {
    if (status < game->worst) game->worst = status;
    return status;
}

static void count(Game *game, const HsVerdict *verdict) {
    int is_hit = verdict->outcome == HS_HIT && verdict->label == 1 && verdict->hit_count > 0;
    ++*(is_hit ? &game->hits : verdict->outcome == HS_BLOCKED ? &game->blocked : &game->others);
    snprintf(game->verdict, sizeof game->verdict, "%s", verdict->text);
}

static void server_tick(Game *game) {
    HsVerdict verdict = {.size = sizeof verdict};
    note(game, hs_server_simulate(game->server));
    for (HsEvent event = {.size = sizeof event}; hs_server_poll_event(game->server, &event) == HS_OK;) {
        if (event.kind == HS_EVENT_CALL) {
            OK(hs_server_call(game->server, event.entity, game->said, event.value, event.value_size));
        } else if (event.kind == HS_EVENT_STEP) {
            uint64_t projectile;
            game->shot.client = event.client;
            game->shot.tick = event.tick;
            memcpy(game->shot.direction, event.value, sizeof game->shot.direction);
            if (game->shot.speed > 0) OK(hs_server_launch(game->server, &game->shot, &projectile));
            else if (note(game, hs_server_judge(game->server, &game->shot, &verdict)) == HS_OK) count(game, &verdict);
        }
    }
    uint64_t clients[2];
    size_t total;
    OK(hs_server_clients(game->server, clients, 2, &total));
    for (size_t i = 0; i < total; i++) {
        HsPlayer player = {.size = sizeof player};
        Walker walker;
        OK(hs_server_player(game->server, clients[i], &player));
        OK(hs_server_state(game->server, clients[i], &walker, sizeof walker));
        Body body = {(float)walker.x};
        OK(hs_server_set_at(game->server, player.entity, game->body, &body, sizeof body, player.state_tick));
    }
    while (hs_server_poll_landing(game->server, &verdict) == HS_OK) count(game, &verdict);
    OK(hs_server_send(game->server));
}

static void client_frame(Game *game, int index) {
    HsClient client = game->clients[index];
    note(game, hs_client_update(client, game->now_us, &game->keys[index], sizeof(Keys)));
    for (HsEvent event = {.size = sizeof event}; hs_client_poll_event(client, &event) == HS_OK;) {
        if (event.kind == HS_EVENT_STEP) game->stages[event.stage]++;
        if (event.kind == HS_EVENT_LOAD_LEVEL) OK(hs_client_finish_loading(client, event.number));
        if (event.kind == HS_EVENT_DISCONNECTED) snprintf(game->ended[index], 128, "%d %s", (int)event.number, event.text);
        if ((event.kind == HS_EVENT_CALL || event.kind == HS_EVENT_CHANGED) && event.value) {
            strncat(game->heard[index], event.value, event.value_size);
        }
    }
    uint64_t other;
    size_t total;
    Body body;
    float from[3];
    OK(hs_client_entities(client, game->body, &other, 1, &total));
    if (total == 0 || hs_client_eye(client, from) != HS_OK) return;
    OK(hs_client_get(client, other, game->body, &body, sizeof body, NULL));
    memcpy(game->keys[index].aim, (float[]){body.x - from[0], 0, -10}, sizeof from);
}

static void run(Game *game, double seconds) {
    for (int frame = 0; frame < seconds * 100; frame++) {
        game->now_us += 10000;
        if (hs_server_receive(game->server, game->now_us) == HS_OK) server_tick(game);
        client_frame(game, 0);
        client_frame(game, 1);
    }
}

static HsClientInfo info_of(const Game *game, int index) {
    HsClientInfo info = {.size = sizeof info};
    OK(hs_client_info(game->clients[index], &info));
    return info;
}

static void start(Game *game, const char *second_password) {
    *game = (Game){.movement = {sizeof(HsMovement), step, eye, game}, .pose_code = 1,
                   .shot = {.size = sizeof(HsShot), .range = 50}};
    HsRule skip_owner = {sizeof(HsRule), HS_SKIP_OWNER, HS_INTERPOLATED};
    HsRule on_change = {sizeof(HsRule), HS_EVERYONE, HS_ON_CHANGE};
    HsRule for_team = {sizeof(HsRule), HS_WHEN, 0, is_on_team};
    OK(hs_rules_create(&game->rules));
    OK(hs_rules_set_player(game->rules, &walker_type, &keys_type));
    OK(hs_rules_add_component(game->rules, &body_type, &skip_owner, &game->body));
    OK(hs_rules_add_component(game->rules, &(HsType){sizeof(HsType), "Motto"}, &on_change, &game->motto));
    OK(hs_rules_add_component(game->rules, &(HsType){sizeof(HsType), "Secret", 1}, &for_team, &game->secret));
    OK(hs_rules_add_rpc(game->rules, &(HsType){sizeof(HsType), "Say"}, &(HsRpc){sizeof(HsRpc)}, &game->say));
    OK(hs_rules_add_rpc(game->rules, &(HsType){sizeof(HsType), "Said"}, &(HsRpc){sizeof(HsRpc), HS_MULTICAST}, &game->said));
    OK(hs_rules_add_step_event(game->rules, &(HsType){sizeof(HsType), "Fired", sizeof(float[3])}, &game->fired));

    OK(hs_network_create(&game->network));
    HsServerConfig config = {sizeof config, game->rules, &game->movement, .network = game->network, .max_rewind_ms = 1000};
    HsScene scene = {sizeof scene, &game->body, 1, bounds, pose, level, game, (const char *[]){"foot", "head"}, 2};
    HsServerInfo info = {.size = sizeof info};
    OK(hs_server_create(&config, &game->server));
    OK(hs_server_set_scene(game->server, &scene));
    OK(hs_server_info(game->server, &info));
    for (int index = 0; index < 2; index++) {
        HsClientConfig client = {sizeof client, game->rules, &game->movement, info.address, game->network, "bad",
                                 .seed = (uint64_t)index, .password = index ? second_password : NULL, .triggers = FIRE};
        OK(hs_client_create(&client, &game->clients[index]));
    }
    run(game, 6);
}

static void finish(Game *game) {
    OK(hs_client_destroy(game->clients[0]));
    OK(hs_client_destroy(game->clients[1]));
    OK(hs_server_destroy(game->server));
    OK(hs_network_destroy(game->network));
    OK(hs_rules_destroy(game->rules));
}

// The first client fires eight shots.
static void fire(Game *game) {
    game->hits = game->blocked = game->others = 0;
    game->keys[0].buttons = FIRE;
    run(game, 1.9);
    game->keys[0].buttons = 0;
    run(game, 1.5);
}

static void components_and_calls_reach_whom_their_rules_name(void) {
    Game game;
    start(&game, NULL);
    uint64_t flag, owner;
    OK(hs_server_spawn(game.server, &flag));
    OK(hs_server_set(game.server, flag, game.motto, "onwards", 7));
    OK(hs_server_set(game.server, flag, game.secret, &(uint8_t){3}, 1));
    OK(hs_server_set_team(game.server, info_of(&game, 1).client, 3));
    OK(hs_server_set_owner(game.server, flag, info_of(&game, 0).client));
    run(&game, 1.5);
    OK(hs_client_call(game.clients[0], flag, game.say, "!", 1));
    run(&game, 1.5);
    CHECK(!strcmp(game.heard[0], "onwards!") && !strcmp(game.heard[1], "onwards!"));
    OK(hs_client_owner(game.clients[1], flag, &owner));
    CHECK(owner == info_of(&game, 0).client);

    char text[8] = "";
    size_t length;
    CHECK(hs_client_get(game.clients[0], flag, game.secret, text, 1, NULL) == HS_NONE);
    CHECK(hs_client_get(game.clients[1], flag, game.secret, text, 1, NULL) == HS_OK && text[0] == 3);
    FAILS(hs_client_get(game.clients[0], flag, game.motto, text, 6, &length), HS_ERROR_ARGUMENT, "room for 7");
    CHECK(length == 7 && text[1] == 0);
    CHECK(hs_server_get(game.server, flag, game.motto, text, 8, NULL) == HS_OK && !strcmp(text, "onwards"));

    OK(hs_server_remove(game.server, flag, game.motto));
    run(&game, 1);
    CHECK(hs_client_get(game.clients[0], flag, game.motto, text, 8, NULL) == HS_NONE);
    OK(hs_server_change_level(game.server, 2));
    run(&game, 3);
    CHECK(hs_client_entities(game.clients[0], 0, NULL, 0, &length) == HS_OK && length == 2);
    FAILS(hs_server_despawn(game.server, flag), HS_ERROR_REPLICATION, "does not exist");
    finish(&game);
}

static void moves_are_predicted_and_every_kind_of_shot_is_judged(void) {
    Game game;
    start(&game, NULL);
    game.shot.speed = 30;
    fire(&game);
    CHECK(game.hits == 8 && strstr(game.verdict, "The projectile hit"));
    game.shot.speed = 0;
    game.keys[1].stick = 1;
    fire(&game);
    CHECK(game.hits == 8 && strstr(game.verdict, "'s head"));
    game.shot.range = 500;
    game.shot.pellets = 5;
    fire(&game);
    HsVerdict hit = {.size = sizeof hit};
    CHECK(game.hits == 8 && hs_server_hit(game.server, 4, &hit) == HS_OK && hit.target == info_of(&game, 1).entity);
    CHECK(hs_server_hit(game.server, 5, &hit) == HS_NONE);
    game.wall = 1;
    fire(&game);
    CHECK(game.blocked == 8);
    CHECK(game.stages[HS_STAGE_PLAY] == 32 && game.stages[HS_STAGE_CONFIRMED] == 32);

    Walker pushed = {.x = -5}, predicted = {.unsent = 7};
    OK(hs_server_alter(game.server, info_of(&game, 0).client, &pushed, sizeof pushed));
    run(&game, 1);
    OK(hs_client_drawn_state(game.clients[0], &predicted, sizeof predicted));
    CHECK(predicted.x == -5 && predicted.unsent == 7);
    CHECK(info_of(&game, 0).mispredictions + info_of(&game, 1).mispredictions == 0 && game.worst == HS_OK);
    finish(&game);
}

static void a_client_is_told_why_it_was_refused_or_removed(void) {
    Game game;
    start(&game, "swordfish");
    OK(hs_server_kick(game.server, info_of(&game, 0).client));
    run(&game, 1);
    CHECK(atoi(game.ended[0]) == HS_REASON_KICKED && info_of(&game, 0).has_ended);
    CHECK(atoi(game.ended[1]) != HS_REASON_KICKED && strlen(game.ended[1]) > 10);
    finish(&game);
}

static void a_client_that_cannot_keep_up_with_calls_is_an_event_and_no_error(void) {
    Game game;
    start(&game, NULL);
    static char large[60000];
    uint64_t entity = info_of(&game, 0).entity;
    for (int i = 0; i < 20; i++) OK(hs_server_call(game.server, entity, game.said, large, sizeof large));
    HsEvent event = {.size = sizeof event};
    OK(hs_server_poll_event(game.server, &event));
    CHECK(event.kind == HS_EVENT_CALL_MISSED && event.client != HS_NO_ID);
    finish(&game);
}

static void a_replay_check_names_the_field_of_a_step_that_remembers(void) {
    Game game;
    start(&game, NULL);
    Keys inputs[4] = {{.stick = 1}, {.stick = 1}, {.stick = 0}, {.stick = 1}};
    Walker walker = {0};
    OK(hs_check_replay(game.rules, &game.movement, &walker, sizeof walker, inputs, sizeof *inputs, 4));
    CHECK(walker.x == 0.375);
    game.hidden_speed = 1;
    FAILS(hs_check_replay(game.rules, &game.movement, &walker, sizeof walker, inputs, sizeof *inputs, 4),
          HS_ERROR_DIVERGED, "`x` was predicted as");
    finish(&game);
}

static void a_failing_callback_is_an_error_and_play_goes_on(void) {
    Game game;
    start(&game, NULL);
    game.step_code = -7;
    game.keys[0].stick = 1;
    run(&game, 1);
    Walker walker;
    OK(hs_client_state(game.clients[0], &walker, sizeof walker));
    CHECK(game.worst == HS_ERROR_CALLBACK && strstr(hs_last_error(), "`step` callback failed, with -7"));
    CHECK(walker.x == 0);
    game.step_code = game.keys[0].stick = 0;
    run(&game, 2);

    int32_t pose_codes[] = {-1, HS_MAX_HITBOXES + 1};
    for (int i = 0; i < 2; i++) {
        game.worst = HS_OK;
        game.pose_code = pose_codes[i];
        fire(&game);
        CHECK(game.worst == HS_ERROR_CALLBACK && strstr(hs_last_error(), "`pose`") && game.hits == 0);
    }
    game.pose_code = 1;
    game.wall = NAN;
    fire(&game);
    CHECK(strstr(hs_last_error(), "`level`") && game.hits == 0);
    game.wall = 0;
    game.shot.speed = 30;
    game.level_fails_once = 1;
    fire(&game);
    CHECK(game.hits == 7 && game.blocked + game.others == 1);
    game.shot.speed = 0;
    fire(&game);
    CHECK(game.hits == 8);

    game.reenters = 1;
    OK(hs_server_receive(game.server, game.now_us + 40000));
    OK(hs_server_simulate(game.server));
    CHECK(game.reentered[0] == HS_ERROR_BUSY && game.reentered[1] == HS_ERROR_BUSY);
    finish(&game);
}

// Every call that takes a server or a client, with everything else in order.
static void refuses_handles(HsServer server, HsClient client) {
    uint64_t id;
    size_t size;
    Walker walker = {0};
    HsVerdict verdict = {.size = sizeof verdict};
    HsStatus statuses[] = {
        hs_server_destroy(server), hs_server_info(server, &(HsServerInfo){.size = sizeof(HsServerInfo)}),
        hs_server_receive(server, 0), hs_server_simulate(server), hs_server_send(server),
        hs_server_poll_event(server, &(HsEvent){.size = sizeof(HsEvent)}), hs_server_clients(server, &id, 1, &size),
        hs_server_player(server, 0, &(HsPlayer){.size = sizeof(HsPlayer)}),
        hs_server_state(server, 0, &walker, sizeof walker), hs_server_alter(server, 0, &walker, sizeof walker),
        hs_server_set_team(server, 0, 0), hs_server_kick(server, 0), hs_server_change_level(server, 0),
        hs_server_log_shots(server, "never"), hs_server_spawn(server, &id), hs_server_despawn(server, 0),
        hs_server_set(server, 0, 1, &id, 4), hs_server_set_at(server, 0, 1, &id, 4, 0),
        hs_server_get(server, 0, 1, &id, 4, NULL), hs_server_remove(server, 0, 1), hs_server_teleport(server, 0),
        hs_server_set_owner(server, 0, 0), hs_server_place(server, 0, 0, 0, 0), hs_server_call(server, 0, 5, &id, 4),
        hs_server_set_scene(server, &(HsScene){.size = sizeof(HsScene)}),
        hs_server_judge(server, &(HsShot){.size = sizeof(HsShot)}, &verdict), hs_server_hit(server, 0, &verdict),
        hs_server_launch(server, &(HsShot){.size = sizeof(HsShot)}, &id), hs_server_poll_landing(server, &verdict),
        hs_server_log_damage(server, 0, 0, 0),
        hs_client_destroy(client), hs_client_update(client, 0, &(Keys){0}, sizeof(Keys)),
        hs_client_poll_event(client, &(HsEvent){.size = sizeof(HsEvent)}),
        hs_client_info(client, &(HsClientInfo){.size = sizeof(HsClientInfo)}),
        hs_client_state(client, &walker, sizeof walker), hs_client_drawn_state(client, &walker, sizeof walker),
        hs_client_eye(client, (float[3]){0}), hs_client_finish_loading(client, 0),
        hs_client_entities(client, 0, &id, 1, &size), hs_client_get(client, 0, 1, &id, 4, NULL),
        hs_client_owner(client, 0, &id), hs_client_call(client, 0, 4, &id, 4)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++) CHECK(statuses[i] == HS_ERROR_HANDLE);
}

static void null_stale_and_mixed_up_handles_are_errors(void) {
    Game game;
    start(&game, NULL);
    refuses_handles((HsServer){0}, (HsClient){0});
    refuses_handles((HsServer){game.clients[0].id}, (HsClient){game.server.id});
    refuses_handles((HsServer){UINT64_MAX}, (HsClient){game.rules.id});
    finish(&game);
    refuses_handles(game.server, game.clients[0]);
    FAILS(hs_rules_destroy(game.rules), HS_ERROR_HANDLE, "no table of rules");
    FAILS(hs_network_destroy(game.network), HS_ERROR_HANDLE, "no network");
    HsServerConfig config = {sizeof config, game.rules, &game.movement, "127.0.0.1:0"};
    FAILS(hs_server_create(&config, &game.server), HS_ERROR_HANDLE, "no table of rules");
}

static void null_pointers_wrong_sizes_and_wrong_values_are_errors(void) {
    Game game;
    start(&game, NULL);
    HsServer server = game.server;
    HsClient client = game.clients[0];
    uint64_t entity = info_of(&game, 0).entity;
    uint32_t id;
    // On the heap, so that valgrind sees any access beyond it.
    uint32_t *tiny = calloc(1, sizeof *tiny);
    *tiny = sizeof *tiny;
    HsStatus wrong = HS_ERROR_ARGUMENT;

    FAILS(hs_rules_create(NULL), wrong, "null");
    FAILS(hs_network_create(NULL), wrong, "null");
    FAILS(hs_server_create(NULL, &server), wrong, "HsServerConfig is null");
    FAILS(hs_client_create((void *)tiny, &client), wrong, "`size` of HsClientConfig is 4");
    FAILS(hs_server_poll_event(server, (void *)tiny), wrong, "`size` of HsEvent");
    FAILS(hs_client_info(client, &(HsClientInfo){.size = 1 << 30}), wrong, "no older than the header");
    FAILS(hs_client_update(client, 0, tiny, sizeof *tiny), wrong, "a `Keys` takes 16 bytes, not 4");
    FAILS(hs_client_update(client, 0, NULL, sizeof(Keys)), wrong, "null");
    FAILS(hs_client_update(client, UINT64_MAX, &game.keys[0], sizeof(Keys)), wrong, "microseconds");
    FAILS(hs_client_state(client, tiny, sizeof *tiny), wrong, "takes 24 bytes");
    FAILS(hs_client_state(client, NULL, sizeof(Walker)), wrong, "null");
    FAILS(hs_client_eye(client, NULL), wrong, "null");
    FAILS(hs_client_entities(client, 0, NULL, 5, &(size_t){0}), wrong, "null");
    FAILS(hs_server_clients(server, NULL, 0, NULL), wrong, "null");
    FAILS(hs_server_set(server, entity, game.motto, tiny, SIZE_MAX), wrong, "64 KiB");
    FAILS(hs_server_set(server, entity, game.say, "", 0), wrong, "no type");
    FAILS(hs_server_set(server, entity, 0, "", 0), wrong, "no type");
    FAILS(hs_server_set(server, entity, game.body, &(Body){NAN}, sizeof(Body)), HS_ERROR_REPLICATION, "NaN");
    FAILS(hs_server_set(server, HS_NO_ID, game.motto, NULL, 0), HS_ERROR_REPLICATION, "does not exist");
    FAILS(hs_server_call(server, entity, game.say, "", 0), HS_ERROR_REPLICATION, "sent this way");
    FAILS(hs_server_log_shots(server, "no/such/folder/log"), HS_ERROR_IO, "cannot create");
    FAILS(hs_server_log_shots(server, "\xff"), wrong, "not UTF-8");
    FAILS(hs_server_set_scene(server, &(HsScene){sizeof(HsScene), &game.body, 1, bounds}), wrong, "`pose`");
    FAILS(hs_server_set_scene(server, &(HsScene){sizeof(HsScene), tiny, SIZE_MAX}), wrong, "may be 64");
    FAILS(hs_emit(game.fired, tiny, 4, 0), wrong, "only a step");
    FAILS(hs_check_replay(game.rules, &game.movement, &(Walker){0}, sizeof(Walker), tiny, 0, 1), wrong, "takes 16");
    CHECK(hs_server_player(server, HS_NO_ID, &(HsPlayer){.size = sizeof(HsPlayer)}) == HS_NONE);
    CHECK(hs_server_judge(server, &game.shot, &(HsVerdict){.size = sizeof(HsVerdict)}) == HS_NONE);

    struct { HsField field; const char *words; } fields[] = {
        {{sizeof(HsField), NULL, 0, .element = HS_U8}, "null"},
        {{sizeof(HsField), "a", 0, .element = 99}, "no type"},
        {{sizeof(HsField), "a", 1, .element = HS_F32}, "beyond the 4 bytes"},
        {{sizeof(HsField), "a", SIZE_MAX, .element = HS_F32}, "beyond the 4 bytes"},
        {{sizeof(HsField), "a", 0, .element = HS_F32, .count = UINT32_MAX}, "over a limit"},
        {{sizeof(HsField), "a", 0, .element = HS_F32, .blend = 9}, "no way to blend"},
        {{sizeof(HsField), "a", 0, .element = HS_F32, .step = -1}, "needs a step"}};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        HsType type = {sizeof type, "Bad", 4, &fields[i].field, 1};
        FAILS(hs_rules_add_step_event(game.rules, &type, &id), wrong, fields[i].words);
    }
    FAILS(hs_rules_add_component(game.rules, &body_type, &(HsRule){sizeof(HsRule)}, &id), wrong, "has a rule");
    FAILS(hs_rules_add_component(game.rules, &keys_type, &(HsRule){sizeof(HsRule), HS_WHEN}, &id), wrong, "condition");
    FAILS(hs_rules_add_rpc(game.rules, &keys_type, &(HsRpc){sizeof(HsRpc), 9}, &id), wrong, "no route");

    HsServerConfig serving = {sizeof serving, game.rules, &game.movement, "nowhere"};
    FAILS(hs_server_create(&serving, &server), wrong, "IP:PORT");
    serving.address = "127.0.0.1:0";
    serving.max_rewind_ms = 9000;
    FAILS(hs_server_create(&serving, &server), wrong, "rewind cap");
    HsClientConfig joining = {sizeof joining, game.rules, &game.movement, "127.0.0.1"};
    FAILS(hs_client_create(&joining, &client), HS_ERROR_IO, "cannot reach");
    joining.link = "dire";
    FAILS(hs_client_create(&joining, &client), wrong, "dire");
    OK(hs_rules_set_player(game.rules, &walker_type, &body_type));
    joining.triggers = FIRE;
    FAILS(hs_client_create(&joining, &client), wrong, "no field of buttons");
    free(tiny);

    fire(&game);
    CHECK(game.hits == 8 && game.worst == HS_OK);
    finish(&game);
}

int main(void) {
    CHECK(hs_version() == HS_VERSION && !*hs_last_error());
    components_and_calls_reach_whom_their_rules_name();
    moves_are_predicted_and_every_kind_of_shot_is_judged();
    a_client_is_told_why_it_was_refused_or_removed();
    a_client_that_cannot_keep_up_with_calls_is_an_event_and_no_error();
    a_replay_check_names_the_field_of_a_step_that_remembers();
    a_failing_callback_is_an_error_and_play_goes_on();
    null_stale_and_mixed_up_handles_are_errors();
    null_pointers_wrong_sizes_and_wrong_values_are_errors();
    puts("api: ok");
    return 0;
}
