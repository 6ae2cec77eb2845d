/** Writes cdk8s's units as a Glance's spec has them. Any other value is left for admission to judge. */
import { Duration, Size, SizeRoundingBehavior } from 'cdk8s';

export function quantityOf<T>(size: Size | T): string | T {
  if (!(size instanceof Size)) return size;
  const kibibytes = size.toKibibytes({ rounding: SizeRoundingBehavior.FLOOR });
  if (kibibytes % 2 ** 20 === 0) return `${kibibytes / 2 ** 20}Gi`;
  return kibibytes % 2 ** 10 === 0 ? `${kibibytes / 2 ** 10}Mi` : `${kibibytes}Ki`;
}

export function durationOf<T>(duration: Duration | T): string | T {
  return duration instanceof Duration ? `${duration.toSeconds({ integral: false })}s` : duration;
}
