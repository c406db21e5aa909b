extends Node3D

const Player := preload("player.gd")

@onready var server: HindsightServer = $Server
@onready var client: HindsightClient = $Client
@onready var score: Label = $Score


func _ready() -> void:
	server.player_joined.connect(_place)
	server.shot_judged.connect(_count)
	client.joined.connect(_show_score)
	client.disconnected.connect(score.set_text)
	_start(OS.get_cmdline_user_args())


func _start(arguments: PackedStringArray) -> void:
	match Array(arguments):
		["serve", var address]:
			score.text = "Serving: " + error_string(server.listen(address))
		["join", var address]:
			score.text = "Joining: " + error_string(client.join(address))
		_:
			score.text = "Run with `-- serve IP:PORT` or `-- join HOST:PORT`"


func _place(player: HindsightCharacter) -> void:
	player.position.z = 4 * server.get_child_count()


func _count(verdict: HindsightVerdict) -> void:
	print(verdict.text)
	if verdict.hitbox == "head":
		(verdict.shooter as Player).headshots += 1


func _show_score(player: HindsightCharacter) -> void:
	score.text = "Click to aim. WASD runs, Space jumps, and Esc frees the mouse."
	(player.get_node("Score") as HindsightProperties).changed.connect(
		func(_name: String, _old: int, new: int) -> void: score.text = "Headshots: %d" % new
	)


func _input(event: InputEvent) -> void:
	if event is InputEventMouseButton:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event.is_action("ui_cancel"):
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
