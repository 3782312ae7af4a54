"""The searches that several controllers share: the genetic algorithm, ESP and H-ESP.

In `genetic`, `selection` picks parents by their scores, and the architecture's operators breed the
children. `esp` evolves a subpopulation for each neuron. `variation` defines how a parameter is
drawn and mutated, and `flat` provides operators for any genome that is a fixed sequence of neurons.
NEAT's search breeds only NEAT networks, and is in that controller's package.
"""
