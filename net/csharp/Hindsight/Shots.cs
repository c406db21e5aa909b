using System;
using System.Numerics;
using System.Text;
using static Hindsight.HindsightException;
using static Hindsight.Native;

namespace Hindsight
{
    /// <summary>One use of a weapon. It starts at the shooter's eye, and never hits the shooter.</summary>
    public struct Shot
    {
        public Shot(Vector3 direction, float range) : this()
        {
            Direction = direction;
            Range = range;
        }

        public Vector3 Direction { get; set; }
        public float Range { get; set; }
        /// <summary>Above 0, it is a swept sphere.</summary>
        public float Radius { get; set; }
        /// <summary>Above 1, it is that many rays with no radius, up to Spread to the side for each unit ahead.</summary>
        public uint Pellets { get; set; }
        public float Spread { get; set; }
        /// <summary>For a projectile, in units a second.</summary>
        public float Speed { get; set; }
        /// <summary>For a projectile.</summary>
        public Vector3 Gravity { get; set; }
        /// <summary>With one, the shot hits every target that it touches. It is relative to the eye.</summary>
        public Shape? Overlap { get; set; }
        /// <summary>Its name in the shot log, of which 64 characters are kept.</summary>
        public string? Weapon { get; set; }
    }

    public enum Outcome : uint { Hit = 1, Blocked, Missed, Refused }

    /// <summary>What came of a shot. For a miss, the target is what it came nearest to, if anything.</summary>
    public readonly struct Verdict
    {
        private readonly HsVerdict verdict;

        internal Verdict(HsVerdict verdict) => this.verdict = verdict;

        public Outcome Outcome => (Outcome)verdict.Outcome;
        public ClientId Shooter => new ClientId(verdict.Client);
        /// <summary>For a landing: what Launch gave.</summary>
        public ulong Projectile => verdict.Projectile;
        public EntityId Target => new EntityId(verdict.Target);
        public uint Label => verdict.Label;
        /// <summary>How many pellets hit, or how many targets an overlap did.</summary>
        public uint HitCount => verdict.HitCount;
        public Vector3 Point => verdict.Point;
        public float Distance => verdict.Distance;
        /// <summary>By how much it missed the hitbox.</summary>
        public float Gap => verdict.Gap;
        /// <summary>The shooter's view was too old or not believed, so the shot met another picture.</summary>
        public bool IsClamped => verdict.IsClamped != 0;
    }

    public sealed unsafe partial class Server<TState, TInput>
    {
        private const int MaxWeaponChars = 64;
        private readonly Copied verdictText = new();
        private Callbacks? scene;

        /// <summary>The last verdict in plain words. Reading it allocates.</summary>
        public string VerdictText => verdictText.ToString();

        /// <summary>Says what shots can hit, and what each label is called.</summary>
        public void SetScene<T>(IScene<T> targets, params string[] labelNames) where T : unmanaged
        {
            using var scratch = new Scratch();
            uint type = Types.Of<T>(Role.Component);
            var native = new HsScene
            {
                Size = (uint)sizeof(HsScene),
                TargetTypes = &type,
                TargetTypeCount = (UIntPtr)1,
                Bounds = Callbacks.BoundsFunction,
                Pose = Callbacks.PoseFunction,
                Level = Callbacks.LevelFunction,
                LabelNames = scratch.Array<IntPtr>(labelNames.Length),
                LabelCount = (UIntPtr)labelNames.Length,
                MetresPerUnit = targets.MetresPerUnit,
            };
            for (int at = 0; at < labelNames.Length; at++) native.LabelNames[at] = scratch.Text(labelNames[at]);
            Callbacks? unused = new SceneCallbacks<T>(targets);
            native.User = unused.User;
            int status = hs_server_set_scene(Handle, &native);
            if (status == 0) (scene, unused) = (unused, scene);
            unused?.Dispose();
            Check(status);
        }

        /// <summary>
        /// Judges the shot of a client's move against exactly what that client drew. False if no such move has run in
        /// this tick with the client's view, as when it held none of the client's triggers.
        /// </summary>
        public bool TryJudge(ClientId shooter, uint tick, in Shot shot, out Verdict verdict)
        {
            byte* weapon = stackalloc byte[3 * MaxWeaponChars + 1];
            Shape overlap = shot.Overlap ?? default;
            HsShot native = ToNative(shooter, tick, shot, weapon);
            native.Overlap = shot.Overlap.HasValue ? &overlap : null;
            var judged = new HsVerdict { Size = (uint)sizeof(HsVerdict) };
            lock (Lending) return Take(hs_server_judge(Handle, &native, &judged), &judged, out verdict);
        }

        /// <summary>One of the last verdict's HitCount hits.</summary>
        public bool TryGetHit(uint index, out Verdict hit)
        {
            var judged = new HsVerdict { Size = (uint)sizeof(HsVerdict) };
            lock (Lending) return Take(hs_server_hit(Handle, index, &judged), &judged, out hit);
        }

        /// <summary>As TryJudge, for a projectile, whose verdict comes from PollLanding.</summary>
        public bool TryLaunch(ClientId shooter, uint tick, in Shot shot, out ulong projectile)
        {
            byte* weapon = stackalloc byte[3 * MaxWeaponChars + 1];
            HsShot native = ToNative(shooter, tick, shot, weapon);
            ulong id = 0;
            bool isLaunched = Check(hs_server_launch(Handle, &native, &id));
            projectile = id;
            return isLaunched;
        }

        /// <summary>
        /// Flies projectiles until one lands. In every tick, once targets are written, call it until it is false.
        /// </summary>
        public bool PollLanding(out Verdict verdict)
        {
            var judged = new HsVerdict { Size = (uint)sizeof(HsVerdict) };
            lock (Lending) return Take(hs_server_poll_landing(Handle, &judged), &judged, out verdict);
        }

        /// <summary>Writes a shot log to a new file from now on, which hindsight-lab reads.</summary>
        public void LogShots(string path)
        {
            using var scratch = new Scratch();
            Check(hs_server_log_shots(Handle, scratch.Text(path)));
        }

        /// <summary>Adds what the last verdict's shot did to a victim, for the shot log.</summary>
        public void LogDamage(EntityId victim, uint dealt, bool killed) =>
            Check(hs_server_log_damage(Handle, victim.Bits, dealt, Convert.ToByte(killed)));

        private protected override void FreeCallbacks()
        {
            scene?.Dispose();
            base.FreeCallbacks();
        }

        private static HsShot ToNative(ClientId shooter, uint tick, in Shot shot, byte* weapon)
        {
            ReadOnlySpan<char> name = shot.Weapon;
            weapon[Encoding.UTF8.GetBytes(name[..Math.Min(name.Length, MaxWeaponChars)], new Span<byte>(weapon,
                3 * MaxWeaponChars))] = 0;
            return new HsShot
            {
                Size = (uint)sizeof(HsShot),
                Tick = tick,
                Client = shooter.Bits,
                Direction = shot.Direction,
                Range = shot.Range,
                Radius = shot.Radius,
                Pellets = shot.Pellets,
                Spread = shot.Spread,
                Speed = shot.Speed,
                Gravity = shot.Gravity,
                Weapon = shot.Weapon == null ? null : weapon,
            };
        }

        private bool Take(int status, HsVerdict* judged, out Verdict verdict)
        {
            // First, because a call whose callback threw has still given its verdict.
            verdict = new Verdict(*judged);
            if (judged->Text != null) verdictText.TakeText(judged->Text);
            return Check(status);
        }
    }
}
