"""Tests of `antlab.views.watch.why`."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QApplication, QStyle

from antlab.core.analysis.explanation import Explanation
from antlab.core.analysis.reasons import Reason
from antlab.views.watch.why import WhyPanel


def test_why_panel_row_fits_wrapped_explanation_text_at_each_panel_width(qtbot, champion):
    panel = WhyPanel()
    qtbot.addWidget(panel)
    because = "because V2 is clear, it sees no sign and memory 3 is set"
    reasons = [Reason("tries to pick up a block", because, [], is_outward=True)]
    explanation = Explanation(champion.interface.describe(0), [], [], [], reasons=reasons)
    panel.show_explanation(champion.task, explanation, [], is_hypothetical=False)
    with qtbot.waitExposed(panel):
        panel.show()
    item = panel.explanation_list.item(0)
    metrics = QFontMetrics(item.font())
    margin = panel.style().pixelMetric(QStyle.PixelMetric.PM_FocusFrameHMargin) + 1
    for width in range(380, 560):
        panel.resize(width, 300)
        QApplication.processEvents()
        area = panel.explanation_list.visualItemRect(item)
        area.setWidth(
            panel.explanation_list.viewport().width()
            - 2 * (panel.explanation_list.spacing() + margin)
        )
        required = metrics.boundingRect(area, Qt.TextFlag.TextWordWrap, item.text())
        assert required.height() <= area.height() + metrics.height() // 2, width
