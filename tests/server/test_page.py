import polars as pl

from tests.report.pages import MARKUP, drawn, opened
from tests.server.support import posted, until

TOKEN = "a-long-enough-token"


def trails(page):
    return {trail["pick"] for trail in drawn(page, "trails")}


def test_trails_details_and_feedback(browser, replayed, harbor):
    with opened(browser, replayed.url) as page:
        before = trails(page)
        assert {f"track:{name}" for name in harbor.alerts} < before
        page.reload()
        assert trails(page) == before
        alert = replayed.json("/api/alerts")[0]
        page.click("#list button")
        assert alert["reason"] in page.inner_text("#record")
        assert page.locator("#detail svg[aria-label='p-value over time'] path").count() == 1
        assert drawn(page, "route-labels")[0]["text"] == f"Route {alert['nearest_route']}"
        for verb, status in (("acknowledge", "acknowledged"), ("ordinary", "ordinary")):
            page.click(f"#{verb}")
            page.wait_for_selector(f"#{verb}:disabled")
            assert replayed.json(f"/api/alerts/{alert['id']}")["status"] == status
        assert all(url.startswith((replayed.url, "blob:", "data:")) for url in page.asked)


def test_on_a_phone_with_a_token_a_name_with_markup_stays_text(browser, serve, harbor):
    api = serve(token=TOKEN)
    api.headers["Authorization"] = f"Bearer {TOKEN}"
    stray = harbor.points.filter(pl.col("number") == int(harbor.alerts[0], 16))
    api.post("/api/points", json=posted(stray, track_id=f"1/{MARKUP}", name=MARKUP))
    until(lambda: api.json("/api/alerts"))
    with opened(browser, api.url, 375, 700) as page:
        page.wait_for_selector("#sign-in")
        page.goto(f"{api.url}#token={TOKEN}")
        drawn(page, "targets")
        page.fill("#search", "ONERROR")
        page.click("#list button[data-key^=track]")
        assert page.inner_text("#detail h2") == f"{MARKUP} (1/{MARKUP})"
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert not any(TOKEN in url for url in [page.url, *page.asked])
