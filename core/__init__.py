"""Everything that runs without the window.

Each package imports only those below it in this list, and import-linter enforces that order:

api          the public names, each of which is `antlab.NAME`
ecosystem    adapters for Gymnasium, PettingZoo and notebooks
studies      sets of runs, with statistics and a report
export       figures, films and robot code
rendering    sketches and charts of worlds, episodes and runs
analysis     replays, explanations and lesions
evolution    the generation loop, forks and ancestries
storage      the file formats
evaluation   scoring genomes on boards, and the public `Controller`
config       merging and resolving settings into an experiment
parallel     worker processes
tasks        worlds and their rules (independent of `controllers`)
controllers  genomes, and the networks that they develop into
searches     the genetic algorithm and ESP
base         the base classes of those three, and the timestep loop
plugins      loading, hashing and transferring users' code
drawing      pictures and charts as plain data
jit          the building blocks of compiled code (independent of `utils`)
utils        files, arguments and progress callbacks
errors       user-facing exceptions and warnings
"""
