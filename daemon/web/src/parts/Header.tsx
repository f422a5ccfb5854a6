import type { JSX } from "preact";
import { fileIndex } from "../api/embedded";
import { useAnswer } from "../api/useAnswer";
import { href } from "../state/address";
import { setup } from "../state/setup";
import { switchTheme } from "../state/theme";
import { currentView, isOffered, toTab, VIEWS, type View } from "../views/views";
import { Downloads } from "./Downloads";
import { IconButton } from "./Icon";
import { RequestBox } from "./RequestBox";
import { ShortcutList } from "./Shortcuts";

const ICON = document.querySelector<HTMLLinkElement>("link[rel=icon]")!.href;

export function Header(): JSX.Element {
  const isOfDaemon = fileIndex ? !fileIndex.source : setup.value?.file === null;
  return (
    <header class="header">
      <a class="brand" href="#">
        <img src={ICON} alt="" width={18} height={18} />
        hotframe
      </a>
      <nav aria-label="Views">
        {VIEWS.filter(isOffered).map((view) =>
          view.name !== "hosts" ? <Tab view={view} /> : isOfDaemon && <HostsTab view={view} />,
        )}
      </nav>
      <span class="spacer muted clipped">{!fileIndex && setup.value?.file}</span>
      <RequestBox />
      {!fileIndex && <Downloads />}
      <ShortcutList />
      <IconButton icon="theme" title="Light or dark" onClick={switchTheme} />
    </header>
  );
}

function Tab({ view }: { view: View }): JSX.Element {
  return (
    <a href={href(toTab(view))} aria-current={view === currentView() && "page"}>
      {view.title}
    </a>
  );
}

/** A daemon is a central one if hosts forward to it. */
function HostsTab({ view }: { view: View }): JSX.Element | null {
  return useAnswer("hosts", {}).answer?.rows.length ? <Tab view={view} /> : null;
}
