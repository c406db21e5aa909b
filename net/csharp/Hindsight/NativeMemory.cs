using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Hindsight
{
    /// <summary>Texts and lists that the library reads during one call.</summary>
    internal sealed class Scratch : IDisposable
    {
        private readonly List<IntPtr> blocks = new List<IntPtr>();

        public IntPtr Text(string? text) => text == null ? IntPtr.Zero : Keep(Marshal.StringToCoTaskMemUTF8(text));

        public unsafe T* Array<T>(int count) where T : unmanaged =>
            (T*)Keep(Marshal.AllocCoTaskMem(count * sizeof(T) + 1));

        public void Dispose() => blocks.ForEach(Marshal.FreeCoTaskMem);

        private IntPtr Keep(IntPtr block)
        {
            blocks.Add(block);
            return block;
        }
    }

    /// <summary>A copy of what the library lent, so that no pointer of its outlives a call. It is used again.</summary>
    internal sealed unsafe class Copied
    {
        private byte[] bytes = new byte[256];
        private int length;

        public ReadOnlySpan<byte> Bytes => bytes.AsSpan(0, length);
        public bool IsPresent { get; private set; }

        public void Take(byte* from, int count)
        {
            if (count > bytes.Length) bytes = new byte[2 * count];
            new ReadOnlySpan<byte>(from, count).CopyTo(bytes);
            length = count;
            IsPresent = from != null;
        }

        public void TakeText(byte* text)
        {
            int count = 0;
            while (text[count] != 0) count++;
            Take(text, count);
        }

        public override string ToString() => Encoding.UTF8.GetString(Bytes);
    }
}
