// Starts a stock browser with an empty profile, through the Playwright that daemon/web installs.
import { createRequire } from "node:module";

export const requireFromPage = createRequire(new URL("../../../daemon/web/", import.meta.url));

/** With these and Playwright's own, Firefox contacts nothing but the test's servers. */
const FIREFOX_PREFERENCES = {
  "app.update.disabledForTesting": true,
  "app.normandy.enabled": false,
  "browser.region.network.url": "",
  "browser.topsites.contile.enabled": false,
  "dom.push.connection.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "network.captive-portal-service.enabled": false,
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.server": "data:,",
  "toolkit.telemetry.unified": false,
  // These only save time: one process for all pages, and nothing kept of a page that is left.
  "browser.cache.disk.enable": false,
  "browser.chrome.site_icons": false,
  "browser.download.alwaysOpenPanel": false,
  "browser.sessionhistory.max_total_viewers": 0,
  "places.history.enabled": false,
  "ui.prefersReducedMotion": 1,
  "dom.ipc.keepProcessesAlive.web": 1,
  "dom.ipc.processCount": 1,
  "dom.ipc.processPrelaunch.enabled": false,
  "fission.autostart": false,
};

export function launch(name, executablePath, downloadsPath) {
  const { chromium, firefox } = requireFromPage("playwright-core");
  if (name === "chromium") {
    const args = ["--disable-gpu", "--disable-quic", "--disable-background-networking"];
    return chromium.launch({ executablePath, downloadsPath, args });
  }
  return firefox.launch({
    // WebDriver BiDi, which needs no patched build.
    channel: "moz-firefox",
    executablePath,
    downloadsPath,
    firefoxUserPrefs: FIREFOX_PREFERENCES,
    // Firefox then heeds the address of its remote settings, and refuses all but loopback.
    env: { ...process.env, MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1" },
  });
}
