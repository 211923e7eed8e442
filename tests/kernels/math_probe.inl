// Lets math_test.cpp reach the functions of math.inl.

LAMINA_INLINE void step(Target /*target*/, const math_test::Probe<Real>& op, Index i, auto part) {
  using Function = math_test::Function;
  const Vec x = load(op.x + i, part);
  Vec y{};
  if (op.function == Function::exp) y = exponential(x);
  if (op.function == Function::expm1) y = exponential_minus_one(x);
  if (op.function == Function::log) y = logarithm(x);
  if (op.function == Function::power) y = power(x, constant(math_test::exponent));
  if (op.function == Function::logistic) y = logistic(x);
  if (op.function == Function::tanh) y = hyperbolic_tangent(x);
  if (op.function == Function::below) y = gaussian(x).below;
  if (op.function == Function::density) y = gaussian(x).density;
  if (op.function == Function::uniform) y = uniform(op.key, i);
  if (op.function == Function::normal) y = standard_normal(op.key, i);
  store(op.y + i, y, part);
}
