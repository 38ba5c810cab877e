import sys

import numpy as np
import polars as pl
import pytest

import wakeline as wl
from wakeline import WakelineError
from wakeline.activity.video import PretrainedDetector, track_video, write_mot

pytest.importorskip("trackers")


def by_colour(image):
    for channel, name in [(0, "tractor"), (2, "person")]:
        rows, columns = np.nonzero(image[..., channel] > 128)
        yield columns.min(), rows.min(), columns.max() + 1, rows.max() + 1, 0.9, name


def test_a_video_becomes_typed_tracks(video):
    tracks = track_video(video, by_colour)
    assert tracks.attribute("type").to_list() == ["tractor", "person"]
    np.testing.assert_allclose(tracks[0].x, 20 + 20 * tracks[0].time, atol=1)
    np.testing.assert_allclose(tracks[1].y, 30 + 20 * tracks[1].time, atol=1)
    assert tracks.ends.tolist() == pytest.approx([2.9, 2.9])


def test_choosing_frames_and_types(video):
    tracks = track_video(video, by_colour, every=3, frames=25, types=["Person=director"])
    assert tracks.attribute("type").to_list() == ["director"]
    assert tracks.extra["frame"].to_list() == list(range(4, 26, 3))
    assert tracks.dropped == {"another type": 9, "in no track": 1}
    with pytest.raises(WakelineError, match="types found are: person, tractor"):
        track_video(video, by_colour, types=["aircraft"])


def test_a_detector_that_finds_nothing_or_answers_wrongly(video):
    assert len(track_video(video, lambda image: [], homography=np.eye(3))) == 0
    with pytest.raises(WakelineError, match="answer for frame 1"):
        track_video(video, lambda image: [(1, 2, 3)])


def test_a_cut_video_is_used_as_far_as_it_goes_and_says_so(video, tmp_path):
    (tmp_path / "cut.avi").write_bytes(video.read_bytes()[: video.stat().st_size * 2 // 3])
    tracks = track_video(tmp_path / "cut.avi", lambda image: [(0, 0, 9, 9, 1, "x")])
    assert tracks.extra["frame"].max() + tracks.dropped["frames that cannot be decoded"] == 30


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(WakelineError, match="'detector' extra"):
        PretrainedDetector()


def test_detections_are_tracked_and_repaired(detections):
    assert len(track_video(detections, repair="none")) == 3
    tracks = track_video(detections, types=["person"])
    assert tracks.attribute("type").to_list() == ["person"] * 2
    np.testing.assert_allclose(tracks[0].x, 20 + 2 * np.arange(2, 101))
    assert tracks[0].extra["score"].null_count() == 37


def test_the_frame_rate_of_a_sequence_is_read(detections):
    (detections.parents[1] / "seqinfo.ini").write_text("[Sequence]\nframeRate=50\n")
    assert track_video(detections).ends.max() == 99 / 50
    assert track_video(detections, fps=20).ends.max() == 99 / 20


@pytest.mark.parametrize(
    "spell",
    [
        lambda text: text.replace(",", ", ").replace("\n", "\r\n\r\n"),
        lambda text: text.replace(",", "  "),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace(",", ";").replace(".", ",") + ";;;;\n",
        lambda text: '\ufeffCamera 2\n"Frame",ID,bb_left,bb_top,bb_width,bb_height,Conf,x,y,z\n' + text,
        lambda text: "frame,id,left,top,width,height,score,,,\n" + text,
        lambda text: text.replace(",0.9,", ",90,").replace(",0.8,", ",-0.3,").replace(",-0.3,", ",80,"),
        lambda text: text + "end\n",
    ],
)
def test_other_spellings_give_the_same_tracks(detections, spell):
    clean = track_video(detections).to_polars().drop("score")
    detections.write_bytes(spell(detections.read_text()).encode())
    assert track_video(detections).to_polars().drop("score").equals(clean)


def test_bad_lines_are_counted(detections):
    detections.write_text(
        "5,-1,1,1,0,5,1\n6,-1,nan,1,5,5,1\n7,-1,3\n1e30,-1,1,1,5,5,1\n" + detections.read_text()
    )
    assert track_video(detections).dropped["no frame or box"] == 4


def test_types_are_never_mixed_and_far_frames_cost_nothing(tmp_path):
    rows = [f"{frame},{frame},0,20,20,{'cart' if frame < 10 else 'Fuel Truck'}" for frame in range(1, 20)]
    path = tmp_path / "boxes.csv"
    path.write_text("\n".join(["frame,left,top,width,height,label", *rows, "900000000,0,0,9,9,cart"]))
    assert track_video(path).attribute("type").to_list() == ["cart", "Fuel Truck"]


def test_motchallenge_round_trip(detections, tmp_path):
    tracks = track_video(detections)
    write_mot(tracks, tmp_path / "tracks.txt")
    assert (
        (tmp_path / "tracks.txt").read_text().startswith("2,1,14.000,20.000,20.000,50.000,0.900,-1,-1,-1\n")
    )
    again = track_video(tmp_path / "tracks.txt", repair="none")
    assert again.ids.tolist() == tracks.ids.tolist()
    np.testing.assert_allclose(again.space(), tracks.space(), atol=1e-3)


def test_a_homography_from_points_maps_the_feet(detections, tmp_path):
    matrix = np.array([[0.1, 0.01, 5e5], [0, -0.2, 4e6], [0, 0, 1]]) @ [[1, 0, 0], [0, 1, 0], [0, 0.002, 1]]

    def mapped(points):
        lifted = np.column_stack([points, np.ones(len(points))]) @ matrix.T
        return lifted[:, :2] / lifted[:, 2:]

    corners = np.array([[0, 0], [400, 0], [400, 300], [0, 300]])
    np.savetxt(tmp_path / "ground.csv", np.c_[corners, mapped(corners)], delimiter=",", header="u,v,x,y")
    pixels, ground = track_video(detections), track_video(detections, homography=tmp_path / "ground.csv")
    np.testing.assert_allclose(ground.space(), mapped(pixels.space() + np.array([0, 25])), rtol=0, atol=1e-4)
    np.testing.assert_allclose(ground[0].extra["w"], 2 / 1.14, rtol=1e-5)
    above = track_video(detections, homography=matrix, overhead=True)
    np.testing.assert_allclose(above.space(), mapped(pixels.space()), rtol=0, atol=1e-4)


def test_points_beyond_the_horizon_are_counted(detections):
    tracks = track_video(detections, homography=[[1, 0, 0], [0, 1, 0], [0, 0.01, -1]], repair="none")
    assert (len(tracks), tracks.dropped["beyond the horizon"]) == (1, 62)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"homography": np.ones((3, 3))}, "flattens"),
        ({"homography": [[i, i, i, 2 * i] for i in range(4)]}, "flattens"),
        ({"homography": [[1, 2], [3]]}, "not a table"),
        ({"homography": np.eye(2)}, "wrong shape"),
        ({"homography": "absent.txt"}, "Cannot read absent.txt"),
        ({"fps": 0}, "above 0"),
        ({"every": 1.5}, "whole numbers"),
        ({"repair": "all"}, "Choose from"),
        ({"detector": "some/model"}, "holds boxes already"),
        ({"types": ["a", "b"]}, "one type"),
    ],
)
def test_bad_settings(detections, settings, message):
    with pytest.raises(WakelineError, match=message):
        track_video(detections, **settings)


def test_the_command_writes_what_read_takes(cli, detections, tmp_path):
    np.savetxt(tmp_path / "h.txt", np.diag([0.1, 0.1, 1]))
    for name in ("out.csv", "out.txt"):
        result = cli(
            "activity", "track", detections, "-o", tmp_path / name, "--homography", tmp_path / "h.txt"
        )
        assert (result.code, result.out) == (0, "")
        assert "2 tracks, 198 boxes, at 25 frames a second." in result.err
    assert wl.read(tmp_path / "out.csv").space()[0].tolist() == pytest.approx([2.4, 7])
    assert pl.read_csv(tmp_path / "out.txt", has_header=False).row(0) == (
        2,
        1,
        14,
        20,
        20,
        50,
        0.9,
        2.4,
        7,
        0,
    )
    assert cli("activity", "track", detections).out.startswith("track_id,time,x,y")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.txt", "", "holds no boxes"),
        ("words.txt", "one, two\n", "holds no boxes"),
        ("table.csv", "frame,x,y\n1,2,3\n", "no column 'left'"),
        ("lone.txt", "1,-1,0,0,5,5,1\n", "could be followed"),
        ("fake.mp4", "not a video", "not a video"),
    ],
)
def test_the_command_names_what_is_wrong_with_a_file(cli, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    result = cli("activity", "track", tmp_path / name, "-o", tmp_path / "out.csv")
    assert result.code == 1
    assert message in result.err
    assert name in result.err
    assert not (tmp_path / "out.csv").exists()


def test_the_command_does_not_write_over_its_input(cli, detections):
    before = detections.read_text()
    assert "is an input" in cli("activity", "track", detections, "-o", detections).err
    assert detections.read_text() == before


def test_repair_raises_idf1_on_real_detections(data):
    from benchmarks.groups import idf1

    for name, least in [("PETS09-S2L1", 0.65), ("TUD-Campus", 0.7)]:
        sequence = data / "activity" / "mot" / name
        assert idf1(track_video(sequence / "det" / "det.txt"), sequence) >= least


def test_ids_that_are_names_are_kept(tmp_path):
    lines = (
        f"{frame},{name},{2 * frame},{top},30,80,1"
        for frame in range(1, 20)
        for name, top in (("ann", 0), ("1", 300), ("bob", 600))
    )
    (tmp_path / "named.txt").write_text("\n".join(lines))
    assert track_video(tmp_path / "named.txt").ids.tolist() == ["ann", "1", "bob"]


def test_scores_too_low_to_start_a_track_are_named_as_the_cause(tmp_path):
    pytest.importorskip("trackers", exc_type=ImportError)
    (tmp_path / "det.txt").write_text("".join(f"{frame},-1,{frame},0,30,80,0.5\n" for frame in range(1, 20)))
    assert track_video(tmp_path / "det.txt").dropped == {"score under the 0.7 that starts a track": 19}
