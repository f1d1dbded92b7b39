"""The eight orientations. Turn t transposes if t & 4, mirrors if t & 1, then flips if t & 2."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

TURNS = range(8)
FROM_EXIF = {1: 0, 2: 1, 3: 3, 4: 2, 5: 4, 6: 5, 7: 7, 8: 6}

_PILLOW = {
    1: Image.Transpose.FLIP_LEFT_RIGHT,
    2: Image.Transpose.FLIP_TOP_BOTTOM,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.TRANSPOSE,
    5: Image.Transpose.ROTATE_270,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
}


def turn_array(array: NDArray[Any], turn: int) -> NDArray[Any]:
    if turn & 4:
        array = array.swapaxes(0, 1)
    return array[:: -1 if turn & 2 else 1, :: -1 if turn & 1 else 1]


def turn_image(image: Image.Image, turn: int) -> Image.Image:
    return image.transpose(_PILLOW[turn]) if turn else image


def turn_size(size: tuple[int, int], turn: int) -> tuple[int, int]:
    return (size[1], size[0]) if turn & 4 else size


def compose(*turns: int) -> int:
    """The one turn that does all of `turns`, first to last."""
    turned = probe = np.arange(4).reshape(2, 2)
    for turn in turns:
        turned = turn_array(turned, turn)
    return next(turn for turn in TURNS if (turn_array(probe, turn) == turned).all())


def undo(turn: int) -> int:
    return {5: 6, 6: 5}.get(turn, turn)


def turn_box(box: tuple[float, ...], turn: int) -> tuple[float, float, float, float]:
    """Turn a box given in shares of the width and height."""
    left, top, right, bottom = (box[1], box[0], box[3], box[2]) if turn & 4 else box
    if turn & 1:
        left, right = 1 - right, 1 - left
    if turn & 2:
        top, bottom = 1 - bottom, 1 - top
    return left, top, right, bottom
