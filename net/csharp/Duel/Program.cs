// A duel with no window: each player strafes, bobs its head, and shoots at the other's.
//
//   Duel serve IP:PORT SECONDS LOG [REWIND_MS]
//   Duel join HOST:PORT SECONDS

using System.Diagnostics;
using System.Numerics;
using Hindsight;

using var rules = new Rules<Walker, Keys>();
rules.AddComponent<Body>(Audience.SkipOwner, ComponentOptions.Interpolated | ComponentOptions.Quantised);
rules.AddStepEvent<Fired>();
var clock = Stopwatch.StartNew();
switch (args)
{
    case ["serve", var address, var seconds, var log, .. var rewindMs]:
        Serve(address, int.Parse(seconds), log, rewindMs is [var given] ? int.Parse(given) : 1000);
        return 0;
    case ["join", var address, var seconds]:
        Join(address, int.Parse(seconds));
        return 0;
    default:
        Console.Error.WriteLine("usage: Duel serve IP:PORT SECONDS LOG [REWIND_MS] | Duel join HOST:PORT SECONDS");
        return 2;
}

void Serve(string address, int seconds, string log, int rewindMs)
{
    var config = new ServerConfig { MaxRewind = TimeSpan.FromMilliseconds(rewindMs) };
    using var server = new Server<Walker, Keys>(address, rules, new Duel(), config);
    server.SetScene(new Duel(), "head", "torso");
    server.LogShots(log);
    Console.WriteLine($"listening on {server.Address}");
    for (int joined = 0; clock.Elapsed.TotalSeconds < seconds; Thread.Sleep(1))
    {
        if (!server.Receive(clock.Elapsed)) continue;
        server.Simulate();
        while (server.Poll(out NetEvent next))
        {
            if (next.Kind == EventKind.Connected)
            {
                server.Alter(next.Client, new Walker { Body = { Z = 12 * joined++ } });
            }
            if (next.TryGet(out Fired fired) && server.TryJudge(next.Client, next.Tick, new Shot(fired.Aim, 100), out _))
            {
                Console.WriteLine(server.VerdictText);
            }
        }
        foreach (ClientId client in server.Clients())
        {
            if (server.TryGetPlayer(client, out var player))
            {
                server.SetAt(player.Entity, player.State.Body, player.StateTick);
            }
        }
        server.Send();
    }
}

void Join(string address, int seconds)
{
    using var client = new Client<Walker, Keys>(address, rules, new Duel(),
        new ClientConfig { Triggers = (byte)Buttons.Fire });
    for (Keys keys = default; clock.Elapsed.TotalSeconds < seconds && !client.Info.HasEnded; Thread.Sleep(1))
    {
        client.Update(clock.Elapsed, keys);
        while (client.Poll(out NetEvent next))
        {
            if (next.Kind is EventKind.Disconnected or EventKind.Corrected) Console.WriteLine(next.Text);
        }
        // A real game would draw the other player, and take its keys from a person.
        keys = new Keys { Stick = (sbyte)(clock.Elapsed.TotalSeconds % 3 < 1.5 ? 1 : -1) };
        foreach (EntityId other in client.Entities<Body>())
        {
            if (!client.Info.IsSettled || !client.TryGet(other, out Body body) || client.Eye is not Vector3 eye) continue;
            keys.Aim = body.Head - eye;
            keys.Buttons = Buttons.Fire;
        }
    }
    Console.WriteLine($"{client.Info.Moves} moves, {client.Info.Mispredictions} mispredictions");
}

[Flags]
enum Buttons : byte { Fire = 1 }

struct Keys
{
    public Vector3 Aim;
    public sbyte Stick;
    [Net(IsButtons = true)] public Buttons Buttons;
}

/// <summary>What others see of a player, and what its pose follows from.</summary>
struct Body
{
    public float X, Z, Seconds;

    public readonly Vector3 Head => new(X + 0.3f * MathF.Sin(Seconds * 7), 1.7f, Z);
}

/// <summary>All that a step remembers.</summary>
struct Walker
{
    public Body Body;
    public byte Reload;
}

record struct Fired(Vector3 Aim);

sealed class Duel : IMovement<Walker, Keys>, IScene<Body>
{
    public void Step(ref Walker walker, in Keys keys, in StepContext context)
    {
        walker.Body.X += Math.Sign(keys.Stick) * 5 * context.DtSeconds;
        walker.Body.Seconds += context.DtSeconds;
        if (walker.Reload > 0) walker.Reload--;
        if ((keys.Buttons & Buttons.Fire) == 0 || walker.Reload > 0) return;
        walker.Reload = 8;
        context.Emit(new Fired(keys.Aim), isForInput: true);
    }

    public Vector3 Eye(in Walker walker) => new(walker.Body.X, 1.7f, walker.Body.Z);

    public float? Level(Vector3 origin, Vector3 direction, float range) => null;

    public Shape Bounds(EntityId target, in Body body) => Shape.Sphere(new(body.X, 1, body.Z), 1);

    public int Pose(EntityId target, in Body body, Span<Hitbox> hitboxes)
    {
        hitboxes[0] = new Hitbox(0, Shape.Sphere(body.Head, 0.11f));
        hitboxes[1] = new Hitbox(1, Shape.Capsule(new(body.X, 0.4f, body.Z), new(body.X, 1.3f, body.Z), 0.25f));
        return 2;
    }
}
