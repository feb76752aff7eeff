"""Linear models: one design, and a problem for each loss that several solvers can take."""
