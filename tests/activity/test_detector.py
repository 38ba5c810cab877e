from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import wakeline as wl
from tests.activity.scenes import in_units, mean_precision, scene, summary
from wakeline.activity.scoring import average_precision, detection_precision
from wakeline.simulate.deck import OPERATIONS, simulate_deck
from wakeline.tracks.geodesy import destination
from wakeline.tracks.tables import from_table


@pytest.fixture(scope="module")
def history():
    return simulate_deck(4, rounds=16, seed=1)


@pytest.fixture(scope="module")
def today():
    return simulate_deck(4, rounds=6, noise=0.2, broken=0.3, seed=7)


@pytest.fixture(scope="module")
def fitted(history):
    return wl.ActivityDetector().fit(history.tracks, history.events)


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_operation_is_recognised_before_any_training(name):
    deck = simulate_deck([name], seed=3)
    found = wl.ActivityDetector().predict(deck.tracks)
    assert found["operation"].to_list() == [name]
    assert detection_precision(found, deck.events) == {name: 1}


def test_trained_on_clean_decks_it_recognises_noisier_ones(fitted, today):
    found = fitted.predict(today.tracks)
    assert found.columns == ["operation", "start", "end", "probability", "track_ids"]
    assert mean_precision(found, today.events) > 0.95


def test_a_saved_model_predicts_the_same_without_its_theory_file(history, today, tmp_path):
    (theory := tmp_path / "mine.toml").write_text('extends = "deck"')
    events = history.events.with_columns(pl.col("label").replace({"cargo_loading": "stowing"}))
    detector = wl.ActivityDetector(theory).fit(history.tracks, events)
    detector.save(tmp_path / "model")
    theory.unlink()
    assert detector.learned_ == ["stowing"]
    assert_frame_equal(wl.load(tmp_path / "model").predict(today.tracks), detector.predict(today.tracks))


@pytest.mark.parametrize("boxes", [True, False])
@pytest.mark.parametrize("factor", [0.001, 25])
def test_any_unit_will_do(today, factor, boxes):
    analysis = wl.ActivityDetector().analyse(in_units(today.tracks, factor, boxes))
    assert analysis.scale == pytest.approx(factor, rel=0.25)
    assert mean_precision(analysis.operations, today.events) > 0.85


def test_geographic_tracks_across_the_antimeridian_with_dates(today):
    lon, lat = destination(180.0, 60.0, today.tracks.x, today.tracks.y)
    moved = replace(today.tracks, x=lon, y=lat, time=today.tracks.time + 1.7e9, geographic=True, dated=True)
    found, planar = (wl.ActivityDetector().predict(tracks) for tracks in (moved, today.tracks))
    assert sorted(summary(found)) == sorted(summary(planar))
    assert found["start"][0].replace(second=0, microsecond=0) == datetime(2023, 11, 14, 22, 13, tzinfo=UTC)


def test_unknown_types_and_labels_are_learned_in_any_unit():
    names = ["towing", "tractor_moving", "ladder_moving", "cargo_loading"]

    def yard(seed):
        deck = simulate_deck(names, rounds=6, seed=seed)
        tracks = in_units(deck.tracks, 30, boxes=False)
        tracks = replace(tracks, extra=tracks.extra.select(type='my "' + pl.col("type")))
        return tracks, deck.events.with_columns(pl.col("label").str.reverse())

    detector = wl.ActivityDetector().fit(*yard(1))
    tracks, events = yard(2)
    found = detector.predict(tracks)
    assert set(found["operation"]) == set(detector.learned_) == {name[::-1] for name in names}
    assert mean_precision(found, events) > 0.85
    assert "speed(a) >" in detector.learned_theory()


def test_a_known_label_with_other_types_is_learned_afresh():
    tracks = scene(
        a=("mule", (0, 0, 0), (20, 0, 0), (40, 40, 0)), b=("wagon", (0, 3, 0), (20, 3, 0), (40, 43, 0))
    )
    detector = wl.ActivityDetector().fit(
        tracks, {"label": ["towing"], "start": [20], "end": [40], "track_ids": ["a b"]}
    )
    found = detector.predict(tracks)
    assert summary(found) == [("towing", ["a", "b"])]
    assert found["start"][0] == pytest.approx(20, abs=1.5)


def test_tracks_without_types_can_be_learned_but_not_judged_by_the_deck():
    tracks = replace(scene(a=("", (0, 0, 0), (20, 0, 0), (40, 40, 0))), extra=None)
    with pytest.raises(wl.WakelineError, match="column 'type'"):
        wl.ActivityDetector().predict(tracks)
    events = {"label": ["going"], "start": [20], "end": [40], "track_ids": [["a"]]}
    assert summary(wl.ActivityDetector().fit(tracks, events).predict(tracks)) == [("going", ["a"])]


@pytest.mark.parametrize(
    "change",
    [
        pl.col("track_ids").cast(pl.List(pl.Int64)),
        pl.col("track_ids").list.join(";"),
        pl.format("[{}]", pl.col("track_ids").list.join(", ")),
        pl.col("label").replace({"guided_towing": "OTTP", "towing": "Towing "}),
        pl.col("start", "end").cast(pl.String),
    ],
)
def test_events_may_be_spelled_in_other_ways(history, fitted, change):
    state = wl.ActivityDetector().fit(history.tracks, history.events.with_columns(change)).state()
    assert all(state[key] == fitted.state()[key] for key in ("tables", "margins", "skipped"))


def test_events_that_cannot_be_used_are_counted():
    tracks = scene(a=("person", (0, 0, 0), (30, 40, 0)))
    rows = [("OM", 0, 30, "a"), ("OM", 0, 30, "z"), ("OM", 9, 3, "a"), ("OM", 50, 60, "a"), (None, 0, 9, "a")]
    events = pl.DataFrame(rows, ["label", "start", "end", "track_ids"], orient="row")
    detector = wl.ActivityDetector().fit(tracks, events.to_pandas())
    assert detector.examples_ == {"OM": 1}
    assert list(detector.skipped_.values()) == [1, 1, 1, 1]
    with pytest.raises(wl.WakelineError, match=r"No event can be learned from \(unknown track 1"):
        wl.ActivityDetector().fit(tracks, events[1:2])
    with pytest.raises(wl.WakelineError, match="no column 'end'"):
        wl.ActivityDetector().fit(tracks, events.drop("end"))


def test_scenes_are_kept_apart():
    tractor, plane = ("tractor", (0, 12, 0), (30, 57, 0)), ("aircraft", (0, 0, 0), (30, 45, 0))
    parts = {"one": scene(a=tractor), "two": scene(a=plane), "three": scene(a=tractor, b=plane)}
    points = pl.concat(tracks.to_polars().with_columns(scene=pl.lit(name)) for name, tracks in parts.items())
    events = {"scene": ["three"], "label": ["towing"], "start": [0], "end": [30], "track_ids": [["a", "b"]]}
    for tracks in (from_table(points), wl.read(points)):
        detector = wl.ActivityDetector().fit(tracks, events)
        found = detector.predict(tracks)
        assert sorted(found.select("scene", "operation").rows()) == [
            ("one", "tractor_moving"),
            ("three", "towing"),
        ]
        assert detector.examples_ == detection_precision(found, events) == {"towing": 1}


@pytest.mark.parametrize("grouping", ["roles", "windows"])
def test_one_tractor_serves_two_aircraft_in_turn(grouping):
    tracks = scene(
        tug=("tractor", (0, 12, 0), (30, 57, 0), (60, 12, 60), (90, 57, 60)),
        first=("aircraft", (0, 0, 0), (30, 45, 0), (90, 45, 0)),
        second=("aircraft", (0, 0, 60), (60, 0, 60), (90, 45, 60)),
    )
    found = wl.ActivityDetector(grouping=grouping).predict(tracks)
    assert summary(found) == [
        ("towing", ["first", "tug"]),
        ("tractor_moving", ["tug"]),
        ("towing", ["second", "tug"]),
    ]
    assert found["start"].to_list() == pytest.approx([0, 30, 60], abs=1.5)


def test_participants_that_enter_one_by_one_are_one_operation():
    tracks = scene(
        guide=("Marshaller", (0, 0, 2), (40, 60, 2)),
        tug=("Tow Tractor", (5, 0, 0), (40, 52.5, 0)),
        plane=("airplane", (13, 0, 0), (40, 40.5, 0)),
    )
    found = wl.ActivityDetector().predict(tracks)
    assert summary(found) == [("guided_towing", ["guide", "plane", "tug"])]
    assert found.select("start", "end").row(0) == (0, 40)


def test_a_guide_is_found_beyond_a_crowd():
    crowd = {f"idle{i}": ("person", (0, 6 * i, -5), (30, 6 * i, -5)) for i in range(10)}
    tracks = scene(
        plane=("aircraft", (0, 0, 0), (30, 45, 0)), guide=("person", (0, 20, 2), (30, 65, 2)), **crowd
    )
    assert summary(wl.ActivityDetector().predict(tracks)) == [("guided_taxiing", ["guide", "plane"])]


def test_a_cart_that_drives_past_cargo_loads_nothing():
    tracks = scene(cart=("cart", (0, -15, 0), (30, 15, 0)), box=("cargo", (0, 0, 0), (30, 0, 0)))
    assert summary(wl.ActivityDetector().predict(tracks)) == [("cart_moving", ["cart"])]


def test_only_what_is_ahead_of_a_takeoff_breaks_the_rule():
    roll = [(10 + t, 3 * t * t, 0) for t in np.arange(0, 7, 0.2)]
    places = {"ahead": (70, 2), "beside": (70, 20), "behind": (-20, 0)}
    others = {name: ("person", (0, *place), (30, *place)) for name, place in places.items()}
    analysis = wl.ActivityDetector().analyse(scene(jet=("aircraft", (0, 0, 0), *roll), **others))
    assert analysis.breaches.select("rule", "track_ids", "other_ids").rows() == [
        ("clear_ahead", ["jet"], ["ahead"])
    ]
    taxiing = scene(jet=("aircraft", (0, 0, 0), (30, 60, 0)), **others)
    assert wl.ActivityDetector().analyse(taxiing).breaches.is_empty()


def test_given_groups_bound_who_works_together():
    tracks = scene(tug=("tractor", (0, 12, 0), (30, 57, 0)), plane=("aircraft", (0, 0, 0), (30, 45, 0)))
    detector = wl.ActivityDetector()
    assert summary(detector.predict(tracks, [0, 0])) == [("towing", ["plane", "tug"])]
    assert summary(detector.predict(tracks, [0, 1])) == [("tractor_moving", ["tug"])]
    scores = detector.score_groups(tracks, {"track_ids": [["tug", "plane"], ["tug"]]})
    assert (scores.select("towing", "tractor_moving").to_numpy() > 0.5).tolist() == [
        [True, False],
        [False, True],
    ]
    with pytest.raises(wl.WakelineError, match="Group 0 cannot be used: unknown track"):
        detector.predict(tracks, {"track_ids": [["nobody"]]})


def test_odd_tracks_disturb_nothing():
    tracks = scene(
        walker=("person", (0, 0, 0), (30, 40, 0)),
        dot=("tractor", (5, 1, 1)),
        parked=("aircraft", (0, 0, 0), (30, 0, 0)),
        dog=("dog", (0, 9, 9), (30, 50, 9)),
    )
    doubled = from_table(pl.concat([tracks.to_polars()] * 2).with_columns(w=pl.lit(None, pl.Float64), h=0.0))
    for odd in (tracks, doubled):
        analysis = wl.ActivityDetector().analyse(odd)
        assert summary(analysis.operations) == [("person_moving", ["walker"])]
        assert analysis.unused == {"dog": 1}
    for few in (tracks[:0], tracks["dot"]):
        assert wl.ActivityDetector().predict(few).schema == analysis.operations.schema
        assert wl.ActivityDetector().predict(few).is_empty()


def test_a_year_of_silence_costs_nothing_and_is_not_bridged():
    day = scene(a=("person", (0, 0, 0), (30, 40, 0))).to_polars()
    found = wl.ActivityDetector().predict(
        from_table(pl.concat([day, day.with_columns(pl.col("time") + 3e7)]))
    )
    assert found.select("start", "end").rows() == [(0, 30), (3e7, 3e7 + 30)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"interval": 0}, "interval must be"),
        ({"interval": 1e-8}, "limit"),
        ({"threshold": 1}, "threshold must be"),
        ({"grouping": "best"}, "no grouping 'best'"),
        ({"theory": "absent.toml"}, "Cannot open the theory absent.toml"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(wl.WakelineError, match=message):
        wl.ActivityDetector(**settings).predict(scene(a=("person", (0, 0, 0), (30, 40, 0))))


def test_average_precision_agrees_with_scikit_learn():
    from sklearn.metrics import average_precision_score

    random = np.random.default_rng(0)
    truth, scores, weights = random.random(200) < 0.3, random.integers(0, 20, 200) / 20, random.random(200)
    expected = average_precision_score(truth, scores, sample_weight=weights)
    assert average_precision(truth, scores, weights) == pytest.approx(expected)


def test_a_detection_needs_the_right_time_and_tracks_and_counts_once():
    events = {"label": ["x", "x"], "start": [0, 50], "end": [10, 60], "track_ids": ["a b", "c"]}
    rows = [(0, 10, "a z y"), (0, 10, "a b"), (0, 10, "a b"), (57, 70, "c")]
    found = pl.DataFrame(rows, ["start", "end", "track_ids"], orient="row")
    found = found.with_columns(operation=pl.lit("x"), probability=np.array([0.9, 0.8, 0.7, 0.6]))
    assert detection_precision(found, events) == {"x": 0.25}


def test_real_clips_are_learned_with_no_theory(data):
    points, events = (
        pl.read_parquet(data / f"activity/caviar/{name}.parquet") for name in ("tracks", "events")
    )
    tracks = wl.read(points)
    detector = wl.ActivityDetector().fit(tracks, events)
    assert sum(detector.examples_.values()) == len(events)
    assert detection_precision(detector.predict(tracks), events, 0.3)["moving"] > 0.4
