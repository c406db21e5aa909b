## The demo with no window, for .ci/duel. Each client strafes, jumps, and shoots at the head that
## Godot has animated on its side.
extends SceneTree

const Player := preload("res://player.gd")


class Bot:
	extends Player

	func _read_input() -> void:
		var client: HindsightClient = get_parent()
		var seconds: float = Time.get_ticks_msec() / 1000.0
		run = Vector2(1 if fmod(seconds, 3) < 1.5 else -1, 0)
		buttons = JUMP * int(fmod(seconds, 2.3) < 0.1)
		for other: Player in client.get_children():
			if other != self and other.visible and client.get_stats().is_settled:
				var head: Node3D = other.get_node("HeadBone/head")
				var aim: Vector3 = head.global_position - position - Vector3.UP * eye_height
				look = Vector2(atan2(-aim.x, -aim.z), asin(aim.normalized().y))
				buttons |= FIRE


class Main:
	extends "res://main.gd"

	func _start(arguments: PackedStringArray) -> void:
		if arguments[0] == "serve":
			server.shot_log = arguments[3]
			server.max_rewind_ms = int(arguments[4])
			server.listen(arguments[1])
			print("listening on ", server.get_address())
		else:
			client.player_scene = _with_bot(client.player_scene)
			client.corrected.connect(func(text: String, _fault: bool) -> void: print(text))
			client.join(arguments[1])
		await get_tree().create_timer(float(arguments[2])).timeout
		if arguments[0] == "join":
			print("{moves} moves, {mispredictions} mispredictions".format(client.get_stats()))
		get_tree().quit()

	func _with_bot(scene: PackedScene) -> PackedScene:
		var player: Node = scene.instantiate()
		player.set_script(Bot)
		var packed: PackedScene = PackedScene.new()
		packed.pack(player)
		player.free()
		return packed


func _initialize() -> void:
	# Not a multiple of the physics rate, so that frames fall anywhere between ticks.
	Engine.max_fps = 143
	var main: Node = (load("res://main.tscn") as PackedScene).instantiate()
	main.set_script(Main)
	root.add_child(main)
