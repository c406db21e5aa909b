using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Hindsight
{
    /// <summary>The kinds of error, as in hindsight.h.</summary>
    public enum ErrorKind
    {
        Argument = -1,
        /// <summary>The object has been disposed.</summary>
        Handle = -2,
        /// <summary>It is in use, by another thread or by the call that made this callback.</summary>
        Busy = -3,
        Callback = -4,
        Io = -5,
        /// <summary>A write or an RPC was not taken, as when its entity is gone.</summary>
        Replication = -6,
        Diverged = -7,
        Internal = -8,
    }

    /// <summary>A call failed. An exception from a callback of yours comes out as itself instead.</summary>
    public sealed class HindsightException : Exception
    {
        [ThreadStatic] private static Exception? thrownInCallback;

        internal HindsightException(ErrorKind kind, string message) : base(message) => Kind = kind;

        public ErrorKind Kind { get; }

        /// <summary>Throws for an error, and otherwise says whether there was something.</summary>
        internal static bool Check(int status)
        {
            if (status >= 0) return status == 0;
            if (status == (int)ErrorKind.Callback && thrownInCallback is Exception thrown)
            {
                thrownInCallback = null;
                ExceptionDispatchInfo.Throw(thrown);
            }
            throw new HindsightException((ErrorKind)status, Marshal.PtrToStringUTF8(Native.hs_last_error()));
        }

        /// <summary>An exception must not cross the library, so it waits here. Returns the callback's code.</summary>
        internal static int Defer(Exception thrown)
        {
            thrownInCallback ??= thrown;
            return -1;
        }
    }
}
