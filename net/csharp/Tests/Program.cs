// The wrapper's tests, on a network in memory. They need no package, so they are a plain program.

using System.Numerics;
using System.Runtime.CompilerServices;
using Hindsight;

int checks = 0;
Action<Match>[] tests =
[
    EveryKindOfFieldArrivesAsItWasSet,
    EveryKindOfShotIsJudged,
    ASteadyFrameAllocatesNothing,
    AnExceptionInACallbackComesOutOfTheCallThatMadeIt,
    MisuseThrows,
];
foreach (Action<Match> test in tests)
{
    using var match = new Match();
    test(match);
}
Console.WriteLine($"C#: {checks} checks passed");

void EveryKindOfFieldArrivesAsItWasSet(Match match)
{
    var (server, clients) = (match.Server, match.Clients);
    EntityId flag = server.Spawn();
    var sent = new Awkward(0.1, true, 200, '\u8a9e', Mood.Cross, new(true, -5), new(0, 0.6f, 0, 0.8f), flag);
    server.Set(flag, new Awkward());
    server.Set(flag, new Secret(3));
    server.Set(flag, match.Motto, "onwards"u8);
    server.SetTeam(clients[1].Info.Client, 3);
    server.SetOwner(flag, clients[0].Info.Client);
    for (int more = 0; more < 100; more++) server.Spawn();
    match.Run(1.5);
    server.Set(flag, sent);
    clients[0].Call(flag, new Ping(7));
    match.Run(1.5);
    Check(clients[0].TryGet(flag, out Awkward received) && received == sent && match.Changes == 2);
    Check(!clients[0].TryGet(flag, out Secret _) && clients[1].TryGet(flag, out Secret _));
    Check(server.TryGet(flag, match.Motto, new byte[9], out int length) && length == 7 && match.Heard == "onwardsonwards");
    Check(clients[1].OwnerOf(flag) == clients[0].Info.Client && match.Pings == 7 && clients[0].Entities().Length == 103);

    var nested = new Nested { Rounded = new(new(0.4f, 1.1f), 2.6) };
    nested.Numbers[2] = 7;
    server.Set(flag, nested);
    Check(server.TryGet(flag, out nested) && nested.Numbers[2] == 7 && nested.Rounded == new Rounded(new(0.5f, 1), 2.5));

    server.Alter(clients[0].Info.Client, new Walker(-5, 0));
    server.Kick(clients[1].Info.Client);
    match.Run(1.5);
    Check(clients[0].State?.X == -5 && clients[0].DrawnState?.X == -5 && match.Heard.EndsWith("kicked from the server"));
}

void EveryKindOfShotIsJudged(Match match)
{
    void FireEight()
    {
        match.Keys[0].Buttons = 1;
        match.Run(1.9);
        match.Keys[0].Buttons = 0;
        match.Run(1.5);
    }
    match.Shot.Speed = 30;
    FireEight();
    match.Shot.Speed = 0;
    match.Shot.Overlap = Shape.Sphere(new(0, 0, -10), 1);
    FireEight();
    match.Shot.Overlap = null;
    match.Shot.Pellets = 3;
    match.Keys[1].Stick = 1;
    FireEight();
    Check(match.Hits == 24 && match.Server.VerdictText.Contains("'s head") && match.Server.TryGetHit(2, out _));
    match.Wall = 1;
    FireEight();
    Check(match.Blocked == 8 && match.Played == 32 && match.Clients.All(it => it.Info.Mispredictions == 0));
}

void ASteadyFrameAllocatesNothing(Match match)
{
    EntityId flag = match.Server.Spawn();
    match.Server.Set(flag, new Secret(3));
    match.Keys[0].Buttons = 1;
    match.Keys[1].Stick = 1;
    long Play()
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int round = 0; round < 20; round++)
        {
            match.Clients[0].Call(match.Clients[0].Info.Entity, new Ping(1));
            match.Server.Set(flag, new Awkward { First = round });
            match.Server.Alter(match.Clients[1].Info.Client, new Walker(round, 0));
            match.Run(0.5);
        }
        return GC.GetAllocatedBytesForCurrentThread() - before;
    }
    Play();
    long bytes = Play();
    Check(bytes == 0 && match.Hits > 60 && match.Pings > 30 && match.Changes > 60);
    match.InStep = () => GC.KeepAlive(new object());
    Check(Play() > 0);
}

void AnExceptionInACallbackComesOutOfTheCallThatMadeIt(Match match)
{
    match.InStep = () => throw new TimeoutException("mine");
    Check(Thrown(() => match.Run(1)) is TimeoutException { Message: "mine" });
    match.InStep = match.Server.Dispose;
    Check(Thrown(() => _ = match.Server.Receive(TimeSpan.FromSeconds(7.1))) is null);
    Check(Thrown(match.Server.Simulate) is HindsightException { Kind: ErrorKind.Busy });
    match.InStep = null;
    GC.Collect();
    match.Run(3);
    Check(match.Clients.All(it => !it.Info.HasEnded));
}

void MisuseThrows(Match match)
{
    Keys[] inputs = [new() { Stick = 1 }, new() { Stick = 1 }];
    Check(match.Rules.CheckReplay(match, default, inputs).X == 0.25f);
    Check(Thrown(() => match.Rules.CheckReplay(new Forgetful(), default, inputs)) is
        HindsightException { Kind: ErrorKind.Diverged } diverged && diverged.Message.Contains("`X`"));
    Check(Thrown(() => match.Server.Set(EntityId.None, new Body())) is HindsightException { Kind: ErrorKind.Replication });
    Check(Thrown(() => match.Server.Set(default, Vector3.One)) is ArgumentException);
    Check(Thrown(() => match.Server.Set(default, default(BytesType), [])) is
        HindsightException { Kind: ErrorKind.Argument });
    Check(Thrown(() => match.Rules.AddComponent<Body>(Audience.Everyone)) is
        HindsightException { Kind: ErrorKind.Argument });
    Check(Thrown(() => _ = new Server<Walker, Keys>("nowhere", match.Rules, match)) is
        HindsightException { Kind: ErrorKind.Argument });
    match.Server.Dispose();
    Check(Thrown(match.Server.Send) is HindsightException { Kind: ErrorKind.Handle });
}

void Check(bool holds, [CallerArgumentExpression(nameof(holds))] string text = "")
{
    checks++;
    if (!holds) throw new InvalidOperationException($"This does not hold: {text}");
}

static Exception? Thrown(Action action)
{
    try
    {
        action();
        return null;
    }
    catch (Exception thrown)
    {
        return thrown;
    }
}

sealed class Forgetful : IMovement<Walker, Keys>
{
    private float speed;

    public Vector3 Eye(in Walker walker) => default;

    public void Step(ref Walker walker, in Keys keys, in StepContext context) => walker.X += ++speed;
}
