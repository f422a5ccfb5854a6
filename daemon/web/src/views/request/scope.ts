import type { RequestRow } from "../../api/answers";
import type { Params } from "../../state/address";
import { setup } from "../../state/setup";

/** Old samples are kept in steps of up to this. */
const HOUR = 3600;

/**
 * Lines are of many requests, so a link from one leads to those of its route, hour and release. A
 * request can be opened by its id whatever the filters say, so these give way.
 */
export function scopeAround({ service, route, start, wall_seconds, labels }: RequestRow): Params {
  const ofDaemon = !setup.value?.file && {
    since: Math.floor(start / HOUR) * HOUR,
    until: (Math.floor((start + wall_seconds) / HOUR) + 1) * HOUR,
    label: labels.release && `release=${labels.release}`,
  };
  const filters = { since: null, until: null, label: null, time: null, focus: null, ignore: null };
  return { ...filters, ...ofDaemon, service: null, route, "route-service": service };
}
