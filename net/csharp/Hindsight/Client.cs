using System;
using System.Numerics;
using static Hindsight.HindsightException;
using static Hindsight.Native;

namespace Hindsight
{
    public sealed class ClientConfig
    {
        /// <summary>
        /// The bits of the input's buttons that fire. A move that holds one tells what was on screen.
        /// </summary>
        public byte Triggers { get; set; }
        public string? Name { get; set; }
        public string? Password { get; set; }
        /// <summary>In place of a password: a token that the server's owner issued.</summary>
        public byte[]? Token { get; set; }
        /// <summary>The same as the server's.</summary>
        public ulong Version { get; set; }
        /// <summary>The same as the server's, unless the client takes any.</summary>
        public ulong Level { get; set; }
        /// <summary>It joins on any level, and begins with a LoadLevel event.</summary>
        public bool TakesAnyLevel { get; set; }
        public bool IsSpectator { get; set; }
        /// <summary>A link to simulate, such as "average", "bad" or "mobile".</summary>
        public string? Link { get; set; }
        /// <summary>For that link's delays and losses.</summary>
        public ulong Seed { get; set; }
        public TestNetwork? Network { get; set; }
    }

    /// <summary>A client as it was when it was asked.</summary>
    public readonly struct ClientInfo
    {
        private readonly HsClientInfo info;

        internal ClientInfo(HsClientInfo info) => this.info = info;

        public bool HasEnded => info.HasEnded != 0;
        /// <summary>It is playing, and its clocks have had three seconds to settle.</summary>
        public bool IsSettled => info.IsSettled != 0;
        public ClientId Client => new ClientId(info.Client);
        public EntityId Entity => new EntityId(info.Entity);
        public ulong Moves => info.Moves;
        public ulong Corrections => info.Corrections;
        /// <summary>The corrections in which the two ends ran the same moves differently.</summary>
        public ulong Mispredictions => info.Mispredictions;
        public float RttMs => info.RttMs;
        public float Loss => info.Loss;
    }

    /// <summary>A client. Each frame is Update, its events, and then drawing.</summary>
    public sealed unsafe class Client<TState, TInput> : Endpoint where TState : unmanaged where TInput : unmanaged
    {
        private EntityId[] entities = new EntityId[64];

        /// <summary>It starts to connect to HOST:PORT at its first update.</summary>
        public Client(string address, Rules<TState, TInput> rules, IMovement<TState, TInput> movement,
            ClientConfig? config = null)
            : this(address, rules, new MovementCallbacks<TState, TInput>(movement, rules.Types),
                config ?? new ClientConfig())
        { }

        private Client(string address, Rules<TState, TInput> rules, MovementCallbacks<TState, TInput> callbacks,
            ClientConfig config)
            : base(rules.Types, typeof(TState), callbacks)
        {
            using var scratch = new Scratch();
            HsMovement movement = callbacks.ToNative();
            byte[] token = config.Token ?? Array.Empty<byte>();
            fixed (byte* firstOfToken = token)
            {
                var native = new HsClientConfig
                {
                    Size = (uint)sizeof(HsClientConfig),
                    Rules = rules.Handle,
                    Movement = &movement,
                    Address = scratch.Text(address),
                    Network = config.Network?.Handle ?? 0,
                    Link = scratch.Text(config.Link),
                    Seed = config.Seed,
                    Name = scratch.Text(config.Name),
                    Password = scratch.Text(config.Password),
                    Token = firstOfToken,
                    TokenSize = (UIntPtr)token.Length,
                    Version = config.Version,
                    Level = config.Level,
                    TakesAnyLevel = Convert.ToByte(config.TakesAnyLevel),
                    IsSpectator = Convert.ToByte(config.IsSpectator),
                    Triggers = config.Triggers,
                };
                ulong handle = 0;
                Adopt(hs_client_create(&native, &handle), handle);
            }
        }

        public ClientInfo Info
        {
            get
            {
                var info = new HsClientInfo { Size = (uint)sizeof(HsClientInfo) };
                Check(hs_client_info(Handle, &info));
                return new ClientInfo(info);
            }
        }

        /// <summary>The player's state after the newest move; null before play has begun.</summary>
        public TState? State
        {
            get
            {
                TState state = default;
                return Check(hs_client_state(Handle, &state, (nuint)sizeof(TState))) ? state : (TState?)null;
            }
        }

        /// <summary>The state to draw in this frame, which is blended between two moves.</summary>
        public TState? DrawnState
        {
            get
            {
                TState state = default;
                return Check(hs_client_drawn_state(Handle, &state, (nuint)sizeof(TState))) ? state : (TState?)null;
            }
        }

        /// <summary>
        /// Where to put the camera in this frame, which is where the server starts the frame's shots.
        /// </summary>
        public Vector3? Eye
        {
            get
            {
                Vector3 eye;
                return Check(hs_client_eye(Handle, &eye)) ? eye : (Vector3?)null;
            }
        }

        /// <summary>
        /// One frame, on any steady clock: receives, replays if corrected, makes the moves that are due, and sends.
        /// The input is the player's answer to the frame that is on screen.
        /// </summary>
        public void Update(TimeSpan now, TInput input) =>
            Check(hs_client_update(Handle, Microseconds(now), &input, (nuint)sizeof(TInput)));

        /// <summary>Every entity that it holds. The list lasts until the next one is asked for.</summary>
        public ReadOnlySpan<EntityId> Entities() => List(0);

        /// <summary>The entities that have a T to draw. The list lasts until the next one is asked for.</summary>
        public ReadOnlySpan<EntityId> Entities<T>() where T : unmanaged => List(Types.Of<T>(Role.Component));

        public ClientId OwnerOf(EntityId entity)
        {
            ulong owner;
            return Check(hs_client_owner(Handle, entity.Bits, &owner)) ? new ClientId(owner) : ClientId.None;
        }

        /// <summary>Says that the level of a LoadLevel event is loaded.</summary>
        public void FinishLoading(ulong level) => Check(hs_client_finish_loading(Handle, level));

        private protected override int PollNative(HsEvent* next) => hs_client_poll_event(Handle, next);

        private protected override int GetNative(EntityId entity, uint type, void* value, nuint capacity, nuint* length) =>
            hs_client_get(Handle, entity.Bits, type, value, capacity, length);

        private protected override int CallNative(EntityId entity, uint type, void* value, nuint size) =>
            hs_client_call(Handle, entity.Bits, type, value, size);

        private protected override int DestroyNative() => hs_client_destroy(Handle);

        private ReadOnlySpan<EntityId> List(uint type)
        {
            EntityId[] list = entities;
            nuint count;
            fixed (EntityId* first = list) Check(hs_client_entities(Handle, type, first, (nuint)list.Length, &count));
            if ((int)count <= list.Length) return list.AsSpan(0, (int)count);
            entities = new EntityId[2 * count];
            return List(type);
        }
    }
}
