import { PlugZap } from "lucide-react";
import { useEffect, useLayoutEffect, useState } from "react";
import type { State } from "../api/generated";
import { HubState, useWatch } from "../api/hooks";
import { usePreference } from "../api/preferences";
import { firstState, onShowView, quit } from "../api/shell";
import { Empty, Loading } from "../components/Empty";
import { Banner } from "../components/Notice";
import { Toasts } from "../components/Toasts";
import { useActions } from "./actions";
import { DeferredCode, deferred, useDeferredCode } from "./deferred";
import { focusView, showView } from "./errands";
import { Navigation } from "./Navigation";
import { OlderHub } from "./OlderHub";
import { views } from "./views";

const KeySheet = deferred((code) => code.KeySheet);
const Palette = deferred((code) => code.Palette);

export function App() {
  const [state, setState] = useState<State | undefined>(firstState);
  const hubError = useWatch("WatchState", {}, setState);
  const [viewId] = usePreference("view");
  const [theme] = usePreference("theme", "system");
  const [showsKeys, setShowsKeys] = useState(false);
  const [showsPalette, setShowsPalette] = useState(false);
  const code = useDeferredCode();
  const view = views.find(({ id }) => id === viewId) ?? views[0];
  const hasState = state !== undefined && hubError?.code !== "hub_older";

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  useEffect(() => onShowView(showView), []);
  useEffect(() => {
    // The view may itself have come with the deferred code.
    if (hasState && (!code || document.activeElement === document.body)) focusView();
  }, [hasState, code]);
  useActions({
    ...Object.fromEntries(views.map(({ action, id }) => [action, () => showView(id)])),
    showKeys: () => setShowsKeys(true),
    showPalette: () => setShowsPalette(true),
    quit,
  });

  return (
    <HubState value={state}>
      <DeferredCode value={code}>
        <Navigation current={view} state={state} onShow={showView} />
        <main aria-label={view.label} aria-busy={!code} data-stale={hubError && hasState}>
          {hubError && hasState && (
            <Banner tone="warning" title="Reconnecting to Patchbay’s hub">
              {hubError.message} Your servers start again as soon as it is back.
            </Banner>
          )}
          {hasState ? (
            <view.Content />
          ) : hubError?.code === "hub_older" ? (
            <OlderHub />
          ) : hubError ? (
            <Empty icon={PlugZap} title="Patchbay’s hub does not start" text={`${hubError.message} Trying again…`} />
          ) : (
            <Loading text="Starting…" />
          )}
        </main>
        {showsKeys && <KeySheet onClose={() => setShowsKeys(false)} />}
        {showsPalette && <Palette servers={state?.servers ?? []} onClose={() => setShowsPalette(false)} />}
        <Toasts />
      </DeferredCode>
    </HubState>
  );
}
