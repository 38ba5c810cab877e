from datetime import datetime

import numpy as np

from tests.report.pages import MARKUP, opened
from wakeline.report import page as frame


def test_text_stays_text_everywhere(browser, tmp_path):
    body = frame.section(
        MARKUP, frame.table([MARKUP], [[MARKUP]]), frame.element("p", id="p", title=f'">{MARKUP}')
    )
    data = {MARKUP: np.array([1.5, np.nan]), "text": "\u2028\ud800"}
    frame.write_page(
        path := tmp_path / "p.html", MARKUP, body, subtitle=MARKUP, facts={MARKUP: MARKUP}, data=data
    )
    with opened(browser, path.as_uri()) as page:
        assert page.inner_text("body").count(MARKUP) == 7
        assert page.get_attribute("#p", "title") == f'">{MARKUP}'
        assert page.evaluate("Object.entries(DATA)[0]") == [MARKUP, [1.5, None]]


def test_values_are_shown_for_a_reader():
    values = [
        12345,
        np.float32(0.012345),
        1234.5678,
        None,
        float("nan"),
        True,
        datetime(2020, 12, 1, 8),
        ["a", 1],
    ]
    dash = "\N{EN DASH}"
    expected = ["12,345", "0.0123", "1,235", dash, dash, "yes", "2020-12-01 08:00:00", "a, 1"]
    assert [frame.shown(value) for value in values] == expected


def test_a_long_table_says_that_it_is_cut():
    table = frame.table(["n"], ([n] for n in range(frame.MOST_ROWS + 1)))
    assert table.count("<td") == frame.MOST_ROWS
    assert "of 2,001 rows" in table
