import type { JSX } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { tokenState } from "./api/client";
import { fileIndex } from "./api/embedded";
import { FileBar } from "./parts/FileBar";
import { Filters } from "./parts/Filters";
import { Header } from "./parts/Header";
import { Notice } from "./parts/Notice";
import { useShortcuts } from "./parts/Shortcuts";
import { TokenForm } from "./parts/TokenForm";
import { href, param } from "./state/address";
import { setup } from "./state/setup";
import { FollowedFinding } from "./views/overview/Findings";
import { RequestView } from "./views/request/RequestView";
import { currentView } from "./views/views";

export function App(): JSX.Element {
  const view = currentView();
  const [failure, forgetFailure] = useErrorBoundary() as [Error | undefined, () => void];
  useShortcuts();
  useEffect(() => failure && forgetFailure(), [href({})]);
  useLayoutEffect(() => {
    scrollTo(0, 0);
    document.querySelector("main")?.scrollTo(0, 0);
  }, [view, param("request")]);
  useEffect(() => {
    document.title = [view.title, setup.value?.file, "hotframe"].filter(Boolean).join(" · ");
  }, [view, setup.value]);

  if (tokenState.value !== "fine") {
    return <TokenForm />;
  }
  return (
    <>
      <Header />
      {fileIndex ? <FileBar index={fileIndex} /> : <Filters />}
      <FollowedFinding />
      <main>
        {failure ? (
          <Notice title="This view could not be drawn" isError>
            <p>{failure.message}. Reload the page, or choose another view.</p>
          </Notice>
        ) : fileIndex?.request && !param("view") ? (
          <RequestView id={fileIndex.request} />
        ) : (
          <view.Component />
        )}
      </main>
    </>
  );
}
