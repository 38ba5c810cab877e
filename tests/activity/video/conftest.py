import numpy as np
import pytest


@pytest.fixture
def detections(tmp_path):
    """A MOTChallenge file of two walkers; one is hidden for 36 frames, longer than the tracker waits."""
    rows = [(frame, -1, 10 + 2 * frame, 20, 20, 50, 0.9) for frame in range(1, 101) if not 30 < frame <= 66]
    rows += [(frame, -1, 300 - frame, 200.5, 20, 50, 0.8) for frame in range(1, 101)]
    path = tmp_path / "walk" / "det" / "det.txt"
    path.parent.mkdir(parents=True)
    path.write_text("".join(",".join(map(str, row)) + ",-1,-1,-1\n" for row in sorted(rows)))
    return path


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    """Three seconds in which a red square goes right and a blue one goes down."""
    cv2 = pytest.importorskip("cv2")
    path = tmp_path_factory.mktemp("video") / "deck.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 10, (160, 120))
    for frame in range(30):
        image = np.zeros((120, 160, 3), np.uint8)
        image[10:30, 10 + 2 * frame : 30 + 2 * frame, 2] = 255
        image[20 + 2 * frame : 40 + 2 * frame, 120:140, 0] = 255
        writer.write(image)
    writer.release()
    return path
