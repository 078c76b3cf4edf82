// The float that is nearest to a power. JavaScript's own is often one step away from it, and so from Python's.
import { nearestFloat, ratioOf } from "./formatting/floats.ts";

/** Numbers here are whole multiples of 1 / ONE. */
const ONE = 1n << 192n;

/** For a fraction between 1/2 and 2, by the series of 2 atanh((x - 1) / (x + 1)). */
function logarithm(top: bigint, bottom: bigint): bigint {
  const z = (ONE * (top - bottom)) / (top + bottom);
  let sum = 0n;
  for (let [term, odd] = [z, 1n]; term !== 0n; [term, odd] = [(term * z * z) / ONE / ONE, odd + 2n]) sum += term / odd;
  return 2n * sum;
}

function exponential(x: bigint): bigint {
  let sum = 0n;
  for (let [term, step] = [ONE, 1n]; term !== 0n; [term, step] = [(term * x) / ONE / step, step + 1n]) sum += term;
  return sum;
}

/** For a positive base, and a result that a float can hold. */
export function nearestPower(base: number, exponent: number): number {
  const [top, bottom] = ratioOf(base);
  if (Number.isInteger(exponent) && Math.abs(exponent) <= 64) {
    const times = BigInt(Math.abs(exponent));
    return exponent < 0 ? nearestFloat(bottom ** times, top ** times) : nearestFloat(top ** times, bottom ** times);
  }
  // Powers of two are taken out before each series, and put back after it.
  const ofTwo = logarithm(2n, 1n);
  const twos = BigInt(top.toString(2).length - bottom.toString(2).length);
  const ofBase = twos * ofTwo + (twos < 0n ? logarithm(top << -twos, bottom) : logarithm(top, bottom << twos));
  const [times, per] = ratioOf(exponent);
  const ofPower = (ofBase * times) / per;
  const [doublings, rest] = [ofPower / ofTwo, exponential(ofPower % ofTwo)];
  return doublings < 0n ? nearestFloat(rest, ONE << -doublings) : nearestFloat(rest << doublings, ONE);
}
