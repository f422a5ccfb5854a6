// The server takes longest over a flame graph, so it is asked before the rest of the page starts.
import { ask } from "../api/client";
import { param, selector } from "../state/address";

if (param("view") === "flame") {
  void ask("flame", selector());
}
