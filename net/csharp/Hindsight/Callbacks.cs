using System;
using System.Runtime.InteropServices;

namespace Hindsight
{
    /// <summary>Unity's IL2CPP knows this by its name, and lets native code call only a method that has it.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type signature) => _ = signature;
    }

    /// <summary>
    /// An object that the library calls back. The functions that it is given are static, because an ahead-of-time
    /// compiler allows no others, and they find the object through the user pointer.
    /// </summary>
    internal abstract unsafe class Callbacks : IDisposable
    {
        public static readonly IntPtr StepFunction = Keep<ThreeArguments>(OnStep);
        public static readonly IntPtr ConditionFunction = Keep<ThreeArguments>(OnCondition);
        public static readonly IntPtr EyeFunction = Keep<TwoArguments>(OnEye);
        public static readonly IntPtr BoundsFunction = Keep<TwoArguments>(OnBounds);
        public static readonly IntPtr PoseFunction = Keep<TwoArguments>(OnPose);
        public static readonly IntPtr LevelFunction = Keep<TwoArguments>(OnLevel);
        private GCHandle handle;

        protected Callbacks() => handle = GCHandle.Alloc(this);

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate int TwoArguments(IntPtr user, IntPtr a, IntPtr b);
        [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
        private delegate int ThreeArguments(IntPtr user, IntPtr a, IntPtr b, IntPtr c);

        protected enum Kind { Step, Condition, Eye, Bounds, Pose, Level }

        public IntPtr User => GCHandle.ToIntPtr(handle);

        /// <summary>Only once the library can call it no more.</summary>
        public void Dispose()
        {
            if (handle.IsAllocated) handle.Free();
        }

        /// <summary>The arguments are those of that callback in hindsight.h, after the user pointer.</summary>
        protected abstract int Run(Kind kind, void* a, void* b, void* c);

        private static IntPtr Keep<T>(T function) where T : Delegate
        {
            // Its pointer lasts only as long as the delegate does.
            GCHandle.Alloc(function);
            return Marshal.GetFunctionPointerForDelegate(function);
        }

        private static int Dispatch(Kind kind, IntPtr user, IntPtr a, IntPtr b, IntPtr c = default)
        {
            try
            {
                return ((Callbacks)GCHandle.FromIntPtr(user).Target).Run(kind, (void*)a, (void*)b, (void*)c);
            }
            catch (Exception thrown)
            {
                return HindsightException.Defer(thrown);
            }
        }

        [MonoPInvokeCallback(typeof(ThreeArguments))]
        private static int OnStep(IntPtr user, IntPtr a, IntPtr b, IntPtr c) => Dispatch(Kind.Step, user, a, b, c);

        [MonoPInvokeCallback(typeof(ThreeArguments))]
        private static int OnCondition(IntPtr user, IntPtr a, IntPtr b, IntPtr c) =>
            Dispatch(Kind.Condition, user, a, b, c);

        [MonoPInvokeCallback(typeof(TwoArguments))]
        private static int OnEye(IntPtr user, IntPtr a, IntPtr b) => Dispatch(Kind.Eye, user, a, b);

        [MonoPInvokeCallback(typeof(TwoArguments))]
        private static int OnBounds(IntPtr user, IntPtr a, IntPtr b) => Dispatch(Kind.Bounds, user, a, b);

        [MonoPInvokeCallback(typeof(TwoArguments))]
        private static int OnPose(IntPtr user, IntPtr a, IntPtr b) => Dispatch(Kind.Pose, user, a, b);

        [MonoPInvokeCallback(typeof(TwoArguments))]
        private static int OnLevel(IntPtr user, IntPtr a, IntPtr b) => Dispatch(Kind.Level, user, a, b);
    }
}
