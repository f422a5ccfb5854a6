import type { RequestRow } from "../../api/answers";
import type { Params } from "../../state/address";
import { setup } from "../../state/setup";

/** Old samples are kept in steps of up to this. */
const HOUR = 3600;

/**
 * Of the hour in which a request has ended. But a range that reaches the present leaves out the last
 * seconds, until the next refresh. So in an hour that is not over, it stops just after the request.
 */
function endOfRange(ended: number): number {
  const endOfHour = (Math.floor(ended / HOUR) + 1) * HOUR;
  return endOfHour * 1000 < performance.timeOrigin ? endOfHour : Math.floor(ended) + 2;
}

/**
 * Lines are of many requests, so a link from one leads to those of its route, hour and release. A
 * request can be opened by its id whatever the filters say, so these give way.
 */
export function scopeAround({ service, route, start, wall_seconds, labels }: RequestRow): Params {
  const ofDaemon = !setup.value?.file && {
    since: Math.floor(start / HOUR) * HOUR,
    until: endOfRange(start + wall_seconds),
    label: labels.release && `release=${labels.release}`,
  };
  const filters = { since: null, until: null, label: null, time: null, focus: null, ignore: null };
  return { ...filters, ...ofDaemon, service: null, route, "route-service": service };
}
