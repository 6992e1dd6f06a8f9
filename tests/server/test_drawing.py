from playwright.sync_api import expect

SEVEN = [(0.3, 0.25), (0.5, 0.25), (0.38, 0.8)]
FOUR = [[(0.63, 0.25), (0.57, 0.58), (0.76, 0.58)], [(0.71, 0.3), (0.7, 0.8)]]


def test_a_drawing_is_read_after_each_stroke_beside_the_users_classifier(clerk):
    page = clerk.page
    clerk.drag("#pad", SEVEN)
    expect(page.locator("#answer")).to_have_text("7")
    expect(page.locator(".classifier h2")).to_have_text("fast says 7")
    expect(page.locator(".classifier progress")).to_have_count(10)
    expect(page.locator(".classifier img")).to_have_js_property("naturalWidth", 28)
    for stroke in FOUR:
        clerk.drag("#pad", stroke)
    expect(page.locator("#answer")).to_have_text("74")
    for _ in FOUR:
        clerk.press("Undo")
    expect(page.locator("#answer")).to_have_text("7")
    clerk.press("Clear")
    expect(page.locator("#confidence")).to_have_text("Nothing drawn yet")


def test_it_can_be_drawn_on_by_touch_at_a_phones_width_by_pen_and_by_keyboard(visit):
    clerk = visit(viewport={"width": 360, "height": 700}, has_touch=True)
    page, points = clerk.page, clerk.places("#pad", SEVEN)
    device = page.context.new_cdp_session(page)

    def expect_a_seven():
        expect(page.locator("#answer")).to_have_text("7")
        clerk.press("Clear")
        expect(page.locator("#answer")).to_have_text("")

    for kind, (x, y) in zip(("touchStart", "touchMove", "touchMove"), points, strict=True):
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect_a_seven()
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    kinds = ("mousePressed", "mouseMoved", "mouseMoved", "mouseReleased")
    for kind, (x, y) in zip(kinds, [*points, points[-1]], strict=True):
        device.send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, "button": "left", "pointerType": "pen"})
    expect_a_seven()

    for key in [" ", *["ArrowRight"] * 5, *["ArrowDown", "ArrowDown", "ArrowLeft"] * 4, " "]:
        page.press("#pad", key)
    expect_a_seven()
