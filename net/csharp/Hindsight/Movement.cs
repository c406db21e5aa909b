using System.Numerics;

namespace Hindsight
{
    /// <summary>How a player moves. The server and its clients need the same.</summary>
    public interface IMovement<TState, TInput> where TState : unmanaged where TInput : unmanaged
    {
        /// <summary>A float of the state that is within this of the server's needs no correction.</summary>
        double Tolerance => 0;

        /// <summary>
        /// Advances the state by one tick: on the client, in each replay and on the server. It must remember
        /// nothing outside the state. A client may send any input, so limit it here.
        /// </summary>
        void Step(ref TState state, in TInput input, in StepContext context);

        /// <summary>Where the shots of a player in this state start.</summary>
        Vector3 Eye(in TState state);
    }

    /// <summary>What a step may know besides its state and its input.</summary>
    public readonly ref struct StepContext
    {
        private readonly HsStep step;
        private readonly TypeIds types;

        internal StepContext(HsStep step, TypeIds types)
        {
            this.step = step;
            this.types = types;
        }

        /// <summary>The tick that this move completes, which is the same wherever it runs.</summary>
        public uint Tick => step.Tick;
        public float DtSeconds => step.DtSeconds;
        public ClientId Client => new ClientId(step.Client);

        /// <summary>
        /// Says that something happened. The client gets a Step event to play, once, and the server gets one too.
        /// Give isForInput if this move's input caused it, as with a shot.
        /// </summary>
        public unsafe void Emit<T>(T happened, bool isForInput = false) where T : unmanaged =>
            HindsightException.Check(Native.hs_emit(types.Of<T>(Role.StepEvent), &happened, (nuint)sizeof(T),
                isForInput ? (byte)1 : (byte)0));
    }

    internal sealed unsafe class MovementCallbacks<TState,
        TInput> : Callbacks where TState : unmanaged where TInput : unmanaged
    {
        private readonly IMovement<TState, TInput> movement;
        private readonly TypeIds types;

        public MovementCallbacks(IMovement<TState, TInput> movement, TypeIds types)
        {
            this.movement = movement;
            this.types = types;
        }

        public HsMovement ToNative() =>
            new HsMovement
            {
                Size = (uint)sizeof(HsMovement),
                Step = StepFunction,
                Eye = EyeFunction,
                User = User,
                Tolerance = movement.Tolerance
            };

        protected override int Run(Kind kind, void* a, void* b, void* c)
        {
            if (kind == Kind.Step) movement.Step(ref *(TState*)a, in *(TInput*)b, new StepContext(*(HsStep*)c, types));
            else *(Vector3*)b = movement.Eye(in *(TState*)a);
            return 0;
        }
    }
}
