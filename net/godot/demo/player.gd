extends HindsightCharacter

const FIRE: int = 1
const JUMP: int = 2

var run: Vector2
var look: Vector2
var reload_ticks: int
var headshots: int
## The pose must follow from replicated properties alone, so that the server can rewind it.
var dance: float:
	set(seconds):
		dance = seconds
		($Model/AnimationPlayer as AnimationPlayer).seek(seconds, true)

@onready var camera: Camera3D = $Camera


func _ready() -> void:
	($Model/AnimationPlayer as AnimationPlayer).play("dance", -1, 0.0)
	($Model as Node3D).visible = not is_local()
	if is_local():
		camera.make_current()


func _step(delta: float) -> void:
	rotation.y = look.x
	var wish: Vector3 = basis * Vector3(run.x, 0, run.y).limit_length(1) * 5
	velocity = Vector3(wish.x, velocity.y - 20 * delta, wish.z)
	if buttons & JUMP and is_on_floor():
		velocity.y = 7
	move_and_slide()
	dance = fmod(dance + delta, 1)
	reload_ticks = maxi(reload_ticks - 1, 0)
	if buttons & FIRE and reload_ticks == 0:
		reload_ticks = 8
		shoot(Basis.from_euler(Vector3(look.y, look.x, 0)) * Vector3.FORWARD, 100)


func _read_input() -> void:
	run = Vector2(_held(KEY_D) - _held(KEY_A), _held(KEY_S) - _held(KEY_W))
	buttons = FIRE * int(Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT)) + JUMP * _held(KEY_SPACE)


func _held(key: Key) -> int:
	return int(Input.is_physical_key_pressed(key))


func _unhandled_input(event: InputEvent) -> void:
	var motion: InputEventMouseMotion = event as InputEventMouseMotion
	if is_local() and motion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		look -= motion.relative * 0.003
		look.y = clampf(look.y, -1.5, 1.5)


func _process(_delta: float) -> void:
	camera.position = position + Vector3.UP * eye_height + correction_offset
	camera.rotation = Vector3(look.y, look.x, 0)
