using System;
using System.Numerics;

namespace Hindsight
{
    // The structs of hindsight.h. The library checks the size of each, so one that has drifted is an error.
#pragma warning disable CS0649 // The library fills some of them in.

    internal unsafe struct HsField
    {
        public uint Size;
        public IntPtr Name;
        public UIntPtr Offset;
        public uint Element, Count, Blend;
        public double Period, Step;
        public IntPtr MovedBy;
    }

    internal unsafe struct HsType
    {
        public uint Size;
        public IntPtr Name;
        public UIntPtr ValueSize;
        public HsField* Fields;
        public UIntPtr FieldCount;
    }

    internal unsafe struct HsViewer
    {
        public uint Size;
        public ulong Client, Entity, Team;
        public byte IsOwner, IsSpectator;
    }

    internal unsafe struct HsRule
    {
        public uint Size, Audience, Flags;
        public IntPtr Condition, User;
    }

    internal unsafe struct HsRpc
    {
        public uint Size, Route, PerSecond;
        public byte IsUnreliable;
    }

    internal unsafe struct HsStep
    {
        public uint Size, Tick;
        public float DtSeconds;
        public ulong Client;
    }

    internal unsafe struct HsMovement
    {
        public uint Size;
        public IntPtr Step, Eye, User;
        public double Tolerance;
    }

    internal unsafe struct HsEvent
    {
        public uint Size, Kind;
        public ulong Client, Entity, Number;
        public uint Tick, Stage, OfType;
        public byte* Value;
        public UIntPtr ValueSize;
        public byte* OldValue;
        public UIntPtr OldValueSize;
        public byte* Text;
    }

    internal unsafe struct HsServerConfig
    {
        public uint Size;
        public ulong Rules;
        public HsMovement* Movement;
        public IntPtr Address;
        public ulong Network;
        public IntPtr Password;
        public ulong Version, Level;
        public uint TickRate, SnapshotRate, MaxClients, MaxSpectators;
        public int MaxRewindMs;
        public uint ReconnectWindowMs, BytesPerSecond;
        public float InterestDistance;
    }

    internal unsafe struct HsServerInfo
    {
        public uint Size, Tick;
        public IntPtr Address;
    }

    internal unsafe struct HsPlayer
    {
        public uint Size, StateTick;
        public ulong Entity;
        public float RttMs, Loss;
    }

    internal unsafe struct HsClientConfig
    {
        public uint Size;
        public ulong Rules;
        public HsMovement* Movement;
        public IntPtr Address;
        public ulong Network;
        public IntPtr Link;
        public ulong Seed;
        public IntPtr Name, Password;
        public byte* Token;
        public UIntPtr TokenSize;
        public ulong Version, Level;
        public byte TakesAnyLevel, IsSpectator, Triggers;
    }

    internal unsafe struct HsClientInfo
    {
        public uint Size;
        public byte HasEnded, IsSettled;
        public ulong Client, Entity, Moves, Corrections, Mispredictions;
        public float RttMs, Loss;
    }

    internal unsafe struct HsTarget
    {
        public uint Size, OfType;
        public ulong Entity;
        public void* Value;
        public UIntPtr ValueSize;
    }

    internal unsafe struct HsTrace
    {
        public uint Size;
        public Vector3 Origin, Direction;
        public float Range, Radius;
    }

    internal unsafe struct HsScene
    {
        public uint Size;
        public uint* TargetTypes;
        public UIntPtr TargetTypeCount;
        public IntPtr Bounds, Pose, Level, User;
        public IntPtr* LabelNames;
        public UIntPtr LabelCount;
        public float MetresPerUnit;
    }

    internal unsafe struct HsShot
    {
        public uint Size, Tick;
        public ulong Client;
        public Vector3 Direction;
        public float Range, Radius;
        public uint Pellets;
        public float Spread, Speed;
        public Vector3 Gravity;
        public Shape* Overlap;
        public byte* Weapon;
    }

    internal unsafe struct HsVerdict
    {
        public uint Size, Outcome;
        public ulong Client, Projectile, Target;
        public uint Label, HitCount;
        public Vector3 Point;
        public float Distance, Gap;
        public byte IsClamped;
        public byte* Text;
    }
}
