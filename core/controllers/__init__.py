"""The built-in controllers, one package each. They depend on a task only through its `Interface`.

Each package's `__init__` defines its `Architecture`. The kernels in its `network` module develop a
genome, compute answers to readings, and write the units' activity. Modules such as `explanation`,
`rendering` and `card` turn that activity into text and pictures. `input_layer`, `sigmoid` and
`cards` hold code that several controllers share, and `registry` maps each `controller.kind` to its
class.
"""
