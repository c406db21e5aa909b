using System;
using System.Collections.Generic;
using System.Threading;
using static Hindsight.HindsightException;
using static Hindsight.Native;

namespace Hindsight
{
    /// <summary>Who gets a component. For the fifth rule, give a condition.</summary>
    public enum Audience : uint { Everyone, OwnerOnly, SkipOwner, InitialOnly }

    [Flags]
    public enum ComponentOptions : uint
    {
        None = 0,
        /// <summary>Clients draw it between samples, and the server can rewind it.</summary>
        Interpolated = 1,
        /// <summary>It is sent as deltas of whole numbers.</summary>
        Quantised = 2,
        /// <summary>Each change that reaches a client is a Changed event.</summary>
        OnChange = 4,
        /// <summary>
        /// It is interpolated, and still drawn after a despawn until the client's view has got there.
        /// </summary>
        DelayDespawn = 8,
    }

    /// <summary>Which way an RPC goes. Only an entity's owner can call the server.</summary>
    public enum Route : uint { ToServer, ToOwner, Multicast, MulticastSkipOwner }

    /// <summary>Whether a client may have this value. It is asked for each client in each snapshot.</summary>
    public delegate bool Condition<T>(in T value, in Viewer viewer) where T : unmanaged;

    /// <summary>The client for which a condition is asked.</summary>
    public readonly struct Viewer
    {
        private readonly HsViewer viewer;

        internal Viewer(HsViewer viewer) => this.viewer = viewer;

        public ClientId Client => new ClientId(viewer.Client);
        /// <summary>The entity whose component it is asked about.</summary>
        public EntityId Entity => new EntityId(viewer.Entity);
        public bool IsOwner => viewer.IsOwner != 0;
        public bool IsSpectator => viewer.IsSpectator != 0;

        public bool IsOnTeam(uint team) => viewer.Team == team;
    }

    /// <summary>A component or an RPC whose value is any bytes, up to 64 KiB, such as text.</summary>
    public readonly struct BytesType
    {
        internal readonly uint Id;

        internal BytesType(uint id) => Id = id;
    }

    internal enum Role { Component, Rpc, StepEvent }

    /// <summary>The library's id for each struct, and the conditions that it may call.</summary>
    internal sealed class TypeIds
    {
        public readonly Dictionary<Type, uint>[] ByRole = { new(), new(), new() };
        public readonly List<Callbacks> Conditions = new();
        private int users = 1;

        public uint Of<T>(Role role) =>
            ByRole[(int)role].TryGetValue(typeof(T), out uint id) ? id : throw
                new ArgumentException($"The rules have no {role} {typeof(T).Name}");

        public bool Is<T>(Role role, uint id) => ByRole[(int)role].TryGetValue(typeof(T), out uint its) && its == id;

        public void Retain() => Interlocked.Increment(ref users);

        public void Release()
        {
            if (Interlocked.Decrement(ref users) == 0) Conditions.ForEach(it => it.Dispose());
        }
    }

    /// <summary>
    /// What is replicated, for players with this state and input. A server and its clients must add the same, in
    /// the same order. A struct is known by its name and its fields', which may be numbers, bools, enums, EntityIds,
    /// fixed arrays and other such structs. A new player's state is all zeros, and so is the input with no keys.
    /// </summary>
    public sealed unsafe class Rules<TState, TInput> : IDisposable where TState : unmanaged where TInput : unmanaged
    {
        private const uint When = 4;
        internal readonly ulong Handle;
        internal readonly TypeIds Types = new();

        public Rules()
        {
            if (hs_version() < HeaderVersion)
            {
                throw new NotSupportedException("The hindsight_c library is older than this wrapper");
            }
            using var scratch = new Scratch();
            HsType state = Describing.Struct<TState>(scratch), input = Describing.Struct<TInput>(scratch);
            ulong handle;
            Check(hs_rules_create(&handle));
            Handle = handle;
            int status = hs_rules_set_player(handle, &state, &input);
            if (status < 0) Dispose();
            Check(status);
        }

        public void AddComponent<T>(Audience audience,
            ComponentOptions options = ComponentOptions.None) where T : unmanaged =>
            AddComponent<T>(new HsRule { Audience = (uint)audience, Flags = (uint)options });

        /// <summary>A client for which the condition stops holding loses the component.</summary>
        public void AddComponent<T>(Condition<T> condition,
            ComponentOptions options = ComponentOptions.None) where T : unmanaged
        {
            var callbacks = new ConditionCallbacks<T>(condition);
            Types.Conditions.Add(callbacks);
            AddComponent<T>(new HsRule
            {
                Audience = When,
                Flags = (uint)options,
                Condition = Callbacks.ConditionFunction,
                User = callbacks.User
            });
        }

        public BytesType AddBytesComponent(string name, Audience audience, ComponentOptions options = ComponentOptions.None)
        {
            using var scratch = new Scratch();
            return new BytesType(Add(Describing.Bytes(name, scratch), new HsRule
            {
                Audience = (uint)audience,
                Flags = (uint)options
            }));
        }

        /// <summary>perSecond is how often each client may call the server.</summary>
        public void AddRpc<T>(Route route, bool isReliable = true, uint perSecond = 30) where T : unmanaged
        {
            using var scratch = new Scratch();
            Types.ByRole[(int)Role.Rpc].Add(typeof(T), Add(Describing.Struct<T>(scratch), route, isReliable, perSecond));
        }

        public BytesType AddBytesRpc(string name, Route route, bool isReliable = true, uint perSecond = 30)
        {
            using var scratch = new Scratch();
            return new BytesType(Add(Describing.Bytes(name, scratch), route, isReliable, perSecond));
        }

        /// <summary>Adds a struct of up to 128 bytes that a step may emit.</summary>
        public void AddStepEvent<T>() where T : unmanaged
        {
            using var scratch = new Scratch();
            HsType type = Describing.Struct<T>(scratch);
            uint id;
            Check(hs_rules_add_step_event(Handle, &type, &id));
            Types.ByRole[(int)Role.StepEvent].Add(typeof(T), id);
        }

        /// <summary>
        /// Runs the inputs from a state, then replays from every move, which finds whatever a step remembers outside
        /// its state. Returns the final state, or throws a Diverged error that names the move and the field.
        /// </summary>
        public TState CheckReplay(IMovement<TState, TInput> movement, TState start, ReadOnlySpan<TInput> inputs)
        {
            using var callbacks = new MovementCallbacks<TState, TInput>(movement, Types);
            HsMovement native = callbacks.ToNative();
            fixed (TInput* first = inputs)
            {
                Check(hs_check_replay(Handle, &native, &start, (nuint)sizeof(TState), first, (nuint)sizeof(TInput),
                    (nuint)inputs.Length));
            }
            return start;
        }

        /// <summary>Servers and clients that were made from these rules go on working.</summary>
        public void Dispose()
        {
            if (hs_rules_destroy(Handle) == 0) Types.Release();
        }

        private void AddComponent<T>(HsRule rule) where T : unmanaged
        {
            using var scratch = new Scratch();
            Types.ByRole[(int)Role.Component].Add(typeof(T), Add(Describing.Struct<T>(scratch), rule));
        }

        private uint Add(HsType type, HsRule rule)
        {
            rule.Size = (uint)sizeof(HsRule);
            uint id;
            Check(hs_rules_add_component(Handle, &type, &rule, &id));
            return id;
        }

        private uint Add(HsType type, Route route, bool isReliable, uint perSecond)
        {
            var rpc = new HsRpc
            {
                Size = (uint)sizeof(HsRpc),
                Route = (uint)route,
                PerSecond = perSecond,
                IsUnreliable = isReliable ? (byte)0 : (byte)1
            };
            uint id;
            Check(hs_rules_add_rpc(Handle, &type, &rpc, &id));
            return id;
        }
    }

    internal sealed unsafe class ConditionCallbacks<T> : Callbacks where T : unmanaged
    {
        private readonly Condition<T> condition;

        public ConditionCallbacks(Condition<T> condition) => this.condition = condition;

        protected override int Run(Kind kind, void* value, void* size, void* viewer) =>
            condition(in *(T*)value, new Viewer(*(HsViewer*)viewer)) ? 1 : 0;
    }
}
