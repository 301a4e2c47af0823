// The scheduler is a pure function, so these build graphs by hand and need no device.
#include "schedule/schedule.hpp"

#include <deque>
#include <random>
#include <set>

#include "schedule/reduction.hpp"
#include "schedule/repeats.hpp"
#include "support/support.hpp"

namespace {

namespace ir = kl::ir;
namespace operators = kl::operators;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr ir::Machine gpu{.group = 256, .largest_group = 512, .units = 100};

/// Some of a buffer's float32 elements.
struct Part {
  int buffer;
  ir::Dims shape;
  ir::Dims strides;
  std::int64_t offset = 0;

  /// `count` entries from `start` along an axis.
  Part cut(int axis, std::int64_t start, std::int64_t count) const {
    Part part = *this;
    part.offset += start * strides[axis];
    part.shape[axis] = count;
    return part;
  }
  /// With one more last axis, along which it repeats.
  Part repeated(std::int64_t count) const {
    Part part = *this;
    part.shape.push_back(count);
    part.strides.push_back(0);
    return part;
  }
  ir::IndexMap map() const { return {kl::float32, offset, strides}; }
};

class Scheduling : public testing::Test {
 protected:
  Part array(const ir::Dims& shape) {
    graph.buffers.push_back({4 * ir::count_of(shape)});
    Part part{static_cast<int>(graph.buffers.size()) - 1, shape, shape};
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      part.strides[axis] = ir::count_of(shape, axis + 1);
    return part;
  }

  Part apply(const kl::Operator& function, const std::vector<Part>& operands) {
    Part result = array(operands[0].shape);
    add({.function = &function, .shape = result.shape, .target = result.map()}, result.buffer, operands,
        true);
    return result;
  }

  void assign(const Part& target, const Part& value) {
    add({.shape = target.shape, .target = target.map()}, target.buffer, {value}, false);
    graph.buffers[target.buffer].kept = true;
  }

  Part call(const Part& operand) {
    const Part result = apply(operators::positive, {operand});
    statements_.back().kind = ir::Statement::Kind::call;
    statements_.back().operands[0].times_read = 2;
    return result;
  }

  /// Along the last axis.
  Part reduce(const kl::Operator& function, const Part& operand) {
    const int rank = static_cast<int>(operand.shape.size());
    Part result = array({operand.shape.begin(), operand.shape.end() - 1});
    add({ir::Statement::Kind::reduce,
         false,
         &function,
         operand.shape,
         result.repeated(1).map(),
         {},
         {rank - 1, rank}},
        result.buffer, {operand}, true);
    statements_.back().operands.emplace_back(ir::Operand::Kind::number, kl::float32, kl::float32);
    graph.nodes.back().inputs.push_back(ir::none);
    return result;
  }

  ir::Schedule schedule(const std::vector<Part>& demanded = {}) {
    for (const Part& part : demanded) graph.buffers[part.buffer].demanded = true;
    return ir::schedule(graph, device);
  }

  /// For each kernel, the buffers that it stores.
  std::vector<std::set<int>> stores(const std::vector<Part>& demanded = {}) {
    std::vector<std::set<int>> all;
    for (const ir::Step& step : schedule(demanded).steps) {
      all.emplace_back();
      for (const ir::Output& output : step.kernel.outputs) all.back().insert(output.reference.buffer);
    }
    return all;
  }

  ir::Graph graph;
  ir::Machine device = gpu;

 private:
  void add(ir::Statement statement, int target, const std::vector<Part>& operands, bool defines) {
    ir::Graph::Node node{&statements_.emplace_back(std::move(statement)), target, {}, defines};
    for (const Part& operand : operands) {
      statements_.back().operands.emplace_back(ir::Operand::Kind::buffer, kl::float32, kl::float32).map =
          operand.map();
      node.inputs.push_back(operand.buffer);
    }
    graph.nodes.push_back(node);
  }

  std::deque<ir::Statement> statements_;
};

TEST_F(Scheduling, ResultsShareAKernelAndTheirCommonPartIsNotStored) {
  const Part a = array({1 << 20}), common = apply(operators::exp, {apply(operators::sin, {a})});
  const Part first = apply(operators::add, {common, a}), second = apply(operators::multiply, {common, a});
  EXPECT_THAT(stores({first, second}), ElementsAre(ElementsAre(first.buffer, second.buffer)));
}

TEST_F(Scheduling, ACheapValueIsComputedAtEachShiftAndACostlyOneIsStored) {
  const Part a = array({1000});
  const auto stencil_of = [&](const Part& value) {
    std::vector<Part> terms{value.cut(0, 0, 990)};
    for (int shift = 1; shift < 7; ++shift)
      terms = {apply(operators::add, {terms[0], value.cut(0, shift, 990)})};
    return terms[0];
  };
  const Part cheap = stencil_of(apply(operators::negative, {a}));
  const ir::Schedule fused = schedule({cheap});
  ASSERT_EQ(fused.steps.size(), 1);
  EXPECT_EQ(fused.steps[0].kernel.reads.size(), 7);
  EXPECT_EQ(fused.steps[0].kernel.reads[6], (ir::Reference{a.buffer, a.cut(0, 6, 990).map()}));

  const Part exponential = apply(operators::exp, {a}), costly = stencil_of(exponential);
  EXPECT_THAT(stores({costly}), ElementsAre(ElementsAre(cheap.buffer), ElementsAre(exponential.buffer),
                                            ElementsAre(costly.buffer)));
}

TEST_F(Scheduling, WhereArithmeticIsCheapACostlyValueIsComputedAgain) {
  const Part exponential = apply(operators::exp, {array({1000})});
  const Part sum = apply(operators::add, {exponential.cut(0, 0, 999), exponential.cut(0, 1, 999)});
  device.costs.float32 = 4;
  EXPECT_THAT(stores({sum}), ElementsAre(ElementsAre(exponential.buffer), ElementsAre(sum.buffer)));
  device.costs.float32 = 0.25;
  EXPECT_THAT(stores({sum}), ElementsAre(ElementsAre(sum.buffer)));
}

TEST_F(Scheduling, RowsThatFitOnChipFuseWithWhatFollowsTheirTotals) {
  for (const auto& [length, kernels] : {std::pair(5, 1), {1000, 1}, {10000, 1}, {20000, 2}}) {
    graph = {};
    const Part x = array({100000, length});
    const Part e = apply(operators::exp, {x}), total = reduce(operators::add, e);
    const Part result = apply(operators::divide, {e, total.repeated(length)});
    if (length > 5) {
      EXPECT_EQ(stores({result}).size(), kernels) << length;
    } else {
      // The unrolled total is a task of its own, over the rows.
      EXPECT_TRUE(schedule({result}).steps[0].kernel.reduced.empty());
    }
  }
  EXPECT_THAT(std::string(schedule().steps[1].boundary), HasSubstr("cannot hold"));
}

TEST_F(Scheduling, SiblingReductionsShareAPass) {
  const Part x = array({5000, 500});
  const Part least = reduce(operators::minimum, x), greatest = reduce(operators::maximum, x);
  const Part range = apply(operators::subtract, {greatest, least});
  EXPECT_THAT(stores({range}), ElementsAre(ElementsAre(range.buffer)));
}

TEST_F(Scheduling, AnUpdateIsInPlaceUnlessItOverlapsWhatItReads) {
  const Part a = array({1000});
  assign(a, apply(operators::add, {a, a}));
  EXPECT_THAT(stores(), ElementsAre(ElementsAre(a.buffer)));

  const Part sums = apply(operators::add, {a.cut(0, 0, 999), a.cut(0, 1, 999)});
  assign(a.cut(0, 1, 999), sums);
  EXPECT_THAT(stores(), ElementsAre(ElementsAre(a.buffer), ElementsAre(sums.buffer), ElementsAre(a.buffer)));
}

TEST_F(Scheduling, ARecurrenceOverColumnsReadsEachFromARegister) {
  const Part a = array({1000, 10});
  const auto column = [&](int index) { return Part{a.buffer, {1000}, {10}, index}; };
  for (int index = 1; index < 10; ++index) assign(column(index), apply(operators::sqrt, {column(index - 1)}));
  const ir::Schedule result = schedule();
  ASSERT_EQ(result.steps.size(), 1);
  EXPECT_EQ(result.steps[0].kernel.reads.size(), 1);
  EXPECT_EQ(result.steps[0].kernel.outputs.size(), 9);
}

TEST_F(Scheduling, ANamedValueStaysPendingUntilItsInputChangesOrItIsComputedAgain) {
  const Part a = array({1000}), named = apply(operators::exp, {a}), result = apply(operators::sin, {named});
  graph.buffers[named.buffer].kept = true;
  EXPECT_THAT(stores({result}), ElementsAre(ElementsAre(result.buffer)));
  EXPECT_THAT(schedule().left_pending, ElementsAre(0));

  graph.nodes[0].computed_before = true;
  EXPECT_THAT(stores(), ElementsAre(ElementsAre(named.buffer, result.buffer)));
  graph.nodes[0].computed_before = false;
  graph.buffers[a.buffer].expires = true;
  EXPECT_THAT(stores(), ElementsAre(ElementsAre(named.buffer, result.buffer)));
}

TEST_F(Scheduling, AWriteThatIsOverwrittenIsFinishedWithoutRunning) {
  const Part a = array({1000}), b = array({1000}), c = array({1000});
  assign(a.cut(0, 0, 10), b.cut(0, 0, 10));
  assign(a, c);
  const ir::Schedule result = schedule();
  ASSERT_EQ(result.steps.size(), 1);
  EXPECT_THAT(result.steps[0].kernel.reads, ElementsAre(ir::Reference{c.buffer, c.map()}));
  EXPECT_THAT(result.steps[0].finishes, ElementsAre(0, 1));

  graph.buffers[a.buffer].kept = false;
  EXPECT_THAT(stores(), ElementsAre(IsEmpty()));
}

TEST_F(Scheduling, KernelsStayWithinTheirLimitsInALongProgram) {
  Part x = array({1000});
  for (int turn = 0; turn < 20000; ++turn) x = apply(operators::add, {x, array({1000})});
  const ir::Schedule result = schedule({x});
  EXPECT_LT(result.steps.size(), 20000 / 16);
  for (const ir::Step& step : result.steps) ASSERT_LE(step.kernel.reads.size(), gpu.argument_bytes / 32);
}

TEST_F(Scheduling, ACallTakesTheExpressionsAroundItButNoWriteToItsInput) {
  const Part a = array({100, 100});
  const Part sharp = apply(operators::subtract, {a, call(apply(operators::square, {a}))});
  EXPECT_THAT(stores({sharp}), ElementsAre(ElementsAre(sharp.buffer)));
  assign(a, sharp);
  EXPECT_THAT(stores(), ElementsAre(ElementsAre(sharp.buffer), ElementsAre(a.buffer)));
}

TEST_F(Scheduling, ALoopOfSmallTasksHasTwoKindsOfKernelWhateverItsLength) {
  const Part a = array({4000});
  for (std::int64_t turn = 1; turn < 40; ++turn) {
    assign(a.cut(0, 100 * turn, 100), apply(operators::exp, {a.cut(0, 100 * (turn - 1), 100)}));
    if (turn < 12) continue;
    const std::vector<ir::Step> steps = schedule().steps;
    EXPECT_EQ(std::ssize(steps), turn / 4 + turn % 4);
    for (const ir::Step& step : steps) EXPECT_THAT(step.kernel.outputs.size(), testing::AnyOf(1, 4));
  }
}

TEST_F(Scheduling, ViewsThatMoveTogetherKeepTheStructure) {
  const Part a = array({1000});
  const auto structure_for = [&](std::int64_t from, std::int64_t to) {
    graph.nodes.clear();
    assign(a.cut(0, to, 10), a.cut(0, from, 10));
    return ir::structure_of(graph, ir::origins_of(graph));
  };
  EXPECT_EQ(structure_for(1, 20), structure_for(161, 180));
  EXPECT_NE(structure_for(1, 20), structure_for(161, 164));
  // Packs that were aligned would no longer be.
  EXPECT_NE(structure_for(0, 20), structure_for(1, 21));
}

TEST(Overlap, NeverMissesACommonElementAndTellsBoxesApart) {
  std::mt19937 generator(1);
  const auto random_box = [&](std::set<std::int64_t>& elements) {
    Part box{0, {4, 5, 6}, {30, 6, 1}};
    for (int axis = 0; axis < 3; ++axis) {
      const auto start = static_cast<std::int64_t>(generator() % box.shape[axis]);
      box = box.cut(axis, start, 1 + static_cast<std::int64_t>(generator() % (box.shape[axis] - start)));
    }
    for (std::int64_t index = 0; index < ir::count_of(box.shape); ++index) {
      elements.insert(box.offset + index / (box.shape[1] * box.shape[2]) * 30 +
                      index / box.shape[2] % box.shape[1] * 6 + index % box.shape[2]);
    }
    return box;
  };
  for (int round = 0; round < 5000; ++round) {
    std::set<std::int64_t> first, second;
    const Part a = random_box(first), b = random_box(second);
    const bool meet =
        std::ranges::any_of(first, [&](std::int64_t element) { return second.contains(element); });
    ASSERT_EQ(ir::may_overlap({0, a.map()}, a.shape, {0, b.map()}, b.shape), meet) << round;
  }
}

TEST(Reductions, NoLaneAddsMoreThan256ValuesInARow) {
  for (const ir::Machine& machine : {gpu, ir::Machine{}}) {
    for (const std::int64_t length : {9, 100, 16384, 16385, 1 << 30}) {
      for (const std::int64_t inner : {1, 3, 5000}) {
        const ir::ReductionMethod method = ir::method_for({7, length, inner}, machine);
        EXPECT_LE(method.span, 256 * method.depth);
        EXPECT_GE(method.span * method.chunks, length);
      }
    }
  }
}

TEST(Repeats, FindTheLoopAfterAPrologueAndWhereLeastIsAlive) {
  std::vector<ir::Trace> history{{9, 1, 8}, {8, 1, 8}, {7, 1, 8}, {9, 1, 8}};
  EXPECT_FALSE(ir::loop_in(history));
  // t = f(x); u = g(t); x = h(t, u), where x is the smallest.
  for (int turn = 0; turn < 5; ++turn) history.insert(history.end(), {{1, 2, 100}, {1, 1, 100}, {2, 1, 10}});
  history.push_back({1, 0, 100});
  EXPECT_THAT(ir::loop_in(history), testing::Optional(testing::FieldsAre(3, 2, 10)));
}

}  // namespace
