"""The registry that maps each `controller.kind` to its `Architecture` subclass."""

from typing import Any

from antlab.core.base.architecture import Architecture
from antlab.core.base.registry import Registry
from antlab.core.plugins.store import CODE_STORE


def hash_controller_code(controller_class: type[Architecture[Any]]) -> dict[str, str]:
    """Return the hashes of a plug-in controller's and its search's code, or {} if built in."""
    return CODE_STORE.get_plugin_hashes(controller_class, controller_class.search)


CONTROLLERS: Registry[type[Architecture[Any]]] = Registry(
    "controller",
    "For a controller of your own, install its package.",
    built_in={
        "tissue": "antlab.core.controllers.tissue:NeuralTissue",
        "experts": "antlab.core.controllers.experts:Experts",
        "lookup": "antlab.core.controllers.lookup:Lookup",
        "rules": "antlab.core.controllers.rules:RuleList",
        "recurrent": "antlab.core.controllers.recurrent:Recurrent",
        "neat": "antlab.core.controllers.neat:NeatNetwork",
        "esp": "antlab.core.controllers.experts:EspNetwork",
        "h-esp": "antlab.core.controllers.recurrent:HierarchicalEspNetwork",
    },
    on_load=hash_controller_code,
)
