"""Writes the skinned, animated character of the Bevy and Godot demos, as glTF.

Usage: python3 tools/mannequin.py FILE...
"""

import base64
import json
import math
import struct
import sys
from dataclasses import dataclass, field
from pathlib import Path

Vector = tuple[float, float, float]
Json = dict[str, object]

FLOAT, SHORT = 5126, 5123
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}
KEYS = 24


@dataclass(frozen=True)
class Joint:
    name: str
    parent: int | None
    place: Vector
    # The box that follows it, from its own place.
    centre: Vector
    half_extents: Vector
    colour: Vector
    # It swings this far about this axis, once a second.
    axis: int
    radians: float


BLUE, DARK, SKIN = (0.1, 0.3, 0.8), (0.1, 0.1, 0.15), (0.9, 0.6, 0.35)
JOINTS = [
    Joint("hips", None, (0, 0.9, 0), (0, 0, 0), (0.18, 0.08, 0.11), DARK, 1, 0.2),
    Joint("spine", 0, (0, 1.0, 0), (0, 0.25, 0), (0.2, 0.26, 0.12), BLUE, 2, 0.4),
    Joint("head", 1, (0, 1.65, 0), (0, 0, 0), (0.1, 0.11, 0.1), SKIN, 2, -0.2),
    Joint("left_arm", 1, (-0.27, 1.48, 0), (0, -0.28, 0), (0.05, 0.3, 0.05), SKIN, 0, 0.8),
    Joint("right_arm", 1, (0.27, 1.48, 0), (0, -0.28, 0), (0.05, 0.3, 0.05), SKIN, 0, -0.8),
    Joint("left_leg", 0, (-0.1, 0.84, 0), (0, -0.42, 0), (0.07, 0.42, 0.07), DARK, 0, -0.5),
    Joint("right_leg", 0, (0.1, 0.84, 0), (0, -0.42, 0), (0.07, 0.42, 0.07), DARK, 0, 0.5),
]


@dataclass
class Buffer:
    data: bytes = b""
    views: list[Json] = field(default_factory=list)
    accessors: list[Json] = field(default_factory=list)

    def add(self, kind: str, numbers: list[float], component: int = FLOAT) -> int:
        """Returns the accessor's index."""
        if component == FLOAT:
            packed = struct.pack(f"<{len(numbers)}f", *(round(it, 5) for it in numbers))
        else:
            packed = struct.pack(f"<{len(numbers)}H", *map(int, numbers))
        width = WIDTHS[kind]
        columns = [[round(it, 5) for it in numbers[at::width]] for at in range(width)]
        self.accessors.append(
            {
                "bufferView": len(self.views),
                "componentType": component,
                "type": kind,
                "count": len(numbers) // width,
                "min": [min(column) for column in columns],
                "max": [max(column) for column in columns],
            }
        )
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(packed)})
        self.data += packed
        return len(self.accessors) - 1


def box(buffer: Buffer, index: int, joint: Joint) -> Json:
    positions: list[float] = []
    normals: list[float] = []
    for axis in range(3):
        for side in (-1, 1):
            for u, v in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
                signs = {axis: side, (axis + 1) % 3: u * side, (axis + 2) % 3: v}
                for at in range(3):
                    reach = signs[at] * joint.half_extents[at]
                    positions.append(joint.place[at] + joint.centre[at] + reach)
                    normals.append(side if at == axis else 0)
    indices: list[float] = [4 * face + at for face in range(6) for at in (0, 1, 2, 0, 2, 3)]
    attributes = {
        "POSITION": buffer.add("VEC3", positions),
        "NORMAL": buffer.add("VEC3", normals),
        "JOINTS_0": buffer.add("VEC4", [index, 0, 0, 0] * 24, SHORT),
        "WEIGHTS_0": buffer.add("VEC4", [1, 0, 0, 0] * 24),
    }
    triangles = buffer.add("SCALAR", indices, SHORT)
    return {"attributes": attributes, "indices": triangles, "material": index}


def swing(joint: Joint) -> list[float]:
    rotations: list[float] = []
    for key in range(KEYS + 1):
        half = joint.radians * math.sin(math.tau * key / KEYS) / 2
        rotations += [math.sin(half) if at == joint.axis else 0 for at in range(3)]
        rotations.append(math.cos(half))
    return rotations


def node(index: int, joint: Joint) -> Json:
    origin = (0, 0, 0) if joint.parent is None else JOINTS[joint.parent].place
    offset = [round(joint.place[at] - origin[at], 5) for at in range(3)]
    children = [at for at, other in enumerate(JOINTS) if other.parent == index]
    return {"name": joint.name, "translation": offset} | (
        {"children": children} if children else {}
    )


def mannequin() -> Json:
    buffer = Buffer()
    count = len(JOINTS)
    boxes = [box(buffer, index, joint) for index, joint in enumerate(JOINTS)]
    inverse_binds: list[float] = []
    for joint in JOINTS:
        inverse_binds += [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *(-it for it in joint.place), 1]
    skin = {"joints": list(range(count)), "inverseBindMatrices": buffer.add("MAT4", inverse_binds)}
    times = buffer.add("SCALAR", [key / KEYS for key in range(KEYS + 1)])
    samplers = [{"input": times, "output": buffer.add("VEC4", swing(joint))} for joint in JOINTS]
    channels = [{"sampler": at, "target": {"node": at, "path": "rotation"}} for at in range(count)]
    colours = [{"baseColorFactor": [*joint.colour, 1], "metallicFactor": 0} for joint in JOINTS]
    data = "data:application/octet-stream;base64," + base64.b64encode(buffer.data).decode()
    return {
        "asset": {"version": "2.0", "generator": "Hindsight's tools/mannequin.py"},
        "scene": 0,
        "scenes": [{"nodes": [count + 1]}],
        "nodes": [
            *(node(index, joint) for index, joint in enumerate(JOINTS)),
            {"name": "mesh", "mesh": 0, "skin": 0},
            {"name": "armature", "children": [0, count]},
        ],
        "meshes": [{"primitives": boxes}],
        "materials": [{"pbrMetallicRoughness": colour} for colour in colours],
        "skins": [skin],
        "animations": [{"name": "dance", "samplers": samplers, "channels": channels}],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.data), "uri": data}],
    }


if __name__ == "__main__":
    for name in sys.argv[1:]:
        Path(name).write_text(json.dumps(mannequin(), separators=(",", ":")) + "\n")
