// Each activation's value y = f(x), and its link in the chain rule, δ f'(x).

LAMINA_INLINE Vec value(Target /*target*/, Relu /*f*/, Vec x) { return rectified(x); }
LAMINA_INLINE Vec chain(Target /*target*/, Relu /*f*/, Vec /*x*/, Vec y, Vec delta) { return gated(delta, y); }

LAMINA_INLINE Vec value(Target /*target*/, Sigmoid /*f*/, Vec x) { return logistic(x); }
LAMINA_INLINE Vec chain(Target /*target*/, Sigmoid /*f*/, Vec /*x*/, Vec y, Vec delta) { return delta * y * (1 - y); }

LAMINA_INLINE Vec value(Target /*target*/, Tanh /*f*/, Vec x) { return hyperbolic_tangent(x); }
LAMINA_INLINE Vec chain(Target /*target*/, Tanh /*f*/, Vec /*x*/, Vec y, Vec delta) { return delta * (1 - y * y); }
