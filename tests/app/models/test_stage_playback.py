"""Tests of `antlab.app.models.stage_playback`."""

import pytest

from antlab.core.drawing.lattice.snapshot import ACT_STAGE, EMIT_STAGE
from antlab.core.evolution.loading import load_bundled_champion
from tests.app.driver import User
from tests.app.screenshots import count_amber_pixels


def test_stage_playback_advances_within_timestep_then_to_next_timestep(user: User):
    """The robot moves only at the ACT stage, and normal playback leaves stage mode."""
    context, panel, world = (
        user.context,
        user.window.watch_presenter.network_panel,
        user.window.watch_presenter.world_panel.world_views[0],
    )
    user.wait_until(lambda: context.playback.position > 0)
    context.commands.seek(2)
    initial_position = world.sketch.spots[0]
    user.click(
        panel.stage_selector, panel.stage_selector.compute_label_layout()[0][EMIT_STAGE].center()
    )
    assert "emits a field" in panel.stage_caption.text()
    assert count_amber_pixels(panel.tissue_view) == 0
    while context.stages.stage != ACT_STAGE:
        assert world.sketch.spots[0] == initial_position
        context.commands.advance_stage()
    assert world.sketch.spots[0] != initial_position
    user.click(panel.explain_button)
    context.stages.advance_stage()
    assert (context.playback.position, context.stages.stage, context.stages.is_playing) == (
        3,
        0,
        True,
    )
    context.commands.toggle_playback()
    assert (context.stages.stage, context.stages.is_playing) == (None, False)


@pytest.mark.slow
def test_stage_playback_does_not_start_for_controller_without_neuron_lattice(user: User):
    user.context.selection.select_controller(load_bundled_champion("tiling-2x2"), "gated")
    user.wait_until_idle()
    user.context.commands.toggle_stage_playback()
    assert (user.context.stages.stage, user.context.stages.is_playing) == (None, False)
