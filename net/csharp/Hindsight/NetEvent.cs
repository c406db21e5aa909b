using System;
using System.Runtime.InteropServices;

namespace Hindsight
{
    /// <summary>hindsight.h says what an event of each kind holds. Skip one that you do not know.</summary>
    public enum EventKind : uint
    {
        Connected = 1,
        Disconnected,
        Away,
        Reconnected,
        Call,
        Step,
        Mistake,
        CallRefused,
        ShotVoided,
        Loaded,
        LoadLevel,
        Spawned,
        Despawned,
        Changed,
        Corrected,
        CallMissed,
    }

    /// <summary>
    /// A step event comes once to be played, and again when the server has confirmed or cancelled it.
    /// </summary>
    public enum Stage : uint { None, Play, Confirmed, Cancelled }

    public enum DisconnectReason : uint { Other, Left, Closed, TimedOut, Full, Credential, Mismatch, Kicked }

    /// <summary>Something that happened. Each poll of a server or a client fills in the same object again.</summary>
    public sealed unsafe class NetEvent
    {
        private readonly Copied value = new(), oldValue = new(), text = new();
        private readonly TypeIds types;
        private readonly Type stateType;
        private HsEvent polled;

        internal NetEvent(TypeIds types, Type stateType)
        {
            this.types = types;
            this.stateType = stateType;
        }

        public EventKind Kind => (EventKind)polled.Kind;
        /// <summary>On a server: whom it is about.</summary>
        public ClientId Client => new ClientId(polled.Client);
        public EntityId Entity => new EntityId(polled.Entity);
        public uint Tick => polled.Tick;
        public Stage Stage => (Stage)polled.Stage;
        /// <summary>A level, a token's user, a step event's number, or 1 for a misprediction.</summary>
        public ulong Number => polled.Number;
        public DisconnectReason Reason =>
            Kind == EventKind.Disconnected ? (DisconnectReason)polled.Number : DisconnectReason.Other;
        /// <summary>A name, a reason or a cause. Reading it allocates.</summary>
        public string Text => text.ToString();

        /// <summary>
        /// The value of a call, a step event or a change, or the state after a correction, if it is a T.
        /// </summary>
        public bool TryGet<T>(out T result) where T : unmanaged => Read(value, out result);

        /// <summary>The value before a change, or the state before a correction.</summary>
        public bool TryGetOld<T>(out T result) where T : unmanaged => Read(oldValue, out result);

        /// <summary>The bytes last until the next poll.</summary>
        public bool TryGet(BytesType type, out ReadOnlySpan<byte> bytes)
        {
            bytes = value.Bytes;
            return value.IsPresent && polled.OfType == type.Id;
        }

        internal void Take(in HsEvent from)
        {
            polled = from;
            value.Take(from.Value, (int)from.ValueSize);
            oldValue.Take(from.OldValue, (int)from.OldValueSize);
            text.TakeText(from.Text);
        }

        private bool Read<T>(Copied from, out T result) where T : unmanaged
        {
            Role role = Kind == EventKind.Call ? Role.Rpc : Kind == EventKind.Step ? Role.StepEvent : Role.Component;
            bool isIt = from.IsPresent && (Kind == EventKind.Corrected ? typeof(T) == stateType : types.Is<T>(role,
                polled.OfType));
            result = isIt ? MemoryMarshal.Read<T>(from.Bytes) : default;
            return isIt;
        }
    }
}
