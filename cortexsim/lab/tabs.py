"""Each browser tab's page, which outlives its connection so that a reload loses nothing."""

import secrets
import time
from collections.abc import Callable

from cortexsim.lab.page import Page

SECONDS_KEPT, MOST_KEPT = 3_600, 3


class Tabs:
    """Pages by a secret that only their own tab knows."""

    def __init__(self, new_page: Callable[[], Page]) -> None:
        self._new_page = new_page
        self._left: dict[str, tuple[float, Page]] = {}

    def enter(self, secret: str) -> tuple[str, Page]:
        """The page that was left under this secret, or else a new page with a new secret."""
        if secret in self._left:
            return secret, self._left.pop(secret)[1]
        return secrets.token_urlsafe(), self._new_page()

    def leave(self, secret: str, page: Page) -> None:
        self._left[secret] = time.monotonic(), page
        self.tidy()

    def tidy(self) -> None:
        """Drop the pages that were left longest ago, with their uploads."""
        for secret, (left, page) in list(self._left.items()):
            if len(self._left) > MOST_KEPT or time.monotonic() - left > SECONDS_KEPT:
                del self._left[secret]
                page.bench.close()
