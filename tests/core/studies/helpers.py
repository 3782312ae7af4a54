from tests.helpers import make_small_config

WINDOW_STUDY = make_small_config(evolution__generations=2) | {
    "study": {"seeds": 1, "vary": {"controller.window": [2, 3]}}
}

STUDY = make_small_config(evolution__generations=11) | {
    "study": {"seeds": 3, "vary": {"controller.regulation": ["coarse", "off"]}}
}


def get_digests(runs):
    return [run["digest"] for run in runs]
