import { PlugZap } from "lucide-react";
import { useEffect, useLayoutEffect, useState } from "react";
import type { State } from "../api/generated";
import { HubState, useWatch } from "../api/hooks";
import { usePreference } from "../api/preferences";
import { onShowView, quit } from "../api/shell";
import { Empty, Loading } from "../components/Empty";
import { Banner } from "../components/Notice";
import { Toasts } from "../components/Toasts";
import { useActions } from "./actions";
import { focusView, showView } from "./errands";
import { KeySheet } from "./KeySheet";
import { Navigation } from "./Navigation";
import { OlderHub } from "./OlderHub";
import { Palette } from "./Palette";
import { views } from "./views";

export function App() {
  const [state, setState] = useState<State>();
  const hubError = useWatch("WatchState", {}, setState);
  const [viewId] = usePreference("view");
  const [theme] = usePreference("theme", "system");
  const [showsKeys, setShowsKeys] = useState(false);
  const [showsPalette, setShowsPalette] = useState(false);
  const view = views.find(({ id }) => id === viewId) ?? views[0];
  const hasState = state !== undefined && hubError?.code !== "hub_older";

  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  useEffect(() => onShowView(showView), []);
  useEffect(() => {
    if (hasState) focusView();
  }, [hasState]);
  useActions({
    ...Object.fromEntries(views.map(({ action, id }) => [action, () => showView(id)])),
    showKeys: () => setShowsKeys(true),
    showPalette: () => setShowsPalette(true),
    quit,
  });

  return (
    <HubState value={state}>
      <Navigation current={view} state={state} onShow={showView} />
      <main aria-label={view.label} data-stale={hubError && hasState}>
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
    </HubState>
  );
}
