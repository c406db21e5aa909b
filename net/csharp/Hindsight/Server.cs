using System;
using System.Numerics;
using System.Runtime.InteropServices;
using static Hindsight.HindsightException;
using static Hindsight.Native;

namespace Hindsight
{
    public sealed class ServerConfig
    {
        /// <summary>With none, anyone may join.</summary>
        public string? Password { get; set; }
        /// <summary>Your game's version. A client with another is refused.</summary>
        public ulong Version { get; set; }
        public ulong Level { get; set; }
        public uint TickRate { get; set; } = 60;
        /// <summary>Snapshots a second. With 0, every tick has one.</summary>
        public uint SnapshotRate { get; set; }
        public uint MaxClients { get; set; } = 64;
        public uint MaxSpectators { get; set; }
        /// <summary>How far back a shot may look: two seconds at most.</summary>
        public TimeSpan MaxRewind { get; set; } = TimeSpan.FromMilliseconds(500);
        /// <summary>How long the place of a client that timed out is kept.</summary>
        public TimeSpan ReconnectWindow { get; set; }
        /// <summary>What each client may be sent. With 0, only its path limits that.</summary>
        public uint BytesPerSecond { get; set; }
        /// <summary>
        /// A client is sent the placed entities within this distance of its own. With 0, it is sent all.
        /// </summary>
        public float InterestDistance { get; set; }
        /// <summary>With one, the server is on it, and its address is not used.</summary>
        public TestNetwork? Network { get; set; }
    }

    /// <summary>One client, on the server.</summary>
    public readonly struct Player<TState> where TState : unmanaged
    {
        private readonly HsPlayer player;

        internal Player(HsPlayer player, TState state)
        {
            this.player = player;
            State = state;
        }

        /// <summary>After its last move.</summary>
        public TState State { get; }
        /// <summary>The tick of that move: the time to give SetAt for what follows from the state.</summary>
        public uint StateTick => player.StateTick;
        /// <summary>The entity that it owns, which goes when it does.</summary>
        public EntityId Entity => new EntityId(player.Entity);
        public float RttMs => player.RttMs;
        public float Loss => player.Loss;
    }

    /// <summary>A server. Each tick is Receive, Simulate, your game, and Send.</summary>
    public sealed unsafe partial class Server<TState, TInput> : Endpoint where TState : unmanaged where TInput : unmanaged
    {
        private const int NoRewind = -1;
        private readonly ClientId[] clients;

        /// <summary>It listens for UDP on IP:PORT, such as "0.0.0.0:7777".</summary>
        public Server(string address, Rules<TState, TInput> rules, IMovement<TState, TInput> movement,
            ServerConfig? config = null)
            : this(address, rules, new MovementCallbacks<TState, TInput>(movement, rules.Types),
                config ?? new ServerConfig())
        { }

        private Server(string address, Rules<TState, TInput> rules, MovementCallbacks<TState, TInput> callbacks,
            ServerConfig config)
            : base(rules.Types, typeof(TState), callbacks)
        {
            using var scratch = new Scratch();
            HsMovement movement = callbacks.ToNative();
            int rewindMs = checked((int)config.MaxRewind.TotalMilliseconds);
            var native = new HsServerConfig
            {
                Size = (uint)sizeof(HsServerConfig),
                Rules = rules.Handle,
                Movement = &movement,
                Address = scratch.Text(address),
                Network = config.Network?.Handle ?? 0,
                Password = scratch.Text(config.Password),
                Version = config.Version,
                Level = config.Level,
                TickRate = config.TickRate,
                SnapshotRate = config.SnapshotRate,
                MaxClients = config.MaxClients,
                MaxSpectators = config.MaxSpectators,
                MaxRewindMs = rewindMs == 0 ? NoRewind : rewindMs,
                ReconnectWindowMs = checked((uint)config.ReconnectWindow.TotalMilliseconds),
                BytesPerSecond = config.BytesPerSecond,
                InterestDistance = config.InterestDistance,
            };
            ulong handle = 0;
            Adopt(hs_server_create(&native, &handle), handle);
            clients = new ClientId[Math.Max(config.MaxClients, 64)];
            Address = Marshal.PtrToStringUTF8(Info().Address);
        }

        /// <summary>Where it listens, with the port that was picked for 0.</summary>
        public string Address { get; }

        public uint Tick => Info().Tick;

        /// <summary>
        /// If a tick is due, on any steady clock, begins it and reads the network. Call it as often as you like.
        /// </summary>
        public bool Receive(TimeSpan now) => Check(hs_server_receive(Handle, Microseconds(now)));

        /// <summary>Runs every client's due moves. What they emit can then be polled.</summary>
        public void Simulate() => Check(hs_server_simulate(Handle));

        /// <summary>Ends the tick, and sends each client its snapshot.</summary>
        public void Send() => Check(hs_server_send(Handle));

        /// <summary>The players. The list lasts until it is asked for again.</summary>
        public ReadOnlySpan<ClientId> Clients()
        {
            nuint count;
            fixed (ClientId* first = clients) Check(hs_server_clients(Handle, first, (nuint)clients.Length, &count));
            return clients.AsSpan(0, (int)count);
        }

        /// <summary>False if the client is gone, or only watches.</summary>
        public bool TryGetPlayer(ClientId client, out Player<TState> player)
        {
            var native = new HsPlayer { Size = (uint)sizeof(HsPlayer) };
            TState state = default;
            bool isThere = Check(hs_server_player(Handle, client.Bits, &native)) &&
                Check(hs_server_state(Handle, client.Bits, &state, (nuint)sizeof(TState)));
            player = new Player<TState>(native, state);
            return isThere;
        }

        /// <summary>
        /// Changes a player's state in a way that it could not predict, such as a spawn. It is corrected once.
        /// </summary>
        public void Alter(ClientId client, TState state) =>
            Check(hs_server_alter(Handle, client.Bits, &state, (nuint)sizeof(TState)));

        public void SetTeam(ClientId client, uint team) => Check(hs_server_set_team(Handle, client.Bits, team));

        public void Kick(ClientId client) => Check(hs_server_kick(Handle, client.Bits));

        /// <summary>
        /// Has every client load this level. Every entity goes but the players' own, which lose their components.
        /// Every state is zeros again, so spawn each player at its Loaded event.
        /// </summary>
        public void ChangeLevel(ulong level) => Check(hs_server_change_level(Handle, level));

        public EntityId Spawn()
        {
            ulong entity;
            Check(hs_server_spawn(Handle, &entity));
            return new EntityId(entity);
        }

        public void Despawn(EntityId entity) => Check(hs_server_despawn(Handle, entity.Bits));

        /// <summary>Adds or writes a component. Writing the value that it already has sends nothing.</summary>
        public void Set<T>(EntityId entity, T value) where T : unmanaged =>
            Check(hs_server_set(Handle, entity.Bits, Types.Of<T>(Role.Component), &value, (nuint)sizeof(T)));

        public void Set(EntityId entity, BytesType type, ReadOnlySpan<byte> bytes)
        {
            fixed (byte* first = bytes) Check(hs_server_set(Handle, entity.Bits, type.Id, first, (nuint)bytes.Length));
        }

        /// <summary>
        /// Writes an interpolated component as of a tick, in every tick. Give it a player's StateTick.
        /// </summary>
        public void SetAt<T>(EntityId entity, T value, uint tick) where T : unmanaged =>
            Check(hs_server_set_at(Handle, entity.Bits, Types.Of<T>(Role.Component), &value, (nuint)sizeof(T), tick));

        public void Remove<T>(EntityId entity) where T : unmanaged =>
            Check(hs_server_remove(Handle, entity.Bits, Types.Of<T>(Role.Component)));

        public void Remove(EntityId entity, BytesType type) => Check(hs_server_remove(Handle, entity.Bits, type.Id));

        /// <summary>
        /// Says that the entity jumps in this tick, so nothing is drawn or rewound between the two ends.
        /// </summary>
        public void Teleport(EntityId entity) => Check(hs_server_teleport(Handle, entity.Bits));

        /// <summary>Gives an entity to a client, or with ClientId.None to nobody.</summary>
        public void SetOwner(EntityId entity, ClientId owner) =>
            Check(hs_server_set_owner(Handle, entity.Bits, owner.Bits));

        /// <summary>Says where an entity is, for interest and for its share of a budget.</summary>
        public void Place(EntityId entity, Vector3 at) => Check(hs_server_place(Handle, entity.Bits, at.X, at.Y, at.Z));

        private protected override int PollNative(HsEvent* next) => hs_server_poll_event(Handle, next);

        private protected override int GetNative(EntityId entity, uint type, void* value, nuint capacity, nuint* length) =>
            hs_server_get(Handle, entity.Bits, type, value, capacity, length);

        private protected override int CallNative(EntityId entity, uint type, void* value, nuint size) =>
            hs_server_call(Handle, entity.Bits, type, value, size);

        private protected override int DestroyNative() => hs_server_destroy(Handle);

        private HsServerInfo Info()
        {
            var info = new HsServerInfo { Size = (uint)sizeof(HsServerInfo) };
            Check(hs_server_info(Handle, &info));
            return info;
        }
    }
}
