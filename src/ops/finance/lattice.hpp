#pragma once

#include "ops/finance/methods.hpp"

// Trinomial trees for early exercise. A call is the put with spot and strike, and rate and yield, swapped, so
// that values are bounded.
namespace kernlink::finance {

/// An option's model, perhaps with a term moved. The steps and dates are those of the option's own model.
struct Lattice {
  const Option* option;
  const Model<double>* model;
};

/// What is asked of trees.
struct Wanted {
  /// How many nodes on each side of the root are read.
  int reach;
  /// Whether an American's exercise boundary is smoothed at every step, and not only in those nearest today.
  bool smooth;
  /// Whether a second tree with half the steps is rolled back too, which `Nodes::correction` needs.
  bool coarse;
};

/// Today's nodes of a tree that has been rolled back. Node 0 is the root, and lower nodes are further in the
/// money.
struct Nodes {
  /// The logarithm of the node's price over the spot.
  double place(int node) const { return -model.sign * node * gap; }
  double value(int node) const;
  /// Whether exercising today would give as much as the node is worth.
  bool is_exercised(int node) const;
  /// The root's error if that falls in proportion as the steps grow, by Richardson's extrapolation.
  double correction() const { return extrapolation * (value(0) - coarse_value); }

  const Model<double>& model;
  /// For the put whose strike is 1. It points at the root's.
  const double* values;
  double gap, coarse_value, extrapolation;
};

/// The length of the fine tree's first step.
double first_step_of(const Option& option);

/// Rolls back each lattice, and calls `read` with its index and its nodes, from several threads.
void roll_back(const Job& job, std::span<const Lattice> lattices, Wanted wanted,
               const std::function<void(std::int64_t, const Nodes&)>& read);

}  // namespace kernlink::finance
