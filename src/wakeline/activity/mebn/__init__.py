"""Multi-entity Bayesian networks, after Laskey: theories, situations, exact inference and learning."""

from wakeline.activity.mebn.learning import learn_tables
from wakeline.activity.mebn.reading import parse_theory, read_theory
from wakeline.activity.mebn.situation import Situation
from wakeline.activity.mebn.theory import Theory

__all__ = ["Situation", "Theory", "learn_tables", "parse_theory", "read_theory"]
