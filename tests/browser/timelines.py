"""Points on a timeline's canvas, found from where its tooltip says they are."""

import re


class Timeline:
    def __init__(self, within, index=0):
        self.root = within.locator(".vk-timeline").nth(index)
        self.surface, self.status = (
            self.root.locator(".vk-surface"),
            self.root.get_by_role("status"),
        )
        self.title, self.tip = self.root.locator(".vk-title"), self.root.locator(".vk-tip")
        self.mouse = within.page.mouse

    def point(self, time_s, from_bottom=0):
        """The page's x and y of a time, in a lane counted upwards from 0."""
        self.surface.hover()
        box = self.surface.bounding_box()
        y = box["y"] + box["height"] - 41 - 28 * from_bottom
        xs = [box["x"] + share * box["width"] for share in (0.3, 0.95)]
        first, last = (self._time_at(x, y) for x in xs)
        return xs[0] + (time_s - first) / (last - first) * (xs[1] - xs[0]), y

    def _time_at(self, x, y):
        self.mouse.move(x, y)
        return float(re.match(r"[\d.]+", self.tip.inner_text())[0])

    def drag(self, start_s, end_s):
        start, end = self.point(start_s), self.point(end_s)
        self.mouse.move(*start)
        self.mouse.down()
        self.mouse.move(*end, steps=3)
        self.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.surface.press(key)

    def picture(self):
        return self.root.locator("canvas").evaluate("canvas => canvas.toDataURL()")
