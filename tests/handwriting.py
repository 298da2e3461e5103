"""The ten digits in four made-up handwritings, as strokes in a square of 100."""

import math


def arc(x, y, across, down, start, end):
    """Clockwise on the screen from the right, in degrees."""
    angles = [math.radians(start + (end - start) * n / 14) for n in range(15)]
    return [(x + across * math.cos(a), y + down * math.sin(a)) for a in angles]


ROUND = [
    [arc(50, 50, 24, 36, -90, -450)],
    [[(50, 14), (50, 86)]],
    [[*arc(50, 33, 20, 19, 190, 400), (28, 86), (76, 86)]],
    [arc(47, 31, 20, 17, 210, 450) + arc(47, 67, 24, 19, 270, 510)],
    [[(32, 14), (27, 56), (76, 56)], [(64, 14), (64, 88)]],
    [[(72, 14), (35, 14), (32, 47), *arc(48, 65, 23, 21, 235, 510)]],
    [arc(62, 60, 34, 46, 275, 180) + arc(49, 67, 21, 19, 180, -170)],
    [[(24, 16), (76, 16), (44, 88)]],
    [arc(50, 31, 18, 17, 90, 450), arc(50, 68, 22, 20, 270, 630)],
    [[*arc(49, 33, 19, 19, 0, -360), (67, 88)]],
]
ANGULAR = [
    [[(36, 14), (66, 14), (74, 30), (74, 72), (64, 86), (36, 86), (27, 70), (27, 30), (36, 14)]],
    [[(35, 30), (53, 14), (53, 86)], [(34, 86), (72, 86)]],
    [[(28, 24), (48, 14), (70, 22), (68, 42), (26, 86), (78, 84)]],
    [[(28, 15), (72, 15), (46, 45), (70, 56), (70, 78), (50, 88), (26, 80)]],
    [[(62, 88), (62, 12), (22, 62), (80, 62)]],
    [[(34, 14), (31, 46), (62, 46), (72, 62), (64, 84), (28, 86)], [(34, 14), (74, 14)]],
    [[(62, 12), (34, 46), (28, 72), (46, 88), (68, 78), (68, 56), (48, 50), (31, 62)]],
    [[(24, 16), (76, 16), (42, 88)], [(38, 52), (78, 52)]],
    [[(68, 20), (48, 12), (30, 26), (70, 70), (50, 88), (28, 74), (68, 20)]],
    [[(70, 20), (46, 13), (28, 30), (40, 48), (68, 42), (70, 20), (68, 72), (54, 88), (32, 84)]],
]


def _moved(hand, move):
    return [[[move(x, y) for x, y in stroke] for stroke in digit] for digit in hand]


HANDS = {
    "round": ROUND,
    "angular": ANGULAR,
    "small and slanted, in a corner": _moved(
        ROUND, lambda x, y: (0.35 * x - 0.1 * y + 12, 0.4 * y)
    ),
    "wide, leaning back and shaky": _moved(
        ROUND, lambda x, y: (1.3 * x + 0.12 * y - 21 + 2 * math.sin(y), y + 2 * math.cos(x))
    ),
}


def as_field(strokes):
    return ";".join(" ".join(f"{x:.1f},{y:.1f}" for x, y in stroke) for stroke in strokes)
