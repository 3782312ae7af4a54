"""The Controller panel, which draws the controller's network at the current timestep."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QMenu, QSlider, QToolButton, QWidget, QWidgetAction

from antlab.core.base.units import NetworkSnapshot
from antlab.core.evaluation.controller import Controller
from antlab.core.rendering.snapshots import (
    build_network_legend,
    build_network_sketch,
    find_lattice_diagram,
)
from antlab.views.watch.stages import StageSelector
from antlab.views.watch.tissue import TissueView
from antlab.views.widgets.canvas import can_use_opengl
from antlab.views.widgets.common import (
    Caption,
    ToolButton,
    format_tooltip,
    make_column,
    make_label,
    make_row,
    set_properties,
)
from antlab.views.widgets.legend import Legend
from antlab.views.widgets.sketch import SketchView
from antlab.views.widgets.style import scale_font

VIEW_TOOLTIP = "Drag the tissue to turn it, scroll to zoom, and drag with Shift to pan."


class NetworkPanel(QWidget):
    """A `TissueView` with stage controls for a lattice controller, or a `SketchView` for others."""

    unit_selected = Signal(object)
    """Emitted with the number of the unit that is clicked, or None."""
    stage_playback_toggled = Signal()

    def __init__(self, use_opengl: bool = True) -> None:
        super().__init__()
        self.controller: Controller | None = None
        self.snapshot: NetworkSnapshot | None = None
        self.sketch_view = SketchView(zoomable=True)
        self.tissue_view = TissueView(use_opengl and can_use_opengl())
        self.legend = Legend()
        self.title_caption = Caption()
        self.stage_caption = Caption(line_count=2)
        self.stage_selector = StageSelector()
        self.explain_button = ToolButton(
            "Explain",
            "Play each timestep slowly, stage by stage",
            self.stage_playback_toggled.emit,
            "play",
        )
        self.explain_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.explain_button.setAutoRaise(False)
        self.flat_button = ToolButton(
            "2-D", "Lay the layers side by side", self._on_flat_toggled, checkable=True
        )
        self.spread_slider = set_properties(
            QSlider(Qt.Orientation.Horizontal), minimum=2, maximum=25, value=10
        )
        self.spread_slider.valueChanged.connect(
            lambda tenths: self.tissue_view.update_viewpoint(layer_spacing=tenths / 10)
        )
        self.tissue_view.viewpoint_changed.connect(self._sync_view_controls)
        self.view_menu = QMenu(self)
        spread_widget = QWidget()
        spread_widget.setLayout(make_row(make_label("Spread"), self.spread_slider, margin=6))
        self.view_menu.addAction(set_properties(QWidgetAction(self), defaultWidget=spread_widget))
        self.reset_view_action = self.view_menu.addAction(
            "Reset the view", self.tissue_view.reset_view
        )
        self.layer_menu = self.view_menu.addMenu("Layers")
        self.layer_menu.triggered.connect(self._on_layer_toggled)
        view_button = set_properties(
            QToolButton(),
            text="View ",
            toolTip=format_tooltip(VIEW_TOOLTIP),
            popupMode=QToolButton.ToolButtonPopupMode.InstantPopup,
            menu=self.view_menu,
        )
        self.tissue_controls = QWidget()
        self.tissue_controls.setLayout(
            make_row(
                self.explain_button,
                self.stage_selector,
                view_button,
                self.flat_button,
                expanding=self.stage_selector,
            )
        )
        self._legend_key: object = None
        widgets = (
            self.title_caption,
            self.tissue_controls,
            self.sketch_view,
            self.tissue_view,
            self.stage_caption,
            self.legend,
        )
        layout = make_column(*widgets, margin=4)
        layout.setSpacing(2)
        for view in (self.sketch_view, self.tissue_view):
            view.spot_clicked.connect(self.unit_selected)
            view.describe_spot = self.describe_unit
            layout.setStretchFactor(view, 1)
        self.setLayout(layout)
        self.sketch_view.hide()
        self.title_caption.hide()

    @property
    def active_view(self) -> SketchView:
        """The one of `sketch_view` and `tissue_view` that is in use."""
        return self.sketch_view if self.tissue_view.isHidden() else self.tissue_view

    def show_snapshot(self, controller: Controller, snapshot: NetworkSnapshot) -> None:
        """Draw `controller` with the activity and selection in `snapshot`."""
        self.controller = controller
        self.snapshot = snapshot
        self._redraw()

    def show_playback_state(self, is_playing: bool) -> None:
        """Give the Explain button a pause icon if `is_playing`, or else a play icon."""
        self.explain_button.set_icon_name("pause" if is_playing else "play")

    def describe_unit(self, unit_number: int) -> str:
        """Return the tooltip of a unit: its name, state, lesion cost if known, and purpose."""
        controller, snapshot = self.controller, self.snapshot
        assert controller and snapshot
        if unit_number in snapshot.silenced:
            return "This one has been silenced."
        unit = controller.get_unit(unit_number)
        state = controller.architecture.unit_state(controller.genome, unit, snapshot.activity)
        if snapshot.costs and unit_number in snapshot.costs:
            state += f"; its loss costs {snapshot.costs[unit_number]:.3f}"
        purpose = controller.architecture.build_card(snapshot, unit).purpose
        return f"{unit.name}: {state}\n{purpose}".strip()

    def showEvent(self, event: QShowEvent) -> None:
        """Redraw, since updates are skipped while the panel is hidden."""
        self._redraw()

    def event(self, event: QEvent) -> bool:
        """Scale the caption and legend fonts with the panel's size, as for a projector."""
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange) and "legend" in vars(self):
            line_height = self.fontMetrics().height()
            font_scale = min(max(min(self.width() / 55, self.height() / 30) / line_height, 1), 1.6)
            for widget in (self.stage_caption, self.legend):
                widget.setFont(scale_font(self.font(), font_scale))
        return super().event(event)

    def _on_flat_toggled(self) -> None:
        self.tissue_view.update_viewpoint(is_flat=self.flat_button.isChecked(), zoom=1, pan=(0, 0))

    def _on_layer_toggled(self) -> None:
        layer_actions = enumerate(self.layer_menu.actions())
        self.tissue_view.update_viewpoint(
            hidden_layers=frozenset(z for z, action in layer_actions if not action.isChecked())
        )

    def _sync_view_controls(self) -> None:
        """Update the 2-D button, the spread slider and the layer menu from the viewpoint."""
        viewpoint, diagram = self.tissue_view.viewpoint, self.tissue_view.diagram
        self.flat_button.setChecked(viewpoint.is_flat)
        self.spread_slider.setValue(round(10 * viewpoint.layer_spacing))
        self.spread_slider.setEnabled(not viewpoint.is_flat)
        if diagram and diagram.size[2] != len(self.layer_menu.actions()):
            self.layer_menu.clear()
            for z in range(diagram.size[2]):
                self.layer_menu.addAction(f"Layer {z}").setCheckable(True)
        for z, action in enumerate(self.layer_menu.actions()):
            action.setChecked(z not in viewpoint.hidden_layers)

    def _redraw(self) -> None:
        controller, snapshot = self.controller, self.snapshot
        if not controller or not snapshot or not self.isVisible():
            return
        diagram = find_lattice_diagram(controller, snapshot)
        for widget in (self.tissue_controls, self.tissue_view, self.stage_caption):
            widget.setVisible(bool(diagram))
        for widget in (self.title_caption, self.sketch_view):
            widget.setVisible(not diagram)
        if diagram:
            self.tissue_view.show_diagram(diagram)
            self.stage_selector.show_stage(snapshot.stage)
            self.stage_caption.setText(diagram.caption)
        else:
            self.sketch_view.show_sketch(
                lambda theme: build_network_sketch(controller, snapshot, theme)
            )
            self.title_caption.setText(controller.architecture.title)
        legend_key = controller.architecture, bool(snapshot.costs), bool(snapshot.silenced)
        if self._legend_key != legend_key:
            self._legend_key = legend_key
            self.legend.show_entries(
                lambda theme: build_network_legend(controller, snapshot, theme)
            )
