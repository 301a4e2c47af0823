"""Whole programs in plain NumPy style, and what measures them. bench/run_programs.py is the command."""

from . import fluids, imaging, learning, particles, signals, statistics

PROGRAMS = {
    program.name: program
    for field in (fluids, particles, statistics, learning, signals, imaging)
    for program in field.PROGRAMS
}
