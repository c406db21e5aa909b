using System;
using System.Numerics;

namespace Hindsight
{
    /// <summary>A solid in the world.</summary>
    public readonly struct Shape
    {
        // As HsShape.
        private readonly uint kind;
        private readonly Vector3 a, b;
        private readonly float radius;
        private readonly Quaternion rotation;

        private Shape(uint kind, Vector3 a, Vector3 b, float radius, Quaternion rotation)
        {
            this.kind = kind;
            this.a = a;
            this.b = b;
            this.radius = radius;
            this.rotation = rotation;
        }

        public static Shape Sphere(Vector3 centre, float radius) => new Shape(0, centre, default, radius, default);
        public static Shape Capsule(Vector3 a, Vector3 b, float radius) => new Shape(1, a, b, radius, default);
        public static Shape Box(Vector3 centre, Vector3 halfExtents, Quaternion rotation) =>
            new Shape(2, centre, halfExtents, 0, rotation);
    }

    /// <summary>A part of a target that can be hit. Its label is its index among the scene's names.</summary>
    public readonly struct Hitbox
    {
        public readonly uint Label;
        public readonly Shape Shape;

        public Hitbox(uint label, Shape shape)
        {
            Label = label;
            Shape = shape;
        }
    }

    /// <summary>
    /// What shots can hit: each entity that has the interpolated component T. Clients must draw a target from the
    /// same component with the same pose.
    /// </summary>
    public interface IScene<T> where T : unmanaged
    {
        /// <summary>0.01 if you count in centimetres.</summary>
        float MetresPerUnit => 1;

        /// <summary>A cheap shape that holds the target's hitboxes in any pose at that place.</summary>
        Shape Bounds(EntityId target, in T sample);

        /// <summary>Writes up to 64 hitboxes, in the world, and returns how many.</summary>
        int Pose(EntityId target, in T sample, Span<Hitbox> hitboxes);

        /// <summary>How far along a ray the level stops it, if it does.</summary>
        float? Level(Vector3 origin, Vector3 direction, float range);
    }

    internal sealed unsafe class SceneCallbacks<T> : Callbacks where T : unmanaged
    {
        private const int MaxHitboxes = 64;
        private readonly IScene<T> scene;

        public SceneCallbacks(IScene<T> scene) => this.scene = scene;

        protected override int Run(Kind kind, void* asked, void* answer, void* unused)
        {
            if (kind == Kind.Level)
            {
                var trace = (HsTrace*)asked;
                float? distance = scene.Level(trace->Origin, trace->Direction, trace->Range);
                *(float*)answer = distance ?? 0;
                return distance.HasValue ? 1 : 0;
            }
            var target = (HsTarget*)asked;
            var entity = new EntityId(target->Entity);
            if (kind == Kind.Pose)
            {
                return scene.Pose(entity, in *(T*)target->Value, new Span<Hitbox>(answer, MaxHitboxes));
            }
            *(Shape*)answer = scene.Bounds(entity, in *(T*)target->Value);
            return 0;
        }
    }
}
