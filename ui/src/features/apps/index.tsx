import { Blocks } from "lucide-react";
import { lazy, Suspense } from "react";
import type { View } from "../../app/views";

const AppsView = lazy(() => import("./AppsView"));

export const apps: View = {
  id: "apps",
  label: "Apps",
  icon: Blocks,
  action: "showApps",
  Content: () => (
    <Suspense>
      <AppsView />
    </Suspense>
  ),
};
