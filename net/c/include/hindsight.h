/* Hindsight: netcode for shooters. MIT or Apache-2.0. docs/c.md is the manual.
 *
 * Results    Every call returns an HsStatus, and hs_last_error() says why one failed.
 * Handles    A handle is a number. One that is zero, destroyed or of another kind is an error.
 * Sizes      Set each struct's `size` to its sizeof, also for one that a call fills in. Zero the rest
 *            of one that you pass in, and every member has its default.
 * Ownership  The library copies what you pass in, except each `user` pointer. That must outlive the
 *            server or the client that was given it, and a rule's every server made from those rules.
 *            You free nothing but handles. A pointer that the library gives out says how long it lasts.
 * Pointers   Null is an error unless it is said to be allowed. Any other pointer must be valid for the
 *            size that goes with it. Text is UTF-8, and ends with a zero.
 * Threads    Any thread may use a handle, one at a time. A callback runs on the calling thread, must
 *            not throw or longjmp, and cannot use the handle that called it.
 */

#ifndef HINDSIGHT_H
#define HINDSIGHT_H

/* cbindgen writes this file from net/c/src. Do not edit it. */

#include <stddef.h>
#include <stdint.h>

// The version of this header: a million for each major version, a thousand for each minor.
#define HS_VERSION 1000

// In place of a client's or an entity's id: there is none. Zero is an id like any other.
#define HS_NO_ID 18446744073709551615ull

// Server: `client` joined, with an `entity` unless it is a spectator. `text` is its name, and
// `number` the user in its token or `HS_NO_ID`. Client: the server let us in.
#define HS_EVENT_CONNECTED 1

// The connection is over. `number` is an `HS_REASON_`, and `text` a sentence for the player.
#define HS_EVENT_DISCONNECTED 2

// The connection timed out, and the player's place is kept.
#define HS_EVENT_AWAY 3

// The player is back in its place.
#define HS_EVENT_RECONNECTED 4

// An RPC on `entity`, with `of_type` and `value`.
#define HS_EVENT_CALL 5

// The move for `tick` emitted `value`. On a client it has a `stage`, and the same `number` at
// each.
#define HS_EVENT_STEP 6

// A mistake in your game that no call could return. `text` says what it is.
#define HS_EVENT_MISTAKE 7

// Server: an RPC of `client` was not let through. `text` says which, and why.
#define HS_EVENT_CALL_REFUSED 8

// Server: the move for `tick` held a trigger, and came too late to be run.
#define HS_EVENT_SHOT_VOIDED 9

// Server: `client` has loaded the level.
#define HS_EVENT_LOADED 10

// Client: load the level `number`, and then call `hs_client_finish_loading`.
#define HS_EVENT_LOAD_LEVEL 11

// Client: `entity` came into being, or into our interest.
#define HS_EVENT_SPAWNED 12

// Client: `entity` is gone, or out of our interest.
#define HS_EVENT_DESPAWNED 13

// Client: a component of `entity` went from `old_value` to `value`, either of which may be null.
#define HS_EVENT_CHANGED 14

// Client: the prediction was wrong after `tick`. The newest state went from `old_value` to
// `value`, which may both be null. `text` gives the cause and the field, and `number` is 1 for a
// misprediction.
#define HS_EVENT_CORRECTED 15

// Server: the queue to `client` was full, so it will not get a reliable RPC. You may want to kick
// it.
#define HS_EVENT_CALL_MISSED 16

// Start the event's sound or effect. One of the other two stages follows.
#define HS_STAGE_PLAY 1

// It happened on the server too.
#define HS_STAGE_CONFIRMED 2

// It did not happen on the server.
#define HS_STAGE_CANCELLED 3

// A reason that only the text tells.
#define HS_REASON_OTHER 0

// The client chose to go.
#define HS_REASON_LEFT 1

// The server closed.
#define HS_REASON_CLOSED 2

// The server never answered, or fell silent.
#define HS_REASON_TIMED_OUT 3

// The server has no room.
#define HS_REASON_FULL 4

// The password or the token is wrong.
#define HS_REASON_CREDENTIAL 5

// The two ends differ in version, rules or level.
#define HS_REASON_MISMATCH 6

// The player was kicked or banned.
#define HS_REASON_KICKED 7

// Every client that holds the entity gets the component.
#define HS_EVERYONE 0

// Only the entity's owner does.
#define HS_OWNER_ONLY 1

// Everyone but the owner, who predicts it instead.
#define HS_SKIP_OWNER 2

// Everyone, once: a client keeps the value that it first received.
#define HS_INITIAL_ONLY 3

// The clients for which the rule's `condition` holds.
#define HS_WHEN 4

// Clients draw the component between samples, and the server can rewind it.
#define HS_INTERPOLATED 1

// It is sent as deltas of whole numbers.
#define HS_QUANTISED 2

// Each change that reaches a client is an `HS_EVENT_CHANGED`.
#define HS_ON_CHANGE 4

// It is interpolated, and still drawn after a despawn until the client's view has got there.
#define HS_DELAY_DESPAWN 8

// An RPC from the entity's owner to the server.
#define HS_TO_SERVER 0

// From the server to the entity's owner.
#define HS_TO_OWNER 1

// From the server to every client that holds the entity.
#define HS_MULTICAST 2

// To those clients but the owner.
#define HS_MULTICAST_SKIP_OWNER 3

// Every point within `radius` of `a`.
#define HS_SPHERE 0

// Every point within `radius` of the segment from `a` to `b`.
#define HS_CAPSULE 1

// A box with its centre at `a` and half extents `b`, turned by `rotation`.
#define HS_BOX 2

// The most hitboxes that one target can have.
#define HS_MAX_HITBOXES 64

// As a `max_rewind_ms`: shots are judged against the present.
#define HS_NO_REWIND -1

// It hit the target.
#define HS_HIT 1

// It would have hit the target, but the level was in the way.
#define HS_BLOCKED 2

// It hit nothing. If there is a target, that is what it came nearest to.
#define HS_MISSED 3

// It was not judged, and the text says why.
#define HS_REFUSED 4

// An element of one byte, which is true unless it is 0.
#define HS_BOOL 1

// `int8_t`
#define HS_I8 2

// `uint8_t`, or a `char` of text.
#define HS_U8 3

// `int16_t`
#define HS_I16 4

// `uint16_t`
#define HS_U16 5

// `int32_t`
#define HS_I32 6

// `uint32_t`
#define HS_U32 7

// `int64_t`
#define HS_I64 8

// `uint64_t`
#define HS_U64 9

// `float`. It must be finite.
#define HS_F32 10

// `double`. It must be finite.
#define HS_F64 11

// An entity's id, as a `uint64_t`. An RPC waits until its client holds that entity.
#define HS_ENTITY 12

// Eight buttons, as a `uint8_t`. In an input's first such field, no tap is lost between moves.
#define HS_BUTTONS 13

// Floats blend in a straight line, and anything else keeps the earlier value.
#define HS_BLEND_LINEAR 0

// It keeps the earlier value.
#define HS_BLEND_HOLD 1

// Floats that wrap at the field's `period`, and blend the short way.
#define HS_BLEND_WRAPPING 2

// Four floats that are a unit quaternion: x, y, z and w.
#define HS_BLEND_ROTATION 3

// What came of a call. Errors are below zero.
enum HsStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It was done.
  HS_OK = 0,
  // There was nothing to give or to do. This is no error, and nothing was written.
  HS_NONE = 1,
  // A pointer is null, a size is wrong, or a value is out of range.
  HS_ERROR_ARGUMENT = -1,
  // The handle is zero, destroyed, or of another kind.
  HS_ERROR_HANDLE = -2,
  // The handle is in use, by another thread or by the call that made this callback.
  HS_ERROR_BUSY = -3,
  // A callback failed. The call went on to its end without that callback's result, and wrote
  // what it would have.
  HS_ERROR_CALLBACK = -4,
  // A socket or a file failed.
  HS_ERROR_IO = -5,
  // A write or an RPC was not taken, as when its entity is gone.
  HS_ERROR_REPLICATION = -6,
  // `hs_check_replay` found a move that does not repeat.
  HS_ERROR_DIVERGED = -7,
  // A bug in the library. Destroy the handle.
  HS_ERROR_INTERNAL = -8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum HsStatus HsStatus;
#else
typedef int32_t HsStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A table of rules. A server and its clients must add the same, in the same order.
typedef struct HsRules {
  // Opaque.
  uint64_t id;
} HsRules;

// What a step may know besides its state and its input.
typedef struct HsStep {
  // The size of this struct in the library.
  uint32_t size;
  // The tick that this move completes: the same on the client, in a replay and on the server.
  uint32_t tick;
  // The length of a tick.
  float dt_seconds;
  // Whose move it is; `HS_NO_ID` in `hs_check_replay`.
  uint64_t client;
} HsStep;

// Advances `state` by one tick, and returns 0. It must give the same result wherever and however
// often it runs. If it returns below zero, the state stays as it was.
typedef int32_t (*HsStepFn)(void *user, void *state, const void *input, const struct HsStep *step);

// Writes three floats to `eye`: where the shots of a player in this state start. Returns 0.
typedef int32_t (*HsEyeFn)(void *user, const void *state, float *eye);

// How a player moves. The server and its clients need the same.
typedef struct HsMovement {
  // `sizeof(HsMovement)`
  uint32_t size;
  // One tick of movement.
  HsStepFn step;
  // It may be null in a game with no shots.
  HsEyeFn eye;
  // For both.
  void *user;
  // A float of the state that is within this of the server's needs no correction. 0 is exact.
  double tolerance;
} HsMovement;

// A network in memory. Its clock is the latest `now_us` that a server or a client on it was given,
// so a loop of yours plays a minute of a bad link in a moment, and one seed always plays out the
// same way.
typedef struct HsNetwork {
  // Opaque.
  uint64_t id;
} HsNetwork;

// A client's settings.
typedef struct HsClientConfig {
  // `sizeof(HsClientConfig)`
  uint32_t size;
  // The same as the server's.
  struct HsRules rules;
  // The same as the server's.
  const struct HsMovement *movement;
  // The server's HOST:PORT. A name is looked up before `hs_client_create` returns.
  const char *address;
  // If it is not zero, the client is on this test network.
  struct HsNetwork network;
  // Null, or a link to simulate: "perfect", "average", "bad", "awful", "mobile" or "wifi".
  const char *link;
  // For that link's delays and losses.
  uint64_t seed;
  // Null, or the player's name. Its first 64 bytes are sent.
  const char *name;
  // Null, or the server's password.
  const char *password;
  // Null, or in place of a password, a token that the server's owner issued.
  const uint8_t *token;
  // Its size.
  size_t token_size;
  // The same as the server's.
  uint64_t version;
  // The same as the server's, unless the client takes any.
  uint64_t level;
  // With 1 it joins on any level, and begins with an `HS_EVENT_LOAD_LEVEL`.
  uint8_t takes_any_level;
  // With 1 it only watches.
  uint8_t is_spectator;
  // The bits of the input's `HS_BUTTONS` that fire. A move that holds one tells what was on
  // screen.
  uint8_t triggers;
} HsClientConfig;

// A client. Each frame is `hs_client_update`, its events, and then drawing.
typedef struct HsClient {
  // Opaque.
  uint64_t id;
} HsClient;

// Something that happened. Skip a `kind` that you do not know. Its pointers last until the next
// poll of the same handle, or its end.
typedef struct HsEvent {
  // `sizeof(HsEvent)`
  uint32_t size;
  // An `HS_EVENT_`, which says what the other members hold.
  uint32_t kind;
  // On a server, whom it is about. Otherwise `HS_NO_ID`.
  uint64_t client;
  // An entity, or `HS_NO_ID`.
  uint64_t entity;
  // A number.
  uint64_t number;
  // A move.
  uint32_t tick;
  // An `HS_STAGE_`, or 0.
  uint32_t stage;
  // The id of the values' type, or 0.
  uint32_t of_type;
  // Your struct, aligned, or null.
  const void *value;
  // Its size.
  size_t value_size;
  // Your struct, aligned, or null.
  const void *old_value;
  // Its size.
  size_t old_value_size;
  // It is never null.
  const char *text;
} HsEvent;

// A client as it is now.
typedef struct HsClientInfo {
  // `sizeof(HsClientInfo)`
  uint32_t size;
  // 1 once the connection is over.
  uint8_t has_ended;
  // 1 once it is playing, and its clocks have had three seconds to settle.
  uint8_t is_settled;
  // The server's id for it, or `HS_NO_ID`.
  uint64_t client;
  // Its own entity, or `HS_NO_ID`.
  uint64_t entity;
  // Moves made.
  uint64_t moves;
  // Times that its prediction was corrected.
  uint64_t corrections;
  // Those among them in which the two ends ran the same moves differently.
  uint64_t mispredictions;
  // The round trip.
  float rtt_ms;
  // The share of datagrams that is lost, from 0 to 1.
  float loss;
} HsClientInfo;

// One member of a struct of yours.
typedef struct HsField {
  // `sizeof(HsField)`
  uint32_t size;
  // Up to 64 bytes. Both ends must use the same.
  const char *name;
  // Its `offsetof`.
  size_t offset;
  // `HS_F32`, or another type of element.
  uint32_t element;
  // The length of an array. 0 counts as 1.
  uint32_t count;
  // `HS_BLEND_LINEAR`, or another way to draw it between samples.
  uint32_t blend;
  // For `HS_BLEND_WRAPPING`.
  double period;
  // In a quantised component, floats are rounded to a multiple of this. 0 counts as 0.001.
  double step;
  // Null, or the name of the field that holds this one's units a second.
  const char *moved_by;
} HsField;

// A struct of yours, or bytes.
typedef struct HsType {
  // `sizeof(HsType)`
  uint32_t size;
  // Up to 64 bytes. Both ends must use the same, and a Rust end the struct's name.
  const char *name;
  // Your struct's `sizeof`, or 0 if a value is any number of bytes, up to 64 KiB.
  size_t value_size;
  // The members that are kept and sent. Any other is zero in what the library lends, so a step
  // cannot remember it. If there are none, all `value_size` bytes are sent as they are.
  const struct HsField *fields;
  // At most 128.
  size_t field_count;
} HsType;

// The client for which a condition is asked.
typedef struct HsViewer {
  // The size of this struct in the library.
  uint32_t size;
  // Its id.
  uint64_t client;
  // The entity whose component it is asked about.
  uint64_t entity;
  // What `hs_server_set_team` gave it, or `HS_NO_ID`.
  uint64_t team;
  // 1 if it owns the entity.
  uint8_t is_owner;
  // 1 if it only watches.
  uint8_t is_spectator;
} HsViewer;

// Returns 1 if the viewer may have this value, 0 if not, or below zero to fail, which hides it.
typedef int32_t (*HsConditionFn)(void *user,
                                 const void *value,
                                 size_t value_size,
                                 const struct HsViewer *viewer);

// Who gets a component, and in what form.
typedef struct HsRule {
  // `sizeof(HsRule)`
  uint32_t size;
  // `HS_EVERYONE`, or another of the five.
  uint32_t audience;
  // Any of `HS_INTERPOLATED`, `HS_QUANTISED`, `HS_ON_CHANGE` and `HS_DELAY_DESPAWN`.
  uint32_t flags;
  // For `HS_WHEN`. A server asks it for each client in each snapshot.
  HsConditionFn condition;
  // For `condition`.
  void *user;
} HsRule;

// Which way an RPC goes.
typedef struct HsRpc {
  // `sizeof(HsRpc)`
  uint32_t size;
  // `HS_TO_SERVER`, or another of the four.
  uint32_t route;
  // How often each client may call the server. 0 counts as 30.
  uint32_t per_second;
  // With 1 it arrives at most once, in any order.
  uint8_t is_unreliable;
} HsRpc;

// A server's settings.
typedef struct HsServerConfig {
  // `sizeof(HsServerConfig)`
  uint32_t size;
  // What is replicated.
  struct HsRules rules;
  // How a player moves.
  const struct HsMovement *movement;
  // Where to listen for UDP, such as "0.0.0.0:7777". Port 0 picks a free one.
  const char *address;
  // If it is not zero, the server is on this test network, and `address` is not used.
  struct HsNetwork network;
  // Null lets anyone in.
  const char *password;
  // Your game's version. A client with another is refused.
  uint64_t version;
  // Your number for the level.
  uint64_t level;
  // Ticks a second. 0 counts as 60.
  uint32_t tick_rate;
  // Snapshots a second. 0 counts as one in every tick.
  uint32_t snapshot_rate;
  // Up to 4,096. 0 counts as 64.
  uint32_t max_clients;
  // How many may watch besides.
  uint32_t max_spectators;
  // How far back a shot may look: up to 2,000, or `HS_NO_REWIND`. 0 counts as 500.
  int32_t max_rewind_ms;
  // How long the place of a client that timed out is kept.
  uint32_t reconnect_window_ms;
  // What each client may be sent. With 0, only its path limits that.
  uint32_t bytes_per_second;
  // A client is sent the placed entities within this distance of its own. With 0, it is sent
  // all.
  float interest_distance;
} HsServerConfig;

// A server. Each tick is `hs_server_receive`, `hs_server_simulate`, your game, and
// `hs_server_send`.
typedef struct HsServer {
  // Opaque.
  uint64_t id;
} HsServer;

// A server as it is now.
typedef struct HsServerInfo {
  // `sizeof(HsServerInfo)`
  uint32_t size;
  // The present tick.
  uint32_t tick;
  // Where it listens. It lasts as long as the server.
  const char *address;
} HsServerInfo;

// One client, on the server.
typedef struct HsPlayer {
  // `sizeof(HsPlayer)`
  uint32_t size;
  // The tick of its last move: the time to give `hs_server_set_at` for what follows from its
  // state.
  uint32_t state_tick;
  // The entity that it owns, which goes when it does. A spectator has `HS_NO_ID`.
  uint64_t entity;
  // Its round trip.
  float rtt_ms;
  // The share of datagrams that is lost, from 0 to 1.
  float loss;
} HsPlayer;

// A target as a shooter drew it. It lasts until the callback returns.
typedef struct HsTarget {
  // The size of this struct in the library.
  uint32_t size;
  // The id of its component's type.
  uint32_t of_type;
  // Its entity, which may be gone by now.
  uint64_t entity;
  // Its component, as your struct.
  const void *value;
  // The size of that.
  size_t value_size;
} HsTarget;

// A solid in the world. Like `HsHitbox`, it has no `size`, because it will never change.
typedef struct HsShape {
  // `HS_SPHERE`, `HS_CAPSULE` or `HS_BOX`.
  uint32_t kind;
  // A point.
  float a[3];
  // A point, or half extents.
  float b[3];
  // Of a sphere or a capsule.
  float radius;
  // A unit quaternion: x, y, z and w. All zeros count as no rotation.
  float rotation[4];
} HsShape;

// Writes a cheap shape that holds the target's hitboxes in any pose at that place, and returns 0.
typedef int32_t (*HsBoundsFn)(void *user, const struct HsTarget *target, struct HsShape *bounds);

// A part of a target that can be hit.
typedef struct HsHitbox {
  // Your number for it, and its index among the scene's `label_names`.
  uint32_t label;
  // Where it is.
  struct HsShape shape;
} HsHitbox;

// Writes up to `HS_MAX_HITBOXES` of the target's hitboxes, in the world, and returns how many.
typedef int32_t (*HsPoseFn)(void *user, const struct HsTarget *target, struct HsHitbox *hitboxes);

// A ray, or a sphere that is swept along one.
typedef struct HsTrace {
  // The size of this struct in the library.
  uint32_t size;
  // Where it starts.
  float origin[3];
  // Of unit length.
  float direction[3];
  // How far it goes.
  float range;
  // You may ignore it.
  float radius;
} HsTrace;

// If the level stops the trace, writes how far along that is and returns 1. Otherwise it returns
// 0.
typedef int32_t (*HsLevelFn)(void *user, const struct HsTrace *trace, float *distance);

// What shots can hit. Clients must draw a target from the same component with the same pose. A
// callback that returns below zero has failed: that target cannot be hit, or the level stops the
// shot at once.
typedef struct HsScene {
  // `sizeof(HsScene)`
  uint32_t size;
  // The ids of the interpolated components that make an entity a target.
  const uint32_t *target_types;
  // From 1 to 64.
  size_t target_type_count;
  // It is asked for each target in each tick in which a shot is judged, and for the ticks
  // before.
  HsBoundsFn bounds;
  // It is asked only for a target that a shot passes near.
  HsPoseFn pose;
  // It may be null.
  HsLevelFn level;
  // For all three.
  void *user;
  // What verdicts and the shot log call each label. A label with no name goes by its number.
  const char *const *label_names;
  // At most 1,024.
  size_t label_count;
  // 0.01 if you count in centimetres. 0 counts as 1.
  float metres_per_unit;
} HsScene;

// One use of a weapon. It starts at the shooter's eye, and never hits the shooter.
typedef struct HsShot {
  // `sizeof(HsShot)`
  uint32_t size;
  // The move that fired it, which ran in this tick and held a trigger.
  uint32_t tick;
  // Whose move that was.
  uint64_t client;
  // Of any length. One that is zero or not finite gets the shot refused.
  float direction[3];
  // How far it goes.
  float range;
  // Above 0, it is a swept sphere.
  float radius;
  // Above 1, it is that many rays in a cone, up to 256.
  uint32_t pellets;
  // How far the outermost pellet goes to the side for each unit ahead. Pellets have no radius.
  float spread;
  // For `hs_server_launch`: units a second.
  float speed;
  // For `hs_server_launch`: units a second squared.
  float gravity[3];
  // If it is not null, the shot hits every target that this touches. It is relative to the eye.
  const struct HsShape *overlap;
  // Null, or the weapon's name in the shot log.
  const char *weapon;
} HsShot;

// What came of a shot.
typedef struct HsVerdict {
  // `sizeof(HsVerdict)`
  uint32_t size;
  // `HS_HIT`, `HS_BLOCKED`, `HS_MISSED` or `HS_REFUSED`.
  uint32_t outcome;
  // Who fired.
  uint64_t client;
  // For a landing, what `hs_server_launch` gave. Otherwise `HS_NO_ID`.
  uint64_t projectile;
  // An entity, which may be gone by now, or `HS_NO_ID`.
  uint64_t target;
  // Its hitbox.
  uint32_t label;
  // How many pellets hit, or how many targets an overlap did.
  uint32_t hit_count;
  // On the hitbox. For a projectile, where its flight ended.
  float point[3];
  // How far the shot had gone.
  float distance;
  // By how much it missed the hitbox.
  float gap;
  // 1 if the shooter's view was too old or not believed, so the shot met another picture. It is
  // 0 for a landing.
  uint8_t is_clamped;
  // The verdict in plain words. It lasts until the server's next verdict.
  const char *text;
} HsVerdict;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library. A program needs at least the `HS_VERSION` that it was compiled with.
uint32_t hs_version(void);

// Makes a client, which starts to connect at its first update.
HsStatus hs_client_create(const struct HsClientConfig *config, struct HsClient *client);

// Leaves, tells the server, and frees the client.
HsStatus hs_client_destroy(struct HsClient client);

// One frame at `now_us`, in microseconds on any steady clock: receives, replays if corrected,
// makes the moves that are due, and sends. `input` is the player's answer to the frame that is on
// screen, so a shot is judged against what you drew after the last call.
HsStatus hs_client_update(struct HsClient client, uint64_t now_us, const void *input, size_t size);

// The next event of this frame, or `HS_NONE`. The next update drops what is unread.
HsStatus hs_client_poll_event(struct HsClient client, struct HsEvent *event);

// Fills in `info`.
HsStatus hs_client_info(struct HsClient client, struct HsClientInfo *info);

// The player's state after the newest move, or `HS_NONE` before play has begun.
HsStatus hs_client_state(struct HsClient client, void *state, size_t size);

// The player's state to draw in this frame, which is blended between two moves, or `HS_NONE`.
HsStatus hs_client_drawn_state(struct HsClient client, void *state, size_t size);

// Writes three floats: where to put the camera in this frame, which is where the server starts the
// frame's shots. `HS_NONE` before play has begun.
HsStatus hs_client_eye(struct HsClient client, float *eye);

// Says that the level of an `HS_EVENT_LOAD_LEVEL` is loaded.
HsStatus hs_client_finish_loading(struct HsClient client, uint64_t level);

// Lists the entities that have a component of this type to draw, as far as `capacity` goes, and
// gives the `count` of all. With type 0 it lists every entity that the client holds.
HsStatus hs_client_entities(struct HsClient client,
                            uint32_t of_type,
                            uint64_t *entities,
                            size_t capacity,
                            size_t *count);

// A component as this frame draws it, or `HS_NONE`. An interpolated one is between two samples,
// exactly as the server rewinds it, and any other is the newest. The other arguments are as for
// `hs_server_get`.
HsStatus hs_client_get(struct HsClient client,
                       uint64_t entity,
                       uint32_t of_type,
                       void *value,
                       size_t capacity,
                       size_t *length);

// The client that owns an entity, or `HS_NONE`.
HsStatus hs_client_owner(struct HsClient client, uint64_t entity, uint64_t *owner);

// Makes an RPC to the server, on an entity that this client owns.
HsStatus hs_client_call(struct HsClient client,
                        uint64_t entity,
                        uint32_t of_type,
                        const void *value,
                        size_t size);

// Inside a step, also in a replay: says that something happened. The client gets an
// `HS_EVENT_STEP` to play, once, and the server gets one too. Give `is_for_input` as 1 if this
// move's input caused it, as with a shot, so that no correction can shift it to another move.
//
// A move may emit 16 events, of 700 bytes together, counting 11 more for each. Passing the second
// limit is an `HS_EVENT_MISTAKE`.
HsStatus hs_emit(uint32_t of_type, const void *value, size_t size, uint8_t is_for_input);

// Makes an empty table.
HsStatus hs_rules_create(struct HsRules *rules);

// Frees a table. Servers and clients have their own copies.
HsStatus hs_rules_destroy(struct HsRules rules);

// Describes what a step remembers, in up to 1,000 bytes, and one tick of input, in up to 128. Both
// need a `value_size`. A new player's state is all zeros, and so is the input that holds no keys.
HsStatus hs_rules_set_player(struct HsRules rules, const struct HsType *state, const struct HsType *input);

// Adds a replicated type, of which there may be 64, and gives its `id`, which is never 0.
HsStatus hs_rules_add_component(struct HsRules rules,
                                const struct HsType *of_type,
                                const struct HsRule *rule,
                                uint32_t *id);

// Adds an RPC, of which there may be 255, and gives its `id`.
HsStatus hs_rules_add_rpc(struct HsRules rules,
                          const struct HsType *of_type,
                          const struct HsRpc *rpc,
                          uint32_t *id);

// Adds a type of up to 128 bytes that a step may emit, and gives its `id`.
HsStatus hs_rules_add_step_event(struct HsRules rules, const struct HsType *of_type, uint32_t *id);

// Starts a server.
HsStatus hs_server_create(const struct HsServerConfig *config, struct HsServer *server);

// Tells every client, ends the shot log, and frees the server. `HS_ERROR_IO` means that it was
// freed, and that the log stops short.
HsStatus hs_server_destroy(struct HsServer server);

// Fills in `info`.
HsStatus hs_server_info(struct HsServer server, struct HsServerInfo *info);

// If a tick is due at `now_us`, in microseconds on any steady clock, begins it and reads the
// network. Otherwise it returns `HS_NONE`, so call it as often as you like.
HsStatus hs_server_receive(struct HsServer server, uint64_t now_us);

// Runs every client's due moves. What they emit can then be polled.
HsStatus hs_server_simulate(struct HsServer server);

// The next event of this tick, or `HS_NONE`. The next tick drops what is unread.
HsStatus hs_server_poll_event(struct HsServer server, struct HsEvent *event);

// Ends the tick, and sends each client its snapshot.
HsStatus hs_server_send(struct HsServer server);

// Lists the players, as far as `capacity` goes, and gives the `count` of all.
HsStatus hs_server_clients(struct HsServer server, uint64_t *clients, size_t capacity, size_t *count);

// Fills in `player`, or returns `HS_NONE` if the client is gone.
HsStatus hs_server_player(struct HsServer server, uint64_t client, struct HsPlayer *player);

// A player's state after its last move, or `HS_NONE` if the client is gone.
HsStatus hs_server_state(struct HsServer server, uint64_t client, void *state, size_t size);

// Changes a player's state in a way that it could not predict, such as a spawn or a push. It is
// corrected once. `HS_NONE` if the client is gone.
HsStatus hs_server_alter(struct HsServer server, uint64_t client, const void *state, size_t size);

// Puts a client on a team, for the conditions of rules.
HsStatus hs_server_set_team(struct HsServer server, uint64_t client, uint32_t team);

// Disconnects a client. Its event comes in the next tick.
HsStatus hs_server_kick(struct HsServer server, uint64_t client);

// Has every client load this level. Every projectile goes, and every entity but the players' own,
// which lose their components. Every state is zeros again, so spawn each player at its
// `HS_EVENT_LOADED`.
HsStatus hs_server_change_level(struct HsServer server, uint64_t level);

// Writes a shot log to a new file at `path` from now on, which `hindsight-lab` reads.
HsStatus hs_server_log_shots(struct HsServer server, const char *path);

// Makes an entity, with no components and no owner.
HsStatus hs_server_spawn(struct HsServer server, uint64_t *entity);

// Removes an entity, here and from every client.
HsStatus hs_server_despawn(struct HsServer server, uint64_t entity);

// Adds or writes a component. Writing the value that it already has sends nothing.
HsStatus hs_server_set(struct HsServer server,
                       uint64_t entity,
                       uint32_t of_type,
                       const void *value,
                       size_t size);

// Writes an interpolated component as of `tick`, in every tick. With a player's `state_tick`, a
// wait for a late move is no stutter to others.
HsStatus hs_server_set_at(struct HsServer server,
                          uint64_t entity,
                          uint32_t of_type,
                          const void *value,
                          size_t size,
                          uint32_t tick);

// A component as clients receive it, or `HS_NONE`. `capacity` is your struct's size, or the room
// for a type of any number of bytes. `length` may be null; it gets the value's size, even if that
// is too large.
HsStatus hs_server_get(struct HsServer server,
                       uint64_t entity,
                       uint32_t of_type,
                       void *value,
                       size_t capacity,
                       size_t *length);

// Takes a component away, if the entity has it.
HsStatus hs_server_remove(struct HsServer server, uint64_t entity, uint32_t of_type);

// Says that the entity jumps in this tick, so nothing is drawn or rewound between the two ends.
HsStatus hs_server_teleport(struct HsServer server, uint64_t entity);

// Gives an entity to a client, or with `HS_NO_ID` to nobody.
HsStatus hs_server_set_owner(struct HsServer server, uint64_t entity, uint64_t client);

// Says where an entity is, for interest and for its share of a budget. `y` is up.
HsStatus hs_server_place(struct HsServer server, uint64_t entity, float x, float y, float z);

// Makes an RPC on an entity, to whomever its route names.
HsStatus hs_server_call(struct HsServer server,
                        uint64_t entity,
                        uint32_t of_type,
                        const void *value,
                        size_t size);

// Says what shots can hit. Call it before the first shot.
HsStatus hs_server_set_scene(struct HsServer server, const struct HsScene *scene);

// Judges a shot against exactly what its client drew. What a hit does is up to you. `HS_NONE` if
// no such move has run in this tick with the client's view, as when it held none of the client's
// `triggers`.
HsStatus hs_server_judge(struct HsServer server, const struct HsShot *shot, struct HsVerdict *verdict);

// One of the last verdict's `hit_count` hits, or `HS_NONE`.
HsStatus hs_server_hit(struct HsServer server, uint32_t index, struct HsVerdict *verdict);

// Launches a projectile in the picture that its client drew, and gives its id. 4,096 can be in
// flight. `HS_NONE` if there is no such move, or the shot is refused, which the shot log then
// explains.
HsStatus hs_server_launch(struct HsServer server, const struct HsShot *shot, uint64_t *projectile);

// Flies projectiles on to the present until one lands, and gives its verdict. In every tick, once
// the targets' components are written, call it until it returns `HS_NONE`.
HsStatus hs_server_poll_landing(struct HsServer server, struct HsVerdict *verdict);

// Adds what the last verdict's shot did to a victim, for the shot log.
HsStatus hs_server_log_damage(struct HsServer server, uint64_t victim, uint32_t dealt, uint8_t killed);

// Why this thread's last failed call failed. It is never null, and lasts until the thread's next
// error.
const char *hs_last_error(void);

// Makes a test network.
HsStatus hs_network_create(struct HsNetwork *network);

// Ends the handle. The network lasts as long as a server or a client is on it.
HsStatus hs_network_destroy(struct HsNetwork network);

// Runs an array of up to a million inputs from `state`, at 60 ticks a second. Then it rewinds to
// every move and replays from there, which finds whatever a step remembers outside its state. It
// returns `HS_ERROR_DIVERGED`, whose message names the move and the field, or else writes the
// final `state`.
HsStatus hs_check_replay(struct HsRules rules,
                         const struct HsMovement *movement,
                         void *state,
                         size_t state_size,
                         const void *inputs,
                         size_t input_size,
                         size_t input_count);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* HINDSIGHT_H */
