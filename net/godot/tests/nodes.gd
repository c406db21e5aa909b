## A server and two clients in one process, each in a world of its own, on simulated bad links.
## Run it with `--fixed-fps 144`, which makes time virtual and puts frames between physics ticks.
extends SceneTree

const Runner := preload("runner.gd")
const Thing := preload("thing.gd")
const RUNNER: PackedScene = preload("runner.tscn")
const THING: PackedScene = preload("thing.tscn")


## A script's own callbacks must not take the place of the addon's.
class ScriptedClient:
	extends HindsightClient

	func _process(_delta: float) -> void:
		pass

	func _physics_process(_delta: float) -> void:
		pass


var server: HindsightServer
var clients: Array[HindsightClient]
var heard: Array
var checks: int
var failures: int


func _initialize() -> void:
	await process_frame
	for method: Dictionary in get_method_list():
		var test: String = method.name
		if test.begins_with("test_"):
			print(test)
			await _start()
			await call(test)
			for world: Node in root.get_children():
				world.free()
	print("%d checks, %d failures" % [checks, failures])
	quit(failures)


func test_the_five_rules_and_the_signal_for_a_change() -> void:
	var thing: Thing = THING.instantiate()
	thing.write("first")
	(thing.get_node("conditional") as HindsightProperties).condition = func(player: Runner) -> bool:
		return player.player_name == "1"
	server.add_child(thing)
	server.give(thing, _on_server(0))
	await _run(1.5)
	var copies: Array = clients.map(func(it: Node) -> Node: return it.get_node("Thing"))
	copies[0].get_node("everyone").changed.connect(_hear)
	thing.write("second")
	await _run(1.5)
	_check(copies[0].read(), ["second", "second", "unset", "first", "unset"])
	_check(copies[1].read(), ["second", "unset", "second", "first", "second"])
	_check(heard, [["everyone", "first", "second"]])

	_check(copies[0].as_of_ready, "first")

	var plain: Dictionary = {"any": [Vector2.ONE, "variant"]}
	thing.everyone = plain
	await _run(1.5)
	thing.everyone = {"no": [thing]}
	await _run(0.1)
	_check(copies[1].everyone, plain)
	thing.everyone = plain

	heard.clear()
	copies[0].get_node("place").lost.connect(_hear)
	for is_allowed: bool in [true, false]:
		_check(copies[0].visible, not is_allowed)
		thing.get_node("place").condition = func(_player: Runner) -> bool: return is_allowed
		await _run(1.5)
	_check([copies[0].visible, heard], [false, [[]]])
	thing.free()
	await _run(1.5)
	_check(clients[0].has_node("Thing"), false)


func test_calls_go_both_ways_in_order_though_the_game_is_paused() -> void:
	paused = true
	var mine: Runner = _on_server(0)
	mine.get_node("Say").received.connect(mine.get_node("Said").send)
	_other(1).get_node("Said").received.connect(_hear)
	for number: int in 3:
		_local(0).get_node("Say").send([number, "hi"])
	await _run(2)
	_check(heard, [[[0, "hi"]], [[1, "hi"]], [[2, "hi"]]])
	paused = false


func test_replays_over_a_ramp_and_into_a_wall_are_exact_and_play_each_event_once() -> void:
	var stages: Array[int] = [0, 0, 0]
	var count: Callable = func(_name: StringName, _arguments: Array, stage: int) -> void:
		stages[stage] += 1
	var player: Runner = _local(0)
	player.step_event.connect(count)
	_on_server(0).step_event.connect(_hear)
	player.keys = func() -> void:
		var ticks: int = Engine.get_physics_frames()
		player.run = Vector2(6 if ticks % 400 < 200 else -6, sin(ticks / 20.0))
		player.buttons = Runner.JUMP * int(ticks % 97 < 3)
	var highest: float = 0
	for _push: int in 100:
		# It moves nothing, but each makes the client replay from wherever it was.
		_on_server(0).swing += 1
		await _run(0.2)
		highest = maxf(highest, player.position.y if _on_server(0).is_on_floor() else 0.0)
	player.keys = func() -> void:
		player.run = Vector2.ZERO
		player.buttons = 0
	await _run(3)
	_check(highest > 0.5, true)
	_check(clients[0].get_stats().corrections > 80, true)
	_check(clients[0].get_stats().mispredictions, 0)
	_check(player.position, _on_server(0).position)
	_check(heard.size() > 8, true)
	_check(stages, [heard.size(), heard.size(), 0])


func test_shots_hit_a_hand_where_it_was_drawn_unless_the_level_is_in_the_way() -> void:
	var shooter: Runner = _local(0)
	var target: Runner = _local(1)
	server.shot_judged.connect(func(verdict: HindsightVerdict) -> void: _hear(verdict.hitbox))
	target.keys = func() -> void: target.run = Vector2(0, 1.5)
	shooter.keys = func() -> void:
		var hand: Node3D = _other(0).get_node("Arm/hand")
		shooter.aim = hand.global_position - shooter.position - Vector3.UP * shooter.eye_height
		shooter.run = Vector2(0, -1)
		shooter.buttons = Runner.FIRE
	await _run(6)
	_check(heard.size() > 25 and heard.count(["hand"]) == heard.size(), true)

	heard.clear()
	_add_box(server.get_parent(), Vector3(20, 9, 1), Vector3(0, 0, 5), 0)
	await _run(3)
	_check(heard.size() > 12 and heard.count(["hand"]) == 0, true)
	_check(clients[1].get_stats().mispredictions, 0)


func test_others_move_smoothly_in_frames_between_physics_ticks() -> void:
	var runner: Runner = _local(1)
	runner.keys = func() -> void: runner.run = Vector2(0, 3)
	await _run(2)
	for drawn: Runner in [runner, _other(0)]:
		var still_frames: int = 0
		for _frame: int in 144:
			var before: Vector3 = drawn.position
			await process_frame
			still_frames += int(drawn.position == before)
		_check(still_frames, 0)


func test_a_script_may_kick_free_close_and_leave_from_inside_a_signal() -> void:
	for client: HindsightClient in clients:
		client.disconnected.connect(_hear)
	clients[0].despawned.connect(func(_child: Node) -> void: clients[0].leave())
	var second: Runner = _on_server(1)
	second.get_node("Say").received.connect(func(_arguments: Array) -> void: second.queue_free())
	_local(1).get_node("Say").send([])
	await _run(3)
	_check(heard, [["kicked from the server"]])
	_check([clients[0].get_child_count(), server.get_child_count()], [0, 0])

	server.player_joined.connect(func(_player: Node) -> void: server.close())
	clients[0].join(server.get_address())
	await _run(7)
	_check([server.get_address(), heard.size(), server.get_child_count()], ["", 2, 0])


func test_a_mistake_in_the_setup_is_an_error() -> void:
	_check(server.listen("127.0.0.1:0"), ERR_ALREADY_IN_USE)
	var client: HindsightClient = clients[0]
	client.leave()
	_check(client.join("127.0.0.1"), ERR_CANT_CREATE)
	client.player_scene = THING
	_check(client.join(server.get_address()), ERR_INVALID_PARAMETER)
	var faults: Array[Callable] = [
		func(it: Node3D) -> void: it.scale *= 2,
		func(it: Node) -> void: it.get_node("Say").reparent(it.get_node("Arm")),
		func(it: Node) -> void: it.get_node("Arm/hand").shape = null,
		func(it: Node) -> void: it.get_node("Pose").periods = {"swnig": 1.0},
		func(it: Node) -> void: it.get_node("Pose").properties = PackedStringArray(["swing"]),
		func(it: Node) -> void: it.state_properties = PackedStringArray(["keys"]),
		func(it: Node) -> void: it.input_properties = PackedStringArray(["nothing"]),
	]
	for fault: Callable in faults:
		var faulty: Node = RUNNER.instantiate()
		fault.call(faulty)
		client.player_scene = PackedScene.new()
		client.player_scene.pack(faulty)
		faulty.free()
		_check(client.join(server.get_address()), ERR_INVALID_PARAMETER)
	_on_server(1).scale = Vector3.ZERO
	client.player_scene = RUNNER
	client.scenes = []
	client.disconnected.connect(_hear)
	_check(client.join(server.get_address()), OK)
	await _run(3)
	_check(heard, [["the server plays by other rules than this client"]])


func _start() -> void:
	heard = []
	clients = []
	server = HindsightServer.new()
	_add_world(server)
	server.max_rewind_ms = 1000
	server.player_joined.connect(
		func(player: Runner) -> void: player.position.z = 10 * int(player.player_name)
	)
	server.listen("127.0.0.1:0")
	for index: int in 2:
		clients.append(ScriptedClient.new())
		_add_world(clients[index])
		clients[index].player_name = str(index)
		clients[index].simulated_link = "bad"
		clients[index].join(server.get_address())
	await _run(7)


func _add_world(end: Node) -> void:
	var world: SubViewport = SubViewport.new()
	world.own_world_3d = true
	root.add_child(world)
	var scenes: Array[PackedScene] = [THING]
	end.set("player_scene", RUNNER)
	end.set("scenes", scenes)
	world.add_child(end)
	_add_box(world, Vector3(100, 1, 100), Vector3(0, -0.5, 0), 0)
	_add_box(world, Vector3(10, 1, 8), Vector3(7, 0, 0), 0.3)
	_add_box(world, Vector3(1, 9, 8), Vector3(-4, 0, 0), 0)


func _add_box(world: Node, size: Vector3, place: Vector3, tilt: float) -> void:
	var box: BoxShape3D = BoxShape3D.new()
	box.size = size
	var body: StaticBody3D = StaticBody3D.new()
	body.shape_owner_add_shape(body.create_shape_owner(body), box)
	body.transform = Transform3D(Basis(Vector3.BACK, tilt), place)
	world.add_child(body)


func _find(end: Node, is_it: Callable) -> Runner:
	return end.get_children().filter(func(it: Node) -> bool: return it is Runner).filter(is_it)[0]


func _on_server(index: int) -> Runner:
	return _find(server, func(it: Runner) -> bool: return it.player_name == str(index))


func _local(index: int) -> Runner:
	return _find(clients[index], func(it: Runner) -> bool: return it.is_local())


func _other(index: int) -> Runner:
	return _find(clients[index], func(it: Runner) -> bool: return not it.is_local())


func _run(seconds: float) -> void:
	await create_timer(seconds).timeout


func _hear(...arguments: Array) -> void:
	heard.append(arguments)


func _check(actual: Variant, expected: Variant) -> void:
	checks += 1
	if actual != expected:
		failures += 1
		print("FAILED: %s is not %s, at %s. Heard: %s" % [actual, expected, get_stack()[1], heard])
