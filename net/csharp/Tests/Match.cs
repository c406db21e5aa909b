using System.Numerics;
using System.Text;
using Hindsight;

record struct Walker(float X, byte Reload);
record struct Body(float X);
record struct Fired(Vector3 Aim);
record struct Secret(uint Team);
record struct Ping(int Number);

struct Keys
{
    public Vector3 Aim;
    public sbyte Stick;
    [Net(IsButtons = true)] public byte Buttons;
}

enum Mood : short { Calm, Cross = 300 }

record struct Inner(bool IsOn, long Count);

/// <summary>Its bools put the later fields at other offsets than marshalling would.</summary>
record struct Awkward(double First, bool IsOn, byte Small, char Letter, Mood Mood, Inner Inner, Quaternion Turn,
    EntityId Friend);

[System.Runtime.CompilerServices.InlineArray(3)]
struct Three
{
    public int First;
}

struct Nested
{
    public Three Numbers;
    [Net(Step = 0.5)] public Rounded Rounded;
}

record struct Rounded(Vector2 Place, double Metres);

/// <summary>A server and two clients on bad links. The first client aims at the second.</summary>
sealed class Match : IMovement<Walker, Keys>, IScene<Body>, IDisposable
{
    public readonly Rules<Walker, Keys> Rules = new();
    public readonly Server<Walker, Keys> Server;
    public readonly Client<Walker, Keys>[] Clients;
    public readonly BytesType Motto;
    public readonly Keys[] Keys = new Keys[2];
    public Shot Shot = new(default, 500) { Weapon = "rifle" };
    public Action? InStep;
    public float? Wall;
    public int Hits, Blocked, Played, Pings, Changes;
    public string Heard = "";
    private readonly TestNetwork network = new();
    private TimeSpan now;

    public Match()
    {
        Rules.AddComponent<Body>(Audience.SkipOwner, ComponentOptions.Interpolated | ComponentOptions.Quantised);
        Rules.AddComponent<Awkward>(Audience.Everyone, ComponentOptions.OnChange);
        Rules.AddComponent((in Secret secret, in Viewer viewer) => viewer.IsOnTeam(secret.Team));
        Motto = Rules.AddBytesComponent("Motto", Audience.Everyone, ComponentOptions.OnChange);
        Rules.AddComponent<Nested>(Audience.Everyone, ComponentOptions.Quantised);
        Rules.AddRpc<Ping>(Route.ToServer);
        Rules.AddStepEvent<Fired>();
        Server = new("", Rules, this, new()
        {
            Network = network,
            MaxRewind = TimeSpan.FromSeconds(1),
            Password = "sw\u00f6rdfish"
        });
        Server.SetScene(this, "head");
        ClientConfig Config(ulong seed) =>
            new() { Network = network, Link = "bad", Seed = seed, Triggers = 1, Password = "sw\u00f6rdfish" };
        Clients = [new(Server.Address, Rules, this, Config(1)), new(Server.Address, Rules, this, Config(2))];
        Run(7);
    }

    public void Step(ref Walker walker, in Keys keys, in StepContext context)
    {
        InStep?.Invoke();
        walker = new(walker.X + keys.Stick * 0.125f, (byte)Math.Max(walker.Reload - 1, 0));
        if (keys.Buttons == 0 || walker.Reload > 0) return;
        walker.Reload = 15;
        context.Emit(new Fired(keys.Aim), isForInput: true);
    }

    public Vector3 Eye(in Walker walker) => new(walker.X, 0, 10);
    public Shape Bounds(EntityId target, in Body body) => Shape.Sphere(new(body.X, 0, 0), 0.1f);
    public float? Level(Vector3 origin, Vector3 direction, float range) => Wall;

    public int Pose(EntityId target, in Body body, Span<Hitbox> hitboxes)
    {
        hitboxes[0] = new Hitbox(0, Shape.Box(new(body.X, 0, 0), new Vector3(0.02f), Quaternion.Identity));
        return 1;
    }

    public void Run(double seconds)
    {
        for (int frame = 0; frame < seconds * 100; frame++)
        {
            now += TimeSpan.FromMilliseconds(10);
            if (Server.Receive(now)) Tick();
            Frame(0);
            Frame(1);
        }
    }

    public void Dispose()
    {
        Rules.Dispose();
        network.Dispose();
        Server.Dispose();
        Array.ForEach(Clients, client => client.Dispose());
    }

    private void Tick()
    {
        Server.Simulate();
        while (Server.Poll(out NetEvent next))
        {
            if (next.TryGet(out Ping ping)) Pings += ping.Number;
            if (!next.TryGet(out Fired fired)) continue;
            Shot.Direction = fired.Aim;
            if (Shot.Speed > 0) Server.TryLaunch(next.Client, next.Tick, Shot, out _);
            else if (Server.TryJudge(next.Client, next.Tick, Shot, out Verdict verdict)) Count(verdict);
        }
        foreach (ClientId client in Server.Clients())
        {
            if (Server.TryGetPlayer(client, out var player))
            {
                Server.SetAt(player.Entity, new Body(player.State.X), player.StateTick);
            }
        }
        while (Server.PollLanding(out Verdict landing)) Count(landing);
        Server.Send();
    }

    private void Count(in Verdict verdict)
    {
        if (verdict.Outcome == Outcome.Hit && verdict.Target == Clients[1].Info.Entity) Hits++;
        if (verdict.Outcome == Outcome.Blocked) Blocked++;
    }

    private void Frame(int index)
    {
        Client<Walker, Keys> client = Clients[index];
        client.Update(now, Keys[index]);
        while (client.Poll(out NetEvent next))
        {
            if (next.Stage == Stage.Play) Played++;
            if (next.TryGet(out Awkward _) && next.TryGetOld(out Awkward _)) Changes++;
            if (next.TryGet(Motto, out ReadOnlySpan<byte> motto)) Heard += Encoding.UTF8.GetString(motto);
            if (next.Reason == DisconnectReason.Kicked) Heard += next.Text;
        }
        foreach (EntityId other in client.Entities<Body>())
        {
            if (client.TryGet(other, out Body body) &&
                client.Eye is Vector3 eye) Keys[index].Aim = new Vector3(body.X, 0, 0) - eye;
        }
    }
}
