using System;

namespace Hindsight
{
    /// <summary>
    /// A replicated entity, the same on every end. It may be a field of any struct. The default is an id too.
    /// </summary>
    public readonly struct EntityId : IEquatable<EntityId>
    {
        public static readonly EntityId None = new EntityId(ulong.MaxValue);
        public readonly ulong Bits;

        public EntityId(ulong bits) => Bits = bits;

        public static bool operator ==(EntityId a, EntityId b) => a.Bits == b.Bits;
        public static bool operator !=(EntityId a, EntityId b) => a.Bits != b.Bits;
        public bool Equals(EntityId other) => this == other;
        public override bool Equals(object? other) => other is EntityId id && this == id;
        public override int GetHashCode() => Bits.GetHashCode();
        public override string ToString() => this == None ? "none" : $"{Bits & 0xffff}v{Bits >> 16}";
    }

    /// <summary>One client of a server. The default is an id too.</summary>
    public readonly struct ClientId : IEquatable<ClientId>
    {
        public static readonly ClientId None = new ClientId(ulong.MaxValue);
        public readonly ulong Bits;

        public ClientId(ulong bits) => Bits = bits;

        public static bool operator ==(ClientId a, ClientId b) => a.Bits == b.Bits;
        public static bool operator !=(ClientId a, ClientId b) => a.Bits != b.Bits;
        public bool Equals(ClientId other) => this == other;
        public override bool Equals(object? other) => other is ClientId id && this == id;
        public override int GetHashCode() => Bits.GetHashCode();
        public override string ToString() => this == None ? "none" : $"{Bits & 0xffff}v{Bits >> 16}";
    }
}
