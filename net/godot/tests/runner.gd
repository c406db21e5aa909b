## A player whose keys a test sets, with a small hitbox on an arm that turns as it runs.
extends HindsightCharacter

const FIRE: int = 1
const JUMP: int = 2

var run: Vector2
var aim: Vector3
var reload_ticks: int
var swing: float:
	set(radians):
		swing = radians
		($Arm as Node3D).rotation.z = radians
## Called in place of reading keys.
var keys: Callable = func() -> void: pass


func _step(delta: float) -> void:
	velocity = Vector3(run.x, velocity.y - 20 * delta, run.y)
	if buttons & JUMP and is_on_floor():
		velocity.y = 6
		emit_event("jumped", [position.x])
	move_and_slide()
	swing += delta * 4
	reload_ticks = maxi(reload_ticks - 1, 0)
	if buttons & FIRE and reload_ticks == 0:
		reload_ticks = 12
		shoot(aim, 100)


func _read_input() -> void:
	keys.call()
