from benchmarks.harness import run_sections
from benchmarks.identify.accuracy import flights, movelet_sets, sources, unknown_types, vessel_types
from benchmarks.identify.paper import comparisons, faults_vote, sources_vote
from benchmarks.identify.speed import commands, feature_speed, paper_size, paper_size_vote

run_sections(
    *(flights, sources, unknown_types, movelet_sets, vessel_types, comparisons, sources_vote, faults_vote),
    *(feature_speed, commands, paper_size, paper_size_vote),
)
