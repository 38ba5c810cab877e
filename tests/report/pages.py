"""Opening a page in Chromium, for the tests of the reports and of the live map."""

from contextlib import contextmanager

MARKUP = "<img src=x onerror=alert(1)></script><!--<script>"


@contextmanager
def opened(browser, address, width=900, height=560):
    """A page that must have no error. Its `asked` lists every address that it requests."""
    page = browser.new_page(viewport={"width": width, "height": height}, reduced_motion="reduce")
    page.set_default_timeout(90_000)
    errors, page.asked = [], []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on(
        "console", lambda m: m.type == "error" and "Failed to load" not in m.text and errors.append(m.text)
    )
    page.on("request", lambda request: page.asked.append(request.url))
    try:
        page.goto(address)
        yield page
        assert errors == []
    finally:
        page.close()


def drawn(page, layer):
    """The properties of what the map shows in a layer, once it shows something."""
    script = """layer => {
        const found = map?.ready && map.gl.loaded() ? map.gl.queryRenderedFeatures({layers: [layer]}) : [];
        return found.length ? found.map((hit) => hit.properties) : null;
    }"""
    return page.wait_for_function(script, arg=layer, polling=100).json_value()
