import polars as pl
import pytest

import wakeline as wl
from tests.activity.scenes import scene, summary
from wakeline.report.activity import write_activity_report

TOW = {"tug": ("tractor", (0, 12, 0), (30, 57, 0)), "plane": ("aircraft", (0, 0, 0), (30, 45, 0))}
WALKER = ("person", (0, 0, 90), (30, 40, 90))


def event(label, ids="tug plane", start=0, end=30):
    return {"label": label, "start": start, "end": end, "track_ids": ids}


def test_results_use_the_labels_of_training(tmp_path):
    wl.ActivityDetector().fit(scene(**TOW), [event("TTP")]).save(tmp_path / "model")
    detector = wl.load(tmp_path / "model")
    analysis = detector.analyse(scene(**TOW))
    assert summary(analysis.operations) == [("TTP", ["plane", "tug"])]
    assert detector.score_groups(scene(**TOW), [0, 0])["TTP"][0] > 0.5
    write_activity_report(tmp_path / "r.html", analysis)
    assert "towing" not in (tmp_path / "r.html").read_text()


def test_a_label_in_two_spellings_is_one():
    events = [event("Push back", end=15), event("push_back", start=15)]
    assert wl.ActivityDetector().fit(scene(**TOW), events).examples_ == {"Push back": 2}


def test_an_own_label_takes_the_place_of_the_theorys(tmp_path):
    tracks = scene(**TOW, walker=WALKER)
    wl.ActivityDetector().fit(tracks, [event("pushback"), event("OM", "walker")]).save(tmp_path / "model")
    detector = wl.load(tmp_path / "model")
    assert "towing" in detector.ignored_
    assert sorted(detector.predict(tracks)["operation"]) == ["OM", "pushback"]


@pytest.mark.parametrize(("walkers", "reported"), [(1, True), (3, False)])
def test_what_is_often_seen_and_never_labelled_is_not_reported(walkers, reported):
    others = {f"w{i}": ("person", (0, 0, 90 + 9 * i), (30, 40, 90 + 9 * i)) for i in range(walkers)}
    detector = wl.ActivityDetector().fit(scene(**TOW, **others), [event("towing")])
    assert len(detector.predict(scene(walker=WALKER))) == reported


def test_an_operation_that_a_rule_watches_is_never_ignored():
    jet = ("aircraft", (0, 0, 200), *((10 + t / 5, 3 * (t / 5) ** 2, 200) for t in range(35)))
    tracks = scene(**TOW, jet=jet, ahead=("person", (0, 70, 200), (30, 70, 200)))
    detector = wl.ActivityDetector("deck").fit(tracks, [event("pushback")])
    assert detector.analyse(tracks).breaches["other_ids"].to_list() == [["ahead"]]


def test_with_no_counterexample_the_parked_and_passing_still_fill_no_role():
    def yard(stacker, box):
        return scene(
            a=("stacker", (0, stacker[0], 2), (30, stacker[1], 2)), b=("box", (0, box[0], 0), (30, box[1], 0))
        )

    detector = wl.ActivityDetector().fit(yard((0, 60), (0, 60)), [event("haul", "a b")])
    assert summary(detector.predict(yard((0, 45), (0, 45)))) == [("haul", ["a", "b"])]
    assert detector.predict(yard((0, 0), (0, 0))).is_empty()
    assert detector.predict(yard((-30, 30), (30, -30))).is_empty()


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("11/14/2023 10:13:20 PM", "11/14/2023 10:13:50 PM"),
        ("14 Nov 2023 22:13:20 UTC", "14 Nov 2023 22:13:50 UTC"),
        (1_700_000_000_000, 1_700_000_030_000),
    ],
)
def test_event_times_are_read_like_those_of_tracks(start, end):
    tracks = wl.read(scene(**TOW).to_polars().with_columns(pl.col("time") + 1.7e9))
    assert wl.ActivityDetector().fit(tracks, [event("towing", start=start, end=end)]).examples_ == {
        "towing": 1
    }


@pytest.mark.parametrize("start", ["01/02/2023 10:00", "noon"])
def test_unclear_event_times_are_refused(start):
    with pytest.raises(wl.WakelineError, match="column 'start' is unclear"):
        wl.ActivityDetector().fit(scene(**TOW), [event("towing", start=start)])


def test_events_may_be_a_file_a_lazy_frame_or_hold_sets(tmp_path):
    pl.DataFrame([event("towing")]).write_csv(path := tmp_path / "events.csv")
    for events in (path, pl.scan_csv(path), [event("towing", {"tug", "plane"})]):
        assert wl.ActivityDetector().fit(scene(**TOW), events).examples_ == {"towing": 1}
