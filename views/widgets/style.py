"""The window's light and dark themes, font scaling, and icons drawn in the theme's text colour."""

from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QFontInfo,
    QIcon,
    QPainter,
    QPalette,
    QPen,
    QPixmap,
    QPolygonF,
)
from PySide6.QtWidgets import QApplication

from antlab.core.drawing.theme import DARK_THEME, LIGHT_THEME, Theme, blend_colours

Role = QPalette.ColorRole

# Icon polygons, as (x, y) corners in a 16 × 16 square.
PLAY_TRIANGLE = [(4, 2.5), (13.5, 8), (4, 13.5)]
STEP_BAR: list[tuple[float, float]] = [(11, 3), (13, 3), (13, 13), (11, 13)]
QUADRANT_SIGNS = ((-1, -1), (1, -1), (1, 1), (-1, 1))
ICON_POLYGONS: dict[str, list[list[tuple[float, float]]]] = {
    "play": [PLAY_TRIANGLE],
    "pause": [[(x, 3), (x + 3, 3), (x + 3, 13), (x, 13)] for x in (3.5, 9.5)],
    "stop": [[(3.5, 3.5), (12.5, 3.5), (12.5, 12.5), (3.5, 12.5)]],
    "step": [[(3, 3), (10, 8), (3, 13)], STEP_BAR],
    "back": [[(13, 3), (6, 8), (13, 13)], [(16 - x, y) for x, y in STEP_BAR]],
    "next": [[(6, 3), (11.5, 8), (6, 13), (4.6, 11.6), (8.6, 8), (4.6, 4.4)]],
    "previous": [[(10, 3), (4.5, 8), (10, 13), (11.4, 11.6), (7.4, 8), (11.4, 4.4)]],
    "fill": [
        [
            (8 + x * a, 8 + y * b)
            for a, b in ((6, 6), (1.5, 6), (1.5, 4.5), (4.5, 4.5), (4.5, 1.5), (6, 1.5))
        ]
        for x, y in QUADRANT_SIGNS
    ],
    "shrink": [
        [
            (8 + x * a, 8 + y * b)
            for a, b in ((1.5, 1.5), (6, 1.5), (6, 3), (3, 3), (3, 6), (1.5, 6))
        ]
        for x, y in QUADRANT_SIGNS
    ],
    "close": [
        [(8 + x * a, 8 + y * b) for a, b in ((0, 1), (3.5, 4.5), (4.5, 3.5), (1, 0), (0, 0))]
        for x, y in QUADRANT_SIGNS
    ],
    "rerun": [[(9.5, 6.5), (14.5, 6.5), (14.5, 1.5)]],
    "seed": [
        [(x, y), (x + 2, y), (x + 2, y + 2), (x, y + 2)]
        for x, y in ((4.3, 4.3), (7, 7), (9.7, 9.7))
    ],
}


def get_theme() -> Theme:
    """Return the light or the dark theme, according to the application's palette."""
    return DARK_THEME if QApplication.palette().color(Role.Base).lightness() < 128 else LIGHT_THEME


@lru_cache(maxsize=2048)
def to_qcolor(hex_colour: str) -> QColor:
    """Return the `QColor` for "#rrggbb" or "#rrggbbaa". It is cached, so do not modify it."""
    qcolor = QColor(hex_colour[:7])
    qcolor.setAlpha(int(hex_colour[7:] or "ff", 16))
    return qcolor


def scale_font(font: QFont, factor: float = 0.9) -> QFont:
    """Return a copy of `font` with its size multiplied by `factor`.

    Do not store the result, since the user can change the application's text size.
    """
    scaled_font = QFont(font)
    scaled_font.setPointSizeF(QFontInfo(font).pointSizeF() * factor)
    return scaled_font


def apply_text_size(factor: float) -> None:
    """Set the application's font to the system font scaled by `factor`."""
    QApplication.setFont(
        scale_font(QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont), factor)
    )


def apply_scheme(application: QApplication, scheme: str) -> None:
    """Set the palette of `application` for `scheme`, which is "system", "light" or "dark"."""
    hints = application.styleHints()
    hints.setColorScheme(
        {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}.get(
            scheme, Qt.ColorScheme.Unknown
        )
    )
    system_is_dark = hints.colorScheme() == Qt.ColorScheme.Dark
    colours = (
        DARK_THEME if scheme == "dark" or (scheme == "system" and system_is_dark) else LIGHT_THEME
    )
    palette = QPalette(to_qcolor(colours.panel), to_qcolor(colours.panel))
    for roles, hex_colour in (
        ((Role.Base, Role.ToolTipBase, Role.HighlightedText), colours.paper),
        ((Role.Text, Role.WindowText, Role.ButtonText, Role.ToolTipText), colours.ink),
        ((Role.Highlight, Role.Link, Role.Accent), colours.accent),
        ((Role.PlaceholderText,), colours.muted),
        ((Role.AlternateBase,), colours.panel),
        ((Role.Mid,), colours.rule),
    ):
        for role in roles:
            palette.setColor(role, to_qcolor(hex_colour))
    for role in (Role.Text, Role.WindowText, Role.ButtonText):
        palette.setColor(
            QPalette.ColorGroup.Disabled,
            role,
            to_qcolor(blend_colours(colours.faint, colours.muted, 0.25)),
        )
    application.setPalette(palette)


def _render_icon(name: str, pixel_size: int, ink_colour: QColor) -> QPixmap:
    pixmap = QPixmap(pixel_size, pixel_size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(pixel_size / 16, pixel_size / 16)
        painter.setPen(QPen(ink_colour, 1.6))
        if name == "rerun":
            painter.drawArc(QRectF(2.8, 2.8, 10.4, 10.4), 30 * 16, 310 * 16)
        elif name == "seed":
            painter.drawRoundedRect(QRectF(2, 2, 12, 12), 2.5, 2.5)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ink_colour)
        for outline in ICON_POLYGONS[name]:
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in outline]))
    return pixmap


def make_icon(name: str) -> QIcon:
    """Return the icon `name` of `ICON_POLYGONS`, drawn in the current theme.

    Call this again when the theme changes.
    """
    qicon = QIcon()
    for mode, hex_colour in (
        (QIcon.Mode.Normal, get_theme().ink),
        (QIcon.Mode.Disabled, get_theme().faint),
    ):
        for pixel_size in (16, 32, 48):
            qicon.addPixmap(_render_icon(name, pixel_size, to_qcolor(hex_colour)), mode)
    return qicon
