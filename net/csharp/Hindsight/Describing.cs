using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace Hindsight
{
    /// <summary>How a field is sent and drawn. A field needs none.</summary>
    [AttributeUsage(AttributeTargets.Field)]
    public sealed class NetAttribute : Attribute
    {
        /// <summary>What both ends call it, if not its own name.</summary>
        public string? Name { get; set; }
        /// <summary>In a quantised component, its floats are rounded to a multiple of this: 0.001 by default.</summary>
        public double Step { get; set; }
        /// <summary>It wraps at this, as an angle does at 360.</summary>
        public double Period { get; set; }
        /// <summary>The name of the field that holds its units a second.</summary>
        public string? MovedBy { get; set; }
        /// <summary>It does not blend between samples.</summary>
        public bool Hold { get; set; }
        /// <summary>This byte, or enum of a byte, is the input's eight buttons. No tap of one is lost.</summary>
        public bool IsButtons { get; set; }
    }

    /// <summary>Describes a struct to the library, by reflection. It runs only while rules are made.</summary>
    internal static unsafe class Describing
    {
        private const uint Entity = 12, Buttons = 13;
        private const uint Linear = 0, Hold = 1, Wrapping = 2, Rotation = 3;

        /// <summary>Each with its element's code, and a value whose first byte is not zero.</summary>
        private static readonly Dictionary<Type, (uint Element, object Mark)> Elements = new Dictionary<Type, (uint, object)>
        {
            [typeof(bool)] = (1, true),
            [typeof(sbyte)] = (2, (sbyte)1),
            [typeof(byte)] = (3, (byte)1),
            [typeof(short)] = (4, (short)1),
            [typeof(ushort)] = (5, (ushort)1),
            [typeof(char)] = (5, (char)1),
            [typeof(int)] = (6, 1),
            [typeof(uint)] = (7, 1u),
            [typeof(long)] = (8, 1L),
            [typeof(ulong)] = (9, 1ul),
            [typeof(float)] = (10, 0.1f),
            [typeof(double)] = (11, 0.1),
            [typeof(EntityId)] = (Entity, new EntityId(1)),
        };

        public static HsType Bytes(string name, Scratch scratch) =>
            new HsType { Size = (uint)sizeof(HsType), Name = scratch.Text(name) };

        public static HsType Struct<T>(Scratch scratch) where T : unmanaged
        {
            if (InlineLength(typeof(T)) != null) throw new ArgumentException($"Put the {typeof(T).Name} in a struct");
            List<HsField> fields = FieldsOf(typeof(T)).SelectMany(it => Describe<T>(new[] { it }, scratch)).ToList();
            HsType type = Bytes(typeof(T).Name, scratch);
            type.ValueSize = (UIntPtr)sizeof(T);
            type.Fields = scratch.Array<HsField>(fields.Count);
            type.FieldCount = (UIntPtr)fields.Count;
            fields.ToArray().CopyTo(new Span<HsField>(type.Fields, fields.Count));
            return type;
        }

        /// <summary>A struct of floats alone, such as a vector, is one array. Any other is taken apart.</summary>
        private static IEnumerable<HsField> Describe<T>(FieldInfo[] path, Scratch scratch) where T : unmanaged
        {
            FieldInfo field = path[^1];
            Type type = field.FieldType.IsEnum ? Enum.GetUnderlyingType(field.FieldType) : field.FieldType;
            if (Elements.ContainsKey(type)) return new[] { Leaf<T>(path, path, 1, scratch) };
            if (type.IsPrimitive || type.IsPointer)
            {
                throw new ArgumentException($"{typeof(T).Name}.{field.Name} is a {type.Name}, which cannot be sent");
            }

            FieldInfo[] inner = FieldsOf(type);
            int? length = field.GetCustomAttribute<FixedBufferAttribute>()?.Length ?? InlineLength(type);
            if (length != null && !Elements.ContainsKey(inner[0].FieldType))
            {
                throw new ArgumentException($"{typeof(T).Name}.{field.Name} must be an array of numbers");
            }
            bool isVector = inner.Length > 0 && inner.All(it => it.FieldType == typeof(float) &&
                it.GetCustomAttribute<NetAttribute>() == null);
            if (length == null && !isVector)
            {
                return inner.SelectMany(it => Describe<T>(path.Append(it).ToArray(), scratch));
            }
            return new[] { Leaf<T>(path, path.Append(inner[0]).ToArray(), length ?? inner.Length, scratch) };
        }

        private static HsField Leaf<T>(FieldInfo[] path, FieldInfo[] toFirst, int count, Scratch scratch) where T : unmanaged
        {
            // A struct that is taken apart passes its attribute on to the fields that have none.
            int attributed = Array.FindLastIndex(path, it => it.IsDefined(typeof(NetAttribute)));
            NetAttribute options = attributed < 0 ? new() : path[attributed].GetCustomAttribute<NetAttribute>();
            string[] names = path.Select(NameOf).ToArray();
            string name = string.Join(".", names);
            if (options.MovedBy != null) names[attributed] = options.MovedBy;
            Type type = toFirst[^1].FieldType;
            (uint element, object mark) = Elements[type.IsEnum ? Enum.GetUnderlyingType(type) : type];
            if (options.IsButtons && !(mark is byte))
            {
                throw new ArgumentException($"{typeof(T).Name}.{path[^1].Name} must be a byte to be buttons");
            }
            bool isRotation = count == 4 &&
                path.Any(it => it.FieldType.Name.Equals("Quaternion", StringComparison.OrdinalIgnoreCase));
            return new HsField
            {
                Size = (uint)sizeof(HsField),
                Name = scratch.Text(name),
                Offset = (UIntPtr)OffsetOf<T>(toFirst, type.IsEnum ? Enum.ToObject(type, mark) : mark),
                Element = options.IsButtons ? Buttons : element,
                Count = (uint)count,
                Blend = options.Hold ? Hold : options.Period != 0 ? Wrapping : isRotation ? Rotation : Linear,
                Period = options.Period,
                Step = options.Step,
                MovedBy = scratch.Text(options.MovedBy == null ? null : string.Join(".", names)),
            };
        }

        /// <summary>
        /// Marshal.OffsetOf tells of the marshalled struct, in which a bool takes four bytes. So this marks the
        /// field in a real one, and looks where the mark is.
        /// </summary>
        private static int OffsetOf<T>(FieldInfo[] path, object mark) where T : unmanaged
        {
            var marked = (T)Marked(default(T), path, mark);
            byte* bytes = (byte*)&marked;
            int offset = 0;
            while (offset < sizeof(T) && bytes[offset] == 0) offset++;
            return offset;
        }

        /// <summary>By name, because .NET Standard has no such attribute.</summary>
        private static int? InlineLength(Type type) => (int?)type.CustomAttributes
            .FirstOrDefault(it => it.AttributeType.Name == "InlineArrayAttribute")?.ConstructorArguments[0].Value;

        private static object Marked(object boxed, ReadOnlySpan<FieldInfo> path, object mark)
        {
            path[0].SetValue(boxed, path.Length == 1 ? mark : Marked(path[0].GetValue(boxed), path[1..], mark));
            return boxed;
        }

        /// <summary>A property's own field is called &lt;Name&gt;k__BackingField.</summary>
        private static string NameOf(FieldInfo field) =>
            field.GetCustomAttribute<NetAttribute>()?.Name ?? field.Name.TrimStart('<').Split('>')[0];

        private static FieldInfo[] FieldsOf(Type type) =>
            type.GetFields(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic)
                .OrderBy(it => it.MetadataToken).ToArray();
    }
}
