"""SIFT with Su and Lan's 2 x 2 x 8 descriptors, and their distance between two images."""

import numpy as np

from wakeline.base.compiled import kernel
from wakeline.base.threads import run_blocks

KEYPOINTS = 8
#: The blurs of the scale space, a third of an octave apart. Keypoints lie on all but the outer ones.
SCALES = 1.6 * 2 ** (np.arange(-1, 7) / 3)
FAINTEST_KEYPOINT = 0.01
#: Lowe's limit on the ratio of curvatures, above which an extremum is a ridge and has no definite place.
RIDGE = 10.0
RATIO = 0.7
BINS, WINDOW = 8, 8


def describe(images: np.ndarray, fallbacks: np.ndarray) -> np.ndarray:
    """Unit descriptors (images, KEYPOINTS, 32); those of a flat patch are zero.

    Each image's strongest keypoints come first. Where it has too few, as a straight line does, the rest are
    taken at its `fallbacks` (images, KEYPOINTS, 2), which are rows and columns.
    """
    pixels = np.arange(images.shape[1])
    blurs = np.exp(-0.5 * np.square((pixels - pixels[:, None]) / SCALES[:, None, None]))
    blurs = (blurs / blurs.sum(axis=2, keepdims=True)).astype(np.float32)
    space = blurs @ images[:, None] @ np.ascontiguousarray(blurs.transpose(0, 2, 1))
    places = np.concatenate((np.ones((*fallbacks.shape[:2], 1)), fallbacks), axis=2)
    _place_keypoints(np.diff(space, axis=1), places)
    upright = _histograms(*_gradients(space, places, np.zeros(places.shape[:2])), 36).sum(axis=(2, 3))
    turned = _histograms(*_gradients(space, places, upright.argmax(axis=2) * 2 * np.pi / 36), BINS)
    blocks = turned.reshape(len(images), KEYPOINTS, 2, WINDOW // 2, 2, WINDOW // 2, BINS).sum(axis=(3, 5))
    vectors = blocks.reshape(len(images), KEYPOINTS, -1)
    sizes = np.linalg.norm(vectors, axis=2, keepdims=True)
    return (vectors / np.where(sizes > 1e-3, sizes, np.inf)).astype(np.float32)


def steepest_places(images: np.ndarray) -> np.ndarray:
    """Fallbacks for a map: places spread along its sharpest edges."""
    slopes = np.hypot(*np.gradient(images, axis=(1, 2)))
    edges = (np.argwhere(slope >= slope.max() / 2) for slope in slopes)
    return np.array(
        [edge[np.linspace(0, len(edge) - 1, KEYPOINTS).astype(int)] for edge in edges], np.float64
    )


def image_distances(descriptors: np.ndarray, threads: int | None = None) -> np.ndarray:
    """The mean cosine distance of the keypoints that pass the ratio test, averaged over both directions.

    If none passes, all nearest keypoints count. A blank image is at 0 from another and at 1 from the rest.
    """
    count = len(descriptors)
    others = np.ascontiguousarray(descriptors.transpose(2, 1, 0)).reshape(descriptors.shape[2], -1)
    used = np.asarray(descriptors.any(axis=2))
    distances = np.empty((count, count), np.float32)

    def fill(first: int) -> None:
        rows = slice(first, first + 8)
        cosines = descriptors[rows].reshape(-1, len(others)) @ others
        _match(cosines.reshape(-1, KEYPOINTS, KEYPOINTS, count), used[rows], distances[rows])

    run_blocks(fill, range(0, count, 8), threads, "Matching images")
    blank = ~used.any(axis=1)
    distances[np.ix_(blank, blank)] = 0.0
    distances += distances.T
    distances /= 2
    np.fill_diagonal(distances, 0.0)
    return distances


def _gradients(space: np.ndarray, places: np.ndarray, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Size and direction of the gradient in a window around each place, turned by its angle."""
    from scipy.ndimage import map_coordinates

    levels = places[..., 0].astype(int)
    ticks = np.arange(WINDOW + 2) - (WINDOW + 1) / 2
    offsets = (SCALES[levels] * np.exp(1j * angles))[..., None, None] * (ticks + 1j * ticks[:, None])
    rows, columns = places[..., 1, None, None] + offsets.imag, places[..., 2, None, None] + offsets.real
    side = space.shape[2]
    sheets = (np.arange(len(space))[:, None] * len(SCALES) + levels)[..., None, None]
    stacked_rows = sheets * side + np.clip(rows, 0, side - 1)
    patch = map_coordinates(space.reshape(-1, side), (stacked_rows, columns), order=1, mode="nearest")
    down, across = patch[..., 2:, 1:-1] - patch[..., :-2, 1:-1], patch[..., 1:-1, 2:] - patch[..., 1:-1, :-2]
    fading = np.exp(-0.5 * np.square(ticks[1:-1] / (WINDOW / 2))).astype(np.float32)
    return np.hypot(down, across) * fading * fading[:, None], np.arctan2(down, across)


def _histograms(sizes: np.ndarray, directions: np.ndarray, bins: int) -> np.ndarray:
    """A new last axis, on which each size is shared between the two bins beside its direction."""
    place = directions * (bins / (2 * np.pi))
    lower = np.floor(place)
    shares = np.zeros((*sizes.shape, bins), np.float32)
    for index, share in ((lower, 1 - (place - lower)), (lower + 1, place - lower)):
        np.put_along_axis(shares, index.astype(int)[..., None] % bins, (sizes * share)[..., None], axis=-1)
    return shares


@kernel
def _place_keypoints(differences: np.ndarray, places: np.ndarray) -> None:
    """Overwrite each image's first places (level, row, column) with its strongest scale-space extrema."""
    count, levels, side, _ = differences.shape
    for image in range(count):
        stack, strengths = differences[image], np.zeros(KEYPOINTS)
        for level in range(1, levels - 1):
            for row in range(1, side - 1):
                for column in range(1, side - 1):
                    strength, weakest = abs(stack[level, row, column]), 0
                    if strength < FAINTEST_KEYPOINT or not _is_keypoint(stack, level, row, column):
                        continue
                    for slot in range(KEYPOINTS):
                        if strengths[slot] < strengths[weakest]:
                            weakest = slot
                    if strength > strengths[weakest]:
                        strengths[weakest], place = strength, places[image, weakest]
                        place[0], place[1], place[2] = level, row, column


@kernel(inline="always")
def _is_keypoint(stack: np.ndarray, level: int, row: int, column: int) -> bool:
    value = stack[level, row, column]
    for near in range(27):
        if (stack[level - 1 + near // 9, row - 1 + near // 3 % 3, column - 1 + near % 3] - value) * value > 0:
            return False
    sheet = stack[level]
    down = sheet[row + 1, column] + sheet[row - 1, column] - 2 * value
    across = sheet[row, column + 1] + sheet[row, column - 1] - 2 * value
    twist = sheet[row + 1, column + 1] + sheet[row - 1, column - 1]
    twist = (twist - sheet[row + 1, column - 1] - sheet[row - 1, column + 1]) / 4
    return RIDGE * (down + across) ** 2 < (RIDGE + 1) ** 2 * (down * across - twist * twist)


@kernel
def _match(cosines: np.ndarray, used: np.ndarray, distances: np.ndarray) -> None:
    """One direction of `image_distances`, from cosines (images, own keypoints, other keypoints, others)."""
    count, one = cosines.shape[3], np.float32(1)
    for image in range(len(cosines)):
        matched, matches, nearest = (
            np.zeros(count, np.float32),
            np.zeros(count, np.float32),
            np.zeros(count, np.float32),
        )
        keypoints = 0
        for own in range(KEYPOINTS):
            if not used[image, own]:
                continue
            keypoints += 1
            best, second = np.zeros(count, np.float32), np.zeros(count, np.float32)
            for theirs in range(KEYPOINTS):
                row = cosines[image, own, theirs]
                for other in range(count):
                    second[other] = max(second[other], min(best[other], row[other]))
                    best[other] = max(best[other], row[other])
            for other in range(count):
                away = one - min(best[other], one)
                passes = np.float32(away < np.float32(RATIO) * (one - second[other]))
                matched[other] += passes * away
                matches[other] += passes
                nearest[other] += away
        for other in range(count):
            unmatched = nearest[other] / keypoints if keypoints else 1.0
            distances[image, other] = matched[other] / matches[other] if matches[other] else unmatched
