"""The jobs that the window runs in worker processes, and the client that submits them.

A job is a function in `episodes`, `driving`, `analyses`, `run_replays`, `evolution` or
`precompile`. It takes a `Connection` and picklable arguments. `client` delivers its updates and
result to a model or presenter, and is the only module here that imports Qt. `exports` has file
writers that `analyses.call_with_progress` runs as jobs, `compile_notification` reports
compilation, and `opening_episode` reads the recording that is shown until a worker is ready.
`populations` has the ranked population that both a replay and a live run send.
"""
