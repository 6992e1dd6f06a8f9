from playwright.sync_api import expect

SEVEN = [(0.3, 0.25), (0.5, 0.25), (0.38, 0.8)]
FOUR = [[(0.63, 0.25), (0.57, 0.58), (0.76, 0.58)], [(0.71, 0.3), (0.7, 0.8)]]


def test_a_drawing_is_read_after_each_stroke_beside_the_users_classifier(clerk):
    page = clerk.page
    expect(page.locator("#pad .pad")).to_have_css("touch-action", "none")
    clerk.drag("#pad .pad", SEVEN)
    expect(page.locator("#answer")).to_have_text("7")
    expect(page.locator(".classifier h2")).to_have_text("fast says 7")
    expect(page.locator(".classifier progress")).to_have_count(10)
    expect(page.locator(".classifier img")).to_have_js_property("naturalWidth", 28)
    for stroke in FOUR:
        clerk.drag("#pad .pad", stroke)
    expect(page.locator("#answer")).to_have_text("74")
    for _ in FOUR:
        clerk.press("Undo")
    expect(page.locator("#answer")).to_have_text("7")
    clerk.press("Clear")
    expect(page.locator("#confidence")).to_have_text("Nothing drawn yet")


def test_the_pad_fits_a_phone(visit):
    clerk = visit(viewport={"width": 360, "height": 700})
    expect(clerk.page.locator("#pad .pad")).to_have_css("touch-action", "none")
    clerk.drag("#pad .pad", SEVEN)
    expect(clerk.page.locator("#pad input")).to_have_value("7")
    assert clerk.page.evaluate("document.documentElement.scrollWidth") == 360
