using System;
using static Hindsight.HindsightException;

namespace Hindsight
{
    /// <summary>What a server and a client share. One thread at a time may use one.</summary>
    public abstract unsafe class Endpoint : IDisposable
    {
        private protected readonly TypeIds Types;
        /// <summary>Held from a call that lends a pointer until that has been copied, and while disposing.</summary>
        private protected readonly object Lending = new();
        private readonly NetEvent polled;
        private readonly Callbacks movement;

        private protected Endpoint(TypeIds types, Type stateType, Callbacks movement)
        {
            types.Retain();
            Types = types;
            polled = new NetEvent(types, stateType);
            this.movement = movement;
        }

        private protected ulong Handle { get; private set; }

        /// <summary>The next event of this tick or frame. The next one drops what is unread.</summary>
        public bool Poll(out NetEvent next)
        {
            next = polled;
            var native = new HsEvent { Size = (uint)sizeof(HsEvent) };
            lock (Lending)
            {
                if (!Check(PollNative(&native))) return false;
                polled.Take(native);
            }
            return true;
        }

        /// <summary>
        /// A component, if the entity has it. A client gets an interpolated one as this frame draws it.
        /// </summary>
        public bool TryGet<T>(EntityId entity, out T value) where T : unmanaged
        {
            T found = default;
            bool has = Check(GetNative(entity, Types.Of<T>(Role.Component), &found, (nuint)sizeof(T), null));
            value = found;
            return has;
        }

        /// <summary>It throws if the buffer is too short.</summary>
        public bool TryGet(EntityId entity, BytesType type, Span<byte> buffer, out int length)
        {
            nuint written = 0;
            bool has;
            fixed (byte* first = buffer) has = Check(GetNative(entity, type.Id, first, (nuint)buffer.Length, &written));
            length = (int)written;
            return has;
        }

        /// <summary>Makes an RPC on an entity.</summary>
        public void Call<T>(EntityId entity, T value) where T : unmanaged =>
            Check(CallNative(entity, Types.Of<T>(Role.Rpc), &value, (nuint)sizeof(T)));

        public void Call(EntityId entity, BytesType type, ReadOnlySpan<byte> bytes)
        {
            fixed (byte* first = bytes) Check(CallNative(entity, type.Id, first, (nuint)bytes.Length));
        }

        /// <summary>Tells the other end, and frees it. It throws if the shot log could not be finished.</summary>
        public void Dispose()
        {
            lock (Lending)
            {
                int status = DestroyNative();
                if (status == (int)ErrorKind.Handle) return;
                if (status != (int)ErrorKind.Busy) FreeCallbacks();
                Check(status);
            }
        }

        private protected static ulong Microseconds(TimeSpan now) => (ulong)(now.Ticks / 10);

        /// <summary>Ends the constructor.</summary>
        private protected void Adopt(int status, ulong handle)
        {
            if (status < 0) FreeCallbacks();
            Check(status);
            Handle = handle;
        }

        private protected virtual void FreeCallbacks()
        {
            movement.Dispose();
            Types.Release();
        }

        private protected abstract int PollNative(HsEvent* next);
        private protected abstract int GetNative(EntityId entity, uint type, void* value, nuint capacity, nuint* length);
        private protected abstract int CallNative(EntityId entity, uint type, void* value, nuint size);
        private protected abstract int DestroyNative();
    }

    /// <summary>
    /// A network in memory, for tests. Its clock is the latest time that a server or a client on it was given, so a
    /// loop plays a minute of a bad link in a moment.
    /// </summary>
    public sealed class TestNetwork : IDisposable
    {
        internal readonly ulong Handle;

        public unsafe TestNetwork()
        {
            ulong handle;
            Check(Native.hs_network_create(&handle));
            Handle = handle;
        }

        public void Dispose() => _ = Native.hs_network_destroy(Handle);
    }
}
