"""Running functions in worker processes, for the window, studies and Python-based tasks.

`client` starts a worker and sends it calls, which `server` executes there in order. A `pool`
distributes work items among several workers. `messages` defines what crosses the pipes: commands to
a running call, and its updates and result. `interrupts` makes SIGINT and SIGTERM stop the parent,
and its workers, even if user code hangs. `signals` sends signals portably.
"""

WORKER_FLAG = "--serve-as-worker"
"""The flag that makes a frozen executable run as a worker.

It is defined here so that the command line can test for it without importing a submodule.
"""
