#include "ops/table.hpp"

#include "kernlink/functions.hpp"
#include "kernlink/linalg.hpp"

namespace kernlink::detail {
namespace {

using sparse::CsrArray;

template <Array (*function)(const Array&, const Array&, const ProductOptions&)>
Value run_product(const Arguments& given) {
  const auto *a = std::get_if<CsrArray>(&given["a"]), *b = std::get_if<CsrArray>(&given["b"]);
  if (a != nullptr && b != nullptr) {
    const CsrArray product = dot(*a, *b);
    return product.ndim() > 0 ? Value(product) : product.to_dense();
  }
  if (a != nullptr) return dot(*a, given.get<Array>("b"));
  if (b != nullptr) return dot(given.get<Array>("a"), *b);
  // In `dot`, a number is a plain factor.
  if (given.name() == "dot" &&
      (std::holds_alternative<Scalar>(given["a"]) || std::holds_alternative<Scalar>(given["b"])))
    return multiply(given.get<Operand>("a"), given.get<Operand>("b"));
  return function(given.get<Array>("a"), given.get<Array>("b"),
                  {given.maybe<bool>("allow_tf32").value_or(false)});
}

Value run_svd(const Arguments& given) {
  if (!given.maybe<bool>("compute_uv").value_or(true)) return linalg::svdvals(given.get<Array>("a"));
  const auto [u, s, vh] =
      linalg::svd(given.get<Array>("a"), {given.maybe<bool>("full_matrices").value_or(true)});
  return std::vector{u, s, vh};
}

Value run_lstsq(const Arguments& given) {
  const auto [x, residuals, rank, s] =
      linalg::lstsq(given.get<Array>("a"), given.get<Array>("b"), {given.maybe<double>("rcond")});
  return std::vector{x, residuals, full({}, rank), s};
}

Value run_sparse_load(const Arguments& given) {
  const ArrayOptions options{dtype_of_call(given), given.maybe<std::string>("device")};
  const auto data = given.get<Array>("data");
  if (!given.has("indices") && !given.has("indptr") && !given.has("shape"))
    return sparse::load(data, options);
  if (!given.has("indices") || !given.has("indptr") || !given.has("shape"))
    fail("sparse.load takes a dense array, or all of `data`, `indices`, `indptr` and `shape`");
  return sparse::load(data, given.get<Array>("indices"), given.get<Array>("indptr"),
                      given.get<Shape>("shape"), options);
}

}  // namespace

std::vector<Operation> linalg_operations() {
  using Given = const Arguments&;
  constexpr Formal a{"a", Takes::data}, b{"b", Takes::data};
  const std::vector<Formal> factors{
      {"a", Takes::factor}, {"b", Takes::factor}, keyword("allow_tf32", Takes::flag, "False")};
  return {
      {"matmul", factors,
       "The product of vectors, matrices or batches of them, dense or sparse. `allow_tf32` trades precision "
       "for speed.",
       run_product<matmul>},
      {"dot", factors,
       "The sum of products over the last axis of `a` and the last but one, or only, axis of `b`.",
       run_product<dot>},
      {"linalg.solve",
       {a, b},
       "The x with a @ x == b. A singular matrix is an error.",
       [](Given given) -> Value { return linalg::solve(given.get<Array>("a"), given.get<Array>("b")); }},
      {"linalg.inv", {a}, "The inverse of each matrix. A singular one is an error.", run_unary<linalg::inv>},
      {"linalg.cholesky",
       {a, keyword("upper", Takes::flag, "False")},
       "The triangular factor of each positive definite matrix.",
       [](Given given) -> Value {
         return linalg::cholesky(given.get<Array>("a"), {given.maybe<bool>("upper").value_or(false)});
       }},
      {.name = "linalg.svd",
       .formals = {a, {"full_matrices", Takes::flag, "True"}, {"compute_uv", Takes::flag, "True"}},
       .description = "The singular value decomposition: U, S and Vh, or S alone.",
       .run = run_svd,
       .gives = Gives::several,
       .fields = {"U", "S", "Vh"}},
      {"linalg.svdvals", {a}, "The singular values, in descending order.", run_unary<linalg::svdvals>},
      {.name = "linalg.lstsq",
       .formals = {a, b, {"rcond", Takes::number, "None"}},
       .description =
           "The shortest x that makes a @ x - b least, with the residuals, the rank and the singular values.",
       .run = run_lstsq,
       .gives = Gives::several,
       .fields = {"x", "residuals", "rank", "s"}},
      {"sparse.load",
       {{"data", Takes::data},
        {"indices", Takes::data, "None"},
        {"indptr", Takes::data, "None"},
        {"shape", Takes::integers, "None"},
        keyword("dtype", Takes::type),
        keyword("device", Takes::device)},
       "A sparse vector or matrix, from a dense one or from its compressed rows.",
       run_sparse_load,
       Gives::sparse},
  };
}

}  // namespace kernlink::detail
