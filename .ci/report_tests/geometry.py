"""Distances between shapes, by other means than the server's or the page's."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

Vector = Sequence[float]


def between(a: Vector, b: Vector, share: float) -> Vector:
    return [start + (end - start) * share for start, end in zip(a, b, strict=True)]


def share_along(point: Vector, a: Vector, b: Vector) -> float:
    """How far from `a` towards `b` the point's foot is, with 1 at `b`."""
    along = sum((p - start) * (end - start) for p, start, end in zip(point, a, b, strict=True))
    return along / (math.dist(a, b) ** 2 or 1)


def to_segment(point: Vector, a: Vector, b: Vector) -> float:
    return math.dist(point, between(a, b, min(max(share_along(point, a, b), 0), 1)))


def to_hitbox(point: Vector, hitbox: dict[str, Any]) -> float:
    """To the surface of a hitbox as scene.js holds it; 0 or less inside."""
    points = hitbox["points"]
    if len(points) <= 2:
        return to_segment(point, points[0], points[-1]) - float(hitbox["radius"])
    outside = []
    for corner in [points[1], points[2], points[4]]:
        share = share_along(point, points[0], corner)
        outside.append(max(-share, share - 1, 0) * math.dist(points[0], corner))
    return math.hypot(*outside)


def least_along(path: Sequence[Vector], distance: Callable[[Vector], float]) -> float:
    """The distance to a convex shape has one minimum on a line, so a ternary search finds it."""
    least = math.inf
    for a, b in pairwise(path):
        for _ in range(45):
            near, far = between(a, b, 1 / 3), between(a, b, 2 / 3)
            a, b = (a, far) if distance(near) < distance(far) else (near, b)
        least = min(least, distance(a))
    return least


def path_to_hitbox(path: Sequence[Vector], hitbox: dict[str, Any]) -> float:
    return least_along(path, lambda point: to_hitbox(point, hitbox))


def to_path(point: Vector, path: Sequence[Vector]) -> float:
    return min(to_segment(point, a, b) for a, b in pairwise(path))
