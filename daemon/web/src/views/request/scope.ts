import type { RequestRow } from "../../api/answers";
import type { Params } from "../../state/address";
import { setup } from "../../state/setup";

const AROUND_SECONDS = 900;

/**
 * Lines are of many requests, so a link from one leads to those of its route. A request can be
 * opened by its id whatever the filters say, so these give way.
 */
export function scopeAround({ service, route, start, wall_seconds }: RequestRow): Params {
  const range = !setup.value?.file && {
    since: Math.floor(start - AROUND_SECONDS),
    until: Math.ceil(start + wall_seconds + AROUND_SECONDS),
  };
  const filters = { since: null, until: null, label: null, time: null, focus: null, ignore: null };
  return { ...filters, ...range, service: null, route, "route-service": service };
}
