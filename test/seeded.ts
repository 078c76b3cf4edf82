/** Numbers from 0 up to 1, the same for the same seed. */
export function seeded(seed) {
  let state = BigInt(seed);
  const next = () => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 32n) / 2 ** 32;
  };
  next();
  return next;
}
