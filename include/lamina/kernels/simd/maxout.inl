// The leaves of maxout.hpp. A lane is an output, so one step reads `pieces` vectors of inputs.

/// The inputs of the outputs from one position on.
struct PieceBlock {
  const Real* x;
  Index size;
  Index pieces;
};
LAMINA_INLINE PieceBlock piece_block(const Pieces<Real>& input, Index i) {
  return {input.x + i * input.pieces, std::min<Index>(lanes, input.outputs - i) * input.pieces, input.pieces};
}

/// The usual block, and the same with constants that the compiler can fold.
LAMINA_INLINE bool are_pairs(const PieceBlock& block) { return block.pieces == 2 && block.size == Index{2} * lanes; }
LAMINA_INLINE PieceBlock as_pairs(const PieceBlock& block) { return {block.x, Index{2} * lanes, 2}; }

/// Piece number `p` of each output.
LAMINA_INLINE Vec piece_of(const PieceBlock& block, Index p) {
  if constexpr (lanes <= 4) {  // permute is slow there
    Real values[lanes];
    LAMINA_UNROLL for (int i = 0; i < lanes; ++i) values[i] = block.x[std::min(i * block.pieces + p, block.size - 1)];
    return load(values);
  }
  const Ints source = lane_numbers() * static_cast<Int>(block.pieces) + static_cast<Int>(p);
  Vec result = permute(load(block.x, first_lanes(block.size)), source);
  for (Index first = lanes; first < block.size; first += lanes) {
    const Vec moved = permute(load(block.x + first, first_lanes(block.size - first)), source);
    result = source >= static_cast<Int>(first) ? moved : result;
  }
  return result;
}

/// For the vector of a block's inputs from `first` on: the lane of each one's output, and its number as a piece.
struct PieceOwners {
  Ints lane;
  Vec number;
};
LAMINA_INLINE PieceOwners piece_owners(const PieceBlock& block, Index first) {
  const auto pieces = static_cast<Real>(block.pieces);
  const Vec position = convert<Vec>(lane_numbers()) + static_cast<Real>(first);
  const Ints lane = convert<Ints>((position + constant(0.5)) * (1 / pieces));
  return {lane, position - convert<Vec>(lane) * pieces};
}

struct ChosenPiece {
  Vec value;
  Vec number;
};
LAMINA_INLINE ChosenPiece largest_piece(const PieceBlock& block) {
  ChosenPiece best{piece_of(block, 0), Vec{}};
  for (Index p = 1; p < block.pieces; ++p) {
    const Vec x = piece_of(block, p);
    const Vec larger = x > best.value ? x : best.value;
    best.number = x > best.value ? splat(static_cast<Real>(p)) : best.number;
    best.value = magnitude(x) >= 0 ? larger : x;
  }
  return best;
}

/// Piece x has the probability e^(sharpness (x - largest)) / total.
struct PieceOdds {
  Vec largest;
  Vec total;
  Vec mean;
};
LAMINA_INLINE PieceOdds piece_odds(const PieceBlock& block, Real sharpness) {
  PieceOdds odds{largest_piece(block).value, Vec{}, Vec{}};
  for (Index p = 0; p < block.pieces; ++p) {
    const Vec x = piece_of(block, p);
    const Vec weight = exponential(sharpness * (x - odds.largest));
    odds.total += weight;
    odds.mean = multiply_add(weight, x, odds.mean);
  }
  odds.mean /= odds.total;
  return odds;
}

LAMINA_INLINE void step(Target /*target*/, const LargestPiece<Real>& op, Index i, auto part) {
  const PieceBlock block = piece_block(op.input, i);
  const ChosenPiece best = are_pairs(block) ? largest_piece(as_pairs(block)) : largest_piece(block);
  store(op.y + i, best.value, part);
  if (op.chosen != nullptr) store(op.chosen + i, best.number, part);
}

/// Each piece in turn replaces the choice, with its share of the weight so far as the probability.
LAMINA_INLINE void step(Target /*target*/, const DrawnPiece<Real>& op, Index i, auto part) {
  const PieceBlock block = piece_block(op.input, i);
  ChosenPiece choice = largest_piece(block);
  const Vec largest = choice.value;
  Vec total{};
  std::uint64_t key = op.key;
  for (Index p = 0; p < block.pieces; ++p, key = next_key(key)) {
    const Vec x = piece_of(block, p);
    const Vec weight = exponential(op.sharpness * (x - largest));
    total += weight;
    const auto taken = (p == 0 ? Vec{} : uniform(key, i)) * total < weight;
    choice = {taken ? x : choice.value, taken ? splat(static_cast<Real>(p)) : choice.number};
  }
  store(op.y + i, choice.value, part);
  if (op.chosen != nullptr) store(op.chosen + i, choice.number, part);
}

LAMINA_INLINE void step(Target /*target*/, const ChosenPieceDelta<Real>& op, Index i, auto part) {
  const PieceBlock block = piece_block(op.input, i);
  const Vec chosen = load(op.chosen + i, part);
  const Vec delta = load(op.dy + i, part);
  for (Index first = 0; first < block.size; first += lanes) {
    const PieceOwners owners = piece_owners(block, first);
    const Vec own = permute(chosen, owners.lane) == owners.number ? permute(delta, owners.lane) : Vec{};
    store(op.dx + i * block.pieces + first, own, first_lanes(block.size - first));
  }
}

LAMINA_INLINE void step(Target /*target*/, const MeanPiece<Real>& op, Index i, auto part) {
  store(op.y + i, piece_odds(piece_block(op.input, i), op.sharpness).mean, part);
}

/// ∂y/∂x = p (1 + sharpness (x - y)), for a piece x of probability p.
LAMINA_INLINE void step(Target /*target*/, const MeanPieceDelta<Real>& op, Index i, auto part) {
  const PieceBlock block = piece_block(op.input, i);
  const PieceOdds odds = piece_odds(block, op.sharpness);
  const Vec delta = load(op.dy + i, part);
  for (Index first = 0; first < block.size; first += lanes) {
    const Part own = first_lanes(block.size - first);
    const Ints lane = piece_owners(block, first).lane;
    const Vec x = load(block.x + first, own);
    const Vec probability = exponential(op.sharpness * (x - permute(odds.largest, lane))) / permute(odds.total, lane);
    const Vec slope = probability * (1 + op.sharpness * (x - permute(odds.mean, lane)));
    store(op.dx + i * block.pieces + first, permute(delta, lane) * (op.squared ? slope * slope : slope), own);
  }
}
