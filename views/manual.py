"""The manual panel, which renders the repository's Markdown pages inside the window."""

import re
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import (
    QImage,
    QShowEvent,
    QTextCursor,
    QTextDocument,
    QTextFrameFormat,
    QTextTable,
)
from PySide6.QtWidgets import QLineEdit, QListWidget, QTextBrowser, QWidget

from antlab.views.widgets.common import ToolButton, make_column, make_row, set_properties
from antlab.views.widgets.style import get_theme, to_qcolor

FIRST_PAGE = "docs/tour.md"


def _make_anchor(heading: str) -> str:
    """Return the GitHub-style URL fragment for the Markdown `heading`."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


class _PageBrowser(QTextBrowser):
    """A text browser that scales images down to fit its width."""

    def loadResource(self, resource_type: int, name: QUrl | str) -> Any:
        if resource_type != QTextDocument.ResourceType.ImageResource.value:
            return None
        image = QImage(self.document().baseUrl().resolved(QUrl(name)).toLocalFile())
        pixel_ratio = self.devicePixelRatioF()
        width = max(min(self.viewport().width() - 60, image.width(), 900), 100)
        scaled = image.scaledToWidth(
            round(width * pixel_ratio), Qt.TransformationMode.SmoothTransformation
        )
        scaled.setDevicePixelRatio(pixel_ratio)
        return scaled


class ManualPanel(QWidget):
    """A list of the pages that the README in `root` links to, beside the current page."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = root
        self._page_paths: list[Path] = []
        self._history: list[QUrl] = []
        self.page_list = QListWidget()
        self.page_list.setSizeAdjustPolicy(QListWidget.SizeAdjustPolicy.AdjustToContents)
        self.page_list.itemClicked.connect(self._open_selected_page)
        self.page_list.itemActivated.connect(self._open_selected_page)
        self.page_browser = set_properties(_PageBrowser(), openLinks=False)
        self.page_browser.anchorClicked.connect(self.follow_link)
        self.search_line_edit = QLineEdit(
            placeholderText="Find in the manual", clearButtonEnabled=True
        )
        self.search_line_edit.returnPressed.connect(self._find_next)
        self.back_button = ToolButton(
            "Back", "The page that you came from", self._open_previous_page
        )
        page_column = make_column(
            make_row(self.back_button, self.search_line_edit, expanding=self.search_line_edit),
            self.page_browser,
            expanding=self.page_browser,
        )
        self.setLayout(make_row(self.page_list, page_column, expanding=page_column, margin=4))

    @property
    def current_path(self) -> Path | None:
        """The path of the page that is shown, or None before the first is opened."""
        return Path(self._history[-1].toLocalFile()) if self._history else None

    def open_page(self, page: str = "") -> None:
        """Show `page`, a path relative to the root directory.

        If it is empty, keep the current page or else show the tour. The first call fills the page
        list.
        """
        if not self._page_paths:
            manual_section = (self._root / "README.md").read_text("utf-8").partition("## Manual")[2]
            for title, name in [
                ("antlab", "README.md"),
                *re.findall(r"\[([^]]+)]\(([^)]+\.md)\)", manual_section),
            ]:
                self.page_list.addItem(
                    title[0].upper() + title[1:] if name != "README.md" else title
                )
                self._page_paths.append(self._root / name)
        if page or not self._history:
            self.follow_link(
                QUrl.fromLocalFile(f"{self._root}/").resolved(QUrl(page or FIRST_PAGE))
            )

    def showEvent(self, event: QShowEvent) -> None:
        """Open a page if none is open, whichever way the panel was shown."""
        QTimer.singleShot(0, self, self.open_page)

    def follow_link(self, link: QUrl) -> None:
        """Go to the page and heading of `link`, or show a notice if it is outside the manual."""
        target = self._history[-1].resolved(link) if self._history else link
        path = Path(target.toLocalFile())
        if path not in self._page_paths:
            self.search_line_edit.setPlaceholderText(
                f"{path.name} is in antlab's source, not in the manual"
            )
            return
        self._history.append(target)
        self.back_button.setEnabled(len(self._history) > 1)
        self.page_list.setCurrentRow(self._page_paths.index(path))
        self.page_browser.clear()
        document = self.page_browser.document()
        document.setBaseUrl(QUrl.fromLocalFile(path))
        document.setDocumentMargin(14)
        self.page_browser.setMarkdown(re.sub(r"<!--.*?-->", "", path.read_text("utf-8")))
        self._add_table_borders()
        self._scroll_to_anchor(target.fragment())

    def _add_table_borders(self) -> None:
        for table in self.page_browser.document().rootFrame().childFrames():
            if isinstance(table, QTextTable):
                table_format = table.format()
                table_format.setBorderBrush(to_qcolor(get_theme().rule))
                table_format.setBorderStyle(QTextFrameFormat.BorderStyle.BorderStyle_Solid)
                table_format.setBorder(1)
                table_format.setBorderCollapse(True)
                table_format.setCellPadding(4)
                table.setFormat(table_format)

    def _scroll_to_anchor(self, anchor: str) -> None:
        """Scroll to the heading whose fragment is `anchor`. Qt adds no anchors to Markdown."""
        document = self.page_browser.document()
        block = document.begin()
        while block.isValid() and not (
            block.blockFormat().headingLevel() and _make_anchor(block.text()) == anchor
        ):
            block = block.next()
        if block.isValid():
            self.page_browser.setTextCursor(QTextCursor(block))
            top = document.documentLayout().blockBoundingRect(block).top()
            self.page_browser.verticalScrollBar().setValue(int(top))

    def _open_selected_page(self) -> None:
        self.follow_link(QUrl.fromLocalFile(self._page_paths[self.page_list.currentRow()]))

    def _open_previous_page(self) -> None:
        self._history.pop()
        self.follow_link(self._history.pop())

    def _find_next(self) -> None:
        """Select the next match of the search text, in this page or else in the following ones."""
        query = self.search_line_edit.text().strip()
        if not query or self.page_browser.find(query):
            return
        next_index = self.page_list.currentRow() + 1
        for path in self._page_paths[next_index:] + self._page_paths[:next_index]:
            if query.lower() in path.read_text("utf-8").lower():
                self.follow_link(QUrl.fromLocalFile(path))
                if self.page_browser.find(query):
                    return
        self.search_line_edit.clear()
        self.search_line_edit.setPlaceholderText(f"The manual does not have “{query}”")
