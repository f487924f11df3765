"""What a user holds: the simulation, its monitors, its settings and its file."""

from cortexsim.simulation.simulation import Simulation, load

__all__ = ["Simulation", "load"]
