"""The report on a type model: how it did on held-out tracks, and a picture of its t-vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wakeline.base.output import PathLike
from wakeline.identify.classifier import TypeClassifier
from wakeline.identify.evaluation import Evaluation
from wakeline.identify.labels import UNKNOWN
from wakeline.report.page import Html, colour, element, join, note, section, swatch, table, write_page
from wakeline.tracks.collection import Tracks

MOST_DOTS = 1500
MOST_MISTAKES = 50
WIDTH, HEIGHT, MARGIN = 1100, 520, 14
STYLE = """
.confusion th, .confusion td { text-align: right; white-space: nowrap; }
.confusion tr > :first-child { text-align: left; }
.confusion small { display: inline-block; width: 3.6em; color: var(--muted); }
.legend span { white-space: nowrap; }
.legend > span { margin-right: 16px; }
"""


def write_types_report(
    path: PathLike,
    model: TypeClassifier,
    tracks: Tracks,
    evaluation: Evaluation,
    *,
    title: str = "Object types",
    subtitle: str = "",
) -> None:
    """One page. `tracks` includes those that `evaluation` scored; `model` gives their t-vectors."""
    answers = evaluation.answers
    facts = {
        "tracks scored": len(answers),
        "accuracy": _percent(evaluation.accuracy),
        "balanced accuracy": _percent(evaluation.balanced_accuracy),
        "true type plausible": _percent(evaluation.coverage),
    }
    body = (
        _confusion(evaluation),
        _by_type(evaluation),
        _picture(model, tracks, evaluation),
        _mistakes(evaluation),
    )
    write_page(path, title, *body, subtitle=subtitle, facts=facts, styles=[STYLE])


def _percent(share: float) -> str:
    return f"{share:.1%}"


def _confusion(evaluation: Evaluation) -> Html:
    def cell(count: int, total: int, right: bool) -> Html:
        share = count / total
        shade = f"rgb({'13 148 103' if right else '220 38 38'} / {0.4 * share**0.5:.2f})"
        figures = (f"{count:,}", element("small", f"{share:.0%}" if count else ""))
        return element("td", figures, style=f"background:{shade}")

    names = evaluation.types
    header = element(
        "tr", (element("th", name) for name in ("true type \N{RIGHTWARDS ARROW} answer", *names, UNKNOWN))
    )
    rows = (
        element(
            "tr", element("td", swatch(i), names[i]), (cell(n, row.sum(), i == j) for j, n in enumerate(row))
        )
        for i, row in enumerate(evaluation.confusion)
        if row.any()
    )
    grid = element("table", element("thead", header), element("tbody", rows), class_="confusion")
    return section("Confusion matrix", element("div", grid, class_="scroll"))


def _by_type(evaluation: Evaluation) -> Html:
    header = ("type", "tracks", "accuracy", "precision", "miss rate", "false-alarm rate", "DCF")
    return section(
        "Accuracy and detection cost by type",
        table(header, evaluation.by_type.rows()),
        note(
            "DCF is the mean of the miss rate and the false-alarm rate; lower is better. Unknown is a miss."
        ),
    )


def _picture(model: TypeClassifier, tracks: Tracks, evaluation: Evaluation) -> Html:
    answers, names = evaluation.answers, evaluation.types
    answers = answers.sample(min(len(answers), MOST_DOTS), shuffle=True, seed=0)
    vectors = model.transform(tracks[answers["track_id"].to_numpy()])
    known = np.isfinite(vectors).all(axis=1)
    rows = answers.filter(known).iter_rows(named=True)
    dots = (_dot(x, y, row, names) for (x, y), row in zip(_flatten(vectors[known]), rows, strict=True))
    return section(
        "t-vectors",
        element("div", (element("span", swatch(i), name) for i, name in enumerate(names)), class_="legend"),
        element(
            "svg", dots, viewBox=f"0 0 {WIDTH} {HEIGHT}", role="img", aria_label="t-vectors in two dimensions"
        ),
        note(
            "Each dot is a track in the colour of its true type, placed by t-SNE so that like t-vectors "
            "are neighbours; a ring marks a wrong answer. The network was trained on most of these tracks, "
            "so new ones would mix more."
        ),
    )


def _flatten(vectors: np.ndarray) -> np.ndarray:
    """Two dimensions, stretched to fill the picture."""
    from sklearn.manifold import TSNE

    if len(vectors) < 2:
        return np.full((len(vectors), 2), [WIDTH / 2, HEIGHT / 2])
    neighbours = min(30, len(vectors) / 3)
    flat = TSNE(perplexity=neighbours, init="random", max_iter=500, random_state=0).fit_transform(vectors)
    shares = (flat - flat.min(axis=0)) / np.maximum(np.ptp(flat, axis=0), 1e-12)
    return MARGIN + shares * [WIDTH - 2 * MARGIN, HEIGHT - 2 * MARGIN]


def _dot(x: float, y: float, answer: dict[str, Any], names: Sequence[str]) -> Html:
    wrong = answer["type"] != answer["truth"]
    return element(
        "circle",
        element("title", f"{answer['track_id']}: {answer['truth']}, answered {answer['type']}"),
        cx=f"{x:.1f}",
        cy=f"{y:.1f}",
        r=4.5 if wrong else 3.5,
        fill=colour(names.index(answer["truth"])),
        fill_opacity=0.9 if wrong else 0.55,
        stroke="#14212e" if wrong else None,
        stroke_width=1.5 if wrong else None,
    )


def _mistakes(evaluation: Evaluation) -> Html:
    answers = evaluation.answers
    wrong = answers.filter(answers["type"] != answers["truth"]).sort("confidence", descending=True)
    if not len(wrong):
        return join()
    rows = wrong.select("track_id", "truth", "type", "confidence", "plausible").head(MOST_MISTAKES).rows()
    return section(
        "The most confident mistakes",
        table(("track", "true type", "answer", "confidence", "plausible"), rows),
        note(f"{len(rows)} of {len(wrong):,}. A confident mistake is often a wrong label."),
    )
