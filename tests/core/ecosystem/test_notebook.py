"""HTML representations for notebooks."""


def test_repr_html_of_run_controller_and_board_has_svg_and_description(signs_run, champion):
    for instance, expected_text in (
        (signs_run, signs_run.digest),
        (champion, "coarse"),
        (champion.task.board(0), "sign-following"),
    ):
        assert "<svg" in instance._repr_html_()
        assert expected_text in instance._repr_html_()
