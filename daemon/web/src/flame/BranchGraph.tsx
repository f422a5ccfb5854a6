// A flame graph of functions, with its zoom in the URL.
import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useSearch } from "../parts/Search";
import { go, param } from "../state/address";
import { choose, placeOf, testOfChosen, type FunctionRef } from "../text/names";
import { encodePath, followPath } from "./box";
import type { Branch } from "./branch";
import type { CallTree } from "./callTree";
import type { Look } from "./draw";
import { FlameGraph } from "./FlameGraph";

interface Props {
  name: string;
  root: Branch;
  look: Look<Branch>;
  details: (box: Branch) => ComponentChildren;
}

export function BranchGraph(props: Props): JSX.Element {
  const { root } = props;
  const zoomTo = (box: Branch): void => go({ zoom: encodePath(box), ...choose(box.function) });
  return (
    <FlameGraph
      name={props.name}
      zoomed={followPath(root, param("zoom"))}
      look={props.look}
      describe={(box) => (
        <>
          <h3>{box.label}</h3>
          {box.function?.file && <p>{placeOf(box.function)}</p>}
          {box.function?.package && <p>Package: {box.function.package}</p>}
          {props.details(box)}
        </>
      )}
      onZoom={zoomTo}
      onReset={() => zoomTo(root)}
    />
  );
}

/**
 * Outlines the function under the pointer, those searched for, or else the chosen one. With the
 * first two, all fades but these and their callers.
 */
export function usePointing(
  tree: CallTree,
  fill: Look<Branch>["fill"],
  hovered: FunctionRef | null,
): Look<Branch> {
  const matches = useSearch();
  const chosen = tree.functions.findIndex(testOfChosen());
  const lit = useMemo(() => {
    if (hovered) {
      return tree.functions.map(({ name, file }) => name === hovered.name && file === hovered.file);
    }
    return matches && tree.functions.map(({ name }) => matches(name));
  }, [tree, hovered, matches]);
  return useMemo(
    () => ({
      fill,
      isFaded: lit ? (box) => !lit[box.functionId] && !box.leadsTo(lit) : undefined,
      isOutlined: (box) => (lit ? lit[box.functionId] : chosen >= 0 && box.functionId === chosen),
    }),
    [fill, lit, chosen],
  );
}
