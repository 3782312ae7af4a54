"""The Guide tab: the task's goal, how the controller works, and what to notice and try."""

from collections.abc import Sequence
from html import escape

from PySide6.QtWidgets import QFrame, QTextBrowser


class GuidePage(QTextBrowser):
    """A read-only page of short paragraphs, each starting with a bold heading."""

    def __init__(self) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMinimumHeight(40)
        self.document().setDocumentMargin(8)
        self._paragraphs: Sequence[tuple[str, str]] = ()

    def show_paragraphs(self, paragraphs: Sequence[tuple[str, str]]) -> None:
        """Show the (heading, text) pairs in `paragraphs`, skipping those with empty text."""
        if paragraphs != self._paragraphs:
            self._paragraphs = paragraphs
            self.setHtml(
                "".join(
                    f'<p style="margin: 0 0 5px"><b>{escape(heading)}.</b> {escape(text)}</p>'
                    for heading, text in paragraphs
                    if text
                )
            )
