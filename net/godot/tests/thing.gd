## A scene with a property under each rule.
extends Node3D

var everyone: Variant = "unset"
var owner_only: String = "unset"
var skip_owner: String = "unset"
var initial_only: String = "unset"
var conditional: String = "unset"
var as_of_ready: String


func _ready() -> void:
	as_of_ready = initial_only


func write(value: String) -> void:
	everyone = value
	owner_only = value
	skip_owner = value
	initial_only = value
	conditional = value


func read() -> Array:
	return [everyone, owner_only, skip_owner, initial_only, conditional]
